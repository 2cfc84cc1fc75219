"""The best paths through a lattice, by an A* search from the end (Soong and Huang's tree-trellis).

A path grows backwards a word at a time. The verifiers score it exactly from every start frame, and
the lattice knows the best way to reach each of those. So whole paths come out best first.
"""

import functools
import heapq
import math
from typing import Any, NamedTuple

import numpy as np

from recognizer.acoustic.hmms import UNLIMITED, reverse
from recognizer.predictor.arcs import NO_FALLBACK, Arcs
from recognizer.predictor.roles import SPECIAL_UNITS, Role
from recognizer.predictor.trees import Entry, Leaves, Nodes
from recognizer.pronunciation import heard
from recognizer.runtime.kernels import inner_kernel, kernel
from recognizer.search.lattice import RETURN, SENTENCE_START, Lattice, WordEnds
from recognizer.search.verifier import Evidence, Span, overlay, silence_before, verify

MOST_SPELLINGS = 4  # of one sound, that are followed up

_SENTENCE_END, _RETURNED = -1, -2  # in place of a word class
_NO_ENTRY = -1
_FILLER = -3  # in place of a node
_CACHE = 256
_OFFER = np.dtype(
    [*((n, np.int64) for n in ("key", "cell", "end")), ("score", float), ("weight", float)]
)
_LEEWAY = 8  # frames from its best end within which a word ends, unless the beam is open
_ODD = np.uint64(0x9E3779B97F4A7C15)
_wide: Any = np.int64  # numba gives a variable one type, so narrower integers are widened


class Step(NamedTuple):
    """A word, a gap or an aside, the class that it was read as, and the state that it led to.

    `weight` is its entry's and its arc's together.
    """

    entry: Entry
    word_class: int
    state: int
    weight: float


class Path(NamedTuple):
    """A whole path. `meaning` and `sound` are equal for paths with the same words or phonemes."""

    steps: tuple[Step, ...]
    weight: float  # of the steps, and of ending after them
    acoustic: float
    meaning: int
    sound: int

    @property
    def score(self) -> float:
        return self.weight + self.acoustic


class _Task(NamedTuple):
    ends: WordEnds
    arcs: Arcs
    nodes: Nodes
    leaves: Leaves
    evidence: Evidence  # in reversed time
    sounds: np.ndarray  # [unit, part]: what each phoneme is heard as, and zeros after that
    beam: float
    gaps: int  # their class
    fillers: int
    cut_off_cost: float
    cut_off: int  # the predictor's states
    interrupted: int


class _Scratch(NamedTuple):
    """Few states have an arc into a tail, so their weights are kept in a direct-mapped cache."""

    states: np.ndarray
    weights: np.ndarray
    offers: np.ndarray
    table: np.ndarray  # of the offers, hashed


class _Tail(NamedTuple):
    """The end of a path: its first step, and the tail after that."""

    rest: int
    node: int
    entry: int
    word_class: int
    state: int
    onward: float  # the weight of the arc after this step
    own: float  # and this step's entry's
    meaning: int
    sound: int


def best_paths(
    lattice: Lattice,
    phonemes: list[str],
    count: int,
    size: float,
    floor: float = -math.inf,
    depth: float = math.inf,
) -> list[Path]:
    """Return the best path of each meaning, best first. `phonemes` names the HMMs.

    The paths have up to `count` different sounds, number up to `size`, and score above `floor`
    and within `depth` of the best.
    """
    predictor, backwards = lattice.predictor, lattice.emissions[::-1].copy()
    evidence = Evidence(reverse(lattice.hmms), backwards, -lattice.ceiling[::-1])
    task = _Task(
        lattice.ends,
        lattice.arcs,
        predictor.nodes,
        predictor.trees.leaves,
        evidence,
        _sounds(tuple(phonemes)),
        float(lattice.slack if lattice.beam < math.inf else math.inf),
        predictor.trees.class_of.get(Role.GAP, len(predictor.nodes.root)),
        predictor.trees.class_of.get(Role.FILLER, len(predictor.nodes.root)),
        float(predictor.costs.roles.get(Role.CUT_OFF, 0)),
        predictor.cut_off,
        predictor.interrupted,
    )
    silence = Span(0, silence_before(evidence.hmms, backwards))
    found = _search(task, silence, count, float(size), float(floor), float(depth))
    return [_path(lattice, phonemes, *each) for each in found]


