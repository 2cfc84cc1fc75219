"""The pronunciations of all word classes, in the flat arrays that trees are built from."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from recognizer.grammar.word_list import WordList
from recognizer.predictor.productions import WordClass
from recognizer.predictor.roles import GARBAGE, MEANINGLESS, Role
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


def of_classes(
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


def of_list(listed: WordList, sounds: Packed, own_class: int, first_class: int) -> Members:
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
