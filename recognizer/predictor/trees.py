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


class Nodes(NamedTuple):
    """The nodes of all trees. Node `c` is the root of class `c`; siblings are neighbours.

    Weights are pushed towards the root: a word's is the sum of the gains down to its node, plus
    `ending` if it is the likeliest word there.
    """

    unit: np.ndarray  # the phoneme's HMM
    first_child: np.ndarray  # one longer than the others: children end where the next's begin
    gain: np.ndarray
    ending: np.ndarray  # minus infinity where no word ends


class Trees:
    """The arrays for the kernels, and for each node the entries that end there, best first."""

    def __init__(
        self, classes: Sequence[Sequence[Entry]], units: Callable[[Phonemes], Sequence[int]]
    ) -> None:
        self.entries: list[list[Entry]] = []
        self.word_class: list[int] = []
        unit, gain, ending, first_child = [0] * len(classes), [0.0] * len(classes), [], []
        queue = deque(
            (number, 0, 0.0, [(units(entry.phonemes), entry) for entry in entries])
            for number, entries in enumerate(classes)
        )
        while queue:
            word_class, depth, pushed, below = queue.popleft()
            here = sorted((e for path, e in below if len(path) == depth), key=lambda e: -e.weight)
            self.entries.append(here)
            self.word_class.append(word_class)
            ending.append(here[0].weight - pushed if here else -math.inf)
            first_child.append(len(unit))
            branches = defaultdict(list)
            for path, entry in below:
                if len(path) > depth:
                    branches[path[depth]].append((path, entry))
            for child_unit, branch in branches.items():
                best = max(entry.weight for _, entry in branch)
                unit.append(child_unit)
                gain.append(best - pushed)
                queue.append((word_class, depth + 1, best, branch))
        self.nodes = Nodes(
            np.array(unit, np.int32),
            np.array([*first_child, len(unit)], np.int32),
            np.array(gain),
            np.array(ending),
        )
