"""The CMU dictionary, searched line by line so that no run pays for parsing it."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache

from recognizer.pronunciation.phonemes import Phonemes, Variants, distinct
from recognizer.runtime.shipped import LEXICON

_VOWELS = "AA AE AH AO AW AY EH ER EY IH IY OW OY UH UW"
_CONSONANTS = "B CH D DH F G HH JH K L M N NG P R S SH T TH V W Y Z ZH"
PHONEMES = frozenset(f"{_VOWELS} {_CONSONANTS}".split())


@lru_cache(2**16)
def look_up(word: str) -> Variants:
    """Return the dictionary's variants of a lower-case word."""
    if not word.isascii():
        return ()
    return distinct(map(_phonemes, _lines_of(word.encode())))


def entries() -> Iterator[tuple[str, Phonemes]]:
    """Yield every word once for each of its variants."""
    return ((_headword(line).decode(), _phonemes(line)) for line in _lines())


def plain_arpabet(phonemes: Iterable[str]) -> Phonemes:
    """Return ARPAbet phonemes in upper case and without stress."""
    return tuple(phoneme.upper().rstrip("012") or phoneme for phoneme in phonemes)


@cache
def _lines() -> list[bytes]:
    return (LEXICON / "cmudict.dict").read_bytes().splitlines()


def _lines_of(word: bytes) -> Iterator[bytes]:
    lines = _lines()
    index = bisect_left(lines, word, key=_headword)
    while index < len(lines) and _headword(lines[index]) == word:
        yield lines[index]
        index += 1


def _headword(line: bytes) -> bytes:
    return line.partition(b" ")[0].partition(b"(")[0]


def _phonemes(line: bytes) -> Phonemes:
    return plain_arpabet(line.partition(b"#")[0].decode().split()[1:])
