"""The predictor: which phonemes may follow, and where each leads.

It has two faces. `arcs` and the trees are flat arrays that a kernel walks by itself, handing back
the states that it needs expanded. `follow` merges them into one branch for each phoneme.
"""

import math
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from recognizer.predictor.productions import PAUSE_CLASS, Productions, quantise
from recognizer.predictor.recursion import is_self_embedding
from recognizer.predictor.stacks import StackGraph, State
from recognizer.predictor.table import Table
from recognizer.predictor.trees import Entry, Trees
from recognizer.pronunciation import Phonemes

PAUSE = "<pause>"  # the pause, as a phoneme
UNEXPANDED = -1
CACHE_LIMIT = 2_000_000  # arcs, stack nodes and phoneme branches held before starting afresh

# A place between two phonemes: tree nodes, each with the state that its word leads to and a
# weight. A root stands for a word that has not begun.
Place = tuple[tuple[int, int, float], ...]


@dataclass(frozen=True)
class Costs:
    """What a path pays besides the grammar's weights, and which pauses it may take."""

    word: float = 0.0
    pause: float = 0.0  # in a grammar that has none
    stray_pause: float = 0.0
    filler: float = 0.0
    fillers: tuple[Phonemes, ...] = ()
    strict_pauses: bool = False


class Arcs(NamedTuple):
    """Each expanded state's arcs, `first[state]` up to `last[state]`, and its final weight."""

    first: np.ndarray
    last: np.ndarray
    final: np.ndarray
    word_class: np.ndarray
    target: np.ndarray
    weight: np.ndarray


class ArcStore:
    """Arcs that grow. Its owner holds a lock while it adds to them."""

    def __init__(self) -> None:
        self.arcs = _allocate(states=256, arcs=4096)
        self.size = 0

    def put(
        self, state: int, columns: Sequence[Any], states: int, final: float = -math.inf
    ) -> None:
        """Give a state its word classes, targets and weights, with room for so many `states`."""
        arcs, first, last = self.arcs, self.size, self.size + len(columns[0])
        if last > len(arcs.target) or states > len(arcs.first):
            # Everything is copied, so that a kernel on another thread keeps a consistent view.
            arcs = _allocate(max(2 * states, len(arcs.first)), max(2 * last, len(arcs.target)))
            for old, larger in zip(self.arcs, arcs, strict=True):
                larger[: len(old)] = old
        arcs.word_class[first:last], arcs.target[first:last], arcs.weight[first:last] = columns
        arcs.final[state], arcs.last[state] = final, last
        arcs.first[state] = first
        self.arcs, self.size = arcs, last


class Outlook(NamedTuple):
    """What may follow a place: a branch for each HMM, and the end of the sentence."""

    units: np.ndarray
    weights: np.ndarray
    places: list[Place]
    final: float
    word_ends: list[tuple[int, int, float]]  # the words that end here: node, state, weight


