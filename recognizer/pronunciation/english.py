"""English words: those in the CMU dictionary, those made from known words, and guesses.

The guesses are at what no dictionary has: names, initialisms and product codes.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING

from recognizer.pronunciation import cmu, english_numerals
from recognizer.pronunciation.phonemes import Phonemes, Variants, concatenate, distinct, in_turn
from recognizer.runtime.shipped import LEXICON
from recognizer.runtime.text import fold, is_silent

if TYPE_CHECKING:
    from recognizer.pronunciation.graphones import GraphoneModel

JOINER = re.compile(r"[-‐–—_\s]+")

# Signs that are spoken, as in "$5", "c#" and ".5", are not among these.
_OPENING = "\"'“„«([¿¡"
_CLOSING = "\"'”»)].,;:!?"
_ACCENT = re.compile("[\u0300-\u036f]")
_SIBILANTS = {"S", "Z", "SH", "ZH", "CH", "JH"}
_VOICELESS = {"P", "T", "K", "F", "TH"}
# Many sound the l of "palm", and flap the t of "forty". The dictionary seldom has that.
_SHIFTS = dict.fromkeys(("forty", "seventy", "eighty", "ninety"), ("T IY", "D IY"))
_SHIFTS["alm"] = "AA M", "AA L M"

_Pronounce = Callable[[str], Variants]

GUESSER = LEXICON / "english-guesser.safetensors"

_SHORT_CAPITALS = 3  # up to here capitals are likelier spelled than said
_LONG_CAPITALS = 6  # from here they are a word, as in a transcript that is all in capitals
_LIGATURES = {"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ð": "th", "þ": "th", "ı": "i"}
_PLAIN = str.maketrans(
    {**_LIGATURES, **{k.upper(): v.title() for k, v in _LIGATURES.items()}, "ß": "ss", "ẞ": "SS"}
    | dict.fromkeys("’‘ʼ", "'")
)
_PIECE = re.compile(
    r"""[0-9]+(?:st|nd|rd|th|(?<=0)s)(?![a-z])      # 21st, 80s
      | [0-9]+(?:,[0-9]{3})*(?:\.[0-9]+)?
      | [A-Z]{2,}s(?![a-z])                       # GPUs
      | [A-Z]+(?:'[A-Z]+)*(?![a-z])(?!'[a-z])     # the XML of XMLFile
      | (?:Ma?c(?=[A-Z][a-z])|[A-Z]')?[A-Z]?[a-z]+(?:'[a-z]+)*
      | [^']""",
    re.VERBOSE,
)
_DOTTED = re.compile(r"(?:[A-Za-z]\.)+[A-Za-z]")
_PLURAL = re.compile("(?:[A-Z]{2,}|[0-9]+)s")
_VOWEL = re.compile("[aeiouy]", re.IGNORECASE)
_FIRST_SYLLABLE = re.compile("(?:S?[CKPT]?H?|S?[MNQ]|[BDFGJVXZ]|[GWZ]H|KN|TS)[LRW]?[AEIOUY]")


def pronounce(word: str, pronounce_part: _Pronounce) -> Variants:
    """Return a folded word's variants, asking `pronounce_part` about the words within it."""
    if found := cmu.look_up(word):
        return _with_shifts(word, found)
    if readings := english_numerals.readings(word):
        return _in_any_reading(readings, pronounce_part)
    if len(word) == 1 and english_numerals.has_sign(word):
        return _in_any_reading(english_numerals.sign_readings(word), pronounce_part)
    if (plain := bare(without_accents(word))) != word:
        return pronounce_part(plain)
    if len(parts := JOINER.split(word)) > 1:
        return concatenate(pronounce_part(part) for part in parts if part)
    if word.endswith("'s"):
        return tuple(map(with_s, pronounce_part(word.removesuffix("'s"))))
    if english_numerals.has_sign(word):
        return _in_any_reading(english_numerals.sign_readings(word), pronounce_part)
    return ()


def _with_shifts(word: str, found: Variants) -> Variants:
    for old, new in (change for part, change in _SHIFTS.items() if part in word):
        changed = (tuple(" ".join(variant).replace(old, new).split()) for variant in found)
        found = distinct((*found, *changed))
    return found


