"""The library's front door."""

import functools
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from recognizer.acoustic.folder import load_model
from recognizer.acoustic.model import Model
from recognizer.audio import RATE, Stream, conform, read_audio, stream_audio
from recognizer.decoding.turns import split_turns
from recognizer.errors import AudioError, GrammarError, RecognizerError
from recognizer.grammar import Grammar, Word, load_grammar, replace_words, trim
from recognizer.grammar.marks import markings
from recognizer.options import Options
from recognizer.predictor.parser import PAUSE_TEXT, Parse, TextParser
from recognizer.pronunciation import Guess, Lexicon, Phonemes, kanji, language_of, pronounce_all
from recognizer.results import Result, Timing
from recognizer.runtime.words import words_of
from recognizer.search.decoder import Decoder
from recognizer.search.hearing import Hearing
from recognizer.search.rescoring import Rescorer
from recognizer.search.timing import timing
from recognizer.search.transcript import Part, align_transcript, labels

if TYPE_CHECKING:  # prosody is loaded only where it is used, to start quickly
    from recognizer.prosody.analysis import Prosody
    from recognizer.prosody.fits import Fits
    from recognizer.prosody.pauses import PauseModel

Source = str | os.PathLike[str]
Audio = Source | np.ndarray | Hearing
WordLists = Mapping[str, Iterable[str]]
OnGuess = Callable[[Guess], None]

LONGEST_SENTENCE_MINUTES = 5
_VARIANTS_KEPT = 16


