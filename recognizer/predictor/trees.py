"""A pronunciation tree for each word class, as flat arrays."""

import math
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from recognizer.pronunciation import Phonemes


class Entry(NamedTuple):
    """One pronunciation in a class. A pause or a filler has no word."""

    word: str | None
    phonemes: Phonemes
    weight: float


class ClassTree(NamedTuple):
    """One class's nodes, the root first, and the entries that end at each, best first."""

    nodes: list[tuple[int, int, int, float, float]]  # as the first five arrays of `Nodes`
    entries: list[list[Entry]]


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


def grow_tree(entries: Sequence[Entry], units: Callable[[Phonemes], Sequence[int]]) -> ClassTree:
    """Make a tree breadth first, so that siblings are neighbours."""
    tree = ClassTree([], [])
    queue = deque([(0, 0, 0.0, 0.0, [(units(entry.phonemes), entry) for entry in entries])])
    while queue:
        unit, depth, above, pushed, below = queue.popleft()
        here = sorted((e for path, e in below if len(path) == depth), key=lambda e: -e.weight)
        branches = defaultdict(list)
        for path, entry in below:
            if len(path) > depth:
                branches[path[depth]].append((path, entry))
        first_child = len(tree.nodes) + 1 + len(queue)
        ending = here[0].weight - pushed if here else -math.inf
        tree.nodes.append((unit, first_child, first_child + len(branches), pushed - above, ending))
        tree.entries.append(here)
        for child, branch in branches.items():
            queue.append((child, depth + 1, pushed, max(e.weight for _, e in branch), branch))
    return tree


class Trees:
    """All classes' trees together: arrays for the kernels, and each node's class and entries."""

    def __init__(self, trees: Sequence[ClassTree]) -> None:
        self.entries = [entries for tree in trees for entries in tree.entries]
        sizes = [len(tree.nodes) for tree in trees]
        self.word_class = np.repeat(np.arange(len(trees)), sizes)
        root = np.cumsum([0, *sizes[:-1]])
        unit, first, last, gain, ending = np.array(
            [n for tree in trees for n in tree.nodes]
        ).T.copy()
        first, last = first + root[self.word_class], last + root[self.word_class]
        unit, first, last, root = (array.astype(np.int32) for array in (unit, first, last, root))
        self.nodes = Nodes(unit, first, last, gain, ending, root)
