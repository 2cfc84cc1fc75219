"""Forced alignment: the Viterbi path through a known sequence of words."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from recognizer.acoustic.hmms import UNLIMITED, Hmms
from recognizer.acoustic.model import Model
from recognizer.predictor.roles import PAUSE
from recognizer.pronunciation import Phonemes
from recognizer.runtime.kernels import kernel, wide

_LARGEST_OPEN_SEARCH = 2e7  # frames times slots

_Ends = list[tuple[int, float]]  # segments that the next may follow, and the weights for that


class Part(NamedTuple):
    """A word or a phoneme, its pronunciations, and what a pause after it costs."""

    label: str
    pronunciations: Sequence[Phonemes]
    pause_cost: float = 1.0


class Slot(NamedTuple):
    """One place in the sequence: alternative strings of HMMs, with their weights.

    An empty string makes the slot optional. It keeps within the boundaries `start` and `end`.
    """

    choices: Sequence[Sequence[int]]
    weights: Sequence[float] | None = None
    start: int = 0
    end: int = UNLIMITED


class Alignment(NamedTuple):
    """The best path's score, and for each frame where it stood."""

    score: float
    slot: np.ndarray
    segment: np.ndarray  # changes wherever a new phoneme or pause begins
    unit: np.ndarray
    state: np.ndarray  # within the unit's HMM


class Graph(NamedTuple):
    """A segment for each HMM of each choice. Segment 0 stands before the first frame.

    The links into one are `first[s]` up to `first[s + 1]`. With none, it follows the one before.
    The last links lead to the end.
    """

    unit: np.ndarray
    slot: np.ndarray
    bounds: np.ndarray  # [slot]: its start and end
    first: np.ndarray
    source: np.ndarray
    weight: np.ndarray
    reach: np.ndarray  # the furthest segment that this or any earlier one leads to


class _Trellis(NamedTuple):
    """A place is a segment and a state, as an index into the flattened `scores`."""

    scores: np.ndarray  # [segment, state]
    peaks: np.ndarray  # each segment's best score
    exits: np.ndarray  # and its best score for leaving
    exit_places: np.ndarray
    path: np.ndarray


def align_transcript(
    model: Model,
    emissions: np.ndarray,
    parts: Sequence[Part],
    fillers: Sequence[Phonemes] = (),
    filler_cost: float = 0.0,
) -> Alignment | None:
    """Align the parts, which take the odd slots. Return None if the recording is too short.

    The even slots hold nothing, a pause, or one of the `fillers` with any pauses round it.
    """
    pause = model.units((PAUSE,))
    filled = [a + model.units(f) + b for f in fillers for a in ([], pause) for b in ([], pause)]

    def gap(pause_cost: float) -> Slot:
        return Slot([pause, (), *filled], [-pause_cost, 0.0, *[-filler_cost] * len(filled)])

    slots = [gap(0.0)]
    for part in parts:
        slots.append(Slot([model.units(phonemes) for phonemes in part.pronunciations]))
        slots.append(gap(part.pause_cost))
    slots[-1] = slots[0]
    widest = math.inf if len(emissions) * len(slots) < _LARGEST_OPEN_SEARCH else 2000
    beam = 4 * model.tuning.beam
    return align(model.hmms, emissions, slots, beam) or align(model.hmms, emissions, slots, widest)


def align(hmms: Hmms, emissions: np.ndarray, slots: list[Slot], beam: float) -> Alignment | None:
    """Align the slots with all frames. Return None if no path within the beam reaches the end."""
    return viterbi(hmms, emissions, graph_of(hmms, slots), beam)


def viterbi(hmms: Hmms, emissions: np.ndarray, graph: Graph, beam: float) -> Alignment | None:
    """Search a band of segments that moves along with the best, so memory follows the beam."""
    size, states, path = len(graph.unit), hmms.column.shape[1], np.empty(len(emissions), np.int64)
    scores, (peaks, exits) = np.full((size, states), -np.inf), np.full((2, size), -np.inf)
    trellis = _Trellis(scores, peaks, exits, np.zeros(size, np.int64), path)
    score = _search(hmms, graph, emissions, float(beam), trellis)
    if score == -np.inf:
        return None
    segment, state = np.divmod(path, states)
    return Alignment(score, graph.slot[segment], segment, graph.unit[segment], state)


