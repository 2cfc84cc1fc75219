"""The predictor: which phonemes may follow, and where each leads.

It puts the search's costs on a grammar's arcs, and adds arcs for what speakers do besides saying
the sentence. The frame search walks its `arcs` and `nodes`. The phoneme search asks `follow`,
which merges them into one branch for each phoneme.
"""

import math
import threading
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from recognizer.grammar.word_list import ROOT
from recognizer.predictor.productions import PAUSE_CLASS, Interned, quantise
from recognizer.predictor.roles import GAPS, Outside, Role, departures
from recognizer.predictor.states import Arc, Moves, WordStates
from recognizer.predictor.trees import ListClasses, Trees

UNEXPANDED = NO_BACK_OFF = -1
# A position between two phonemes: tree nodes, each with the state that its word leads to and a
# weight. A root stands for a word that has not begun.
Position = tuple[tuple[int, int, float], ...]


class Arcs(NamedTuple):
    """Each expanded state's arcs, `first[state]` up to `last[state]`, and its final weight.

    The arcs of `back_off[state]` are the state's too, with `back_off_weight[state]` added.
    """

    first: np.ndarray
    last: np.ndarray
    final: np.ndarray
    back_off: np.ndarray
    back_off_weight: np.ndarray
    word_class: np.ndarray
    target: np.ndarray
    weight: np.ndarray

    def own(self, state: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the word classes, targets and weights of a state's own arcs."""
        own = slice(self.first[state], self.last[state])
        return self.word_class[own], self.target[own], self.weight[own]

    def out_of(self, state: int) -> tuple[np.ndarray, ...]:
        """Like `own`, with the arcs of its back-off states."""
        if self.back_off[state] == NO_BACK_OFF:
            return self.own(state)
        classes, targets, weights = self.out_of(self.back_off[state])
        further = classes, targets, weights + self.back_off_weight[state]
        return tuple(map(np.concatenate, zip(self.own(state), further, strict=True)))


class ArcStore:
    """Arcs in arrays that grow as states are added. Its owner holds a lock while it adds one."""

    def __init__(self) -> None:
        self.arcs = _allocate(states=256, arcs=4096)
        self.size = 0

    def put(
        self,
        state: int,
        columns: Sequence[Any],
        states: int,
        final: float = -math.inf,
        back_off: tuple[int, float] | None = None,
    ) -> None:
        """Give a state its word classes, targets and weights, and make room for `states` states."""
        arcs, first, last = self.arcs, self.size, self.size + len(columns[0])
        if last > len(arcs.target) or states > len(arcs.first):
            # Everything is copied, so that a kernel on another thread keeps a consistent view.
            arcs = _allocate(max(2 * states, len(arcs.first)), max(2 * last, len(arcs.target)))
            for old, larger in zip(self.arcs, arcs, strict=True):
                larger[: len(old)] = old
        arcs.word_class[first:last], arcs.target[first:last], arcs.weight[first:last] = columns
        arcs.final[state], arcs.last[state] = final, last
        arcs.back_off[state], arcs.back_off_weight[state] = back_off or (NO_BACK_OFF, 0.0)
        arcs.first[state] = first
        self.arcs, self.size = arcs, last


def _allocate(states: int, arcs: int) -> Arcs:
    return Arcs(
        first=np.full(states, UNEXPANDED, np.int32),
        last=np.zeros(states, np.int32),
        final=np.zeros(states),
        back_off=np.full(states, NO_BACK_OFF, np.int32),
        back_off_weight=np.zeros(states),
        word_class=np.zeros(arcs, np.int32),
        target=np.zeros(arcs, np.int32),
        weight=np.zeros(arcs),
    )


@dataclass(frozen=True)
class Costs:
    """What a path pays for each word, and for a step in each other role that it may take."""

    word: float
    roles: Mapping[Role, float]
    one_gap: bool = False  # no gap may follow another


class Prediction(NamedTuple):
    """What may follow a position: a branch for each HMM."""

    units: np.ndarray
    weights: np.ndarray
    positions: list[Position]
    word_ends: list[tuple[int, int, float]]  # the words that end here: node, state, weight


class _AfterGap(NamedTuple):
    """A copy of one of the predictor's states, from which no gap leads, since one led to it."""

    state: int


@dataclass(frozen=True, eq=False)
class _WithinPhrase:
    """Consecutive states, from `first` on, for some `nodes` of a list's prefix tree.

    A list may have a million of them, so none is an object of its own.
    """

    classes: ListClasses
    nodes: np.ndarray
    first: int
    after: int  # the state after the whole phrase


class _BackOff(NamedTuple):
    """A grammar's back-off state. No path stays in it, so it has no arcs for other roles."""

    state: int
    is_back_off: bool = True  # or it would equal an _AfterGap


class Predictor:
    """A grammar's phoneme predictor under some costs. State 0 begins. Threads may share one."""

    def __init__(self, states: WordStates, trees: Trees, costs: Costs) -> None:
        self.states, self.trees, self.nodes, self.costs = states, trees, trees.nodes, costs
        self._keys: Interned[Hashable] = Interned()
        _, self.cut_off, self.interrupted, _ = map(self._keys.number, (0, *Outside))
        self._lock = threading.RLock()
        self._predictions: dict[Position, Prediction] = {}
        self._within_phrases: dict[tuple[int, int, int], _WithinPhrase] = {}
        self._branch_count = 0
        self._store = ArcStore()

    def __len__(self) -> int:
        """Return the number of arcs and branches held."""
        return self._store.size + self._branch_count

    @property
    def arcs(self) -> Arcs:
        return self._store.arcs

    def expand(self, states: Iterable[int]) -> Arcs:
        """Return arcs in which these states are expanded."""
        with self._lock:
            for state in states:
                if self.arcs.first[state] == UNEXPANDED:
                    self._expand(state)
            return self.arcs

    def dead_end(self) -> int:
        """Return a new state that nothing leads to or from."""
        with self._lock:
            state = self._keys.number(object())
            self._store.put(state, [(), (), ()], state + 1)
            return state

    def start(self) -> Position:
        """Return the position before the first phoneme."""
        return tuple(self._roots(0, 0.0))

    def follow(self, position: Position) -> Prediction:
        """Return what may come next."""
        with self._lock:
            if position not in self._predictions:
                self._predictions[position] = self._predict(position)
                self._branch_count += sum(map(len, self._predictions[position].positions))
            return self._predictions[position]

    def _predict(self, position: Position) -> Prediction:
        nodes = self.nodes
        ends = [
            (int(nodes.place[node]), state, weight + float(nodes.ending[node]))
            for node, state, weight in position
            if nodes.ending[node] > -np.inf
        ]
        roots = [root for _, state, weight in ends for root in self._roots(state, weight)]
        branches: dict[int, dict[tuple[int, int], float]] = defaultdict(dict)
        for node, state, weight in (*position, *roots):
            for child in range(nodes.first_child[node], nodes.last_child[node]):
                branch, offer = branches[int(nodes.unit[child])], weight + float(nodes.gain[child])
                branch[child, state] = max(offer, branch.get((child, state), offer))
        weights = [max(branch.values()) for branch in branches.values()]
        positions = [
            tuple((node, state, weight - best) for (node, state), weight in branch.items())
            for branch, best in zip(branches.values(), weights, strict=True)
        ]
        return Prediction(np.array(list(branches), np.int32), np.array(weights), positions, ends)

    def _roots(self, state: int, weight: float) -> Iterable[tuple[int, int, float]]:
        classes, targets, weights = self.expand([state]).out_of(state)
        columns = self.nodes.root[classes], targets, weights + weight
        return zip(*(column.tolist() for column in columns), strict=True)

    def _expand(self, state: int) -> None:
        place = key.state if isinstance(key := self._keys[state], _AfterGap) else state
        arcs, final, back_off = self._moves(place, after_gap=place != state)
        lists = self.trees.lists
        going_on = [(lists[c], ROOT, after, weight) for c, after, weight in arcs if c in lists]
        if isinstance(within := self._keys[place], _WithinPhrase):
            node = int(within.nodes[place - within.first])
            going_on.append((within.classes, node, within.after, -quantise(self.costs.word)))
        columns: list[Any] = list(zip(*arcs, strict=True)) or [(), (), ()]
        if fans := [fan for each in going_on for fan in self._fans(*each)]:
            columns = [np.concatenate(each) for each in zip(*fans, columns, strict=True)]
        self._store.put(state, columns, len(self._keys), final, back_off)
        self.expand(back_off[:1] if back_off else ())

    def _fans(
        self, classes: ListClasses, node: int, after: int, weight: float
    ) -> Iterator[tuple[np.ndarray, ...]]:
        """Yield the arcs of the words that end a phrase, and of those that don't."""
        ending, inner = classes.children(node)
        yield classes.of(ending), np.full(len(ending), after), np.full(len(ending), weight)
        if len(inner):
            new = _WithinPhrase(classes, inner, len(self._keys), after)
            within = self._within_phrases.setdefault((classes.first, node, after), new)
            self._keys += [new] * len(inner) * (within is new)
            targets = within.first + np.arange(len(inner))
            yield classes.of(inner), targets, np.full(len(inner), weight)

    def _moves(self, state: int, after_gap: bool) -> Moves:
        """Return a state's arcs: the grammar's, and those of the other roles that have a cost."""
        if isinstance(key := self._keys[state], Outside):
            final = 0.0 if key is Outside.OVER else -math.inf
            return Moves(self._role_arcs(departures(key, final)), final)
        arcs, final, back_off = self._grammar_moves(key.state if type(key) is _BackOff else key)
        if isinstance(key, _BackOff):
            return Moves(arcs, -math.inf, back_off)
        allowed: dict[Role, tuple[Hashable, float]] = {**departures(state, final)}
        if self.costs.one_gap:
            allowed = {role: to for role, to in allowed.items() if role not in GAPS}
            if not after_gap:
                allowed |= dict.fromkeys(GAPS, (_AfterGap(state), 0.0))
        if state == 0 and Role.OTHER_TALK in self.costs.roles:
            final = 0.0
        return Moves(arcs + self._role_arcs(allowed), final, back_off)

    def _grammar_moves(self, state: Hashable) -> Moves:
        """Return the grammar's arcs with the word cost. Inside a list's phrase it has none."""
        if not isinstance(state, int):
            return Moves([], -math.inf)
        moves, final, back_off = self.states.moves(state)
        number, word = self._keys.number, quantise(self.costs.word)
        back_off = (number(_BackOff(back_off[0])), back_off[1]) if back_off else None
        arcs = [(c, number(s), w - word * (c != PAUSE_CLASS)) for c, s, w in moves]
        return Moves(arcs, final, back_off)

    def _role_arcs(self, allowed: Mapping[Role, tuple[Hashable, float]]) -> list[Arc]:
        """Return the arcs of roles, whose targets are the predictor's states or new keys."""
        costs, class_of, number = self.costs.roles, self.trees.class_of, self._keys.number
        return [
            (class_of[role], to if isinstance(to, int) else number(to), weight - costs[role])
            for role, (to, weight) in allowed.items()
            if role in costs and role in class_of
        ]
