"""Guesses at English words that no dictionary has: names, initialisms and product codes."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import cache
from typing import TYPE_CHECKING

from recognizer.pronunciation import cmu, english
from recognizer.pronunciation.phonemes import Phonemes, Variants, concatenate, distinct
from recognizer.shipped import LEXICON
from recognizer.text import fold

if TYPE_CHECKING:
    from recognizer.pronunciation.graphones.model import GraphoneModel

GUESSER = LEXICON / "english-guesser.safetensors"

_MAX_GUESSES = 4
_LEAST_ODDS = 0.25  # of a runner-up against the best guess
_SHORT_CAPITALS = 3  # up to here capitals are likelier spelled than said
_LONG_CAPITALS = 6  # from here they are a word, as in a transcript that is all in capitals
_LIGATURES = {"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ð": "th", "þ": "th", "ı": "i"}
_PLAIN = str.maketrans(
    {**_LIGATURES, **{k.upper(): v.title() for k, v in _LIGATURES.items()}, "ß": "ss", "ẞ": "SS"}
    | dict.fromkeys("’‘ʼ", "'")
)
_SIGNS = {"&": "and", "+": "plus", "@": "at", "%": "percent", ".": "dot"}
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

_Pronounce = Callable[[str], Variants]


def guess(word: str, known: _Pronounce) -> Variants:
    """Return a word's likeliest readings, taking from `known` any part of it that is known."""
    plain = english.without_accents(unicodedata.normalize("NFKC", word)).translate(_PLAIN)
    parts = (english.bare(part) for part in english.JOINER.split(plain))
    return concatenate(_part(part, known) for part in parts if part)


def likely(ranked: Sequence[tuple[Phonemes, float]]) -> Variants:
    """Return the model's best guess and its close runners-up."""
    close = (phonemes for phonemes, share in ranked if share >= _LEAST_ODDS * ranked[0][1])
    return tuple(close)[:_MAX_GUESSES]


def _part(part: str, known: _Pronounce) -> Variants:
    if found := known(part):
        return found
    if fold(part).endswith("'s"):
        return tuple(map(english.with_s, _part(part[:-2], known)))
    if _DOTTED.fullmatch(part):
        return _spelled(part.replace(".", ""))
    if not any(map(str.isalnum, part)):
        return ()
    pieces = _PIECE.findall(part)
    return concatenate(_piece(piece, known, alone=len(pieces) == 1) for piece in pieces)


def _piece(piece: str, known: _Pronounce, alone: bool) -> Variants:
    if _PLURAL.fullmatch(piece):
        return tuple(map(english.with_s, _piece(piece[:-1], known, alone)))
    if not piece[0].isalpha() or not piece.isascii():
        return known(_SIGNS.get(piece, piece))
    if len(piece) == 1:
        return _spelled(piece)
    if not _VOWEL.search(piece):
        return distinct(_spelled(piece) + known(piece))
    if piece.isupper() and piece.isalpha() and len(piece) < _LONG_CAPITALS:
        return _acronym(piece, known)
    said = _said(piece, known)
    return distinct(_spelled(piece) + said) if alone and len(piece) == 2 else said


def _acronym(capitals: str, known: _Pronounce) -> Variants:
    spelled = _spelled(capitals)
    if not _FIRST_SYLLABLE.match(capitals):
        return distinct(spelled + known(capitals))
    said = _said(capitals, known)
    return distinct(spelled + said if len(capitals) <= _SHORT_CAPITALS else said + spelled)


def _said(letters: str, known: _Pronounce) -> Variants:
    return known(letters) or likely(_model().pronounce(letters.lower()))


def _spelled(letters: str) -> Variants:
    # The dictionary has each letter's name under "a.", "b." and so on.
    return concatenate(cmu.look_up(f"{letter}.")[:1] for letter in letters.lower() if letter != "'")


@cache
def _model() -> "GraphoneModel":
    # Importing numpy would slow down every run that has no unknown word.
    from recognizer.pronunciation.graphones.model import load_model

    return load_model(GUESSER)
