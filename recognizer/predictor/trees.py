"""A pronunciation tree for each word class, as flat arrays."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from recognizer.grammar.word_list import ROOT, WordList
from recognizer.predictor.productions import PAUSE_CLASS, WordClass
from recognizer.predictor.roles import GARBAGE, MEANINGLESS, PAUSE, Role
from recognizer.pronunciation import Phonemes
from recognizer.pronunciation.phonemes import Packed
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


class Pieces(NamedTuple):
    """The pieces that end at each unit, and how many units each covers. A token is its own piece.

    A long word has exponentially many divisions, but few pieces end at any one letter. So a word is
    a string of letter units, each of which names the pieces that end there. A piece is an arc from
    the place where it begins, and any path of arcs through the string is a division.

    In reversed time pieces begin at the unit, and their lengths are negative.
    """

    units: np.ndarray  # [unit, piece]
    lengths: np.ndarray  # [unit, piece], and zeros after the last
    blank: int  # the unit that must stand between two equal pieces

    def arcs(self, string: Sequence[int]) -> Iterator[tuple[int, int, int]]:
        """Yield each piece's start, end and unit, in order of their ends."""
        for end, letter in enumerate(string, 1):
            pairs = zip(self.units[letter].tolist(), self.lengths[letter].tolist(), strict=True)
            yield from ((end - length, end, unit) for unit, length in pairs if length)


NO_PIECES = Pieces(np.zeros((0, 0), np.int32), np.zeros((0, 0), np.int8), 0)


class Members(NamedTuple):
    """Entries, as columns. `units` has all their phonemes in a row."""

    word: np.ndarray
    meaning: np.ndarray
    word_class: np.ndarray
    weight: np.ndarray
    length: np.ndarray
    units: np.ndarray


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
    place: np.ndarray  # the node itself, or for a word piece that of its last letter
    root: np.ndarray  # of each class


class Leaves(NamedTuple):
    """Back pointers, and the entries that end at a node: `first[node]` up to `first[node + 1]`."""

    parent: np.ndarray  # [node]; a root's is itself
    word_class: np.ndarray  # [node]
    first: np.ndarray  # [node]
    weight: np.ndarray  # [entry], the best of a node first
    meaning: np.ndarray  # [entry]: equal for entries that mean the same, and 0 for no meaning
    depth: int  # of the deepest node


