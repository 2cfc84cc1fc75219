"""From emission scores to a result: search, read off the list, time, parse and judge each entry."""

import itertools
import math
from collections import ChainMap
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from recognizer.acoustic.model import Model
from recognizer.grammar import Grammar, Pause, Tree, Word
from recognizer.grammar.slots import slots
from recognizer.predictor.chart import ChartParser, Token
from recognizer.predictor.language import Language
from recognizer.predictor.phonemes import PAUSE, Costs, Predictor
from recognizer.predictor.productions import PAUSE_CLASS, Productions, WordClass
from recognizer.predictor.trees import ClassTree
from recognizer.pronunciation import Phonemes
from recognizer.search.alignment import Alignment, Slot, align
from recognizer.search.confidence import RIVALS, Fit, Listener, shares, word_share
from recognizer.search.forced import SentenceProductions
from recognizer.search.frame import search_by_frame
from recognizer.search.lattice import Lattice
from recognizer.search.nbest import MOST_SPELLINGS, BackwardSearch, Sentence, best_sentences
from recognizer.search.options import LONGEST_PAUSE_SECONDS, Options
from recognizer.search.phoneme import Beams, search_by_phoneme
from recognizer.search.results import Hypothesis, Result, Scores, Timing
from recognizer.search.timing import timing

FILLERS: dict[str | None, tuple[str, ...]] = {
    "en": ("[uh]", "[um]", "AH", "AH M", "ER", "HH M"),
    "ja": ("[uh]", "[um]", "e:", "e: t o", "e: t o:", "e q t o", "e: q t o", "a n o:", "u: N"),
}
_WIDENINGS = (1, 2, 4, 16)


class Candidate(NamedTuple):
    """A sentence of the list, aligned with the recording."""

    sentence: Sentence
    alignment: Alignment
    timing: Timing
    fit: Fit

    @property
    def score(self) -> float:
        return self.sentence.weight + self.alignment.score