class Predictor:
    """A grammar's phoneme predictor. Several threads may share one.

    Its state `2 * s` is the parser state `s`. With strict pauses, `2 * s + 1` is the same just
    after an optional pause, where no second one may follow. State 0 is the initial one.
    """

    def __init__(
        self, productions: Productions, trees: Trees, costs: Costs, nests: bool = False
    ) -> None:
        """`nests` treats the grammar as self-embedding without asking, which is always correct."""
        self.productions, self.trees, self.costs = productions, trees, costs
        self.gap_class = len(productions.classes)
        self._stacks = StackGraph(Table(productions))
        self.budget = self._stacks.table.budget
        self._nests = nests or is_self_embedding(productions)
        self._lock = threading.RLock()
        self._steps: dict[tuple[tuple[int, float], ...], list[tuple[int, int, float]]] = {}
        self._outlooks: dict[Place, Outlook] = {}
        self._branch_count = 0
        self._store = ArcStore()

    @classmethod
    def build(
        cls,
        productions: Productions,
        pronunciations: Mapping[str, Sequence[Phonemes]],
        units: Callable[[Phonemes], Sequence[int]],
        costs: Costs,
        nests: bool = False,
    ) -> "Predictor":
        """Make the trees: one for each word class, and a last one for gaps between words."""
        cost = quantise(costs.word)
        classes = [
            [
                Entry(word, sound, weight - cost)
                for word, weight in words
                for sound in pronunciations[word]
            ]
            for words in productions.classes
        ]
        classes[PAUSE_CLASS] = [Entry(None, (PAUSE,), 0.0)]
        return cls(productions, Trees([*classes, _gaps(productions, costs)], units), costs, nests)

    def bounded(self) -> "Predictor":
        """Return this predictor, or a fresh one if its cache is full. Running searches go on."""
        held = self._store.size + self._branch_count + len(self._stacks.nodes)
        return self.fresh() if held >= CACHE_LIMIT or self.budget.has_spent() else self

    def fresh(self) -> "Predictor":
        """Return a predictor like this one, with nothing expanded."""
        return Predictor(self.productions, self.trees, self.costs, self._nests)

    @property
    def arcs(self) -> Arcs:
        return self._store.arcs

    def expand(self, states: Iterable[int]) -> Arcs:
        """Return arcs in which these states are expanded."""
        with self._lock:
            for state in states:
                if self.arcs.first[state] == UNEXPANDED:
                    columns = list(zip(*self._arcs_from(state), strict=True)) or [(), (), ()]
                    final = self._stacks.states[state // 2].final
                    self._store.put(state, columns, 2 * len(self._stacks.states), final)
            return self.arcs

    def dead_end(self) -> int:
        """Return a new state that nothing leads to or from."""
        with self._lock:
            state = 2 * len(self._stacks.states)
            self._stacks.states.append(State((), -math.inf))
            self._store.put(state, [(), (), ()], state + 2)
            return state

    def start(self) -> Place:
        """Return the place before the first phoneme."""
        return tuple(self._roots(0, 0.0))

    def follow(self, place: Place) -> Outlook:
        """Return what may come next."""
        with self._lock:
            if place not in self._outlooks:
                self._outlooks[place] = self._look_ahead(place)
                self._branch_count += sum(map(len, self._outlooks[place].places))
            return self._outlooks[place]

    def _look_ahead(self, place: Place) -> Outlook:
        nodes = self.trees.nodes
        ends = [(n, s, w + float(nodes.ending[n])) for n, s, w in place if self.trees.entries[n]]
        roots = [root for _, state, weight in ends for root in self._roots(state, weight)]
        branches: dict[int, dict[tuple[int, int], float]] = defaultdict(dict)
        for node, state, weight in (*place, *roots):
            for child in range(nodes.first_child[node], nodes.last_child[node]):
                branch, offer = branches[int(nodes.unit[child])], weight + float(nodes.gain[child])
                branch[child, state] = max(offer, branch.get((child, state), offer))
        weights = [max(branch.values()) for branch in branches.values()]
        places = [
            tuple((node, state, weight - best) for (node, state), weight in branch.items())
            for branch, best in zip(branches.values(), weights, strict=True)
        ]
        final = max((w + self.arcs.final[state] for _, state, w in ends), default=-math.inf)
        return Outlook(np.array(list(branches), np.int32), np.array(weights), places, final, ends)

    def _roots(self, state: int, weight: float) -> Iterable[tuple[int, int, float]]:
        arcs = self.expand([state])
        own = slice(arcs.first[state], arcs.last[state])
        roots = self.trees.nodes.root[arcs.word_class[own]]
        columns = roots, arcs.target[own], arcs.weight[own] + weight
        return zip(*(column.tolist() for column in columns), strict=True)

    def _arcs_from(self, state: int) -> list[tuple[int, int, float]]:
        """Return a state's arcs: word class, target, weight.

        Stacks of a self-embedding grammar must read together, or their number could double with
        each word. Any other grammar has few stack nodes. These read apart, so that an arc's
        target doesn't depend on its neighbours and the search has less to keep apart.
        """
        tops = self._stacks.states[state // 2].tops
        groups = [(tops, 0.0)] if self._nests else [(((n, 0.0),), weight) for n, weight in tops]
        arcs = [(c, s, w + weight) for group, weight in groups for c, s, w in self._step(group)]
        if not self.costs.strict_pauses or self.productions.has_pause:
            arcs.append((self.gap_class, state, 0.0))
        elif state % 2 == 0:
            arcs.append((self.gap_class, state + 1, 0.0))
        return arcs

    def _step(self, tops: tuple[tuple[int, float], ...]) -> list[tuple[int, int, float]]:
        if tops not in self._steps:
            stacks = self._stacks
            readers = stacks.classes(tops).items()
            after = [(c, *stacks.settle(stacks.read(own, c))) for c, own in readers]
            self._steps[tops] = [(c, 2 * state, weight) for c, state, weight in after]
        return self._steps[tops]


def _gaps(productions: Productions, costs: Costs) -> list[Entry]:
    gaps = [
        Entry(None, filler + rest, -costs.filler)
        for filler in costs.fillers
        for rest in ((), (PAUSE,))
    ]
    if not productions.has_pause:
        gaps.append(Entry(None, (PAUSE,), -costs.pause))
    elif not costs.strict_pauses:
        gaps.append(Entry(None, (PAUSE,), -costs.stray_pause))
    return gaps


def _allocate(states: int, arcs: int) -> Arcs:
    return Arcs(
        first=np.full(states, UNEXPANDED, np.int32),
        last=np.zeros(states, np.int32),
        final=np.zeros(states),
        word_class=np.zeros(arcs, np.int32),
        target=np.zeros(arcs, np.int32),
        weight=np.zeros(arcs),
    )
