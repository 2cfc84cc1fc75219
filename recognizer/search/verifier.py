"""HMM phoneme verifiers and the pause model.

A verifier takes the score with which a phoneme may begin at each frame boundary, and returns the
best score with which it ends at each. Boundary `t` lies before frame `t`.
"""

from typing import NamedTuple

import numpy as np

from recognizer.acoustic.hmms import Hmms
from recognizer.runtime.kernels import kernel, wide

# A word piece, which follows no arc before number `first`. `leaving` is its score so far, and
# `parted` that with a blank after it.
_ARC = np.dtype(
    [(n, np.int64) for n in ("start", "end", "unit", "first")]
    + [("leaving", float), ("parted", float)]
)


class Band(NamedTuple):
    """Scores at consecutive frame boundaries, from `first` on."""

    first: int
    scores: np.ndarray


class Observations(NamedTuple):
    """A recording as the verifiers see it. Pruning measures scores against `reference`."""

    hmms: Hmms
    emissions: np.ndarray  # [frame, column]
    reference: np.ndarray  # [boundary]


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
def verify(observed: Observations, unit: int, entry: Band, floor: float) -> Band:
    """Score one phoneme or pause. Ends more than `floor` below the reference are cut off."""
    if unit == len(observed.hmms.size) - 1:
        ends = _verify_pause(observed, entry, floor)
    else:
        ends = _verify_phoneme(observed, unit, entry, floor)
    return _trim(Band(entry.first + 1, ends), observed.reference, floor)


@kernel
def verify_string(observed: Observations, units: np.ndarray, entry: Band, floor: float) -> Band:
    """Like `verify`, for several units in a row. Letters are scored by their best division."""
    hmms, done = observed.hmms, 0
    while done < len(units) and len(entry.scores):
        end = done
        while len(hmms.pieces.units) and end < len(units) and units[end] != len(hmms.size) - 1:
            end += 1
        if end == done:
            entry = verify(observed, wide(units[done]), entry, floor)
        else:
            ends = _verify_pieces(observed, units[done:end], entry, floor)
            entry = _trim(Band(entry.first + 1, ends), observed.reference, floor)
        done = max(end, done + 1)
    return entry


@kernel
def _verify_pieces(
    observed: Observations, letters: np.ndarray, entry: Band, floor: float
) -> np.ndarray:
    """Later arcs advance first, and so read the scores that earlier ones had before the frame."""
    hmms, emissions, reference = observed.hmms, observed.emissions, observed.reference
    arcs, ends = _arcs(hmms, letters), np.empty(len(emissions) - entry.first)
    arc_states = np.full((len(arcs), hmms.column.shape[1]), -np.inf)
    for step in range(len(ends)):
        frame, peak = emissions[entry.first + step], -np.inf
        entering = entry.scores[step] if step < len(entry.scores) else -np.inf
        ends[step] = -np.inf
        for number in range(len(arcs) - 1, -1, -1):
            arc, states = arcs[number], arc_states[number]
            offer = entering if arc.start == 0 else -np.inf
            for before in arcs[arc.first : number]:
                if before.end == arc.start:
                    offer = max(offer, before.parted if before.unit == arc.unit else before.leaving)
            peak = max(peak, advance(hmms, arc.unit, states, offer, frame))
            arc.parted = arc.leaving + frame[hmms.column[hmms.pieces.blank, 0]]
            arc.leaving = exit_score(hmms, arc.unit, states)
            if arc.end == len(letters):
                ends[step] = max(ends[step], arc.leaving)
        if step >= len(entry.scores) and peak - reference[entry.first + step + 1] <= floor:
            return ends[: step + 1]
    return ends


@kernel
def _arcs(hmms: Hmms, letters: np.ndarray) -> np.ndarray:
    """List the pieces in some letters, with no scores yet."""
    pieces, count = hmms.pieces, 0
    arcs = np.empty(len(letters) * pieces.units.shape[1], _ARC)
    for at in range(len(letters)):
        for number in range(pieces.units.shape[1]):
            length = wide(pieces.lengths[letters[at], number])
            if length:
                arc = arcs[count]
                arc.start, arc.end = min(at, at + 1 - length), max(at + 1, at - length)
                arc.unit = pieces.units[letters[at], number]
                arc.leaving = arc.parted = -np.inf
                arc.first = 0
                while arc.first < count and arcs[arc.first].end != arc.start:
                    arc.first += 1
                count += 1
    return arcs[:count]


@kernel
def _verify_phoneme(observed: Observations, unit: int, entry: Band, floor: float) -> np.ndarray:
    hmms, emissions, reference = observed.hmms, observed.emissions, observed.reference
    states, ends = np.full(hmms.size[unit], -np.inf), np.empty(len(emissions) - entry.first)
    for step in range(len(ends)):
        frame = entry.first + step
        entering = entry.scores[step] if step < len(entry.scores) else -np.inf
        peak = advance(hmms, unit, states, entering, emissions[frame])
        ends[step] = exit_score(hmms, unit, states)
        if step >= len(entry.scores) and peak - reference[frame + 1] <= floor:
            return ends[: step + 1]
    return ends


@kernel
def _verify_pause(observed: Observations, entry: Band, floor: float) -> np.ndarray:
    """The pause is one state with a counter: a sliding maximum over the starts still in reach."""
    hmms, emissions, reference = observed.hmms, observed.emissions, observed.reference
    column, ends = hmms.column[-1, 0], np.empty(len(emissions) - entry.first)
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
            return ends[:step]
        silence += emissions[entry.first + step, column]
        ends[step] = offers[oldest] + silence
        if step >= len(entry.scores) and ends[step] - reference[entry.first + step + 1] <= floor:
            return ends[: step + 1]
    return ends


@kernel
def _trim(span: Band, reference: np.ndarray, floor: float) -> Band:
    """Cut off both ends of a span where they lie `floor` or more below the reference."""
    first, last = 0, len(span.scores)
    while first < last and span.scores[first] - reference[span.first + first] <= floor:
        first += 1
    while last > first and span.scores[last - 1] - reference[span.first + last - 1] <= floor:
        last -= 1
    return Band(span.first + first, span.scores[first:last])


@kernel
def overlay(known: Band, span: Band) -> tuple[bool, Band]:
    """Blank the scores of `span` that `known` equals or beats.

    Return whether any is left, and the better of the two at each boundary.
    """
    first = min(known.first, span.first)
    end = max(known.first + len(known.scores), span.first + len(span.scores))
    best = Band(first, np.empty(end - first))
    for step in range(len(best.scores)):
        own = best.first + step - known.first
        best.scores[step] = known.scores[own] if 0 <= own < len(known.scores) else -np.inf
    improved = False
    for step in range(len(span.scores)):
        if span.scores[step] > best.scores[span.first - best.first + step] + 1e-9:
            best.scores[span.first - best.first + step], improved = span.scores[step], True
        else:
            span.scores[step] = -np.inf
    return improved, best


def silence_before(hmms: Hmms, emissions: np.ndarray) -> np.ndarray:
    """Return the score of nothing but silence up to each boundary."""
    return np.concatenate([[0.0], np.cumsum(emissions[:, hmms.column[-1, 0]], dtype=float)])
