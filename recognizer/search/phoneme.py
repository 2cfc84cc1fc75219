"""The phoneme-synchronous search: HMM-LR, as in Hosaka, Seligman and Singer.

A hypothesis is a position in the grammar with a score for every frame at which it may end. A step
extends every hypothesis by the phonemes that the predictor allows. The local beam caps the
branches of one hypothesis, and the global beam the hypotheses kept. They end at different frames,
so each is measured against what a free loop of phonemes reaches at the same frame.
"""

from typing import NamedTuple

import numpy as np

from recognizer.acoustic.hmms import Hmms
from recognizer.options import Options
from recognizer.predictor.phonemes import Position, Prediction, Predictor
from recognizer.runtime.kernels import kernel
from recognizer.search.lattice import SENTENCE_START, Lattice, WordEnds
from recognizer.search.loop import phoneme_loop
from recognizer.search.verifier import Band, Observations, overlay, silence_before, verify

# With this cost on each of its phonemes, the loop scores about as well as the right sentence, so
# that a hypothesis gains nothing by ending early.
_LOOP_COST = 3.0


class _Hypothesis(NamedTuple):
    merit: float
    position: Position
    span: Band


class PhonemeSearch:
    """Its hypotheses end at any frame, so it gathers the frames and searches them all at once.

    A hypothesis keeps the end frames that score within `width` of its best.
    """

    def __init__(self, predictor: Predictor, hmms: Hmms, width: float, options: Options) -> None:
        self._predictor, self._hmms, self._width, self._options = predictor, hmms, width, options
        self._parts: list[np.ndarray] = []

    def advance(self, emissions: np.ndarray) -> None:
        self._parts.append(emissions)

    def lattice(self) -> Lattice:
        """Go on until no hypothesis can be extended."""
        predictor, hmms, width = self._predictor, self._hmms, self._width
        emissions = np.vstack(self._parts)
        observed = Observations(hmms, emissions, phoneme_loop(hmms, emissions, _LOOP_COST).scores)
        silence = Band(0, silence_before(hmms, emissions))
        word_ends = [(SENTENCE_START, 0, silence)]
        frame_best = observed.reference.copy()
        visited: dict[Position, Band] = {}
        hypotheses = [_Hypothesis(0.0, predictor.start(), silence)]
        while hypotheses:
            branches = []
            for hypothesis in hypotheses:
                prediction, (first, scores) = predictor.follow(hypothesis.position), hypothesis.span
                word_ends += [(n, s, Band(first, scores + w)) for n, s, w in prediction.word_ends]
                reached = frame_best[first : first + len(scores)]
                np.maximum(reached, scores, out=reached)
                branches += self._branches(observed, hypothesis, prediction)
            branches.sort(key=lambda branch: -branch.merit)
            hypotheses = []
            for branch in branches:
                if len(hypotheses) == self._options.global_beam:
                    break
                # It keeps only the scores that no earlier hypothesis has reached here.
                known = visited.get(branch.position, Band(branch.span.first, np.empty(0)))
                improved, visited[branch.position] = overlay(known, branch.span)
                if improved:
                    hypotheses.append(branch)
        ends = _in_time_order(word_ends, len(frame_best))
        # The frames' best is only known between phonemes, so within one a path may rise above it.
        return Lattice(predictor, hmms, emissions, width, width, ends, frame_best, pruned=False)

    def _branches(
        self, observed: Observations, before: _Hypothesis, prediction: Prediction
    ) -> list[_Hypothesis]:
        """Return the best of a hypothesis's extensions by one phoneme."""
        floor = float(before.merit - self._width)
        found = _verify_each(observed, prediction.units, prediction.weights, before.span, floor)
        best = sorted(found, key=lambda branch: -branch[0])[: self._options.local_beam]
        return [_Hypothesis(merit, prediction.positions[n], Band(a, s)) for merit, n, a, s in best]


@kernel
def _verify_each(
    observed: Observations, units: np.ndarray, weights: np.ndarray, entry: Band, floor: float
) -> list[tuple[float, int, int, np.ndarray]]:
    """Return the merit, the number and the band of each predicted phoneme that can end."""
    found = []
    for number in range(len(units)):
        first, ends = verify(observed, units[number], entry, floor - weights[number])
        merit, scores = -np.inf, np.empty(len(ends))
        for step in range(len(ends)):
            scores[step] = ends[step] + weights[number]
            merit = max(merit, scores[step] - observed.reference[first + step])
        if len(scores):
            found.append((merit, number, first, scores))
    return found


def _in_time_order(word_ends: list[tuple[int, int, Band]], boundaries: int) -> WordEnds:
    nodes, states, spans = zip(*word_ends, strict=True)
    lengths = [len(span.scores) for span in spans]
    time = np.concatenate([span.first + np.arange(len(span.scores)) for span in spans])
    order = np.argsort(time, kind="stable")
    return WordEnds(
        first=np.searchsorted(time[order], np.arange(boundaries + 1)),
        node=np.repeat(np.array(nodes, np.int32), lengths)[order],
        state=np.repeat(np.array(states, np.int32), lengths)[order],
        score=np.concatenate([span.scores for span in spans])[order],
    )