class Recognizer:
    """A grammar, compiled for an acoustic model. Several threads may share one.

    `grammar` and `model` are paths, or the names of shipped ones. The default model follows the
    grammar's language. `lexicon` is a dictionary file, or several. `encoder` is a folder to read
    a hybrid model's encoder from. `guesses` lists the words that no dictionary has, and how they
    are taken to sound.
    """

    def __init__(
        self,
        grammar: Source | Grammar,
        model: Source | Model | None = None,
        *,
        lexicon: Source | Sequence[Source] = (),
        start: str | None = None,
        options: Options = Options(),  # noqa: B008 (frozen)
        encoder: Source | None = None,
    ) -> None:
        if isinstance(grammar, Grammar):
            grammar = _starting_from(grammar, start)
        else:
            grammar = load_grammar(os.fspath(grammar), start)
        self.grammar, self.options = grammar, options
        words = trim(grammar).words()
        self.model = _choose_model(model, encoder, grammar.language, [w.text for w in words])
        self._lexicons = as_paths(lexicon)
        files = [*grammar.lexicons, *self._lexicons]
        self.lexicon = Lexicon(self.model.language, files, grammar.pronunciations)
        self.guesses: list[Guess] = []
        self._pronunciations: dict[str, tuple[Phonemes, ...]] = {}
        self._pronouncing = threading.Lock()
        self._pronounce(words)
        self.decoder = Decoder(grammar, self._pronunciations, self.model, options)
        self._variant = functools.lru_cache(_VARIANTS_KEPT)(self._compile_variant)
        self._pause_model = functools.cache(_load_pause_model)
        self._pause_model(options.pause_model)  # a bad file fails now

    def hear(self, audio: Audio, rate: int = RATE) -> Hearing:
        """Score a recording once, for any method of any recognizer with this model to use."""
        samples = _samples(audio, rate, LONGEST_SENTENCE_MINUTES * 60)
        if len(samples) > LONGEST_SENTENCE_MINUTES * 60 * RATE:
            raise AudioError(
                f"{_name(audio)}over {LONGEST_SENTENCE_MINUTES} minutes is too long for one "
                "sentence; `recognizer decode` and `decode_turns` cut such a recording into turns"
            )
        if isinstance(audio, Hearing):
            return audio.under(self.model)
        return Hearing.of(samples, self.model, _name(audio))

    def decode(
        self,
        audio: Audio,
        rate: int = RATE,
        *,
        start: str | None = None,
        words: WordLists | None = None,
        options: Options | None = None,
    ) -> Result:
        """Return the N-best list for a file, or for samples at `rate`, taken as one sentence.

        For this call, `start` names another start rule, `words` maps rules to the words or
        phrases that they match instead of their own, and `options` replaces the recognizer's.
        Each such variant is compiled once.
        """
        decoder = self.decoder
        if start or words or options not in (None, self.options):
            lists = (
                (k, v if isinstance(v, str) else tuple(map(str, v)))
                for k, v in (words or {}).items()
            )
            decoder = self._variant(start, tuple(lists), options or self.options)
        return self._decode(decoder, self.hear(audio, rate), 0)

    def decode_turns(self, audio: Audio, rate: int = RATE) -> Iterator[Result]:
        """Like `decode`, but cut a recording of over a minute into turns at its long silences.

        A file is read a turn at a time.
        """
        for first, hearing in self._turns(_stream(audio, rate)):
            yield self._decode(self.decoder, hearing, first)

    def score_text(self, audio: Audio, text: str, rate: int = RATE) -> float | None:
        """Return the score that `decode` would give a text if no beam were in the way.

        None means that the grammar or a hard mark rules it out, or the recording is too short.
        """
        if (tree := self.parse(text).tree) is None:
            return None
        hearing = self.hear(audio, rate)
        rescorer = self._rescorer(self.decoder, hearing, 0.0)
        return self.decoder.score(hearing.emissions, tree.words(), rescorer)

    def parse(self, text: str) -> Parse:
        """Parse typed text."""
        return self._parser.parse(text)

    def align(
        self, audio: Audio, text: str, rate: int = RATE, *, on_guess: OnGuess = lambda _: None
    ) -> Timing:
        """Time a known text, with the grammar's word divisions, pronunciations and marks.

        Of several parses, the marks are those of the one that `decode` would choose.
        """
        parse = self.parse(text)
        words = parse.tree.words() if parse.tree else _spoken_words(text)
        parts = _parts(words, self.lexicon, self.model, on_guess, divided=parse.accepted)
        hearing = _hearing(audio, rate, self.model)
        timed = _align(self.model, parts, hearing)
        if parse.tree is None or not self.decoder.derivations.marks:
            return timed
        rescorer = self._rescorer(self.decoder, hearing, 0.0)
        reading = rescorer(parse.sentence, timed.words) if rescorer else None
        tree = reading.derivation.tree if reading and reading.derivation else parse.tree
        marked = zip(timed.words, markings(tree), strict=True)
        labelled = (replace(w, mark=m.boundary, emphasis=m.emphasis) for w, m in marked)
        return replace(timed, words=tuple(labelled))

    def prosody(
        self,
        audio: Audio,
        text: str | None = None,
        rate: int = RATE,
        *,
        on_guess: OnGuess = lambda _: None,
    ) -> "Prosody":
        """Find the boundaries, prominence and particles of a known text, or else decode first."""
        from recognizer.prosody.analysis import analyse

        if text is not None:
            hearing = _hearing(audio, rate, self.model)
            timed = self.align(hearing, text, on_guess=on_guess)
            return analyse(self.model, hearing.samples, [(0, len(hearing.samples), timed)])
        samples = _samples(audio, rate)
        turns = (
            (first, first + len(hearing.samples), self._decode(self.decoder, hearing, 0).best)
            for first, hearing in self._turns(lambda: [samples])
        )
        return analyse(self.model, samples, turns)

    def fits(self, hearing: Hearing, options: Options | None = None) -> "Fits":
        """Return the prosodic modules, set to judge one recording."""
        from recognizer.prosody.fits import Fits

        return Fits(hearing, self.model, self._pause_model((options or self.options).pause_model))

    @functools.cached_property
    def _parser(self) -> TextParser:
        return TextParser(self.grammar, self._lexicons)

    def _pronounce(self, words: Iterable[Word]) -> None:
        with self._pronouncing:
            new = [word for word in words if word.text not in self._pronunciations]
            found = pronounce_all(
                new, self.lexicon, self.model.topologies, on_guess=self.guesses.append
            )
            self._pronunciations |= {w: self.model.variants(each) for w, each in found.items()}

    def _compile_variant(
        self, start: str | None, lists: tuple[tuple[str, Iterable[str]], ...], options: Options
    ) -> Decoder:
        grammar = self.grammar
        for rule, words in lists:
            grammar = replace_words(grammar, rule, words)
        grammar = _starting_from(grammar, start)
        used = trim(grammar)
        for rule, _ in lists:
            if (name := rule.strip("<>")) not in used.rules:
                starts = ", ".join(f"<{each}>" for each in grammar.starts)
                raise GrammarError(f"the words for <{name}> can't be heard: {starts} never uses it")
        self._pronounce(used.words())
        return Decoder(grammar, self._pronunciations, self.model, options)

    def _turns(self, stream: Stream) -> Iterator[tuple[int, Hearing]]:
        for first, samples in split_turns(stream):
            yield first, Hearing.of(samples, self.model)

    def _rescorer(self, decoder: Decoder, hearing: Hearing, start: float) -> Rescorer | None:
        if not decoder.needs_prosody:
            return None
        from recognizer.prosody.constraints import Constraints

        fits = self.fits(hearing, decoder.options)
        return Constraints(fits, decoder.derivations, decoder.options, start)

    def _decode(self, decoder: Decoder, hearing: Hearing, first: int) -> Result:
        start = round(first / RATE, 3)
        result = decoder.decode(hearing.emissions, start, self._rescorer(decoder, hearing, start))
        return replace(result, end=round((first + len(hearing.samples)) / RATE, 3))


