"""A pronunciation tree for each word class, as flat arrays."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from recognizer.predictor.productions import PAUSE_CLASS, WordClass
from recognizer.predictor.roles import GARBAGE, MEANINGLESS, PAUSE, Role
from recognizer.pronunciation import Phonemes
from recognizer.runtime.text import fold


class Entry(NamedTuple):
    """One pronunciation in a class. `word` is empty unless it is a word or an aside."""

    word: str
    phonemes: Phonemes
    weight: float = 0.0
    role: Role = Role.WORD

    @property
    def is_speech(self) -> bool:
        """Whether it is a word or a part of one, of the sentence or not."""
        return bool(self.word) or self.role is Role.CUT_OFF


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


class Leaves(NamedTuple):
    """What leads back from a node. Its entries are `first[node]` up to `first[node + 1]`."""

    parent: np.ndarray  # [node]; a root's is itself
    word_class: np.ndarray  # [node]
    first: np.ndarray  # [node]
    weight: np.ndarray  # [entry], the best of a node first
    meaning: np.ndarray  # [entry]: equal for entries that mean the same, and 0 for no meaning


@dataclass(frozen=True, eq=False)
class Trees:
    """The trees of a grammar's word classes, and then one for each role in `class_of`."""

    nodes: Nodes
    leaves: Leaves
    entries: list[Entry]
    class_of: Mapping[Role, int]

    @classmethod
    def build(
        cls,
        classes: Sequence[WordClass],
        pronunciations: Mapping[str, Sequence[Phonemes]],
        others: Sequence[Entry],
        unit_of: Mapping[str, int],
    ) -> "Trees":
        """Make the trees a level at a time, so that siblings are neighbours."""
        members = [
            [Entry(word, sound, weight) for word, weight in words for sound in pronunciations[word]]
            for words in classes
        ]
        if members:
            members[PAUSE_CLASS] = [Entry("", (PAUSE,), role=Role.PAUSE)]
        roles = list(dict.fromkeys(entry.role for entry in others))
        members += [[entry for entry in others if entry.role is role] for role in roles]
        entries = list(itertools.chain.from_iterable(members))
        weights = np.array([entry.weight for entry in entries])
        root = np.arange(len(members), dtype=np.int32)
        places = root.repeat(list(map(len, members)))
        paths = [[unit_of[phoneme] for phoneme in entry.phonemes] for entry in entries]
        levels = [_Level(root, np.zeros_like(root), np.zeros(len(root)), root)]
        levels += _descend(places, paths, weights, len(root))
        parent, unit, pushed, word_class = map(np.concatenate, zip(*levels, strict=True))
        bounds = np.arange(len(parent) + 1)
        children = (len(root) + parent[len(root) :].searchsorted(bounds)).astype(np.int32)
        ending = np.full(len(parent), -np.inf)
        np.maximum.at(ending, places, weights - pushed[places])
        order = np.lexsort((-weights, places))
        entries = [entries[number] for number in order.tolist()]
        meanings = np.array(list(map(_meaning, entries)), np.int64)
        return cls(
            Nodes(unit, children[:-1], children[1:], pushed - pushed[parent], ending, root),
            Leaves(
                parent, word_class, places[order].searchsorted(bounds), weights[order], meanings
            ),
            entries,
            {role: number for number, role in enumerate(roles, len(classes))},
        )

    def __add__(self, more: "Trees") -> "Trees":
        """Append further roles' trees, without building these again."""
        nodes, classes = np.int32(len(self.nodes.unit)), np.int32(len(self.nodes.root))
        unit, first_child, last_child, gain, ending, root = more.nodes
        parent, word_class, first, weight, meaning = more.leaves
        moved = unit, first_child + nodes, last_child + nodes, gain, ending, root + nodes
        later = parent + nodes, word_class + classes, first[1:] + len(self.entries), weight, meaning
        return Trees(
            Nodes(*map(np.concatenate, zip(self.nodes, moved, strict=True))),
            Leaves(*map(np.concatenate, zip(self.leaves, later, strict=True))),
            self.entries + more.entries,
            {**self.class_of, **{role: n + int(classes) for role, n in more.class_of.items()}},
        )

    def entries_at(self, node: int) -> list[Entry]:
        """Return the entries that end at a node, best first."""
        return self.entries[self.leaves.first[node] : self.leaves.first[node + 1]]


def _meaning(entry: Entry) -> int:
    if entry.role in MEANINGLESS or entry.word == GARBAGE:
        return 0
    return hash(fold(entry.word) if entry.role is Role.WORD else entry.role)


class _Level(NamedTuple):
    parent: np.ndarray
    unit: np.ndarray
    pushed: np.ndarray  # the weight of the best entry below
    word_class: np.ndarray


def _descend(
    places: np.ndarray, paths: list[list[int]], weights: np.ndarray, size: int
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
