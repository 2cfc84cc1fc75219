"""Prefix sharing between the pronunciation trees of different classes, for the frame search.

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

from recognizer.predictor.phonemes import NO_BACK_OFF, UNEXPANDED, Arcs, ArcStore, Predictor
from recognizer.predictor.trees import spans

MANY_ARCS = 1_000  # from a state, before sharing pays
MANY_AT_JUNCTION = 32


class _Fan(NamedTuple):
    """Arcs, each into the children of a tree node."""

    node: np.ndarray
    target: np.ndarray
    weight: np.ndarray

    def part(self, which: np.ndarray) -> "_Fan":
        return _Fan(*(column[which] for column in self))


class _Shared:
    def __init__(self, predictor: Predictor) -> None:
        self._predictor, self._nodes = predictor, predictor.nodes
        # An arc may name any node in place of a class.
        stemmed = predictor.trees.with_stems
        self.nodes = stemmed._replace(root=predictor.trees.every_node)
        self._junctions: dict[int, _Fan] = {}
        self._store = ArcStore()
        self._lock = threading.RLock()

    def expand(self, states: Iterable[int]) -> Arcs:
        """Return arcs in which these states, and their back-off states, are expanded."""
        with self._lock:
            for state in states:
                first = self._store.arcs.first  # It may have no room for a back-off state yet.
                if state >= len(first) or first[state] == UNEXPANDED:
                    fan, arcs = self._fan(state), self._predictor.arcs
                    back_off = int(arcs.back_off[state]), arcs.back_off_weight[state]
                    self.expand(() if back_off[0] == NO_BACK_OFF else back_off[:1])
                    self._store.put(state, fan, len(self._predictor.arcs.first), back_off=back_off)
            return self._store.arcs

    def _fan(self, state: int) -> _Fan:
        if state in self._junctions:
            return self._share(self._junctions.pop(state), MANY_AT_JUNCTION)
        classes, targets, weights = self._predictor.expand([state]).own(state)
        return self._share(_Fan(self._nodes.root[classes], targets, weights), MANY_ARCS)

    def _share(self, fan: _Fan, many: int) -> _Fan:
        if len(fan.node) <= many:
            return fan
        children, owners = self._children(fan)
        # A word that ends at a node needs a token there, so its parent's children can't be shared.
        shareable = np.ones(len(fan.node), bool)
        shareable[owners[self._nodes.ending[children.node] > -np.inf]] = False
        children = children.part(shareable[owners])
        units = self._nodes.unit[children.node]
        stems = [self._stem(unit, children.part(units == unit)) for unit in np.unique(units)]
        return _Fan(*map(np.hstack, zip(fan.part(~shareable), *stems, strict=True)))

    def _children(self, fan: _Fan) -> tuple[_Fan, np.ndarray]:
        """Return the arcs into each child, and which arc of the fan each comes from."""
        first = self._nodes.first_child[fan.node]
        counts = self._nodes.last_child[fan.node] - first
        nodes, owners = spans(first, counts), np.arange(len(counts)).repeat(counts)
        weights = fan.weight[owners] + self._nodes.gain[nodes]
        return _Fan(nodes, fan.target[owners], weights), owners

    def _stem(self, unit: int, below: _Fan) -> tuple[int, int, float]:
        junction, best = self._predictor.dead_end(), below.weight.max()
        self._junctions[junction] = below._replace(weight=below.weight - best)
        return len(self._nodes.unit) + 2 * unit, junction, best


# What the frame search walks: an arc enters the tree at `nodes.root[word_class]`.
Walkable = Predictor | _Shared


def with_shared_prefixes(predictor: Predictor) -> Walkable:
    """Return the predictor with stems and junctions, or as it is if the grammar is small."""
    return _Shared(predictor) if len(predictor.nodes.root) > MANY_ARCS else predictor
