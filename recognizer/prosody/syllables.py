"""Syllables, found in the phones of a word."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

# Vowels' names begin with these in ARPAbet, in romaji, and in most phone sets made from IPA.
_VOWEL_LETTERS = frozenset("aeiou@æøœɐɑɒɔəɘɚɛɜɝɤɨɪɯɵʉʊʌʏ")


class Syllable(NamedTuple):
    """Places in a string of phones. `end` is one past the last."""

    first: int
    nucleus: int
    end: int


def is_vowel(phone: str) -> bool:
    return phone[:1].lower() in _VOWEL_LETTERS


def syllables(phones: Sequence[str]) -> list[Syllable]:
    """Return a syllable for each vowel. A word without any, such as `N` or `hmm`, has one.

    Of the consonants between two vowels, the later half begins the second syllable.
    """
    nuclei = [at for at, phone in enumerate(phones) if is_vowel(phone)] or [len(phones) // 2]
    edges = [0, *((left + right + 1) // 2 for left, right in itertools.pairwise(nuclei))]
    return list(map(Syllable, edges, nuclei, [*edges[1:], len(phones)]))
