"""The phoneme-synchronous search: HMM-LR, as in Hosaka, Seligman and Singer.

A hypothesis is a position in the grammar with a score for every frame at which it may end. A step
extends every hypothesis by the phonemes that the predictor allows. The local beam caps the
branches of one hypothesis, and the global beam the hypotheses kept. They end at different frames,
so each is measured against what a free loop of phonemes reaches at the same frame.
"""

from typing import NamedTuple

import numpy as np

from recognizer.acoustic.hmms import Hmms
from recognizer.predictor.phonemes import Position, Prediction, Predictor
from recognizer.runtime.kernels import kernel
from recognizer.search.lattice import SENTENCE_START, Lattice, WordEnds
from recognizer.search.loop import phoneme_loop
from recognizer.search.verifier import (
    Band,
    Observations,
    Workspace,
    overlay,
    silence_before,
    verify,
    workspace_for,
)

# With this cost on each of its phonemes, the loop scores about as well as the right sentence, so
# that a hypothesis gains nothing by ending early.
_LOOP_COST = 3.0
# A verified phoneme. Its scores begin at boundary `first`, and lie from `start` to `end` in a pool.
_BRANCH = np.dtype([("merit", float), *((name, np.int64) for name in ("first", "start", "end"))])


class Beams(NamedTuple):
    hypotheses: int  # the global beam
    branches: int  # the local beam
    width: float  # how far below its best end frame a hypothesis keeps others


class _Hypothesis(NamedTuple):
    merit: float
    position: Position
    span: Band


class PhonemeSearch:
    """Its hypotheses end at any frame, so it gathers the frames and searches them all at once."""

    def __init__(self, predictor: Predictor, hmms: Hmms, beams: Beams) -> None:
        self._predictor, self._hmms, self._beams = predictor, hmms, beams
        self._parts: list[np.ndarray] = []

    def advance(self, emissions: np.ndarray) -> None:
        self._parts.append(emissions)

    def lattice(self) -> Lattice:
        """Go on until no hypothesis can be extended."""
        predictor, hmms, beams = self._predictor, self._hmms, self._beams
        emissions = np.vstack(self._parts)
        observed = Observations(hmms, emissions, phoneme_loop(hmms, emissions, _LOOP_COST).scores)
        silence = Band(0, silence_before(hmms, emissions))
        word_ends = [(SENTENCE_START, 0, silence)]
        frame_best, verifiers = observed.reference.copy(), _Verifiers(observed, beams)
        visited: dict[Position, Band] = {}
        hypotheses = [_Hypothesis(0.0, predictor.start(), silence)]
        while hypotheses:
            branches = []
            for hypothesis in hypotheses:
                prediction, (first, scores) = predictor.follow(hypothesis.position), hypothesis.span
                word_ends += [(n, s, Band(first, scores + w)) for n, s, w in prediction.word_ends]
                reached = frame_best[first : first + len(scores)]
                np.maximum(reached, scores, out=reached)
                branches += verifiers.branches(hypothesis, prediction)
            branches.sort(key=lambda branch: -branch.merit)
            hypotheses = []
            for branch in branches:
                if len(hypotheses) == beams.hypotheses:
                    break
                if _improves(visited, branch):
                    hypotheses.append(branch)
        ends, width = _in_time_order(word_ends, len(frame_best)), beams.width
        # The frames' best is only known between phonemes, so within one a path may rise above it.
        return Lattice(predictor, hmms, emissions, width, width, ends, frame_best, pruned=False)


def _improves(visited: dict[Position, Band], branch: _Hypothesis) -> bool:
    """Blank the scores that an earlier hypothesis has reached here. Tell whether any is left."""
    span = branch.span
    if (known := visited.get(branch.position)) is None:
        visited[branch.position] = Band(span.first, span.scores.copy())
        return True
    first = min(known.first, span.first)
    end = max(known.first + len(known.scores), span.first + len(span.scores))
    best = visited[branch.position] = Band(first, np.empty(end - first))
    return overlay(known, span, best)


class _Verifiers:
    def __init__(self, observed: Observations, beams: Beams) -> None:
        self._observed, self._space = observed, workspace_for(observed)
        self._beams, self._pool = beams, np.empty(8 * len(observed.reference))

    def branches(self, hypothesis: _Hypothesis, prediction: Prediction) -> list[_Hypothesis]:
        """Return the best of a hypothesis's extensions by one phoneme."""
        units, weights, entry = prediction.units, prediction.weights, hypothesis.span
        floor, found = float(hypothesis.merit - self._beams.width), np.empty(len(units), _BRANCH)
        task = self._observed, units, weights, entry, floor, self._space, found
        while not _verify_branches(*task, self._pool):
            self._pool = np.empty(4 * len(self._pool))
        best = sorted(enumerate(found.tolist()), key=lambda each: -each[1][0])
        return [
            _Hypothesis(merit, prediction.positions[n], Band(first, self._pool[start:end].copy()))
            for n, (merit, first, start, end) in best[: self._beams.branches]
            if start < end
        ]


@kernel
def _verify_branches(
    observed: Observations,
    units: np.ndarray,
    weights: np.ndarray,
    entry: Band,
    floor: float,
    space: Workspace,
    branches: np.ndarray,
    pool: np.ndarray,
) -> bool:
    """Verify each predicted phoneme, and tell whether the pool had room for their scores."""
    used = 0
    for number in range(len(units)):
        first, scores = verify(observed, units[number], entry, floor - weights[number], space)
        if used + len(scores) > len(pool):
            return False
        branch = branches[number]
        branch.merit, branch.first, branch.start = -np.inf, first, used
        for step in range(len(scores)):
            pool[used] = scores[step] + weights[number]
            branch.merit = max(branch.merit, pool[used] - observed.reference[first + step])
            used += 1
        branch.end = used
    return True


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
