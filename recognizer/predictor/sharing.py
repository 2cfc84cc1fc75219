"""Sharing the beginnings of words from different classes, for the frame search.

In a list of full names each first name is a class of its own, since other names follow it. The
search would start a token for every one. Here such arcs pass through stems: a stem reads one
phoneme for all the words that go on with it, and leads to a junction, a state whose arcs enter the
words' own trees further down. So words end where they would have, with the same scores.

The stems' ends go into the lattice too, but the predictor has no arc from there, so no path does.
"""

import threading
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from recognizer.predictor.arcs import NO_FALLBACK, UNEXPANDED, Arcs, ArcStore, Walkable
from recognizer.predictor.phonemes import Predictor
from recognizer.predictor.trees import Nodes

MANY_ARCS = 1_000  # from a state, before sharing pays
MANY_AT_JUNCTION = 32


class _Fan(NamedTuple):
    """Arcs, each into the children of a tree node."""

    node: np.ndarray
    target: np.ndarray
    weight: np.ndarray

    def part(self, which: np.ndarray) -> "_Fan":
        return _Fan(*(column[which] for column in self))


def with_shared_beginnings(predictor: Predictor) -> Walkable:
    """Return what the frame search should walk."""
    return _Shared(predictor) if len(predictor.nodes.root) > MANY_ARCS else predictor


class _Shared:
    def __init__(self, predictor: Predictor) -> None:
        self._predictor, self._nodes = predictor, predictor.nodes
        self.nodes = _with_stems(self._nodes)
        # A word that ends at a node needs a token there, so its parent's children can't be shared.
        endings = np.concatenate([[0], np.cumsum(self._nodes.ending > -np.inf)])
        self._shareable = endings[self._nodes.first_child] == endings[self._nodes.last_child]
        self._junctions: dict[int, _Fan] = {}
        self._store = ArcStore()
        self._lock = threading.RLock()

    def expand(self, states: Iterable[int]) -> Arcs:
        with self._lock:
            for state in states:
                if self._store.arcs.first[state] == UNEXPANDED:
                    fan, arcs = self._fan(state), self._predictor.arcs
                    fallback = int(arcs.fallback[state]), arcs.fallback_weight[state]
                    self.expand(() if fallback[0] == NO_FALLBACK else fallback[:1])
                    self._store.put(state, fan, len(self._predictor.arcs.first), fallback=fallback)
            return self._store.arcs

    def _fan(self, state: int) -> _Fan:
        if state in self._junctions:
            return self._share(self._junctions.pop(state), MANY_AT_JUNCTION)
        classes, targets, weights = self._predictor.expand([state]).own(state)
        return self._share(_Fan(self._nodes.root[classes], targets, weights), MANY_ARCS)

    def _share(self, fan: _Fan, many: int) -> _Fan:
        if len(fan.node) <= many:
            return fan
        shareable = self._shareable[fan.node]
        children = self._children(fan.part(shareable))
        units = self._nodes.unit[children.node]
        stems = [self._stem(unit, children.part(units == unit)) for unit in np.unique(units)]
        return _Fan(*map(np.hstack, zip(fan.part(~shareable), *stems, strict=True)))

    def _children(self, fan: _Fan) -> _Fan:
        first = self._nodes.first_child[fan.node]
        counts = self._nodes.last_child[fan.node] - first
        nodes = np.arange(counts.sum()) + (first - counts.cumsum() + counts).repeat(counts)
        return _Fan(
            nodes, fan.target.repeat(counts), fan.weight.repeat(counts) + self._nodes.gain[nodes]
        )

    def _stem(self, unit: int, below: _Fan) -> tuple[int, int, float]:
        junction, best = self._predictor.dead_end(), below.weight.max()
        self._junctions[junction] = below._replace(weight=below.weight - best)
        return len(self._nodes.unit) + 2 * unit, junction, best


def _with_stems(nodes: Nodes) -> Nodes:
    """Add a root with one child for each HMM. Let an arc name any node in place of a class."""
    unit = np.arange(nodes.unit.max() + 1).repeat(2)
    numbers = len(nodes.unit) + np.arange(len(unit))
    is_root = np.arange(len(unit)) % 2 == 0
    stems = (
        unit,
        numbers + 1,
        numbers + 1 + is_root,
        np.zeros(len(unit)),
        np.where(is_root, -np.inf, 0),
    )
    unit, first, last, gain, ending = (
        np.concatenate([old, new]).astype(old.dtype) for old, new in zip(nodes, stems, strict=False)
    )
    return Nodes(unit, first, last, gain, ending, root=np.arange(len(unit), dtype=np.int32))
