"""States and arcs as flat arrays, which a kernel walks by itself."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

UNEXPANDED = NO_BACK_OFF = -1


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
