"""The library's front door. It wires the stages together; `docs/architecture.md` follows them."""

import copy
import functools
import math
import operator
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from recognizer.acoustic.folder import ModelSource, choose_model
from recognizer.audio import RATE, open_tracks
from recognizer.decoding.aligner import Aligner, OnGuess, prosody_of
from recognizer.decoding.compiled import CompiledGrammar
from recognizer.decoding.decoder import Decoder
from recognizer.decoding.hearing import Hearing
from recognizer.decoding.inputs import (
    LONGEST_SENTENCE_MINUTES,
    LONGEST_TEXT_MINUTES,
    Audio,
    are_scores,
    hearing_of,
)
from recognizer.decoding.nbest import Rescorer
from recognizer.decoding.pronouncing import Pronouncer
from recognizer.disfluency.typed import SpontaneousParser
from recognizer.errors import RecognizerError, ScriptError
from recognizer.grammar import Grammar, Word, load_grammar, trim
from recognizer.grammar.loading import Starts
from recognizer.grammar.variants import VariantCache, WordLists, varied
from recognizer.options import Options
from recognizer.pronunciation import Guess
from recognizer.results import Aligned, Result, Scores
from recognizer.runtime.files import Source, as_paths
from recognizer.runtime.recipes import Recipe
from recognizer.text.parser import Parse, TextParser, free_texts
from recognizer.turns import endpointer

if TYPE_CHECKING:  # Prosody is loaded only where it is used, to start quickly.
    from recognizer.prosody.analysis import Prosody
    from recognizer.turns.stream import Stream

_OPTIONS_KEPT = 16