class Decoder:
    """A grammar compiled for one model. Several threads may share one.

    A decoder for a variant of its `parent`'s grammar uses the parent's pronunciation trees.
    """

    def __init__(
        self,
        grammar: Grammar,
        pronunciations: Mapping[str, Sequence[Phonemes]],
        model: Model,
        options: Options,
        parent: "Decoder | None" = None,
    ) -> None:
        self._model, self._options, self._pronunciations = model, options, pronunciations
        self._hmms = model.hmms
        if options.strict_pauses:
            frames = round(LONGEST_PAUSE_SECONDS / model.scorer.frame_seconds)
            self._hmms = self._hmms._replace(longest_pause=frames)
        productions = Productions(grammar)
        self._trees: ChainMap[WordClass, ClassTree] = (
            parent._trees.new_child() if parent else ChainMap()
        )
        self._predictor = Predictor.build(
            productions, pronunciations, model.units, _costs(model, options), grown=self._trees
        )
        self._chart = ChartParser(productions)
        self._count = max(options.n_best, RIVALS)
        self._size = _size_if_small(grammar, productions, MOST_SPELLINGS * self._count)

    def decode(self, emissions: np.ndarray, start: float = 0.0) -> Result:
        """Return the N-best list, with times counted from `start`."""
        listener = Listener(self._model, emissions)
        candidates = self.candidates(emissions, listener, start)
        portions = shares([candidate.score for candidate in candidates], self._model.calibration)
        rivals = [(c.timing.words, share) for c, share in zip(candidates, portions, strict=True)]
        hypotheses = []
        for candidate, share in zip(candidates[: self._options.n_best], portions, strict=False):
            word_shares = [max(share, word_share(w, rivals)) for w in candidate.timing.words]
            hypotheses.append(self.hypothesis(candidate, share, word_shares))
        least = self._options.threshold if self._options.reject else -math.inf
        accepted = bool(hypotheses) and hypotheses[0].match > least
        end = round(start + len(emissions) * self._model.scorer.frame_seconds, 3)
        return Result(start, end, accepted, tuple(hypotheses), listener.heard)

    def candidates(
        self, emissions: np.ndarray, listener: Listener, start: float
    ) -> list[Candidate]:
        """Return the best sentences in order: N, or as many as confidence needs."""
        candidates = [
            self._aligned(s, emissions, listener, start) for s in self._sentences(emissions)
        ]
        return sorted(candidates, key=lambda candidate: -round(candidate.score, 6))

    def score(self, emissions: np.ndarray, words: Sequence[str]) -> float | None:
        """Return the score of these words of the grammar, or None if they have no path."""
        only = SentenceProductions(self._predictor, words)
        predictor = Predictor.build(
            only, self._pronunciations, self._model.units, self._predictor.costs
        )
        lattice = search_by_frame(predictor, self._hmms, emissions, math.inf, Options.most_tokens)
        evidence = self._hmms, emissions
        for path in BackwardSearch(predictor, lattice, evidence, self._model.units, math.inf):
            sentence = Sentence(path.steps, path.weight, [])
            return self._aligned(sentence, emissions, Listener(self._model, emissions), 0).score
        return None

    def _aligned(
        self, sentence: Sentence, emissions: np.ndarray, listener: Listener, start: float
    ) -> Candidate:
        silence = Slot([self._model.units((PAUSE,)), ()])
        entries = [step.entry for step in sentence.steps]
        steps = [Slot([self._model.units(entry.phonemes)], bounded=True) for entry in entries]
        alignment = align(self._hmms, emissions, [silence, *steps, silence], math.inf)
        assert alignment is not None, "the search found this path"
        words = [None, *(entry.word for entry in entries), None]
        timed = timing(alignment, words, self._model, start)
        return Candidate(sentence, alignment, timed, listener.fit(alignment, words))

    def _sentences(self, emissions: np.ndarray) -> list[Sentence]:
        """Search, and again with a wider beam for as long as the beam leaves the list short."""
        predictor = self._predictor = self._predictor.bounded()
        sentences: list[Sentence] = []
        for widening in _WIDENINGS:
            beam = widening * (self._options.beam or self._model.tuning.beam)
            lattice = self._search(predictor, emissions, beam)
            evidence = self._hmms, emissions
            paths = BackwardSearch(predictor, lattice, evidence, self._model.units, beam)
            found, full = best_sentences(iter(paths), self._count, self._size)
            sentences = found or sentences
            if full or not lattice.pruned:
                break
        return sentences

    def _search(self, predictor: Predictor, emissions: np.ndarray, beam: float) -> Lattice:
        options = self._options
        if options.search == "frame":
            return search_by_frame(predictor, self._hmms, emissions, beam, options.most_tokens)
        beams = Beams(options.global_beam, options.local_beam, beam)
        return search_by_phoneme(predictor, self._hmms, emissions, beams)

    def hypothesis(
        self, candidate: Candidate, share: float, word_shares: list[float]
    ) -> Hypothesis:
        sentence, alignment, timed, fit = candidate
        gap = self._predictor.gap_class
        pause = float(sum(step.entry.weight for step in sentence.steps if step.word_class == gap))
        judged = zip(timed.words, fit.word_matches, word_shares, strict=True)
        tree = self._parse(sentence)
        return Hypothesis(
            words=tuple(replace(w, confidence=round(m * s, 4)) for w, m, s in judged),
            pauses=timed.pauses,
            scores=Scores(alignment.score, sentence.weight - pause, pause),
            confidence=fit.match * share,
            match=fit.match,
            tree=tree,
            parse=str(tree),
            slots=slots(tree),
            also=tuple(" ".join(words) for words in sentence.also),
        )

    def _parse(self, sentence: Sentence) -> Tree:
        read = [step for step in sentence.steps if step.word_class != self._predictor.gap_class]
        tokens = [
            Token(at, at + 1, Pause() if c == PAUSE_CLASS else Word(str(entry.word)), c)
            for at, (c, entry) in enumerate(read)
        ]
        parsed = self._chart.parse(tokens, len(tokens))
        assert parsed is not None, "the predictor accepted these word classes"
        return parsed[0]


def _size_if_small(grammar: Grammar, productions: Productions, limit: int) -> float:
    """Count a small grammar's sentences, to spare the search for more. Any other's are infinite."""
    if (
        max(map(len, productions.classes)) > limit
        or not (language := Language(grammar)).is_finite()
    ):
        return math.inf
    size = len(list(itertools.islice(language.sentences(), limit + 1)))
    return size if size <= limit else math.inf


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