def graph_of(hmms: Hmms, slots: list[Slot]) -> Graph:
    units, owners, open_ends = [0], [len(slots)], [(0, 0.0)]
    links: list[tuple[int, int, float]] = []

    def add(string: Sequence[int], ends: _Ends) -> _Ends:
        if not (string and ends):
            return ends
        links.extend([(end, len(units), weight) for end, weight in ends])
        units.extend(string)
        return [(len(units) - 1, 0.0)]

    def add_pieces(letters: Sequence[int], ends: _Ends) -> _Ends:
        arriving: list[dict[int, _Ends]] = [{-1: ends}, *({} for _ in letters)]
        for start, end, unit in hmms.pieces.arcs(letters):
            ways = arriving[start].items()
            ways_in = (add([hmms.pieces.blank], way) if last == unit else way for last, way in ways)
            if ends := [each for way in ways_in for each in way]:
                arriving[end][unit] = add([unit], ends)
        return [each for way in arriving[-1].values() for each in way]

    add_choice = add_pieces if len(hmms.pieces.units) else add
    for number, (choices, weights, _, _) in enumerate(slots):
        before, open_ends = open_ends, []
        for string, weight in zip(choices, weights or [0.0] * len(choices), strict=True):
            open_ends += add_choice(string, [(end, own + weight) for end, own in before])
        owners += [number] * (len(units) - len(owners))
    links += [(end, len(units), weight) for end, weight in open_ends or [(0, -np.inf)]]
    source, target, weight_of = map(np.array, zip(*links, strict=True))
    first, reach = target.searchsorted(np.arange(len(units) + 2)), np.arange(1, len(units) + 1)
    np.maximum.at(reach, source, target)
    reach = np.minimum(np.maximum.accumulate(reach), len(units) - 1)
    bounds = np.array([*((slot.start, slot.end) for slot in slots), (0, 0)])
    return Graph(np.array(units), np.array(owners), bounds, first, source, weight_of, reach)


@kernel
def _search(
    hmms: Hmms, graph: Graph, emissions: np.ndarray, beam: float, trellis: _Trellis
) -> float:
    """Return the best path's score, and fill in the path."""
    peaks, states = trellis.peaks, trellis.scores.shape[1]
    trellis.exits[0], low, high = 0.0, 0, 0
    bands = []
    for frame in range(len(emissions)):
        high, peak = graph.reach[high], -np.inf
        pointers = np.empty((high + 1 - low, states), np.int32)  # to the place before
        bands.append((low, pointers))
        for segment in range(high, low - 1, -1):
            if graph.bounds[graph.slot[segment], 0] <= frame < graph.bounds[graph.slot[segment], 1]:
                _advance(hmms, graph, trellis, segment, emissions[frame], pointers[segment - low])
            else:
                _drop(trellis, segment)
            peak = max(peak, peaks[segment])
        if peak == -np.inf:
            return peak
        while peaks[low] <= peak - beam:
            _drop(trellis, low)
            low += 1
        while peaks[high] <= peak - beam:
            _drop(trellis, high)
            high -= 1
    score, place = _best_entry(graph, trellis, len(peaks))
    for frame in range(len(emissions) - 1 if score > -np.inf else -1, -1, -1):
        trellis.path[frame], (segment, state) = place, divmod(place, states)
        low, pointers = bands[frame]
        place = wide(pointers[segment - low, state])
    return score


@kernel
def _advance(
    hmms: Hmms, graph: Graph, trellis: _Trellis, segment: int, frame: np.ndarray, row: np.ndarray
) -> None:
    """Take one Viterbi step in a segment, and note where each state came from."""
    unit, scores = graph.unit[segment], trellis.scores[segment]
    entry, origin = _best_entry(graph, trellis, segment)
    base, peak, leaving = segment * len(scores), -np.inf, -np.inf
    for state in range(hmms.size[unit] - 1, -1, -1):
        best, place = entry + hmms.enter[unit, state], origin
        for before in range(state + 1):
            if scores[before] + hmms.step[unit, before, state] > best:
                best, place = scores[before] + hmms.step[unit, before, state], base + before
        score = scores[state] = best + frame[hmms.column[unit, state]]
        row[state], peak = place, max(peak, score)
        if score + hmms.leave[unit, state] >= leaving:
            leaving, trellis.exit_places[segment] = score + hmms.leave[unit, state], base + state
    trellis.peaks[segment], trellis.exits[segment] = peak, leaving


@kernel
def _best_entry(graph: Graph, trellis: _Trellis, segment: int) -> tuple[float, int]:
    """Return the best score with which a segment may begin, and the place before it."""
    first, last, source = graph.first[segment], graph.first[segment + 1], segment - 1
    best = trellis.exits[source] if first == last else -np.inf
    for link in range(first, last):
        if trellis.exits[graph.source[link]] + graph.weight[link] > best:
            source = graph.source[link]
            best = trellis.exits[source] + graph.weight[link]
    return best, trellis.exit_places[source]


@kernel
def _drop(trellis: _Trellis, segment: int) -> None:
    trellis.peaks[segment] = trellis.exits[segment] = -np.inf
    for state in range(trellis.scores.shape[1]):
        trellis.scores[segment, state] = -np.inf