def align(
    audio: Audio,
    text: str,
    model: Source | Model | None = None,
    *,
    lexicon: Source | Sequence[Source] = (),
    rate: int = RATE,
    encoder: Source | None = None,
    on_guess: OnGuess = lambda _: None,
) -> Timing:
    """Time the words and pauses of a known text. No grammar is needed."""
    words = _spoken_words(text)
    model = _choose_model(model, encoder, None, words)
    parts = _parts(words, Lexicon(model.language, as_paths(lexicon)), model, on_guess)
    return _align(model, parts, _hearing(audio, rate, model))


def analyse_prosody(
    audio: Audio,
    text: str,
    model: Source | Model | None = None,
    *,
    lexicon: Source | Sequence[Source] = (),
    rate: int = RATE,
    encoder: Source | None = None,
    on_guess: OnGuess = lambda _: None,
) -> "Prosody":
    """Find the boundaries, prominence and particles of a known text. No grammar is needed."""
    from recognizer.prosody.analysis import analyse

    model = _choose_model(model, encoder, None, _spoken_words(text))
    hearing = _hearing(audio, rate, model)
    timed = align(hearing, text, model, lexicon=lexicon, on_guess=on_guess)
    return analyse(model, hearing.samples, [(0, len(hearing.samples), timed)])


def _load_pause_model(path: str | None) -> "PauseModel | None":
    if path is None:
        return None
    from recognizer.prosody.pauses import PauseModel

    return PauseModel.load(path)


def _parts(
    words: list[str], lexicon: Lexicon, model: Model, on_guess: OnGuess, divided: bool = False
) -> list[Part]:
    if not words:
        raise RecognizerError("the text has no words to align")
    if lexicon.language == "ja" and not divided:
        words = [p for w in words for p in ([w] if lexicon.pronounce(w) else kanji.phrases(w))]
    pronunciations = pronounce_all(map(Word, words), lexicon, model.topologies, on_guess=on_guess)
    return [Part(word, model.variants(pronunciations[word])) for word in words]


def _align(model: Model, parts: list[Part], hearing: Hearing) -> Timing:
    alignment = align_transcript(model, hearing.emissions, parts)
    if alignment is None:
        raise AudioError(f"{_name(hearing)}the recording is too short for this text")
    return timing(alignment, labels(parts), model)


def _starting_from(grammar: Grammar, start: str | None) -> Grammar:
    if start is None:
        return grammar
    name = start.removeprefix("<").removesuffix(">")
    if name not in grammar.rules or grammar.rules[name].helper:
        raise GrammarError(f"there is no rule <{name}> to start from")
    grammar = replace(grammar, starts=(name,))
    if not trim(grammar).rules[name].alternatives:
        raise GrammarError(f"the rule <{name}> matches nothing, so no sentence can start from it")
    return grammar


def _choose_model(
    model: Source | Model | None, encoder: Source | None, language: str | None, words: list[str]
) -> Model:
    if isinstance(model, Model):
        return model
    if model is None:
        language = language or language_of(words)
        if language not in ("en", "ja"):
            raise RecognizerError(f"no model ships for the language '{language}'; name one")
        model = language
    return load_model(os.fspath(model), None if encoder is None else Path(encoder))


def _spoken_words(text: str) -> list[str]:
    return words_of(text.replace(PAUSE_TEXT, " "))


def as_paths(files: Source | Sequence[Source]) -> list[Path]:
    return [Path(files)] if isinstance(files, str | os.PathLike) else list(map(Path, files))


def _name(audio: Audio) -> str:
    if isinstance(audio, Hearing):
        return audio.name
    return f"{audio}: " if isinstance(audio, str | os.PathLike) else ""


def _hearing(audio: Audio, rate: int, model: Model) -> Hearing:
    if isinstance(audio, Hearing):
        return audio
    return Hearing.of(_samples(audio, rate), model, _name(audio))


def _stream(audio: Audio, rate: int) -> Stream:
    if isinstance(audio, str | os.PathLike):
        return stream_audio(Path(audio))
    samples = _samples(audio, rate)
    return lambda: [samples]


def _samples(audio: Audio, rate: int, most_seconds: float | None = None) -> np.ndarray:
    if isinstance(audio, Hearing):
        return audio.samples
    return (
        read_audio(audio, None, most_seconds)
        if isinstance(audio, str | os.PathLike)
        else conform(audio, rate)
    )
