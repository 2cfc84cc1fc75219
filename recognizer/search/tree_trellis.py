"""The A* search of a lattice from its end: Soong and Huang's tree-trellis.

A path grows backwards a word at a time. The verifiers score it exactly from every start frame, and
the lattice knows the best way to reach each of those. So whole paths come out best first.

A path's word boundaries are traced through those scores. If tails that begin with the same word end
are joined, the same search gives a word graph, under Ney's word-pair approximation.
"""

from heapq import heappop, heappush
from typing import NamedTuple

import numpy as np

from recognizer.acoustic.hmms import UNLIMITED
from recognizer.predictor.phonemes import NO_BACK_OFF, Arcs
from recognizer.predictor.trees import Leaves, Nodes
from recognizer.runtime.kernels import kernel, wide
from recognizer.search.lattice import RETURN, SENTENCE_START, WordEnds
from recognizer.search.verifier import Band, Observations, overlay, verify_string

SENTENCE_END, _RETURNED = -2, -3  # in place of a word class or a state
NO_ENTRY = -1
_FILLER = -3  # in place of a node
_CACHE = 256
_ODD = np.uint64(0x9E3779B97F4A7C15)
_LEEWAY = 8  # frames from its best end within which a word ends, unless the beam is open
_TIE = 1e-9  # of two ends that score within this, a word takes the later


class Task(NamedTuple):
    ends: WordEnds
    arcs: Arcs
    nodes: Nodes
    leaves: Leaves
    observed: Observations  # in reversed time
    closing: np.ndarray  # the score of nothing but silence, in reversed time
    forwards: Observations
    sounds: np.ndarray  # [unit, part]: what each phoneme is heard as, and zeros after that
    beam: float
    gaps: int  # their class
    fillers: int
    cut_off_cost: float
    cut_off: int  # the predictor's states
    interrupted: int


class Limits(NamedTuple):
    sounds: int
    spellings: int  # of one sound
    paths: float
    floor: float
    depth: float
    joins: bool


class Head(NamedTuple):
    """A tail's first step, with its entry's weight, and the meaning and sound from there on."""

    node: int
    entry: int
    word_class: int
    state: int
    weight: float
    meaning: int
    sound: int


class _Tail(NamedTuple):
    """The end of a path: its first step, the tail after that, and its scores from each start frame.

    At best the step ends at the boundary `end`, where the tail has the score `base`.
    """

    head: Head
    rest: int
    onward: float  # the weight of the arc after the step
    end: int
    base: float
    span: Band


# A step, the state before it, its start and end, and its weight and acoustic score.
Link = tuple[Head, int, int, int, float, float]
# What the search has seen. Each kind of key is made with a number of its own.
_Counts = dict[int, int]


@kernel
def search(task: Task, limits: Limits) -> list[Link]:
    """Return the links of the graph, or of one whole path after another.

    The agenda has words to put before tails: the cost, the tail, the word's end, its entry's place
    at its node, and the arc's weight. Tails are negated, so that among equals the latest goes
    first, which finishes one path before the next.
    """
    silence = Head(NO_ENTRY, NO_ENTRY, SENTENCE_END, SENTENCE_END, 0.0, 0, 0)
    tails = [_Tail(silence, -1, 0.0, len(task.closing) - 1, 0.0, Band(0, task.closing))]
    agenda, links = [(np.inf, 0, 0, 0, 0.0)], []
    counts, bands = {-1: 0}, {-1: tails[0].span}  # numba takes their types from these.
    floor, offered, paths, sounds = limits.floor, 0, 0, 0
    while paths != limits.paths:
        if offered < len(tails):
            for score, end, weight in _offers(task, tails[offered]):
                if score > floor:
                    heappush(agenda, (_rounded(-score), -offered, end, 0, weight))
            offered += 1
        cost, rest, end, choice, weight = heappop(agenda)
        if -cost <= floor:
            break
        tail = tails[-rest]
        head, before, start, _, _, _ = link = _link(task, tail, end, weight)
        if limits.joins and choice == 0:
            links.append(link)
        if before != SENTENCE_START:
            new = _head(task, limits, head, end, choice)
            if new.entry != NO_ENTRY and new.entry + 1 < task.leaves.first[new.node + 1]:
                worse = new.weight - task.leaves.weight[new.entry + 1]
                heappush(agenda, (_rounded(cost + worse), rest, end, choice + 1, weight))
            entry, base = _entry(task, limits, tail.span, start, weight, new.weight)
            least = (floor if limits.joins else -cost) - task.beam
            span = _score(task, limits, counts, bands, new, entry, end, least)
            if len(span.scores):
                tails.append(_Tail(new, -rest, weight, start, base, span))
        elif not limits.joins and _is_new(counts, _key(1, head.meaning)):
            sounds += _is_new(counts, _key(2, head.sound))
            if sounds > limits.sounds:
                break
            _trace(task, tails, tail, link, links)
            floor, paths = max(floor, -cost - limits.depth), paths + 1
    return links


