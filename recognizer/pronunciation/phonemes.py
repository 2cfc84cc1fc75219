"""Phoneme strings, and the variants of a word that is put together from parts."""

import itertools
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from recognizer.runtime.shipped import lexicon_table

Phonemes = tuple[str, ...]
Variants = tuple[Phonemes, ...]  # likeliest first

MAX_VARIANTS = 16
SHORT_VOWELS = frozenset("aiueo")
# A CTC model's units that are part of a word's spelling, and make no sound.
WORD_GAP, BLANK = SILENT_TOKENS = "[gap]", "[blank]"

_HEARD_AS: dict[str, Phonemes] = dict.fromkeys(SILENT_TOKENS, ())
_HEARD_AS |= {f"{vowel}:": (vowel, vowel) for vowel in SHORT_VOWELS}


def heard(phonemes: Iterable[str]) -> Phonemes:
    """Return the form under which phoneme strings sound the same: `o:` becomes `o o`.

    It works piecewise: `heard(a + b) == heard(a) + heard(b)`.
    """
    return tuple(part for phoneme in phonemes for part in _HEARD_AS.get(phoneme, (phoneme,)))


def variants(*spellings: str) -> Variants:
    """Return the variants written out in strings such as "w a"."""
    return tuple(tuple(spelling.split()) for spelling in spellings)


def distinct(candidates: Iterable[Phonemes]) -> Variants:
    """Return each variant once, where it first stands."""
    return tuple(dict.fromkeys(candidates))


def in_turn(ways: Iterable[Variants]) -> Variants:
    """Give every way to say a word its first variant before any gets its second."""
    ranks = itertools.zip_longest(*ways)
    return distinct(variant for rank in ranks for variant in rank if variant)[:MAX_VARIANTS]


def concatenate(parts: Iterable[Variants]) -> Variants:
    """Return the likeliest ways to say the parts in a row: none, if some part has none."""
    ranked: list[tuple[int, Phonemes]] = [(0, ())]
    for part in parts:
        longer = [
            (cost + rank, start + variant)
            for cost, start in ranked
            for rank, variant in enumerate(part)
        ]
        ranked = sorted(longer, key=lambda item: item[0])[:MAX_VARIANTS]
    return distinct(phonemes for _, phonemes in ranked if phonemes)


class Packed(NamedTuple):
    """Many words' variants as flat arrays, in which a phoneme is its HMM's number."""

    counts: "array[int]"  # of each word's variants
    lengths: "array[int]"  # of each variant
    units: "array[int]"

    @classmethod
    def of(cls, words: Iterable[Sequence[Phonemes]], unit_of: Mapping[str, int]) -> "Packed":
        listed = list(words)
        variants = list(itertools.chain.from_iterable(listed))
        units = array("H", map(unit_of.__getitem__, itertools.chain.from_iterable(variants)))
        return cls(array("H", map(len, listed)), array("H", map(len, variants)), units)

    def unpacked(self, phonemes: Sequence[str], first: int = 0) -> Iterator[Variants]:
        """Yield the variants of each word from the `first` on."""
        passed = sum(self.counts[:first])
        lengths = itertools.islice(self.lengths, passed, None)
        units = itertools.islice(self.units, sum(self.lengths[:passed]), None)
        names = map(phonemes.__getitem__, units)
        variants = (tuple(itertools.islice(names, length)) for length in lengths)
        return (tuple(itertools.islice(variants, count)) for count in self.counts[first:])


def within(phonemes: Phonemes, known: frozenset[str]) -> Variants:
    """Return a pronunciation in the `known` phonemes, or none if one of its own has no stand-in."""
    if known.issuperset(phonemes):
        return (phonemes,)
    stand_ins = lexicon_table("stand-ins")
    parts = (((p,),) if p in known else variants(*stand_ins.get(p, ())) for p in phonemes)
    return tuple(filter(known.issuperset, concatenate(parts)))
