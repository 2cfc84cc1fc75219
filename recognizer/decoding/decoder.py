"""One turn through every stage after the acoustic model, in order."""

import functools
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from recognizer.acoustic.model import Model
from recognizer.audio import RATE
from recognizer.confidence.confusions import ConfusionSets
from recognizer.confidence.misfit import FreeLoop
from recognizer.confidence.verdict import verdict
from recognizer.decoding.compiled import CompiledGrammar
from recognizer.decoding.hearing import Hearing, ScoredPhrase
from recognizer.decoding.hypotheses import COMPARED, hypotheses_of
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
from recognizer.decoding.spontaneous import Readings, spontaneous_readings
from recognizer.options import Options
from recognizer.predictor.language import size_if_small
from recognizer.results import Reason, Result, Scores
from recognizer.search.backward import MOST_SPELLINGS, Path, best_paths
from recognizer.search.candidates import Candidate, aligned
from recognizer.search.lattice import Lattice
from recognizer.search.pauses import Frames, frames_of, speech_gain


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
        self._drawn = self._listed + MORE_DRAWN * bool(self.rescorers)
        self._size = size_if_small(compiled.productions, MOST_SPELLINGS * self._drawn)

    def as_asked(self, result: Result) -> Result:
        """Accept any result that has a sentence, if rejection is off."""
        lenient = result.hypotheses and not self.options.reject
        return replace(result, accepted=True, reason=None, doubt=None) if lenient else result

    def judge(self, turn: "Turn") -> Result:
        """Return a turn's N-best list and its verdict, with rejection on."""
        start, end = round(turn.start, 3), round(turn.end, 3)
        if not turn.hearing.phrases:
            return Result(start, end, False, (), (), Reason.NO_SPEECH)
        lattice, fluent = self.fluent(turn)
        repaired, failure = self.spontaneous(turn, fluent)
        candidates, loop = self._rescored(repaired, fluent, lattice, turn), turn.loop
        listed = hypotheses_of(candidates, loop, self.compiled.derivations, self.options.n_best)
        reason, doubt = verdict(listed, failure, loop, self.options.threshold)
        hypotheses = tuple(hypothesis for hypothesis, _ in listed)
        return Result(start, end, reason is None, hypotheses, loop.heard, reason, doubt)

    def fluent(self, turn: "Turn") -> tuple[Lattice, list[Candidate]]:
        """Return the lattice of the fluent sentences, and the best of them."""
        counts, frames = (self._listed, self._drawn, self._size), turn.frames
        search = functools.partial(turn.lattice, Scope.FLUENT)
        paths, lattice = drawn_paths(search, self.model.phonemes, *counts)
        if self._lm:
            more = self._lm.favourites(lattice, self.model.phonemes, self._drawn)
            paths += [path for path in more if path not in paths]
        return lattice, self._aligned(paths, frames)

    def spontaneous(self, turn: "Turn", fluent: list[Candidate]) -> Readings:
        """Look for repairs and asides, if the best fluent sentence leaves speech unexplained."""
        explained = fluent and not turn.loop.leaves_room(fluent[0])
        if explained or not self.options.repairs or not turn.loop.heard:
            return Readings([])
        floor = max((each.score for each in fluent), default=-math.inf)
        lattice = turn.lattice(Scope.REPAIRS)
        return spontaneous_readings(lattice, self.searcher, turn.frames, turn.loop, floor)

    def score_parts(self, turn: "Turn", words: Sequence[str]) -> Scores | None:
        """Return the score of these words of the grammar, or None if they have no path."""
        if not turn.hearing.phrases:
            return None
        frames, hearing = turn.frames, turn.hearing
        paths: list[Path] = []
        for lattice in self.searcher.lattices_of_words(frames, words):
            if (paths := best_paths(lattice, self.model.phonemes, 1, 1)) or not lattice.pruned:
                break
        found = rescore(self.rescorers, self._aligned(paths, frames), hearing)
        return found[0].scores if found else None

    def _rescored(
        self, repaired: list[Candidate], fluent: list[Candidate], lattice: Lattice, turn: "Turn"
    ) -> list[Candidate]:
        """Rank the sentences. If the rescorers refuse too many, draw more from the lattice."""
        frames, hearing = turn.frames, turn.hearing
        admitted = rescore(self.rescorers, repaired + fluent, hearing)
        if len(admitted) < len(repaired + fluent) and len(ranked(admitted)) < self._listed:
            more = best_paths(lattice, self.model.phonemes, MOST_REFUSED * self._listed, self._size)
            known = {each.path.meaning for each in fluent}
            more = [path for path in more if path.meaning not in known]
            admitted += rescore(self.rescorers, self._aligned(more, frames), hearing)
        return ranked(admitted)

    def _aligned(self, paths: Sequence[Path], frames: Frames) -> list[Candidate]:
        return [aligned(path, frames, self.model, self.searcher.hmms) for path in paths]


class Turn:
    """Some phrases, taken as one turn. Each stage runs once, when it is first asked for.

    `searches` are those of an earlier turn that began with the same phrases. Times are in seconds.
    """

    def __init__(
        self, decoder: Decoder, phrases: Sequence[ScoredPhrase], searches: Searches | None = None
    ) -> None:
        self.decoder, self.searches = decoder, searches or Searches(decoder.searcher)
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
        step = self.decoder.model.scorer.frame_seconds
        return self.frames.times[1:][speech_gain(self.frames.emissions, step) > 0]

    @functools.cached_property
    def loop(self) -> FreeLoop:
        decoder = self.decoder
        return FreeLoop(decoder.model, self.frames, decoder.options.spot, decoder.confusions)

    @functools.cached_property
    def result(self) -> Result:
        return self.decoder.judge(self)

    def lattice(self, scope: Scope, widening: float = 1) -> Lattice:
        if (key := (scope, widening)) not in self._lattices:
            self._lattices[key] = self.searches.lattice(self.frames.emissions, scope, widening)
        return self._lattices[key]
