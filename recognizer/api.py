"""The library's front door."""

import os
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from recognizer.acoustic.folder import load_model
from recognizer.acoustic.model import Model
from recognizer.audio import RATE, conform, read_audio
from recognizer.errors import AudioError, RecognizerError
from recognizer.grammar import Grammar, Word, load_grammar, trim
from recognizer.predictor.parser import PAUSE_TEXT, Parse, TextParser
from recognizer.pronunciation import Guess, Lexicon, language_of, pronounce_all
from recognizer.search.decoder import Decoder
from recognizer.search.options import Options
from recognizer.search.results import Result, Timing
from recognizer.search.timing import timing
from recognizer.search.transcript import Part, align_transcript, labels
from recognizer.turns import turn_bounds
from recognizer.words import words_of

Source = str | os.PathLike[str]
Audio = Source | np.ndarray


class Recognizer:
    """A grammar, compiled for an acoustic model. Several threads may share one.

    `grammar` and `model` are paths, or the names of shipped ones. The default model follows the
    grammar's language. `lexicon` is a dictionary file, or several. `guesses` lists the words that
    no dictionary has, and how they are taken to sound.
    """

    def __init__(
        self,
        grammar: Source | Grammar,
        model: Source | Model | None = None,
        *,
        lexicon: Source | Sequence[Source] = (),
        start: str | None = None,
        options: Options = Options(),  # noqa: B008 (frozen)
    ) -> None:
        if not isinstance(grammar, Grammar):
            grammar = load_grammar(os.fspath(grammar), start)
        self.grammar, self.options = grammar, options
        words = trim(grammar).words()
        self.model = _choose_model(model, grammar.language, [word.text for word in words])
        files = [*grammar.lexicons, *_paths(lexicon)]
        self.lexicon = Lexicon(self.model.language, files, grammar.pronunciations)
        self.guesses: list[Guess] = []
        pronunciations = pronounce_all(
            words, self.lexicon, self.model.topologies, on_guess=self.guesses.append
        )
        self._decoder = Decoder(grammar, pronunciations, self.model, options)

    def decode(self, audio: Audio, rate: int = RATE) -> Result:
        """Return the N-best list for a file, or for samples at `rate`, taken as one sentence."""
        samples = _samples(audio, rate)
        return self._decode(samples, 0, len(samples))

    def decode_turns(self, audio: Audio, rate: int = RATE) -> Iterator[Result]:
        """Like `decode`, but cut a recording of over a minute into turns at its long silences."""
        samples = _samples(audio, rate)
        for first, end in turn_bounds(samples):
            yield self._decode(samples, first, end)

    def parse(self, text: str) -> Parse:
        """Parse typed text."""
        return self._parser.parse(text)

    def align(self, audio: Audio, text: str, rate: int = RATE) -> Timing:
        """Time a known text, with the grammar's word divisions and pronunciations."""
        tree = self.parse(text).tree
        words = tree.words() if tree else _spoken_words(text)
        return _align(self.model, self.lexicon, words, audio, rate)

    @cached_property
    def _parser(self) -> TextParser:
        return TextParser(self.grammar)

    def _decode(self, samples: np.ndarray, first: int, end: int) -> Result:
        emissions = self.model.emissions(self.model.scorer.score(samples[first:end]))
        hypotheses = tuple(self._decoder.decode(emissions, first / RATE))
        return Result(round(first / RATE, 3), round(end / RATE, 3), bool(hypotheses), hypotheses)


def align(
    audio: Audio,
    text: str,
    model: Source | Model | None = None,
    *,
    lexicon: Source | Sequence[Source] = (),
    rate: int = RATE,
) -> Timing:
    """Time the words and pauses of a known text. No grammar is needed."""
    words = _spoken_words(text)
    model = _choose_model(model, None, words)
    return _align(model, Lexicon(model.language, _paths(lexicon)), words, audio, rate)


def _align(model: Model, lexicon: Lexicon, words: list[str], audio: Audio, rate: int) -> Timing:
    if not words:
        raise RecognizerError("the text has no words to align")
    pronunciations = pronounce_all(map(Word, words), lexicon, model.topologies)
    parts = [Part(word, pronunciations[word]) for word in words]
    emissions = model.emissions(model.scorer.score(_samples(audio, rate)))
    alignment = align_transcript(model, emissions, parts)
    if alignment is None:
        name = "" if isinstance(audio, np.ndarray) else f"{audio}: "
        raise AudioError(f"{name}the recording is too short for this text")
    return timing(alignment, labels(parts), model)


def _choose_model(model: Source | Model | None, language: str | None, words: list[str]) -> Model:
    if isinstance(model, Model):
        return model
    if model is None:
        language = language or language_of(words)
        if language not in ("en", "ja"):
            raise RecognizerError(f"no model ships for the language '{language}'; name one")
        model = f"{language}-gmm"
    return load_model(os.fspath(model))


def _spoken_words(text: str) -> list[str]:
    return words_of(text.replace(PAUSE_TEXT, " "))


def _paths(files: Source | Sequence[Source]) -> list[Path]:
    return [Path(files)] if isinstance(files, str | os.PathLike) else list(map(Path, files))


def _samples(audio: Audio, rate: int) -> np.ndarray:
    return read_audio(Path(audio)) if isinstance(audio, str | os.PathLike) else conform(audio, rate)
