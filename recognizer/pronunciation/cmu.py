"""The CMU dictionary, searched line by line so that no run pays for parsing it."""

import sys
from bisect import bisect_left
from collections.abc import Iterable
from functools import cache

from recognizer.pronunciation.phonemes import Phonemes, Variants, distinct
from recognizer.runtime.shipped import LEXICON

_VOWELS = "AA AE AH AO AW AY EH ER EY IH IY OW OY UH UW"
_CONSONANTS = "B CH D DH F G HH JH K L M N NG P R S SH T TH V W Y Z ZH"
PHONEMES = frozenset(f"{_VOWELS} {_CONSONANTS}".split())
_BLOCK = 1024  # bytes


def look_up(word: str) -> Variants:
    """Return the dictionary's variants of a lower-case word."""
    if not word or not word.isascii():
        return ()
    (text, words, starts), key, found = _dictionary(), word.encode(), []
    start = starts[max(0, bisect_left(words, key) - 1)]
    # The dictionary is sorted, so the first line that begins with the word is its own.
    start = text.find(b"\n" + key, start, start + 2 * _BLOCK) + 1
    while start and _headword(line := text[start : text.find(b"\n", start)]) == key:
        found.append(_phonemes(line))
        start += len(line) + 1
    return distinct(found)


def plain_arpabet(phonemes: Iterable[str]) -> Phonemes:
    """Return ARPAbet phonemes in upper case and without stress."""
    return tuple(phoneme.upper().rstrip("012") or phoneme for phoneme in phonemes)


@cache
def _dictionary() -> tuple[bytes, list[bytes], list[int]]:
    """Return the text, the first word of each block of lines, and where the block begins."""
    text = b"\n" + (LEXICON / "cmudict.dict").read_bytes() + b"\n"
    starts = [text.rindex(b"\n", 0, at + 1) for at in range(0, len(text) - 2, _BLOCK)]
    return text, [_headword(text[start + 1 : start + 64]) for start in starts], starts


def _headword(line: bytes) -> bytes:
    return line.partition(b" ")[0].partition(b"(")[0]


def _phonemes(line: bytes) -> Phonemes:
    unstressed = line.partition(b"#")[0].translate(None, b"012")
    return tuple(map(sys.intern, unstressed.decode().split()[1:]))
