"""HMM phoneme verifiers and the pause model.

A verifier takes the score with which a phoneme may begin at each frame boundary, and returns the
best score with which it ends at each. Boundary `t` lies before frame `t`.
"""

from typing import NamedTuple

import numpy as np

from recognizer.acoustic.hmms import Hmms
from recognizer.runtime.kernels import inner_kernel, kernel


class Span(NamedTuple):
    """Scores at consecutive frame boundaries, from `first` on."""

    first: int
    scores: np.ndarray


class Evidence(NamedTuple):
    """A recording as the verifiers see it. Pruning measures scores against `reference`."""

    hmms: Hmms
    emissions: np.ndarray  # [frame, column]
    reference: np.ndarray  # [boundary]


@inner_kernel
def advance(hmms: Hmms, unit: int, states: np.ndarray, entry: float, frame: np.ndarray) -> float:
    """Take one Viterbi step in place, and return the best state's score."""
    peak = -np.inf
    for state in range(hmms.size[unit] - 1, -1, -1):
        best = entry + hmms.enter[unit, state]
        for before in range(state + 1):
            best = max(best, states[before] + hmms.step[unit, before, state])
        states[state] = best + frame[hmms.column[unit, state]]
        peak = max(peak, states[state])
    return peak


@inner_kernel
def exit_score(hmms: Hmms, unit: int, states: np.ndarray) -> float:
    """Return the best score for leaving the HMM now."""
    best = -np.inf
    for state in range(hmms.size[unit]):
        best = max(best, states[state] + hmms.leave[unit, state])
    return best


@kernel
def verify(evidence: Evidence, unit: int, entry: Span, floor: float) -> Span:
    """Score one phoneme or pause. Ends more than `floor` below the reference are cut off."""
    ends = np.empty(len(evidence.emissions) - entry.first)
    if unit == len(evidence.hmms.size) - 1:
        count = _verify_pause(evidence, entry, floor, ends)
    else:
        states = np.full(evidence.hmms.size[unit], -np.inf)
        count = _verify_phoneme(evidence, unit, entry, floor, states, ends)
    return trim(Span(entry.first + 1, ends[:count]), evidence.reference, floor)


@kernel
def verify_all(evidence: Evidence, units: np.ndarray, entry: Span, floor: float) -> Span:
    """Score several phonemes in a row."""
    for unit in units:
        if len(entry.scores):
            entry = verify(evidence, unit, entry, floor)
    return entry


@inner_kernel
def _verify_phoneme(
    evidence: Evidence, unit: int, entry: Span, floor: float, states: np.ndarray, ends: np.ndarray
) -> int:
    hmms, emissions, reference = evidence
    for step in range(len(ends)):
        frame = entry.first + step
        entering = entry.scores[step] if step < len(entry.scores) else -np.inf
        peak = advance(hmms, unit, states, entering, emissions[frame])
        ends[step] = exit_score(hmms, unit, states)
        if step >= len(entry.scores) and peak - reference[frame + 1] <= floor:
            return step + 1
    return len(ends)


@kernel
def _verify_pause(evidence: Evidence, entry: Span, floor: float, ends: np.ndarray) -> int:
    """The pause is one state with a counter: a sliding maximum over the starts still in reach."""
    hmms, emissions, reference = evidence
    column = hmms.column[-1, 0]
    starts, offers = np.empty(len(entry.scores), np.int64), np.empty(len(entry.scores))
    oldest = newest = 0
    silence = 0.0
    for step in range(len(ends)):
        if step < len(entry.scores):
            offer = entry.scores[step] - silence
            while newest > oldest and offers[newest - 1] <= offer:
                newest -= 1
            starts[newest], offers[newest] = step, offer
            newest += 1
        if oldest < newest and step - starts[oldest] >= hmms.longest_pause:
            oldest += 1
        if oldest == newest:
            return step
        silence += emissions[entry.first + step, column]
        ends[step] = offers[oldest] + silence
        if step >= len(entry.scores) and ends[step] - reference[entry.first + step + 1] <= floor:
            return step + 1
    return len(ends)


@kernel
def trim(span: Span, reference: np.ndarray, floor: float) -> Span:
    """Cut off both ends of a span where they lie `floor` or more below the reference."""
    first, last = 0, len(span.scores)
    while first < last and span.scores[first] - reference[span.first + first] <= floor:
        first += 1
    while last > first and span.scores[last - 1] - reference[span.first + last - 1] <= floor:
        last -= 1
    return Span(span.first + first, span.scores[first:last].copy())


@kernel
def overlay(known: Span, span: Span) -> tuple[Span, bool]:
    """Blank the scores of `span` that `known` equals or beats.

    Return the best of both at each boundary, and whether `span` has any score left.
    """
    first = min(known.first, span.first)
    end = max(known.first + len(known.scores), span.first + len(span.scores))
    best = np.full(end - first, -np.inf)
    for step in range(len(known.scores)):
        best[known.first - first + step] = known.scores[step]
    improved = False
    for step in range(len(span.scores)):
        if span.scores[step] > best[span.first - first + step] + 1e-9:
            best[span.first - first + step], improved = span.scores[step], True
        else:
            span.scores[step] = -np.inf
    return Span(first, best), improved


def silence_before(hmms: Hmms, emissions: np.ndarray) -> np.ndarray:
    """Return the score of nothing but silence up to each boundary."""
    return np.concatenate([[0.0], np.cumsum(emissions[:, hmms.column[-1, 0]], dtype=float)])


@kernel
def best_of(
    hmms: Hmms, emissions: np.ndarray, units: np.ndarray, ends: np.ndarray, costs: np.ndarray
) -> float:
    """Return the best score over all frames of several strings of HMMs, with pauses round them.

    String `n` is `units[ends[n] : ends[n + 1]]`, and pays `costs[n]`.
    """
    silence = np.zeros(len(emissions) + 1)
    for frame in range(len(emissions)):
        silence[frame + 1] = silence[frame] + emissions[frame, -1]
    evidence, best = Evidence(hmms, emissions, np.zeros(len(silence))), -np.inf
    for n in range(len(ends) - 1):
        span = verify_all(
            evidence, units[ends[n] : ends[n + 1]], Span(0, silence - costs[n]), -np.inf
        )
        for step in range(len(span.scores)):
            best = max(best, span.scores[step] + silence[-1] - silence[span.first + step])
    return best
