"""One turn through every stage after the acoustic model, in order."""

import functools
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from recognizer.acoustic.model import Model, column_of
from recognizer.acoustic.whisper import shipped_whisper
from recognizer.audio import RATE
from recognizer.confidence.confusions import ConfusionSets
from recognizer.confidence.misfit import HOPELESS, FreeLoop
from recognizer.confidence.rivals import COMPARED
from recognizer.confidence.second_pass import NARROW, WIDE, SecondPass
from recognizer.confidence.verdict import objection, overruling
from recognizer.decoding.compiled import CompiledGrammar
from recognizer.decoding.free_text import Writer
from recognizer.decoding.hearing import Hearing, ScoredPhrase
from recognizer.decoding.hypotheses import hypotheses_of
from recognizer.decoding.nbest import (
    MORE_DRAWN,
    MOST_REFUSED,
    LanguageModel,
    Rescorer,
    drawn_paths,
    prosodic_rescorer,
    ranked,
    rescore,
)
from recognizer.decoding.searching import Scope, Searcher, Searches
from recognizer.decoding.spontaneous import Readings, has_room, regrouped, spontaneous_readings
from recognizer.errors import RecognizerError
from recognizer.options import THRESHOLD, Options
from recognizer.predictor.language import size_if_small
from recognizer.predictor.roles import GARBAGE, PAUSE
from recognizer.results import Hypothesis, Reason, Result, Scores
from recognizer.search.backward import MOST_SPELLINGS, Path, best_paths
from recognizer.search.candidates import Candidate, aligned
from recognizer.search.lattice import Lattice
from recognizer.search.pauses import Frames, frames_of, speech_gain

# A repair pays its cost before it explains anything. But in other talk a wide beam only costs time.
_REPAIRS_WIDENING = 1.5
_TEXT_FAVOUR, _TEXT_WIDENING = 0.35, 0.8  # in each frame; of the beam
# For the start and end of each turn, its result at the usual threshold and at the options'.
Judged = dict[tuple[float, float], tuple[Result, Result]]


