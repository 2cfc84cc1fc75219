"""From emission scores to hypotheses: search, read off the list, time and parse each entry."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from recognizer.acoustic.model import Model
from recognizer.grammar import Grammar, Pause, Tree, Word
from recognizer.grammar.slots import slots
from recognizer.predictor.chart import ChartParser, Token
from recognizer.predictor.phonemes import PAUSE, Costs, Predictor
from recognizer.predictor.productions import PAUSE_CLASS, Productions
from recognizer.pronunciation import Phonemes
from recognizer.search.alignment import Alignment, Slot, align
from recognizer.search.frame import search_by_frame
from recognizer.search.lattice import Lattice
from recognizer.search.nbest import BackwardSearch, Sentence, best_sentences
from recognizer.search.options import LONGEST_PAUSE_SECONDS, Options
from recognizer.search.phoneme import Beams, search_by_phoneme
from recognizer.search.results import Hypothesis, Scores
from recognizer.search.timing import timing

FILLERS: dict[str | None, tuple[str, ...]] = {
    "en": ("AH", "AH M", "ER", "HH M"),
    "ja": ("e:", "e: t o", "e: t o:", "e q t o", "e: q t o", "a n o:", "u: N"),
}
_WIDENINGS = (1, 2, 4, 16)


class _Aligned(NamedTuple):
    sentence: Sentence
    alignment: Alignment

    @property
    def score(self) -> float:
        return self.sentence.weight + self.alignment.score


class Decoder:
    """A grammar compiled for one model. Several threads may share one."""

    def __init__(
        self,
        grammar: Grammar,
        pronunciations: Mapping[str, Sequence[Phonemes]],
        model: Model,
        options: Options,
    ) -> None:
        self._model, self._options = model, options
        self._beam = options.beam or model.tuning.beam
        self._hmms = model.hmms
        if options.strict_pauses:
            frames = round(LONGEST_PAUSE_SECONDS / model.scorer.frame_seconds)
            self._hmms = self._hmms._replace(longest_pause=frames)
        fillers = (tuple(filler.split()) for filler in FILLERS.get(model.language, ()))
        costs = Costs(
            word=model.tuning.word_cost,
            stray_pause=options.stray_pause_cost,
            filler=options.filler_cost,
            fillers=tuple(f for f in fillers if options.fillers and set(f) <= set(model.phonemes)),
            strict_pauses=options.strict_pauses,
        )
        productions = Productions(grammar)
        self._predictor = Predictor.build(productions, pronunciations, model.units, costs)
        self._chart = ChartParser(productions)

    def decode(self, emissions: np.ndarray, offset: float = 0.0) -> list[Hypothesis]:
        """Return the N-best list, with times counted from `offset`."""
        aligned = [self._align(sentence, emissions) for sentence in self._sentences(emissions)]
        aligned.sort(key=lambda entry: -round(entry.score, 6))
        odds = [math.exp(entry.score - aligned[0].score) for entry in aligned]
        return [
            self._hypothesis(entry, chance / sum(odds), offset)
            for entry, chance in zip(aligned, odds, strict=True)
        ]

    def _sentences(self, emissions: np.ndarray) -> list[Sentence]:
        """Search, and again with a wider beam for as long as the beam leaves the list short."""
        predictor = self._predictor = self._predictor.bounded()
        sentences: list[Sentence] = []
        for widening in _WIDENINGS:
            beam = self._beam * widening
            lattice = self._search(predictor, emissions, beam)
            evidence = self._hmms, emissions
            paths = BackwardSearch(predictor, lattice, evidence, self._model.units, beam)
            sentences = best_sentences(iter(paths), self._options.n_best) or sentences
            if len(sentences) == self._options.n_best or not lattice.pruned:
                break
        return sentences

    def _search(self, predictor: Predictor, emissions: np.ndarray, beam: float) -> Lattice:
        options = self._options
        if options.search == "frame":
            return search_by_frame(predictor, self._hmms, emissions, beam, options.most_tokens)
        beams = Beams(options.global_beam, options.local_beam, beam)
        return search_by_phoneme(predictor, self._hmms, emissions, beams)

    def _align(self, sentence: Sentence, emissions: np.ndarray) -> _Aligned:
        silence = Slot([self._model.units((PAUSE,)), ()])
        steps = [Slot([self._model.units(s.entry.phonemes)], bounded=True) for s in sentence.steps]
        alignment = align(self._hmms, emissions, [silence, *steps, silence], math.inf)
        assert alignment is not None, "the search found this path"
        return _Aligned(sentence, alignment)

    def _hypothesis(self, aligned: _Aligned, confidence: float, offset: float) -> Hypothesis:
        (steps, weight, also), alignment = aligned
        gap = self._predictor.gap_class
        pause = sum(entry.weight for word_class, entry in steps if word_class == gap)
        labels = [None, *(step.entry.word for step in steps), None]
        timed = timing(alignment, labels, self._model, offset)
        tree = self._parse(aligned.sentence)
        return Hypothesis(
            timed.words,
            timed.pauses,
            Scores(alignment.score, weight - pause, float(pause)),
            confidence,
            tree,
            slots(tree),
            tuple(" ".join(words) for words in also),
        )

    def _parse(self, sentence: Sentence) -> Tree:
        read = (step for step in sentence.steps if step.word_class != self._predictor.gap_class)
        tokens = [
            Token(at, at + 1, Pause() if c == PAUSE_CLASS else Word(str(entry.word)), c)
            for at, (c, entry) in zip(itertools.count(), read)
        ]
        parsed = self._chart.parse(tokens, len(tokens))
        assert parsed is not None, "the predictor accepted these word classes"
        return parsed[0]
