"""Forced alignment: the Viterbi path through a known sequence of words."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from recognizer.acoustic.hmms import UNLIMITED, Hmms
from recognizer.runtime.kernels import inner_kernel, kernel


class Slot(NamedTuple):
    """One place in the sequence: alternative strings of HMMs, with their weights.

    An empty string makes the slot optional. A `bounded` pause keeps to its longest duration.
    """

    choices: Sequence[Sequence[int]]
    weights: Sequence[float] | None = None
    bounded: bool = False


class Alignment(NamedTuple):
    """The best path's score, and for each frame where it stood."""

    score: float
    slot: np.ndarray
    choice: np.ndarray
    segment: np.ndarray  # changes wherever a new phoneme or pause begins
    unit: np.ndarray
    state: np.ndarray  # within the unit's HMM


class _Graph(NamedTuple):
    """States in left-to-right order, and the arcs into each: `first[s]` up to `first[s + 1]`.

    State 0 stands before the first frame, and the last after the last frame.
    """

    column: np.ndarray
    first: np.ndarray
    source: np.ndarray
    weight: np.ndarray
    reach: np.ndarray  # the furthest state that this or any earlier one leads to


def align(hmms: Hmms, emissions: np.ndarray, slots: list[Slot], beam: float) -> Alignment | None:
    """Align the slots with all frames. Return None if no path within the beam reaches the end."""
    segments, links = _segments(hmms, slots)
    graph, owner, hmm_state = _build_graph(hmms, segments, *links)
    score, path = _viterbi(graph, emissions, beam)
    if score == -np.inf:
        return None
    slot, choice, number, unit, _ = np.moveaxis(segments[owner[path]], 1, 0)
    return Alignment(score, slot, choice, number, unit, hmm_state[path])


def _segments(hmms: Hmms, slots: list[Slot]) -> tuple[np.ndarray, tuple[np.ndarray, ...]]:
    """List every HMM of every choice, and the links between them in order of their targets.

    A segment is a slot, a choice, its own number, a unit, and whether it is a counting pause.
    """
    pause = len(hmms.size) - 1
    segments: list[tuple[int, int, int, int, bool]] = []
    links: list[tuple[int, int, float]] = []
    open_ends = [(-1, 0.0)]
    for number, slot in enumerate(slots):
        counting = slot.bounded and hmms.longest_pause != UNLIMITED
        new_ends = []
        for choice, units in enumerate(slot.choices):
            ends = [
                (end, w + (slot.weights[choice] if slot.weights else 0)) for end, w in open_ends
            ]
            for unit in units:
                links += [(end, len(segments), weight) for end, weight in ends]
                ends = [(len(segments), 0.0)]
                segments.append((number, choice, len(segments), unit, counting and unit == pause))
            new_ends += ends
        open_ends = new_ends
    links += [(end, len(segments), weight) for end, weight in open_ends]
    sources, targets, weights = zip(*links, strict=True)
    return np.array(segments, np.int64), (np.array(sources), np.array(targets), np.array(weights))


@kernel
def _build_graph(
    hmms: Hmms, segments: np.ndarray, sources: np.ndarray, targets: np.ndarray, weights: np.ndarray
) -> tuple[_Graph, np.ndarray, np.ndarray]:
    """Expand segments into states. Return the graph, and each state's segment and HMM state."""
    owner, hmm_state, column, first = [0], [0], [0], [0, 0]
    arcs = [(0, 0.0)][:0]
    exits = [[(0, 0.0)]]  # of each segment, after those of the start
    link = 0
    for segment in range(len(segments) + 1):
        entries = [(0, 0.0)][:0]
        while link < len(targets) and targets[link] == segment:
            for state, weight in exits[sources[link] + 1]:
                entries.append((state, weight + weights[link]))
            link += 1
        if segment == len(segments):
            break
        unit, counting = segments[segment, 3], segments[segment, 4]
        base = len(owner)
        exits.append([(0, 0.0)][:0])
        for index in range(hmms.longest_pause if counting else hmms.size[unit]):
            own = 0 if counting else index
            if hmms.enter[unit, own] > -np.inf and own == index:
                for state, weight in entries:
                    arcs.append((state, weight + hmms.enter[unit, own]))
            if counting and index:
                arcs.append((base + index - 1, 0.0))
            for before in range(0 if counting else index + 1):
                if hmms.step[unit, before, own] > -np.inf:
                    arcs.append((base + before, hmms.step[unit, before, own]))
            if hmms.leave[unit, own] > -np.inf:
                exits[-1].append((base + index, hmms.leave[unit, own]))
            owner.append(segment)
            hmm_state.append(own)
            column.append(hmms.column[unit, own])
            first.append(len(arcs))
    arcs.extend(entries)
    first.append(len(arcs))
    source = np.array([arc[0] for arc in arcs])
    graph = _Graph(
        np.array(column),
        np.array(first),
        source,
        np.array([arc[1] for arc in arcs]),
        _reach(np.array(first), source),
    )
    return graph, np.array(owner), np.array(hmm_state)


@kernel
def _reach(first: np.ndarray, source: np.ndarray) -> np.ndarray:
    reach = np.zeros(len(first) - 2, np.int64)
    for state in range(len(reach)):
        for arc in range(first[state], first[state + 1]):
            reach[source[arc]] = state
    for state in range(1, len(reach)):
        reach[state] = max(reach[state], reach[state - 1])
    return reach


@kernel
def _viterbi(graph: _Graph, emissions: np.ndarray, beam: float) -> tuple[float, np.ndarray]:
    """Search a band of states that moves along with the best, so memory follows the beam."""
    scores = np.full(len(graph.column), -np.inf)
    scores[0] = 0.0
    low = high = 0
    lows = np.empty(len(emissions), np.int64)
    pointers = []
    for frame in range(len(emissions)):
        high = graph.reach[high]
        lows[frame] = low
        came_from = np.empty(high + 1 - low, np.int32)
        peak = -np.inf
        for state in range(high, low - 1, -1):
            best, came_from[state - low] = _best_arc(graph, scores, state)
            scores[state] = best + emissions[frame, graph.column[state]]
            peak = max(peak, scores[state])
        pointers.append(came_from)
        if peak == -np.inf:
            return peak, lows
        while scores[low] <= peak - beam:
            scores[low] = -np.inf
            low += 1
        while scores[high] <= peak - beam:
            scores[high] = -np.inf
            high -= 1
    score, state = _best_arc(graph, scores, len(scores))
    path = np.empty(len(emissions), np.int64)
    if score > -np.inf:
        for frame in range(len(emissions) - 1, -1, -1):
            path[frame] = state
            state = pointers[frame][state - lows[frame]]
    return score, path


@inner_kernel
def _best_arc(graph: _Graph, scores: np.ndarray, state: int) -> tuple[float, int]:
    best, came_from = -np.inf, 0
    for arc in range(graph.first[state], graph.first[state + 1]):
        if scores[graph.source[arc]] + graph.weight[arc] > best:
            best, came_from = scores[graph.source[arc]] + graph.weight[arc], graph.source[arc]
    return best, came_from