class ListClasses(NamedTuple):
    """The word classes of a list, which is one terminal to the LR table.

    Its own class holds the phrases of one word. Each word of the others has a class to itself,
    from `first` on.
    """

    listed: WordList
    first: int

    def of(self, nodes: np.ndarray) -> np.ndarray:
        """Return the classes of the words that lead to these nodes of its prefix tree."""
        return self.first + self.listed.tree.joined.searchsorted(self.listed.tree.word[nodes])

    def children(self, node: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the children at which a phrase of several words ends, and those that go on."""
        first, is_end = self.listed.tree.first_child, self.listed.tree.is_end
        nodes = np.arange(first[node], first[node + 1])
        return nodes[is_end[nodes] & (node != ROOT)], nodes[first[nodes] < first[nodes + 1]]


@dataclass(frozen=True, eq=False)
class Trees:
    """The trees of a grammar's `word_classes`, its lists' included, and one for each other role.

    `with_stems` has the same nodes, and then a root with one child for each HMM. See
    `predictor.sharing`.
    """

    nodes: Nodes
    with_stems: Nodes
    leaves: Leaves
    words: np.ndarray  # [entry]
    phonemes: Mapping[int, str]
    word_classes: int
    class_of: Mapping[Role, int]
    lists: Mapping[int, ListClasses]

    @classmethod
    def build(
        cls,
        classes: Sequence[WordClass],
        pronunciations: Mapping[str, Sequence[Phonemes]],
        others: Sequence[Entry],
        unit_of: Mapping[str, int],
        lists: Mapping[int, tuple[WordList, Packed]] = MappingProxyType({}),
        pieces: Pieces = NO_PIECES,
    ) -> "Trees":
        """Make the trees a level at a time, so that siblings are neighbours."""
        parts, count, list_classes = [], len(classes), {}
        for own, (listed, sounds) in lists.items():
            parts.append(_of_list(listed, sounds, own, count))
            list_classes[own] = ListClasses(listed, count)
            count += len(listed.tree.joined)
        roles = dict.fromkeys(entry.role for entry in others)
        class_of = {role: number for number, role in enumerate(roles, count)}
        entries = [Entry("", (PAUSE,), role=Role.PAUSE), *others]
        owners = {Role.PAUSE: PAUSE_CLASS, **class_of}
        parts.insert(0, _of_classes(classes, pronunciations, entries, owners, unit_of))
        whole = Members(*map(np.concatenate, zip(*parts, strict=True)))
        del parts
        phonemes = {unit: phoneme for phoneme, unit in unit_of.items()}
        stems = 2 * (max(phonemes) + 1)
        stemmed, leaves, words = _grow(whole, count + len(roles), stems)
        if len(pieces.units):
            stemmed = _divided(stemmed, leaves.parent, pieces)
        nodes = Nodes._make([*(column[:-stems] for column in stemmed[:-1]), stemmed.root])
        return cls(nodes, stemmed, leaves, words, phonemes, count, class_of, list_classes)

    def entry(self, node: int, number: int) -> Entry:
        """Return one of the entries that end at a node."""
        role = self._roles.get(int(self.leaves.word_class[node]), Role.WORD)
        weight = float(self.leaves.weight[number])
        return Entry(self.words[number], self.phonemes_to(node), weight, role)

    def phonemes_to(self, node: int) -> Phonemes:
        said = []
        while (parent := self.leaves.parent.item(node)) != node:
            said.append(self.phonemes[self.nodes.unit.item(node)])
            node = parent
        return tuple(reversed(said))

    @cached_property
    def every_node(self) -> np.ndarray:
        return np.arange(len(self.with_stems.unit), dtype=np.int32)

    @cached_property
    def _roles(self) -> dict[int, Role]:
        return {PAUSE_CLASS: Role.PAUSE} | {number: role for role, number in self.class_of.items()}


def _of_classes(
    classes: Sequence[WordClass],
    pronunciations: Mapping[str, Sequence[Phonemes]],
    others: Sequence[Entry],
    class_of: Mapping[Role, int],
    unit_of: Mapping[str, int],
) -> Members:
    """Return an entry for each pronunciation of the classes' words, and the `others` by role."""
    rows = [
        (word, pronunciations[word], 0 if word == GARBAGE else hash(fold(word)), owner, weight)
        for owner, members in enumerate(classes)
        for word, weight in members
    ]
    for word, phonemes, weight, role in others:
        meaning = 0 if role in MEANINGLESS else hash(role)
        rows.append((word, [phonemes], meaning, class_of[role], weight))
    words, variants, *columns = zip(*rows, strict=True)
    sounds = Packed.of(variants, unit_of)
    return _members(sounds, np.arange(len(words)), words, *map(np.array, columns))


def _of_list(listed: WordList, sounds: Packed, own_class: int, first_class: int) -> Members:
    """Return the entries of a long list, in the classes that `ListClasses` describes."""
    singles, joined, words = listed.tree.singles, listed.tree.joined, listed.vocabulary
    owners = np.r_[np.full(len(singles), own_class), first_class + np.arange(len(joined))]
    meanings = np.fromiter(map(hash, map(fold, words)), np.int64, len(words))
    return _members(sounds, np.r_[singles, joined], words, meanings, owners, np.zeros(len(owners)))


def spans(first: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Return the ranges that start at `first` and have the lengths `counts`, concatenated."""
    offsets = (first - counts.cumsum() + counts).astype(np.int32).repeat(counts)
    offsets += np.arange(len(offsets), dtype=np.int32)
    return offsets


def _members(
    sounds: Packed,
    chosen: np.ndarray,
    words: Sequence[str],
    meanings: np.ndarray,
    classes: np.ndarray,
    weights: np.ndarray,
) -> Members:
    """Make an entry of each variant of the `chosen` words, with their classes and weights."""
    counts, lengths = np.array(sounds.counts, np.int32), np.array(sounds.lengths, np.int32)
    own = counts[chosen]
    variants, word = spans((counts.cumsum() - counts)[chosen], own), chosen.repeat(own)
    places = spans((lengths.cumsum() - lengths)[variants], lengths[variants])
    return Members(
        np.array(words, object)[word],
        meanings[word],
        classes.astype(np.int32).repeat(own),
        weights.repeat(own),
        lengths[variants],
        np.asarray(sounds.units)[places],
    )


def _grow(whole: Members, classes: int, stem_count: int) -> tuple[Nodes, Leaves, np.ndarray]:
    """Return the nodes with the stems, the leaves, and the entries' words."""
    root, places = np.arange(classes, dtype=np.int32), whole.word_class.copy()
    levels = [(root, np.zeros_like(root)), *_descend(places, whole.units, whole.length, classes)]
    bounds = np.cumsum([len(parents) for parents, _ in levels])
    size, stems = int(bounds[-1]), np.arange(stem_count, dtype=np.int32)
    parent = np.concatenate([parents for parents, _ in levels])
    unit = np.concatenate([*(units for _, units in levels), stems // 2])
    del levels
    children = _firsts(parent[classes:], size, classes)
    last_child = np.concatenate([children[1:], size + (stems | 1) + 1])
    first_child = np.concatenate([children[:-1], size + stems + 1])
    del children
    # The best weight at or below each node, which then becomes its gain over its parent's.
    ending = np.full(len(unit), -np.inf)
    np.maximum.at(ending, places, whole.weight)
    gain, word_class = ending.copy(), parent.copy()
    depths = [slice(*pair) for pair in itertools.pairwise(bounds)]
    for level in reversed(depths):
        np.maximum.at(gain, parent[level], gain[level].copy())
    gain[:classes] = gain[size:] = ending[size + 1 :: 2] = 0.0
    ending -= gain
    for level in reversed(depths):
        gain[level] -= gain[parent[level]]
    for level in depths:
        word_class[level] = word_class[parent[level]]
    order = np.lexsort((-whole.weight, places))
    first = _firsts(places, size, 0)
    own = np.arange(len(unit), dtype=np.int32)
    return (
        Nodes(unit, first_child, last_child, gain, ending, own, root),
        Leaves(parent, word_class, first, whole.weight[order], whole.meaning[order], len(depths)),
        whole.word[order],
    )


def _divided(tree: Nodes, parent: np.ndarray, pieces: Pieces) -> Nodes:
    """Add a node for each word piece, before the stems. The searches then walk only those.

    A node's children become the pieces that begin at its place, so all divisions meet again.
    """
    size, classes = len(parent), len(tree.root)
    place, number = np.nonzero(pieces.lengths[tree.unit[classes:size]])
    place += classes
    unit, length = (table[tree.unit[place], number] for table in pieces[:2])
    start, gain = place.copy(), np.zeros(len(place))
    for depth in range(length.max()):
        longer = np.flatnonzero(length > depth)
        gain[longer] += tree.gain[start[longer]]
        start[longer] = parent[start[longer]]
    order = start.argsort(kind="stable")
    start, place, unit, gain = start[order], place[order], unit[order], gain[order]
    firsts = _firsts(start, size, size)
    arcs = [unit, firsts[place], firsts[place + 1], gain, tree.ending[place], place]
    # A piece that may follow itself gets copies of its children, with a blank before that one.
    doubled = np.flatnonzero(np.isin(place << 32 | unit, start << 32 | unit))
    counts = np.diff(firsts)[place[doubled]]
    child, owner = spans(firsts[place[doubled]], counts), doubled.repeat(counts)
    arcs[2][doubled] = size + len(unit) + counts.cumsum()
    arcs[1][doubled] = arcs[2][doubled] - counts
    is_same = unit[child - size] == unit[owner]
    blanks: tuple[Any, ...] = pieces.blank, child, child + 1, 0.0, -np.inf, place[owner]
    copies = [np.where(is_same, b, a[child - size]) for a, b in zip(arcs, blanks, strict=True)]
    tree.first_child[:size], tree.last_child[:size] = firsts[:-1], firsts[1:]
    for column in (tree.first_child, tree.last_child, tree.place):
        column[size:] += len(unit) + len(child)
    parts = zip(tree, arcs, copies, strict=False)
    joined = (np.concatenate([c[:size], *new, c[size:]], dtype=c.dtype) for c, *new in parts)
    return Nodes._make([*joined, tree.root])


def _firsts(owners: np.ndarray, count: int, start: int) -> np.ndarray:
    """Number items from `start` by their owners. Return where each owner's begin, and the end."""
    firsts = np.zeros(count + 1, np.int32)
    np.add.at(firsts[1:], owners, np.int32(1))
    firsts[0] = start
    return firsts.cumsum(out=firsts)


def _descend(
    places: np.ndarray, units: np.ndarray, lengths: np.ndarray, size: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Move each entry in `places` down to its leaf. Yield each level's parents and units."""
    starts, moving = lengths.cumsum() - lengths, np.arange(len(places))
    for depth in range(lengths.max()):
        moving = moving[lengths[moving] > depth]
        keys = places[moving].astype(np.int64) << 32 | units[starts[moving] + depth]
        # The keys are nearly in order, for which a stable sort is quickest.
        order = keys.argsort(kind="stable")
        keys, moving = keys[order], moving[order]
        is_new = np.diff(keys, prepend=-1) > 0
        places[moving] = size - 1 + is_new.cumsum()
        keys = keys[is_new]
        yield (keys >> 32).astype(np.int32), keys.astype(np.int32)
        size += len(keys)
