"""The pronunciations of many words as flat arrays, in which a phoneme is its HMM's number."""

import itertools
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from recognizer.pronunciation.phonemes import Phonemes, Variants


class Packed(NamedTuple):
    counts: "array[int]"  # of each word's variants
    lengths: "array[int]"  # of each variant
    units: "array[int]"

    @classmethod
    def of(cls, words: Iterable[Sequence[Phonemes]], unit_of: Mapping[str, int]) -> "Packed":
        packed = cls(array("H"), array("H"), array("H"))
        packed.extend(words, unit_of)
        return packed

    def extend(self, words: Iterable[Sequence[Phonemes]], unit_of: Mapping[str, int]) -> None:
        """Add each word's variants."""
        listed = list(words)
        variants = list(itertools.chain.from_iterable(listed))
        self.counts.extend(map(len, listed))
        self.lengths.extend(map(len, variants))
        self.units.extend(map(unit_of.__getitem__, itertools.chain.from_iterable(variants)))

    def unpacked(self, phonemes: Sequence[str], first: int = 0) -> Iterator[Variants]:
        """Yield the variants of each word from the `first` on."""
        passed = sum(self.counts[:first])
        lengths = itertools.islice(self.lengths, passed, None)
        units = itertools.islice(self.units, sum(self.lengths[:passed]), None)
        names = map(phonemes.__getitem__, units)
        variants = (tuple(itertools.islice(names, length)) for length in lengths)
        return (tuple(itertools.islice(variants, count)) for count in self.counts[first:])
