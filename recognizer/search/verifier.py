"""HMM phoneme verifiers and the pause model.

A verifier takes the score with which a phoneme may begin at each frame boundary, and returns the
best score with which it ends at each. Boundary `t` lies before frame `t`.
"""

from typing import NamedTuple

import numpy as np

from recognizer.acoustic.hmms import Hmms
from recognizer.runtime.kernels import kernel


class Span(NamedTuple):
    """Scores at consecutive frame boundaries, from `first` on."""

    first: int
    scores: np.ndarray


class Evidence(NamedTuple):
    """A recording as the verifiers see it. Pruning measures scores against `reference`."""

    hmms: Hmms
    emissions: np.ndarray  # [frame, column]
    reference: np.ndarray  # [boundary]


class Room(NamedTuple):
    """Where the verifiers work. The scores that one returns lie in `ends`, until the next call."""

    ends: np.ndarray
    states: np.ndarray
    starts: np.ndarray
    offers: np.ndarray


def room_for(evidence: Evidence) -> Room:
    size, states = len(evidence.reference), np.empty(evidence.hmms.column.shape[1])
    return Room(np.empty(size), states, np.empty(size, np.int64), np.empty(size))


@kernel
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


@kernel
def exit_score(hmms: Hmms, unit: int, states: np.ndarray) -> float:
    """Return the best score for leaving the HMM now."""
    best = -np.inf
    for state in range(hmms.size[unit]):
        best = max(best, states[state] + hmms.leave[unit, state])
    return best


@kernel
def verify(evidence: Evidence, unit: int, entry: Span, floor: float, room: Room) -> Span:
    """Score one phoneme or pause. Ends more than `floor` below the reference are cut off.

    `entry` may lie in the room, since each of its scores is read before it is overwritten.
    """
    if unit == len(evidence.hmms.size) - 1:
        count = _verify_pause(evidence, entry, floor, room)
    else:
        count = _verify_phoneme(evidence, unit, entry, floor, room)
    return _trim(Span(entry.first + 1, room.ends[:count]), evidence.reference, floor)


def verify_all(evidence: Evidence, units: np.ndarray, entry: Span, floor: float) -> Span:
    """Score several phonemes in a row."""
    room = room_for(evidence)
    first, size = _verify_all(evidence, units, entry, float(floor), room)
    return Span(first, room.ends[:size].copy())


@kernel
def _verify_all(
    evidence: Evidence, units: np.ndarray, entry: Span, floor: float, room: Room
) -> tuple[int, int]:
    """Return the first boundary and the number of the scores, which then lead `room.ends`."""
    for unit in units:
        if len(entry.scores):
            entry = verify(evidence, unit, entry, floor, room)
    for step in range(len(entry.scores)):
        room.ends[step] = entry.scores[step]
    return entry.first, len(entry.scores)


@kernel
def _verify_phoneme(evidence: Evidence, unit: int, entry: Span, floor: float, room: Room) -> int:
    hmms, emissions, reference = evidence.hmms, evidence.emissions, evidence.reference
    states, ends = room.states, room.ends[: len(emissions) - entry.first]
    for state in range(len(states)):
        states[state] = -np.inf
    for step in range(len(ends)):
        frame = entry.first + step
        entering = entry.scores[step] if step < len(entry.scores) else -np.inf
        peak = advance(hmms, unit, states, entering, emissions[frame])
        ends[step] = exit_score(hmms, unit, states)
        if step >= len(entry.scores) and peak - reference[frame + 1] <= floor:
            return step + 1
    return len(ends)


@kernel
def _verify_pause(evidence: Evidence, entry: Span, floor: float, room: Room) -> int:
    """The pause is one state with a counter: a sliding maximum over the starts still in reach."""
    hmms, emissions, reference = evidence.hmms, evidence.emissions, evidence.reference
    column = hmms.column[-1, 0]
    starts, offers, ends = room.starts, room.offers, room.ends[: len(emissions) - entry.first]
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
def _trim(span: Span, reference: np.ndarray, floor: float) -> Span:
    """Cut off both ends of a span where they lie `floor` or more below the reference."""
    first, last = 0, len(span.scores)
    while first < last and span.scores[first] - reference[span.first + first] <= floor:
        first += 1
    while last > first and span.scores[last - 1] - reference[span.first + last - 1] <= floor:
        last -= 1
    return Span(span.first + first, span.scores[first:last])


@kernel
def overlay(known: Span, span: Span, best: Span) -> bool:
    """Blank the scores of `span` that `known` equals or beats, and tell whether any is left.

    `best` covers both, and gets the better of them at each boundary. It may be `known` itself.
    """
    for step in range(len(best.scores)):
        own = best.first + step - known.first
        best.scores[step] = known.scores[own] if 0 <= own < len(known.scores) else -np.inf
    improved = False
    for step in range(len(span.scores)):
        if span.scores[step] > best.scores[span.first - best.first + step] + 1e-9:
            best.scores[span.first - best.first + step], improved = span.scores[step], True
        else:
            span.scores[step] = -np.inf
    return improved


def silence_before(hmms: Hmms, emissions: np.ndarray) -> np.ndarray:
    """Return the score of nothing but silence up to each boundary."""
    return np.concatenate([[0.0], np.cumsum(emissions[:, hmms.column[-1, 0]], dtype=float)])


def best_of(
    hmms: Hmms, emissions: np.ndarray, units: np.ndarray, ends: np.ndarray, costs: np.ndarray
) -> float:
    """Return the best score over all frames of several strings of HMMs, with pauses round them.

    String `n` is `units[ends[n] : ends[n + 1]]`, and pays `costs[n]`.
    """
    silence = silence_before(hmms, emissions)
    evidence = Evidence(hmms, emissions, np.zeros(len(silence)))
    return _best_of(evidence, units, ends, costs, silence, room_for(evidence))


@kernel
def _best_of(
    evidence: Evidence,
    units: np.ndarray,
    ends: np.ndarray,
    costs: np.ndarray,
    silence: np.ndarray,
    room: Room,
) -> float:
    best = -np.inf
    for n in range(len(ends) - 1):
        for boundary in range(len(silence)):
            room.ends[boundary] = silence[boundary] - costs[n]
        string, entry = units[ends[n] : ends[n + 1]], Span(0, room.ends)
        first, size = _verify_all(evidence, string, entry, -np.inf, room)
        for step in range(size):
            best = max(best, room.ends[step] + silence[-1] - silence[first + step])
    return best