@kernel
def _rounded(cost: float) -> float:
    return np.rint(cost * 1e6) / 1e6


@kernel
def _link(task: Task, tail: _Tail, end: int, weight: float) -> Link:
    """Begin a tail's first step where a word ends."""
    start = latest = len(task.observed.emissions) - tail.span.first
    while task.ends.first[start] > end:
        start -= 1
    before = SENTENCE_START if task.ends.node[end] == SENTENCE_START else task.ends.state[end]
    acoustic = tail.span.scores[latest - start] - tail.base
    return tail.head, wide(before), start, tail.end, weight + tail.head.weight, acoustic


@kernel
def _trace(task: Task, tails: list[_Tail], tail: _Tail, first: Link, links: list[Link]) -> None:
    """Follow a whole path from its first link, and add it to the links.

    From its start, each word is scored forwards. It ends where that suits the next tail best.
    """
    hmms, emissions, frame_best = task.forwards
    head, before, start, end, weight, acoustic = first
    while head.state != SENTENCE_END:
        rest, best = tails[tail.rest], -np.inf
        after, latest = rest.span.scores, len(emissions) - rest.span.first
        units, entry = _units(task, head.node, True), Band(start, np.zeros(1))
        span = verify_string(Observations(hmms, emissions[:latest], frame_best), units, entry, best)
        for at in range(max(span.first, latest + 1 - len(after)), latest + 1):
            own = span.scores[at - span.first] if at - span.first < len(span.scores) else -np.inf
            if own + after[latest - at] >= best - _TIE:
                best, end, acoustic = own + after[latest - at], at, own
        links.append((head, before, start, end, weight, acoustic))
        weight, acoustic = tail.onward + rest.head.weight, after[latest - end]
        tail, head, before, start, end = rest, rest.head, head.state, end, len(emissions)
    links.append((head, before, start, end, weight, acoustic))


@kernel
def _units(task: Task, node: int, forwards: bool) -> np.ndarray:
    """Return the units that lead to a tree node."""
    string, length = np.empty(task.leaves.depth, np.int64), 0
    while node != RETURN and task.leaves.parent[node] != node:
        string[len(string) - 1 - length if forwards else length] = task.nodes.unit[node]
        node, length = wide(task.leaves.parent[node]), length + 1
    return string[len(string) - length :] if forwards else string[:length]


@kernel
def _head(task: Task, limits: Limits, after: Head, end: int, choice: int) -> Head:
    """Put the word that has this end before another step."""
    node, leaves = wide(task.ends.node[end]), task.leaves
    entry, word_class, state, weight, meaning, sound = NO_ENTRY, _RETURNED, 0, 0.0, 0, after.sound
    if node != RETURN:
        above, word_class, state = node, wide(leaves.word_class[node]), wide(task.ends.state[end])
        while leaves.parent[above] != above:
            for part in range(1, -1, -1):
                heard_as = task.sounds[task.nodes.unit[above], part]
                sound = _key(sound, heard_as) if heard_as else sound
            weight, above = weight + task.nodes.gain[above], wide(leaves.parent[above])
        if state == task.cut_off:
            weight, meaning = weight - task.cut_off_cost, 1
        else:
            entry = leaves.first[node] + choice
            weight, meaning = leaves.weight[entry], leaves.meaning[entry]
    if limits.joins:
        meaning = sound = _key(end, choice)
    elif meaning:
        meaning = _key(after.meaning, meaning)
    else:
        meaning, sound = after.meaning, after.sound
    return Head(node, entry, word_class, state, weight, meaning, sound)


@kernel
def _entry(
    task: Task, limits: Limits, after: Band, end: int, onward: float, own: float
) -> tuple[Band, float]:
    """Return the scores with which a word may end near a boundary, and that at the boundary."""
    best = len(task.observed.emissions) - end - after.first
    leeway = 0 if limits.joins else _LEEWAY if task.beam < np.inf else len(after.scores)
    first, last = max(0, best - leeway), min(best + leeway + 1, len(after.scores))
    span = Band(after.first + first, np.empty(last - first))
    for step in range(len(span.scores)):
        span.scores[step] = after.scores[first + step] + onward + own
    return span, span.scores[best - first]


