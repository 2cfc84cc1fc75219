"""From emission scores to a result: search, read off the list, time, parse and judge each entry."""

import functools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from recognizer.acoustic.model import Model
from recognizer.grammar import Grammar, Pause, Word
from recognizer.grammar.meaning.slots import slots
from recognizer.options import LONGEST_PAUSE_SECONDS, Options
from recognizer.predictor.budget import ExplosionError
from recognizer.predictor.language import size_if_small
from recognizer.predictor.phonemes import PAUSE, Costs, Predictor
from recognizer.predictor.productions import PAUSE_CLASS, Productions, quantise
from recognizer.predictor.sharing import with_shared_beginnings
from recognizer.pronunciation import Phonemes
from recognizer.results import Hypothesis, Result, Scores
from recognizer.search.alignment import Slot, align
from recognizer.search.confidence import RIVALS, Listener, shares, word_share
from recognizer.search.derivations import Derivations, Leaves
from recognizer.search.forced import SentenceProductions
from recognizer.search.frame import search_by_frame
from recognizer.search.lattice import Lattice
from recognizer.search.nbest import MOST_SPELLINGS, BackwardSearch, Sentence, Step, best_sentences
from recognizer.search.phoneme import Beams, search_by_phoneme
from recognizer.search.rescoring import (
    MORE_DRAWN,
    Candidate,
    Draw,
    Paths,
    Rescorer,
    applicable,
    hard_marks,
)
from recognizer.search.timing import timing

FILLERS: dict[str | None, tuple[str, ...]] = {
    "en": ("[uh]", "[um]", "AH", "AH M", "ER", "HH M"),
    "ja": ("[uh]", "[um]", "e:", "e: t o", "e: t o:", "e q t o", "e: q t o", "a n o:", "u: N"),
}
_WIDENINGS = (1, 2, 4, 16)
_ROUNDING = 1e-3


