"""A pronunciation tree for each word class, as flat arrays."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from recognizer.pronunciation import Phonemes


class Entry(NamedTuple):
    """One pronunciation in a class. A pause or a filler has no word."""

    word: str | None
    phonemes: Phonemes
    weight: float


class Nodes(NamedTuple):
    """The nodes of all trees. A node's children are `first_child` up to `last_child`.

    Weights are pushed towards the root: a word's is the sum of the gains down to its node, plus
    `ending` if it is the likeliest word there.
    """

    unit: np.ndarray  # the phoneme's HMM
    first_child: np.ndarray
    last_child: np.ndarray
    gain: np.ndarray
    ending: np.ndarray  # minus infinity where no word ends
    root: np.ndarray  # of each class


class Endings:
    """The entries that end at each node, best first."""

    def __init__(self, entries: list[Entry], first: np.ndarray) -> None:
        self._entries, self._first = entries, first

    def __getitem__(self, node: int) -> list[Entry]:
        return self._entries[self._first[node] : self._first[node + 1]]


class Trees:
    """All classes' trees together: arrays for the kernels, and each node's class and entries.

    The roots come first and then a level at a time, so that siblings are neighbours.
    """

    def __init__(
        self, classes: Sequence[Sequence[Entry]], units: Callable[[Phonemes], Sequence[int]]
    ) -> None:
        entries = [entry for members in classes for entry in members]
        weights = np.array([entry.weight for entry in entries])
        root = np.arange(len(classes), dtype=np.int32)
        leaves = root.repeat([len(members) for members in classes])
        levels = [_Level(root, np.zeros_like(root), np.zeros(len(root)), root)]
        levels += _descend(leaves, [units(entry.phonemes) for entry in entries], weights, len(root))
        parent, unit, pushed, self.word_class = map(np.concatenate, zip(*levels, strict=True))
        bounds = np.arange(len(parent) + 1)
        children = (len(root) + parent[len(root) :].searchsorted(bounds)).astype(np.int32)
        ending = np.full(len(parent), -np.inf)
        np.maximum.at(ending, leaves, weights - pushed[leaves])
        self.nodes = Nodes(unit, children[:-1], children[1:], pushed - pushed[parent], ending, root)
        order = np.lexsort((-weights, leaves))
        self.entries = Endings(
            [entries[n] for n in order.tolist()], leaves[order].searchsorted(bounds)
        )


class _Level(NamedTuple):
    parent: np.ndarray
    unit: np.ndarray
    pushed: np.ndarray  # the weight of the best entry below
    word_class: np.ndarray


def _descend(
    places: np.ndarray, paths: list[Sequence[int]], weights: np.ndarray, size: int
) -> Iterator[_Level]:
    """Move each entry in `places` down from its root to its leaf, and yield the nodes made."""
    classes = places.copy()
    lengths = np.array([len(path) for path in paths])
    steps = np.fromiter(itertools.chain.from_iterable(paths), np.int32)
    starts = lengths.cumsum() - lengths
    moving = np.arange(len(paths))
    for depth in range(lengths.max()):
        moving = moving[lengths[moving] > depth]
        parents, units = places[moving], steps[starts[moving] + depth]
        keys = parents.astype(np.int64) << 32 | units
        _, first, node = np.unique(keys, return_index=True, return_inverse=True)
        pushed = np.full(len(first), -np.inf)
        np.maximum.at(pushed, node, weights[moving])
        yield _Level(parents[first], units[first], pushed, classes[moving[first]])
        places[moving] = size + node
        size += len(first)