class Recognizer:
    """A grammar, compiled for an acoustic model. Several threads may share one.

    `grammar` and `model` are paths, or the names of shipped ones, and `grammar` may be its text.
    The default model follows the grammar's language. `model` may also be a `CtcScorer`, such as
    `StoredScores`, which takes scores in place of audio.

    `lexicon` is a dictionary file, or several. `encoder` is a folder to read the encoder from, for
    a hybrid model that doesn't hold its own. `rescorers` rank each turn's sentences anew.
    `guesses` lists the words that no dictionary has, and how they are taken to sound.
    """

    def __init__(
        self,
        grammar: Source | Grammar,
        model: ModelSource = None,
        *,
        lexicon: Source | Sequence[Source] = (),
        start: Starts = None,
        options: Options = Options(),  # noqa: B008 (frozen)
        encoder: Source | None = None,
        rescorers: Sequence[Rescorer] = (),
    ) -> None:
        if isinstance(grammar, Grammar):
            grammar = varied(grammar, start)
        else:
            grammar = load_grammar(os.fspath(grammar), start)
        self.grammar, self.options = grammar, options
        used = trim(grammar)
        self.model = choose_model(model, encoder, grammar.language, used.spellings())
        self._lexicons = as_paths(lexicon)
        files = [*grammar.lexicons, *self._lexicons]
        self.lexicon = self.model.lexicon(files, grammar.pronunciations)
        self._pronouncer = Pronouncer(self.lexicon, self.model)
        self.guesses: Sequence[Guess] = self._pronouncer.guesses
        self._rescorers = rescorers
        same: dict[str, Any] = {"lexicon": self._lexicons, "encoder": encoder, "options": options}
        self._recipe = Recipe(
            functools.partial(Recognizer, grammar, model, rescorers=rescorers, **same)
        )
        self._variants = VariantCache(grammar, self._compile)
        self._text_parser = functools.cache(lambda: TextParser(self.grammar, self._lexicons))
        self._spontaneous = functools.lru_cache(_OPTIONS_KEPT)(
            lambda options: SpontaneousParser(self.text_parser, options)
        )
        self._decoders = self._compile(grammar, used)
        self.decoder = self.decoder_for()

    def __reduce__(self) -> tuple[Any, ...]:
        return self._recipe.reduced(operator.methodcaller("with_options", self.options))

    def __copy__(self) -> "Recognizer":
        vars(other := object.__new__(type(self))).update(vars(self))
        return other

    def with_options(self, options: Options) -> "Recognizer":
        """Return a recognizer with other options, which shares all that this one has compiled."""
        other = copy.copy(self)
        other.options, other.decoder = options, self.decoder_for(options=options)
        return other

    def decoder_for(
        self, start: Starts = None, words: WordLists | None = None, options: Options | None = None
    ) -> Decoder:
        """Return the decoder of a variant, as `decode` describes them. Each is compiled once."""
        decoders = self._variants.get(start, words or {}) if start or words else self._decoders
        return decoders(options or self.options)

    def hear(self, audio: Audio, rate: int = RATE, *, channel: int | None = None) -> Hearing:
        """Score a recording once, for any method of any recognizer with this model to use."""
        return hearing_of(audio, self.model, LONGEST_SENTENCE_MINUTES, rate, channel)

    def decode(
        self,
        audio: Audio,
        rate: int = RATE,
        *,
        start: Starts = None,
        words: WordLists | None = None,
        options: Options | None = None,
        channel: int | None = None,
    ) -> Result:
        """Return the N-best list for a file, or for samples at `rate`, taken as one sentence.

        For this call, `start` names other start rules, `words` maps rules to the words or
        phrases that they match instead of their own, and `options` replaces the recognizer's.
        If a script fails on the accepted sentence, this raises a ScriptError.
        """
        decoder = self.decoder_for(start, words, options)
        if decoder.options.spot:
            raise RecognizerError("spotting gives any number of results, so use `decode_turns`")
        result = endpointer.single_result(decoder, self.hear(audio, rate, channel=channel))
        if result.best and result.best.error:
            raise ScriptError(result.best.error)
        return result

    def decode_turns(
        self, audio: Audio, rate: int = RATE, *, channel: int | None = None
    ) -> Iterator[Result]:
        """Yield a result for each sentence of a recording, and for the other speech between them.

        Speakers on channels of their own are decoded one after the other.
        """
        if isinstance(audio, Hearing) or are_scores(audio, self.model):
            hearing = hearing_of(audio, self.model, math.inf)
            return endpointer.turns_of_hearing(self.decoder, hearing)
        return endpointer.turns_of_tracks(self.decoder, open_tracks(audio, rate, channel))

    def stream(self, rate: int = RATE) -> "Stream":
        """Return a stream, which takes chunks at `rate` and gives each turn's result as it ends."""
        from recognizer.turns.stream import Stream

        return Stream(self.decoder_for, rate)

    def score_text(self, audio: Audio, text: str, rate: int = RATE) -> float | None:
        """Return the score that `decode` would give a text if no beam were in the way.

        Past about 10 s and 50 words there is a beam, of at least eight times the usual width.
        None means that the grammar or a hard mark rules it out, or the recording is too short.
        """
        parts = self.score_parts(audio, text, rate)
        return parts.total if parts else None

    def score_parts(self, audio: Audio, text: str, rate: int = RATE) -> Scores | None:
        """Return the parts of the score that `score_text` gives."""
        parse = self.text_parser.parse(text)
        words = [leaf.text for leaf in parse.sentence if isinstance(leaf, Word)]
        if not parse.accepted:
            return None
        turn = endpointer.single_turn(self.decoder, self.hear(audio, rate))
        return self.decoder.score_parts(turn, words, free_texts(parse.tree))

    def parse(self, text: str) -> Parse:
        """Parse typed text, with the fillers, asides and repairs that the options allow."""
        return self._spontaneous(self.options).parse(text)

    def align(
        self,
        audio: Audio,
        text: str,
        rate: int = RATE,
        *,
        channel: int | None = None,
        on_guess: OnGuess = lambda _: None,
    ) -> Aligned:
        """Time a known text, with the grammar's word divisions, pronunciations and marks.

        Of several parses, the marks are those of the one that `decode` would choose.
        """
        return self.aligner.align(audio, text, rate, channel=channel, on_guess=on_guess)

    def prosody(
        self,
        audio: Audio,
        text: str | None = None,
        rate: int = RATE,
        *,
        channel: int | None = None,
        on_guess: OnGuess = lambda _: None,
    ) -> "Prosody":
        """Find the boundaries, prominence and particles of a known text, or else decode first."""
        hearing = hearing_of(audio, self.model, LONGEST_TEXT_MINUTES, rate, channel)
        if text is not None:
            return self.aligner.prosody(hearing, text, on_guess)
        return prosody_of(hearing, ((t.start, t.end, t.best) for t in self.decode_turns(hearing)))

    @property
    def text_parser(self) -> TextParser:
        """The parser of fluent text."""
        return self._text_parser()

    @property
    def aligner(self) -> Aligner:
        """What times known texts, with the grammar's word divisions, pronunciations and marks."""
        derivations = self.decoder.compiled.derivations
        return Aligner(
            self.decoder.model, self.lexicon, self.options, self.text_parser, derivations
        )

    def _compile(self, grammar: Grammar, used: Grammar) -> Callable[[Options], Decoder]:
        words = self._pronouncer.pronounce(used)

        @functools.lru_cache(_OPTIONS_KEPT)
        def compiled(weight: float) -> CompiledGrammar:
            return CompiledGrammar(replace(grammar, weight=weight), words, self.model, words.lists)

        return functools.lru_cache(_OPTIONS_KEPT)(
            lambda own: Decoder(compiled(own.grammar_weight), self.model, own, self._rescorers)
        )