class Decoder:
    """A compiled grammar under one set of options. Threads may share one."""

    def __init__(
        self,
        compiled: CompiledGrammar,
        model: Model,
        options: Options,
        rescorers: Sequence[Rescorer] = (),
    ) -> None:
        self.compiled, self.options = compiled, options
        tuned = options.tuning()
        self.model = replace(model, tuning=replace(model.tuning, **tuned)) if tuned else model
        self.searcher = Searcher(compiled, self.model, options)
        self.confusions = ConfusionSets(self.model)
        words = compiled.productions.words()
        lm = LanguageModel(options.lm, options.lm_weight, words) if options.lm else None
        self._lm = lm if options.lm_weight else None
        prosodic = prosodic_rescorer(compiled.derivations, model, options)
        self.rescorers = [*(own for own in (self._lm, prosodic) if own), *rescorers]
        self._listed = max(options.n_best, COMPARED)
        self._rescorable = self._listed + MORE_DRAWN * bool(self.rescorers)
        self.has_second_pass = bool(model.judge and options.second_pass)
        if compiled.has_text and not self.has_second_pass:
            raise RecognizerError("<TEXT> needs the second pass, which the default models have")
        self._reach = WIDE if compiled.is_open else NARROW
        self._drawn = max(self._rescorable, self._reach.sentences * self.has_second_pass)
        self._size = size_if_small(compiled.productions, MOST_SPELLINGS * self._drawn)

    def as_asked(self, result: Result) -> Result:
        """Accept any result that has a sentence, if rejection is off."""
        lenient = result.hypotheses and not self.options.reject
        return replace(result, accepted=True, reason=None, doubt=None) if lenient else result

    def judge(self, turn: "Turn") -> tuple[Result, Result]:
        """Return a turn's N-best list with its verdict: at the usual threshold, and as asked."""
        start, end = round(turn.start, 3), round(turn.end, 3)
        if not turn.hearing.phrases:
            return (silent := Result(start, end, False, (), (), Reason.NO_SPEECH)), silent
        (candidates, failure), loop, listed = self.candidates(turn), turn.loop, list[Hypothesis]()
        if candidates:
            compiled, second_pass = self.compiled, turn.second_pass
            listed, fit = hypotheses_of(candidates, loop, second_pass, compiled, self._listed)
            is_open = listed[0].confidence <= THRESHOLD or not fit.doubted
            if is_open and (edited := self._edited(turn, fit.heard)):
                candidates, failure = edited
                listed, fit = hypotheses_of(candidates, loop, second_pass, compiled, self._listed)
        overruled = overruling(failure, next(iter(listed), None), loop)

        def at(threshold: float) -> Result:
            is_low = not overruled and listed[0].confidence <= threshold
            reason, doubt = objection(listed, fit, loop) if is_low else (overruled, None)
            shown = tuple(listed[: self.options.n_best])
            return Result(start, end, reason is None, shown, loop.heard, reason, doubt)

        usual = at(THRESHOLD)
        return usual, usual if self.options.threshold == THRESHOLD else at(self.options.threshold)

    def _edited(self, turn: "Turn", heard: str | None) -> Readings | None:
        """Read a turn anew if the second pass has heard an aside for a doubted word or a filler."""
        if not (heard and self.options.repairs and self.searcher.is_aside(term := heard.lower())):
            return None
        readings = self.candidates(turn, term)
        said = (each.word for first in readings.candidates[:1] for each in first.spoken)
        return readings if term in said else None

    def candidates(self, turn: "Turn", term: str = "") -> Readings:
        """Return a turn's sentences, ranked by both passes."""
        lattice, fluent = self.fluent(turn)
        if self.compiled.has_text and all(map(turn.loop.leaves_room, fluent[:1])):
            fluent = self._with_text(turn, fluent)
        repaired, failure = self.spontaneous(turn, fluent, term)
        if self.options.repairs and not self.compiled.is_open:
            for first in repaired[:1] + fluent[:1]:
                fluent += regrouped(first, self.searcher)
        admitted = self._rescored(repaired, fluent, lattice, turn)
        if self.compiled.has_text:
            admitted, failure = turn.writer.written(Readings(admitted, failure))
        return Readings(ranked(self.read(admitted, turn)), failure)

    def fluent(self, turn: "Turn") -> tuple[Lattice, list[Candidate]]:
        """Return the lattice of the fluent sentences, and the best of them."""
        counts, frames = (self._listed, self._drawn, self._size), turn.frames
        search = functools.partial(turn.lattice, Scope.FLUENT)
        paths, lattice = drawn_paths(search, self.model.phonemes, *counts)
        # More than that are of use only if the second pass could bring them to the front.
        sounds = list(dict.fromkeys(path.sound for path in paths))[: self._rescorable]
        floor = paths[0].score - self._reach.depth if paths else 0
        paths = [path for path in paths if path.sound in sounds or path.score >= floor]
        if self._lm:
            more = self._lm.favourites(lattice, self.model.phonemes, self._drawn)
            paths += [path for path in more if path not in paths]
        return lattice, self._aligned(paths, frames)

    def _with_text(self, turn: "Turn", known: list[Candidate]) -> list[Candidate]:
        """Search again in favour of free text, which falls out of the beam beside own words."""
        frames, emissions = turn.frames, turn.frames.emissions.copy()
        emissions[turn.loop.speech, column_of(GARBAGE)] += _TEXT_FAVOUR
        lattice = turn.searches.lattice(emissions, Scope.FLUENT, _TEXT_WIDENING)
        paths = best_paths(lattice, self.model.phonemes, COMPARED, math.inf, depth=lattice.beam)
        more = self._aligned(paths, frames)
        more = [each.adding(acoustic=each.alignment.score - each.path.acoustic) for each in more]
        best_last = sorted(known + more, key=lambda each: each.score)
        return list({(c.path.meaning, len(c.kept)): c for c in best_last}.values())[::-1]

    def spontaneous(self, turn: "Turn", fluent: list[Candidate], term: str = "") -> Readings:
        """Look for repairs and asides, if the best fluent sentence leaves speech unexplained."""
        explained = fluent and not (term or has_room(fluent[0], turn.loop))
        if explained or not self.options.repairs or not turn.loop.heard:
            return Readings([])
        floor = max((each.score for each in fluent), default=-math.inf)
        is_near = turn.loop.largest_lead(turn.lattice(Scope.FLUENT).frame_best) < HOPELESS
        lattice = turn.lattice(Scope.REPAIRS, _REPAIRS_WIDENING if is_near else 1)
        return spontaneous_readings(lattice, self.searcher, turn.hearing, turn.loop, floor, term)

    def score_parts(
        self, turn: "Turn", words: Sequence[str], texts: Sequence[Sequence[str]] = ()
    ) -> Scores | None:
        """Return the score of these words of the grammar and free texts, if they have a path."""
        if not turn.hearing.phrases:
            return None
        frames, hearing = turn.frames, turn.hearing
        paths: list[Path] = []
        for lattice in self.searcher.lattices_of_words(frames, words):
            if (paths := best_paths(lattice, self.model.phonemes, 1, 1)) or not lattice.pruned:
                break
        found = rescore(self.rescorers, self._aligned(paths, frames), hearing)
        first = turn.writer.given(found[0], texts) if found and texts else next(iter(found), None)
        return self.read([first], turn)[0].scores if first else None

    def _rescored(
        self, repaired: list[Candidate], fluent: list[Candidate], lattice: Lattice, turn: "Turn"
    ) -> list[Candidate]:
        """Apply the rescorers. If they refuse too many, draw more from the lattice."""
        frames, hearing = turn.frames, turn.hearing
        admitted = rescore(self.rescorers, repaired + fluent, hearing)
        if len(admitted) < len(repaired + fluent) and len(ranked(admitted)) < self._listed:
            more = best_paths(lattice, self.model.phonemes, MOST_REFUSED * self._listed, self._size)
            known = {each.path.meaning for each in fluent}
            more = [path for path in more if path.meaning not in known]
            admitted += rescore(self.rescorers, self._aligned(more, frames), hearing)
        return admitted

    def read(self, candidates: list[Candidate], turn: "Turn") -> list[Candidate]:
        """Add the second pass's scores, if there is one."""
        reader = turn.second_pass
        return reader.rescored(candidates, self.model, self._reach) if reader else candidates

    def _aligned(self, paths: Sequence[Path], frames: Frames) -> list[Candidate]:
        return [aligned(path, frames, self.model, self.searcher.hmms) for path in paths]


