"""The phoneme-synchronous search: HMM-LR, as in Hosaka, Seligman and Singer.

A hypothesis is a position in the grammar with a score for every frame at which it may end. A step
extends every hypothesis by the phonemes that the predictor allows. The local beam caps the
branches of one hypothesis, and the global beam the hypotheses kept. They end at different frames,
so each is measured against what a free loop of phonemes reaches at the same frame.
"""

import heapq
from typing import NamedTuple

import numpy as np

from recognizer.acoustic.hmms import Hmms
from recognizer.predictor.phonemes import Position, Prediction, Predictor
from recognizer.runtime.kernels import kernel
from recognizer.search.lattice import SENTENCE_START, Lattice, WordEnds
from recognizer.search.loop import phoneme_loop
from recognizer.search.verifier import Evidence, Span, overlay, silence_before, verify

# With this cost on each of its phonemes, the loop scores about as well as the right sentence, so
# that a hypothesis gains nothing by ending early.
_LOOP_COST = 3.0


class Beams(NamedTuple):
    hypotheses: int  # the global beam
    branches: int  # the local beam
    width: float  # how far below its best end frame a hypothesis keeps others


class _Hypothesis(NamedTuple):
    merit: float
    position: Position
    span: Span


class PhonemeSearch:
    """Its hypotheses end at any frame, so it gathers the frames and searches them all at once."""

    def __init__(self, predictor: Predictor, hmms: Hmms, beams: Beams) -> None:
        self._predictor, self._hmms, self._beams = predictor, hmms, beams
        self._parts: list[np.ndarray] = []

    def advance(self, emissions: np.ndarray) -> None:
        self._parts.append(emissions)

    def lattice(self) -> Lattice:
        return _search(self._predictor, self._hmms, np.vstack(self._parts), self._beams)


def _search(predictor: Predictor, hmms: Hmms, emissions: np.ndarray, beams: Beams) -> Lattice:
    """Go on until no hypothesis can be extended."""
    evidence = Evidence(hmms, emissions, phoneme_loop(hmms, emissions, _LOOP_COST).scores)
    silence = Span(0, silence_before(hmms, emissions))
    word_ends = [(SENTENCE_START, 0, silence)]
    ceiling = evidence.reference.copy()
    visited: dict[Position, Span] = {}
    hypotheses = [_Hypothesis(0.0, predictor.start(), silence)]
    while hypotheses:
        branches = []
        for hypothesis in hypotheses:
            prediction, (first, scores) = predictor.follow(hypothesis.position), hypothesis.span
            word_ends += [(n, s, Span(first, scores + w)) for n, s, w in prediction.word_ends]
            reached = ceiling[first : first + len(scores)]
            np.maximum(reached, scores, out=reached)
            branches += _branches(evidence, hypothesis, prediction, beams)
        branches.sort(key=lambda branch: -branch.merit)
        hypotheses = []
        for branch in branches:
            if len(hypotheses) == beams.hypotheses:
                break
            known = visited.get(branch.position, Span(branch.span.first, np.empty(0)))
            visited[branch.position], improved = overlay(known, branch.span)
            if improved:
                hypotheses.append(branch)
    ends = _in_time_order(word_ends, len(ceiling))
    # The ceiling is only known between phonemes, so within them paths may rise well above it.
    return Lattice(
        predictor, hmms, emissions, beams.width, beams.width, ends, ceiling, pruned=False
    )


def _branches(
    evidence: Evidence, hypothesis: _Hypothesis, prediction: Prediction, beams: Beams
) -> list[_Hypothesis]:
    floor = hypothesis.merit - beams.width
    verified = _verify_branches(
        evidence, prediction.units, prediction.weights, hypothesis.span, floor
    )
    best = heapq.nlargest(beams.branches, verified, key=lambda branch: branch[0])
    return [_Hypothesis(merit, prediction.positions[branch], span) for merit, branch, span in best]


@kernel
def _verify_branches(
    evidence: Evidence, units: np.ndarray, weights: np.ndarray, entry: Span, floor: float
) -> list[tuple[float, int, Span]]:
    """Verify each predicted phoneme. Return the merit, number and span of those that fit."""
    verified = []
    for branch in range(len(units)):
        first, scores = verify(evidence, units[branch], entry, floor - weights[branch])
        merit = -np.inf
        for step in range(len(scores)):
            scores[step] += weights[branch]
            merit = max(merit, scores[step] - evidence.reference[first + step])
        if len(scores):
            verified.append((merit, branch, Span(first, scores)))
    return verified


def _in_time_order(word_ends: list[tuple[int, int, Span]], boundaries: int) -> WordEnds:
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