@kernel
def _score(
    task: Task,
    limits: Limits,
    counts: _Counts,
    bands: dict[int, Band],
    head: Head,
    entry: Band,
    end: int,
    floor: float,
) -> Band:
    """Verify a longer tail's first word. Return no scores if it is not worth keeping."""
    place, meaning = _key(head.word_class, head.state), head.meaning
    if (
        # Most word ends are reached again by way of another gap, and gain nothing by it.
        _improves(bands, _key(_key(place, head.node), meaning), entry)
        and _is_among(limits.spellings, counts, _key(4, _key(place, head.sound)), meaning)
        # No more tails than fill the list go through one word end, or ties could multiply.
        and _is_among(limits.spellings * (limits.sounds + 1), counts, _key(5, end), meaning)
    ):
        span = verify_string(task.observed, _units(task, head.node, False), entry, floor)
        if len(span.scores) and _improves(bands, _key(_key(3, place), meaning), span):
            return Band(span.first, span.scores.copy())  # or it would hold on to a larger array
    return Band(entry.first, entry.scores[:0])


@kernel
def _offers(task: Task, tail: _Tail) -> list[tuple[float, int, float]]:
    """Return the best end of each word and state that leads into a tail: score, end and weight."""
    ends, head, span = task.ends, tail.head, tail.span
    # A pause before the closing silence adds nothing, nor does one before an unbounded pause.
    unbounded = task.observed.hmms.longest_pause == UNLIMITED
    is_needless = head.word_class == SENTENCE_END or (head.word_class == task.gaps and unbounded)
    offers: list[tuple[float, int, float]] = []
    numbers, cache = {-1: 0}, (np.full(_CACHE, -1), np.empty(_CACHE))
    for step in range(len(span.scores)):
        time = len(ends.first) - 2 - (span.first + step)
        for end in range(ends.first[time], ends.first[time + 1] * (span.scores[step] > -np.inf)):
            state = wide(ends.state[end])
            weight = _best_weight(task, cache, state, head)
            score = ends.score[end] + weight + span.scores[step]
            if score == -np.inf or (is_needless and _is_in(task, task.gaps, ends.node[end])):
                continue
            # With a beam, only the best of the fillers is followed.
            is_filler = task.beam < np.inf and _is_in(task, task.fillers, ends.node[end])
            key = _key(_FILLER if is_filler else wide(ends.node[end]), state)
            if key not in numbers:
                numbers[key] = len(offers)
                offers.append((score, end, weight))
            elif score > offers[numbers[key]][0]:
                offers[numbers[key]] = score, end, weight
    return offers


@kernel
def _is_in(task: Task, word_class: int, node: int) -> bool:
    return 0 <= node < len(task.leaves.word_class) and task.leaves.word_class[node] == word_class


@kernel
def _best_weight(task: Task, cache: tuple[np.ndarray, np.ndarray], state: int, head: Head) -> float:
    """Return the best `_arc_weight` of a state and its back-off states.

    Few states have an arc into a tail, so their weights are kept in a direct-mapped cache.
    """
    (states, weights), best, reach = cache, -np.inf, 0.0
    while state != NO_BACK_OFF:
        slot = state % _CACHE
        if states[slot] != state:
            states[slot], weights[slot] = state, _arc_weight(task, state, head)
        best = max(best, reach + weights[slot])
        state, reach = wide(task.arcs.back_off[state]), reach + task.arcs.back_off_weight[state]
    return best


@kernel
def _arc_weight(task: Task, state: int, head: Head) -> float:
    """Return the weight of the best arc from a state into a tail. A cut-off word has no target."""
    arcs = task.arcs
    if head.word_class == SENTENCE_END:
        return arcs.final[state]
    if head.word_class == _RETURNED:
        return 0.0 if state == task.interrupted else -np.inf
    best, anywhere = -np.inf, head.state == task.cut_off
    for arc in range(arcs.first[state], arcs.last[state]):
        if arcs.word_class[arc] == head.word_class and (anywhere or arcs.target[arc] == head.state):
            best = max(best, arcs.weight[arc])
    return best


@kernel
def _key(first: int, second: int) -> int:
    """Hash two numbers into one of 62 bits. Only unsigned numbers may overflow."""
    mixed = np.uint64(first) * _ODD + np.uint64(second)
    mixed = (mixed ^ mixed >> np.uint64(32)) * _ODD + _ODD
    return wide((mixed ^ mixed >> np.uint64(29)) >> np.uint64(2))


@kernel
def _is_new(counts: _Counts, key: int) -> bool:
    counts[key] = counts.get(key, 0) + 1
    return counts[key] == 1


@kernel
def _is_among(most: int, counts: _Counts, key: int, meaning: int) -> bool:
    """Tell whether a meaning is among the first so many to be seen with a key."""
    if counts.get(key, 0) < most and _is_new(counts, _key(key, meaning)):
        counts[key] = counts.get(key, 0) + 1
    return _key(key, meaning) in counts


@kernel
def _improves(bands: dict[int, Band], key: int, span: Band) -> bool:
    """Blank the scores that an earlier span with this key has reached. Tell whether any is left."""
    improved, bands[key] = overlay(bands.get(key, Band(span.first, span.scores[:0])), span)
    return improved