class Turn:
    """Some phrases, taken as one turn. Each stage runs once, when it is first asked for.

    `judged` may be shared with other turns of the recording. Times are in seconds.
    """

    def __init__(
        self, decoder: Decoder, phrases: Sequence[ScoredPhrase], judged: Judged | None = None
    ) -> None:
        self.decoder, self._judged = decoder, {} if judged is None else judged
        self.searches = Searches(decoder.searcher)  # or those of a turn that began as this does
        self.hearing = Hearing.of_phrases(phrases, decoder.model)
        self.start, self.end = self.hearing.first / RATE, self.hearing.end / RATE
        self._lattices: dict[tuple[Scope, float], Lattice] = {}

    @functools.cached_property
    def frames(self) -> Frames:
        return frames_of(self.decoder.model, self.hearing.stretches(), self.decoder.options)

    @functools.cached_property
    def speech(self) -> np.ndarray:
        """The end of each frame in which the speaker is heard."""
        if not self.hearing.phrases:
            return np.empty(0)
        if not self.decoder.model.has_lengths:  # A CTC word's one weak frame is no click.
            pause, garbage = self.frames.emissions[:, [column_of(PAUSE), column_of(GARBAGE)]].T
            return self.frames.times[1:][garbage > pause]
        step = self.decoder.model.scorer.frame_seconds
        return self.frames.times[1:][speech_gain(self.frames.emissions, step) > 0]

    @functools.cached_property
    def loop(self) -> FreeLoop:
        decoder = self.decoder
        return FreeLoop(decoder.model, self.frames, decoder.options.spot, decoder.confusions)

    @functools.cached_property
    def second_pass(self) -> SecondPass | None:
        memories = self.hearing.memories() if self.decoder.has_second_pass else []
        language = self.decoder.model.language or ""
        is_readable = memories and shipped_whisper().wordpieces.knows(language)
        return SecondPass(memories, language, self.decoder.options.spot) if is_readable else None

    @functools.cached_property
    def writer(self) -> Writer:
        return Writer(self.hearing.memories(), self.loop, self.decoder.searcher)

    @property
    def result(self) -> Result:
        """At the usual threshold. This divides turns, so a higher one can only reject more."""
        return self._results()[0]

    @property
    def asked(self) -> Result:
        """At the options' threshold."""
        return self._results()[1]

    def _results(self) -> tuple[Result, Result]:
        if (span := (self.start, self.end)) not in self._judged:
            self._judged[span] = self.decoder.judge(self)
        return self._judged[span]

    def lattice(self, scope: Scope, widening: float = 1) -> Lattice:
        if (key := (scope, widening)) not in self._lattices:
            self._lattices[key] = self.searches.lattice(self.frames.emissions, scope, widening)
        return self._lattices[key]