class Decoder:
    """A grammar compiled for one model. Several threads may share one."""

    def __init__(
        self,
        grammar: Grammar,
        pronunciations: Mapping[str, Sequence[Phonemes]],
        model: Model,
        options: Options,
    ) -> None:
        self.model, self.options, self._pronunciations = model, options, pronunciations
        self.hmms = model.hmms
        if options.strict_pauses:
            frames = round(LONGEST_PAUSE_SECONDS / model.scorer.frame_seconds)
            self.hmms = self.hmms._replace(longest_pause=frames)
        productions = Productions(grammar)
        costs = _costs(model, options)
        self.predictor = Predictor.build(productions, pronunciations, model.units, costs)
        self._shared = functools.lru_cache(1)(with_shared_beginnings)
        self.derivations = Derivations(productions)
        weighted = applicable(options.weights, self.derivations).used()
        self.needs_prosody = bool(weighted or hard_marks(options, self.derivations))
        self._count = max(options.n_best, RIVALS)
        drawn = self._count + MORE_DRAWN * self.needs_prosody
        self._size = size_if_small(productions, MOST_SPELLINGS * drawn)

    def decode(
        self, emissions: np.ndarray, start: float = 0.0, rescorer: Rescorer | None = None
    ) -> Result:
        """Return the N-best list, with times counted from `start`."""
        listener = Listener(self.model, emissions)
        candidates = self.candidates(emissions, listener, start, rescorer)
        portions = shares([candidate.score for candidate in candidates], self.model.calibration)
        rivals = [(c.timing.words, share) for c, share in zip(candidates, portions, strict=True)]
        hypotheses = []
        for candidate, share in zip(candidates[: self.options.n_best], portions, strict=False):
            word_shares = [max(share, word_share(w, rivals)) for w in candidate.timing.words]
            hypotheses.append(self.hypothesis(candidate, share, word_shares))
        accepted = bool(hypotheses) and self.options.accepts(hypotheses[0].match)
        end = round(start + len(emissions) * self.model.scorer.frame_seconds, 3)
        return Result(start, end, accepted, tuple(hypotheses), listener.heard)

    def candidates(
        self,
        emissions: np.ndarray,
        listener: Listener,
        start: float,
        rescorer: Rescorer | None = None,
    ) -> list[Candidate]:
        """Return the best sentences in order: N, as many as confidence needs, or all rescored."""
        if rescorer is None:
            sentences = self.sentences(emissions, self._count, lambda paths: paths)
            aligned = (self._aligned(s, emissions, listener, start) for s in sentences)
            return sorted(aligned, key=lambda candidate: -round(candidate.score, 6))

        def judge(steps: tuple[Step, ...], weight: float, acoustic: float) -> Candidate | None:
            sentence = Sentence(steps, weight, acoustic, [])
            aligned = self._aligned(sentence, emissions, listener, start)
            return self.rescored(aligned, rescorer)

        draw = Draw(judge, self._count)
        self.sentences(emissions, self._count + MORE_DRAWN, draw.admitted)
        return draw.ranked()

    def rescored(self, candidate: Candidate, rescorer: Rescorer) -> Candidate | None:
        """Add prosody's part of the score. Return None if a hard mark rules the sentence out."""
        sentence, words = candidate.sentence, candidate.timing.words
        reading = rescorer(_leaves(sentence), words)
        if reading is None:
            return None
        if reading.derivation is None:
            return candidate._replace(prosody=reading.shares)
        tree, weight = reading.derivation
        weight += _pause_score(sentence) - len(words) * quantise(self.predictor.costs.word)
        sentence = sentence._replace(weight=weight)
        return candidate._replace(sentence=sentence, tree=tree, prosody=reading.shares)

    def score(
        self, emissions: np.ndarray, words: Sequence[str], rescorer: Rescorer | None = None
    ) -> float | None:
        """Return the score of these words of the grammar, or None if they have no path."""
        only = SentenceProductions(self.predictor, words)
        predictor = Predictor.build(
            only, self._pronunciations, self.model.units, self.predictor.costs
        )
        lattice = search_by_frame(predictor, self.hmms, emissions, math.inf, Options.most_tokens)
        evidence = self.hmms, emissions
        path = next(
            iter(BackwardSearch(predictor, lattice, evidence, self.model.units, math.inf)), None
        )
        if path is None:
            return None
        sentence = Sentence(path.steps, path.weight, path.acoustic, [])
        aligned = self._aligned(sentence, emissions, Listener(self.model, emissions), 0)
        candidate = self.rescored(aligned, rescorer) if rescorer else aligned
        return candidate.score if candidate else None

    def _aligned(
        self, sentence: Sentence, emissions: np.ndarray, listener: Listener, start: float
    ) -> Candidate:
        silence = Slot([self.model.units((PAUSE,)), ()])
        entries = [step.entry for step in sentence.steps]
        steps = [Slot([self.model.units(entry.phonemes)], bounded=True) for entry in entries]
        # A narrow beam saves time and memory, and will do if it scores as well as the search did.
        for widening in (*_WIDENINGS[1:], math.inf):
            beam = widening * self.model.tuning.beam
            alignment = align(self.hmms, emissions, [silence, *steps, silence], beam)
            if alignment and alignment.score > sentence.acoustic - _ROUNDING:
                break
        assert alignment is not None, "the search found this path"
        words = [None, *(entry.word for entry in entries), None]
        timed = timing(alignment, words, self.model, start)
        return Candidate(sentence, alignment, timed, listener.fit(alignment, words))

    def sentences(
        self, emissions: np.ndarray, count: int, admitted: Callable[[Paths], Paths]
    ) -> list[Sentence]:
        """Search, and again with a wider beam for as long as the beam leaves the list short."""
        predictor = self.predictor = self.predictor.bounded()
        sentences: list[Sentence] = []
        for widening in _WIDENINGS:
            beam = widening * (self.options.beam or self.model.tuning.beam)
            try:
                lattice = self.search(predictor, emissions, beam)
            except ExplosionError:  # what earlier searches spent must not count against this one
                predictor = self.predictor = predictor.fresh()
                lattice = self.search(predictor, emissions, beam)
            evidence = self.hmms, emissions
            paths = BackwardSearch(predictor, lattice, evidence, self.model.units, beam)
            found, full = best_sentences(admitted(iter(paths)), count, self._size)
            sentences = found or sentences
            if full or len(found) >= self._count or not lattice.pruned:
                break
        return sentences

    def search(self, predictor: Predictor, emissions: np.ndarray, beam: float) -> Lattice:
        options = self.options
        if options.search == "frame":
            shared = self._shared(predictor)
            return search_by_frame(shared, self.hmms, emissions, beam, options.most_tokens)
        beams = Beams(options.global_beam, options.local_beam, beam)
        return search_by_phoneme(predictor, self.hmms, emissions, beams)

    def hypothesis(
        self, candidate: Candidate, share: float, word_shares: list[float]
    ) -> Hypothesis:
        sentence, alignment, timed, fit, tree, prosody = candidate
        pause = _pause_score(sentence)
        judged = zip(timed.words, fit.word_matches, word_shares, strict=True)
        tree = tree or self.derivations.best(_leaves(sentence)).tree
        return Hypothesis(
            words=tuple(replace(w, confidence=round(m * s, 4)) for w, m, s in judged),
            pauses=timed.pauses,
            scores=Scores(
                alignment.score, sentence.weight - pause, pause, sum(prosody.values(), 0.0)
            ),
            confidence=fit.match * share,
            match=fit.match,
            tree=tree,
            parse=str(tree),
            prosody=prosody,
            slots=slots(tree),
            also=tuple(" ".join(words) for words in sentence.also),
        )


def _pause_score(sentence: Sentence) -> float:
    gaps = (e for word_class, e in sentence.steps if not e.word and word_class != PAUSE_CLASS)
    return float(sum(entry.weight for entry in gaps))


def _leaves(sentence: Sentence) -> Leaves:
    """Return the words, and those pauses that the grammar asks for."""
    return [
        Pause() if word_class == PAUSE_CLASS else Word(str(entry.word))
        for word_class, entry in sentence.steps
        if entry.word or word_class == PAUSE_CLASS
    ]


def _costs(model: Model, options: Options) -> Costs:
    fillers = [tuple(filler.split()) for filler in FILLERS.get(model.language, ())]
    return Costs(
        word=model.tuning.word_cost,
        pause=options.pause_cost,
        stray_pause=options.stray_pause_cost,
        filler=options.filler_cost,
        fillers=tuple(f for f in fillers if options.fillers and set(f) <= set(model.phonemes)),
        strict_pauses=options.strict_pauses,
    )
