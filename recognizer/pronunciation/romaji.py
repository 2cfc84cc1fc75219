"""Romaji: reading Kunrei, Hepburn and the paper's mix of them, and writing the paper's."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

from recognizer.pronunciation.kana import CONSONANTS
from recognizer.pronunciation.phonemes import Variants, heard, variants

_ONSETS = {consonant: consonant for consonant in CONSONANTS} | {
    "": "",
    "sy": "sh",
    "ty": "ch",
    "cy": "ch",
    "zy": "j",
    "jy": "j",
    "fy": "hy",
    "v": "b",
}
# Kunrei spells native moras as Hepburn spells those of loanwords.
_IRREGULAR = {
    "si": variants("sh i"),
    "zi": variants("j i"),
    "hu": variants("f u"),
    "ti": variants("ch i", "t i"),
    "tu": variants("ts u", "t u"),
    "di": variants("d i", "j i"),
    "du": variants("z u", "d u"),
    "wo": variants("o", "w o"),
    "dya": variants("j a", "dy a"),
    "dyu": variants("dy u", "j u"),
    "dyo": variants("j o", "dy o"),
}
_MORA = re.compile(
    rf"""(?P<open> (?P<onset>{"|".join(_ONSETS)}) (?P<vowel>[aiueo]) )
       | (?P<nasal> nn(?![aiueoy])'? | n'? | m(?=[bpm]) )
       | (?P<geminate> (?P<doubled>[bcdfghjkprstvwyz])(?=(?P=doubled)) | t(?=ch) | q(?!u) )
       | .""",
    re.VERBOSE,
)
_MARKED_LONG = re.compile("([aiueo])[\N{COMBINING MACRON}\N{COMBINING CIRCUMFLEX ACCENT}:]")


def moras(word: str) -> Iterator[Variants]:
    """Yield the variants of each mora, and none for a letter that belongs to no mora."""
    for match in _MORA.finditer(_plain_spelling(word)):
        if match["open"]:
            regular = variants(f"{_ONSETS[match['onset']]} {match['vowel']}")
            yield _IRREGULAR.get(match["open"], regular)
        elif match["nasal"]:
            yield variants("N")
        else:
            yield variants("q") if match["geminate"] else ()


def to_romaji(phonemes: Iterable[str]) -> str:
    """Spell Japanese phonemes as the paper does: aNnaisyo, omochi, desu."""
    spelling = "".join(heard(phonemes))
    spelling = re.sub("sh(?!i)", "sy", spelling).replace("qch", "tch")
    return re.sub("q(?=([bdfghjkpstz]))", r"\1", spelling).replace("q", "Q")


def _plain_spelling(word: str) -> str:
    """Return the word in lower case, with n' for the paper's N and long vowels doubled."""
    if not word.isupper():
        word = word[:1] + word[1:].replace("N", "n'")
    return _MARKED_LONG.sub(r"\1\1", unicodedata.normalize("NFD", word.lower()))