@functools.cache
def _sounds(phonemes: tuple[str, ...]) -> np.ndarray:
    parts = (() if phoneme in SPECIAL_UNITS else heard([phoneme]) for phoneme in phonemes)
    return np.array([[*map(hash, each), 0, 0][:2] for each in parts], np.int64)


def _path(
    lattice: Lattice, phonemes: list[str], score: float, onward: float, tails: list[_Tail]
) -> Path:
    """Turn the tails, from the first step on, into steps. Each took the arc after the last."""
    trees, steps = lattice.predictor.trees, []
    for tail in tails[:-1]:
        if tail.node != RETURN:
            cut = tail.entry == _NO_ENTRY
            entry = _cut_off(lattice, phonemes, tail.node) if cut else trees.entries[tail.entry]
            steps.append(Step(entry, tail.word_class, tail.state, onward + tail.own))
        onward = tail.onward
    weight = sum(step.weight for step in steps) + onward
    return Path(tuple(steps), weight, score - weight, tails[0].meaning, tails[0].sound)


def _cut_off(lattice: Lattice, phonemes: list[str], node: int) -> Entry:
    trees, said = lattice.predictor.trees, []
    while trees.leaves.parent[node] != node:
        said.append(phonemes[trees.nodes.unit[node]])
        node = trees.leaves.parent[node]
    return Entry("", tuple(reversed(said)), role=Role.CUT_OFF)


@kernel
def _search(
    task: _Task, silence: Span, count: int, size: float, floor: float, depth: float
) -> list[Any]:
    """Return each path's score, the weight of its first arc, and its tails."""
    tails, spans = [_Tail(-1, -1, -1, _SENTENCE_END, 0, 0.0, 0.0, 0, 0)], [silence]
    # Cost, order, tail, word end, the entry's place at its node, and the arc's weight.
    agenda = [(0.0, 0, 0, 0, 0, 0.0)][:0]
    memo, best_spans = {0: 0}, [silence]  # under keys from `_key`, each kind with its own first
    found, sounds = [(0.0, 0.0, tails)][:0], 0
    most = task.ends.first[-1]
    cache = np.empty(_CACHE, np.int64), np.empty(_CACHE)
    scratch = _Scratch(cache[0], cache[1], np.empty(most, _OFFER), np.empty(2 * most, np.int64))
    _offer(task, scratch, agenda, tails, silence)
    while agenda and -agenda[0][0] > floor:
        cost, order, rest, end, choice, weight = heapq.heappop(agenda)
        tail, node = tails[rest], _wide(task.ends.node[end])
        if node == SENTENCE_START:
            if _is_new(memo, _key(1, tail.meaning)):
                sounds += _is_new(memo, _key(2, tail.sound))
                if sounds > count:
                    break
                found.append((-cost, weight, _chain(tails, rest)))
                floor = max(floor, found[0][0] - depth)
                if len(found) == size:
                    break
            continue
        longer = _longer(task, tail, rest, end, choice, weight)
        if longer.entry != _NO_ENTRY and longer.entry + 1 < task.leaves.first[node + 1]:
            worse = longer.own - task.leaves.weight[longer.entry + 1]
            heapq.heappush(agenda, (round(cost + worse, 6), order, rest, end, choice + 1, weight))
        place = _key(longer.word_class, longer.state)
        first, last = _near(task, spans[rest], end)
        span = Span(spans[rest].first + first, spans[rest].scores[first:last] + weight + longer.own)
        # Most word ends are reached again by way of another gap, and gain nothing by it.
        if not _improves(memo, best_spans, _key(_key(place, node), longer.meaning), span):
            continue
        if not _is_among(MOST_SPELLINGS, memo, _key(place, longer.sound), longer.meaning):
            continue
        # No more tails than fill the list go through one word end, or ties could multiply.
        if _is_among(MOST_SPELLINGS * (count + 1), memo, _key(6, end), longer.meaning):
            span = _verified(
                task.evidence, task.nodes.unit, task.leaves.parent, node, span, -cost - task.beam
            )
            if len(span.scores) and _improves(
                memo, best_spans, _key(_key(3, place), longer.meaning), span
            ):
                tails.append(longer)
                spans.append(span)
                _offer(task, scratch, agenda, tails, span)
    return found