def bare(word: str) -> str:
    """Return a word without the silent punctuation round it."""
    return word.lstrip(_OPENING).rstrip(_CLOSING)


def without_accents(word: str) -> str:
    return unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFD", word)))


def with_s(stem: Phonemes) -> Phonemes:
    """Add the ending of a plural or a possessive."""
    if stem[-1] in _SIBILANTS:
        return (*stem, "IH", "Z")
    return (*stem, "S" if stem[-1] in _VOICELESS else "Z")


def _in_any_reading(readings: list[str], pronounce_part: _Pronounce) -> Variants:
    return in_turn(concatenate(map(pronounce_part, reading.split())) for reading in readings)


def guess(words: Iterable[str], known: _Pronounce) -> dict[str, Variants]:
    """Return each word's likeliest readings, taking from `known` any part of it that is known."""
    parts = {word: _parts(word) for word in words}
    guesser = _Guesser(known, (part for each in parts.values() for part in each))
    return {word: concatenate(map(guesser.part, each)) for word, each in parts.items()}


def _parts(word: str) -> list[str]:
    plain = without_accents(unicodedata.normalize("NFKC", word)).translate(_PLAIN)
    return [part for part in map(bare, JOINER.split(plain)) if not is_silent(part)]


class _Guesser:
    """Reads the parts of words. The model is far quicker when it is asked about all at once."""

    def __init__(self, known: _Pronounce, parts: Iterable[str]) -> None:
        self._known = cache(known)
        unknown = list(self._unknown_pieces(parts))
        self._guesses = _model().pronounce(unknown) if unknown else {}

    def part(self, part: str) -> Variants:
        if found := self._known(part):
            return found
        if fold(part).endswith("'s"):
            return tuple(map(with_s, self.part(part[:-2])))
        if _DOTTED.fullmatch(part):
            return _spelled(part.replace(".", ""))
        if english_numerals.has_sign(part):
            return _in_any_reading(english_numerals.sign_readings(part), self.part)
        pieces = _PIECE.findall(part)
        return concatenate(self._piece(piece, alone=len(pieces) == 1) for piece in pieces)

    def _piece(self, piece: str, alone: bool) -> Variants:
        if _PLURAL.fullmatch(piece):
            return tuple(map(with_s, self._piece(piece[:-1], alone)))
        if not piece[0].isalpha() or not piece.isascii():
            return self._known(piece)
        if len(piece) == 1:
            return _spelled(piece)
        if not _VOWEL.search(piece):
            return distinct(_spelled(piece) + self._known(piece))
        if piece.isupper() and piece.isalpha() and len(piece) < _LONG_CAPITALS:
            return self._acronym(piece)
        said = self._said(piece)
        return distinct(_spelled(piece) + said) if alone and len(piece) == 2 else said

    def _acronym(self, capitals: str) -> Variants:
        spelled = _spelled(capitals)
        if not _FIRST_SYLLABLE.match(capitals):
            return distinct(spelled + self._known(capitals))
        said = self._said(capitals)
        return distinct(spelled + said if len(capitals) <= _SHORT_CAPITALS else said + spelled)

    def _said(self, piece: str) -> Variants:
        letters = piece.lower()
        return self._known(piece) or (
            self._guesses.get(letters) or _model().pronounce([letters])[letters]
        )

    def _unknown_pieces(self, parts: Iterable[str]) -> Iterator[str]:
        for part in parts:
            for piece in _PIECE.findall(part.removesuffix("'s")):
                if _VOWEL.search(piece) and not self._known(piece):
                    yield piece.lower()


def _spelled(letters: str) -> Variants:
    # The dictionary has each letter's name under "a.", "b." and so on.
    return concatenate(cmu.look_up(f"{letter}.")[:1] for letter in letters.lower() if letter != "'")


@cache
def _model() -> "GraphoneModel":
    # Importing numpy would slow down every run that has no unknown word.
    from recognizer.pronunciation.graphones import load_model

    return load_model(GUESSER)
