"""States and arcs as flat arrays, which a kernel walks by itself."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from recognizer.predictor.trees import Nodes

UNEXPANDED = -1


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


class Walkable(Protocol):
    """What the frame search walks: an arc enters the tree at `nodes.root[word_class]`."""

    @property
    def nodes(self) -> Nodes: ...

    def expand(self, states: Iterable[int]) -> Arcs:
        """Return arcs in which these states are expanded."""


def _allocate(states: int, arcs: int) -> Arcs:
    return Arcs(
        first=np.full(states, UNEXPANDED, np.int32),
        last=np.zeros(states, np.int32),
        final=np.zeros(states),
        word_class=np.zeros(arcs, np.int32),
        target=np.zeros(arcs, np.int32),
        weight=np.zeros(arcs),
    )