@inner_kernel
def _key(first: int, second: int) -> int:
    """Hash two numbers into one of 62 bits. Only unsigned numbers may overflow."""
    mixed = np.uint64(first) * _ODD + np.uint64(second)
    mixed = (mixed ^ mixed >> np.uint64(32)) * _ODD + _ODD
    return _wide((mixed ^ mixed >> np.uint64(29)) >> np.uint64(2))


@kernel
def _is_new(memo: dict[int, int], key: int) -> bool:
    new = key not in memo
    memo[key] = 0
    return new


@kernel
def _is_among(most: int, memo: dict[int, int], key: int, meaning: int) -> bool:
    """Tell whether a meaning is among the first so many to be seen with a key."""
    counter, pair = _key(4, key), _key(_key(5, key), meaning)
    if pair not in memo:
        known = memo[counter] if counter in memo else 0  # noqa: SIM401 (numba would type it optional)
        if known == most:
            return False
        memo[counter], memo[pair] = known + 1, 0
    return True


@kernel
def _improves(memo: dict[int, int], best_spans: list[Span], key: int, span: Span) -> bool:
    """Blank the scores that an earlier tail with this key has reached. Tell whether any is left."""
    if key not in memo:
        memo[key] = len(best_spans)
        best_spans.append(Span(span.first, span.scores[:0]))
    best_spans[memo[key]], improved = overlay(best_spans[memo[key]], span)
    return improved


@kernel
def _chain(tails: list[_Tail], number: int) -> list[_Tail]:
    chain = [tails[number]]
    while chain[-1].rest >= 0:
        chain.append(tails[chain[-1].rest])
    return chain


@inner_kernel
def _longer(task: _Task, tail: _Tail, rest: int, end: int, choice: int, weight: float) -> _Tail:
    """Put the word that has this end before a tail."""
    node, state = _wide(task.ends.node[end]), _wide(task.ends.state[end])
    if node == RETURN:
        return _Tail(rest, node, _NO_ENTRY, _RETURNED, 0, weight, 0.0, tail.meaning, tail.sound)
    leaves, sound, pushed, above = task.leaves, tail.sound, 0.0, node
    while leaves.parent[above] != above:
        for part in range(1, -1, -1):
            heard_as = task.sounds[task.nodes.unit[above], part]
            if heard_as:
                sound = _key(sound, heard_as)
        pushed, above = pushed + task.nodes.gain[above], _wide(leaves.parent[above])
    word_class = _wide(leaves.word_class[node])
    if state == task.cut_off:
        own, meaning = pushed - task.cut_off_cost, _key(tail.meaning, 1)
        return _Tail(rest, node, _NO_ENTRY, word_class, state, weight, own, meaning, sound)
    entry = leaves.first[node] + choice
    meaning = _key(tail.meaning, leaves.meaning[entry])
    if leaves.meaning[entry] == 0:
        meaning, sound = tail.meaning, tail.sound
    return _Tail(rest, node, entry, word_class, state, weight, leaves.weight[entry], meaning, sound)


@inner_kernel
def _near(task: _Task, span: Span, end: int) -> tuple[int, int]:
    """Return the bounds of the part of a span that is near a word's best end."""
    if task.beam == np.inf:
        return 0, len(span.scores)
    step = 0
    while task.ends.first[len(task.ends.first) - 2 - span.first - step] > end:
        step += 1
    return max(0, step - _LEEWAY), step + _LEEWAY + 1


@kernel
def _verified(
    evidence: Evidence, unit: np.ndarray, parent: np.ndarray, node: int, span: Span, floor: float
) -> Span:
    """Verify the phonemes from a node up to its root."""
    while node != RETURN and parent[node] != node and len(span.scores):
        span, node = verify(evidence, unit[node], span, floor), _wide(parent[node])
    return span


@kernel
def _offer(
    task: _Task, scratch: _Scratch, agenda: list[Any], tails: list[_Tail], span: Span
) -> None:
    """Put each word from whose end an arc leads into the newest tail on the agenda."""
    for index in range(_find_offers(task, scratch, tails[-1], span)):
        offer = scratch.offers[index]
        # Among equals the latest tail goes first, which finishes one path before the next.
        rank = -round(offer.score, 6), -len(tails)
        heapq.heappush(agenda, (rank[0], rank[1], len(tails) - 1, offer.end, 0, offer.weight))


@inner_kernel
def _find_offers(task: _Task, scratch: _Scratch, tail: _Tail, span: Span) -> int:
    """List the best end of each word and state that leads into a tail, and return their number."""
    ends, offers, count = task.ends, scratch.offers, 0
    for slot in range(_CACHE):
        scratch.states[slot] = -1
    for step in range(len(span.scores)):
        time = len(ends.first) - 2 - (span.first + step)
        for end in range(ends.first[time], ends.first[time + 1] * (span.scores[step] > -np.inf)):
            state = _wide(ends.state[end])
            weight = _best_weight(task, scratch, state, tail)
            score = ends.score[end] + weight + span.scores[step]
            if score == -np.inf or _is_needless(task, ends.node[end], tail):
                continue
            index = _offer_index(scratch, _key(_kind(task, ends.node[end]), state), count)
            offer = offers[index]
            if index == count or score > offer.score:
                offer.score, offer.end, offer.weight = score, end, weight
            count = max(count, index + 1)
    return count


@inner_kernel
def _offer_index(scratch: _Scratch, key: int, count: int) -> int:
    """Find an offer by its key, or file it as number `count`. The table is never cleared."""
    cell = key % len(scratch.table)
    while 0 <= scratch.table[cell] < count and scratch.offers[scratch.table[cell]].cell == cell:
        if scratch.offers[scratch.table[cell]].key == key:
            return scratch.table[cell]
        cell = (cell + 1) % len(scratch.table)
    scratch.table[cell], scratch.offers[count].key, scratch.offers[count].cell = count, key, cell
    return count


@inner_kernel
def _is_needless(task: _Task, node: int, tail: _Tail) -> bool:
    """A pause before the closing silence adds nothing, nor does one before an unbounded pause."""
    if not 0 <= node < len(task.leaves.word_class) or task.leaves.word_class[node] != task.gaps:
        return False
    unbounded = task.evidence.hmms.longest_pause == UNLIMITED
    return tail.word_class == _SENTENCE_END or (tail.word_class == task.gaps and unbounded)


@inner_kernel
def _kind(task: _Task, node: int) -> int:
    """Return what tells word ends apart. With a beam, only the best of the fillers is followed."""
    is_filler = (
        0 <= node < len(task.leaves.word_class) and task.leaves.word_class[node] == task.fillers
    )
    return _FILLER if is_filler and task.beam < np.inf else _wide(node)


@inner_kernel
def _best_weight(task: _Task, scratch: _Scratch, state: int, tail: _Tail) -> float:
    """Return the best `_arc_weight` of a state and its fallbacks, through the cache."""
    best, reach = -np.inf, 0.0
    while state != NO_FALLBACK:
        slot = state % _CACHE
        if scratch.states[slot] != state:
            scratch.states[slot], scratch.weights[slot] = state, _arc_weight(task, state, tail)
        best = max(best, reach + scratch.weights[slot])
        state, reach = _wide(task.arcs.fallback[state]), reach + task.arcs.fallback_weight[state]
    return best


@inner_kernel
def _arc_weight(task: _Task, state: int, tail: _Tail) -> float:
    """Return the weight of the best arc from a state into a tail. A cut-off word has no target."""
    arcs = task.arcs
    if tail.word_class == _SENTENCE_END:
        return arcs.final[state]
    if tail.word_class == _RETURNED:
        return 0.0 if state == task.interrupted else -np.inf
    best, anywhere = -np.inf, tail.state == task.cut_off
    for arc in range(arcs.first[state], arcs.last[state]):
        if arcs.word_class[arc] == tail.word_class and (anywhere or arcs.target[arc] == tail.state):
            best = max(best, arcs.weight[arc])
    return best
