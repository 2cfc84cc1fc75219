"""IPA, reduced to the sounds that the shipped models can tell apart."""

import itertools
import re
import unicodedata
from collections.abc import Iterator

from recognizer.pronunciation.phonemes import Phonemes, Variants, concatenate, distinct, variants
from recognizer.runtime.shipped import lexicon_table

_TABLE = lexicon_table("ipa")
# Each sound's English phonemes, the nearest first.
IN_ENGLISH: dict[str, list[str]] = {s: like.split()[:-1] for s, like in _TABLE["sounds"].items()}
_IN_JAPANESE = {sound: like.split()[-1].split("+") for sound, like in _TABLE["sounds"].items()}
_WAYS = {sound: [sound] for sound in IN_ENGLISH} | _TABLE["others"]
_SIGNS = {unicodedata.normalize("NFD", sign): variants(*ways) for sign, ways in _WAYS.items()}
_SIGN = re.compile("|".join(map(re.escape, sorted(_SIGNS, key=len, reverse=True))) + r"|[^\W_]")
_TIES = str.maketrans("", "", "\u035c\u0361")
_WRITTEN = re.compile(r"/.+/|.*[æðçøŋœɐ-ʲˈˌːβθ\u0303].*")
_BETWEEN = re.compile(r"[/\]][\s~]+[/\[]")  # two ways to say it
_VOWELS = ("A", "E", "I", "O", "U")  # as English phonemes begin
_NEAREST = 2  # English phonemes, that are tried for a sound of a foreign name


def is_meant(text: str) -> bool:
    """Tell whether a pronunciation stands between slashes, or has a sign that only IPA has."""
    return bool(_WRITTEN.fullmatch(text))


def read(text: str) -> Variants:
    """Return the ways to say some IPA, or none if it has a letter that is no sound."""
    return distinct(way for each in _BETWEEN.split(text) for way in _ways(each))


def _ways(text: str) -> Iterator[Phonemes]:
    signs = _SIGN.findall(unicodedata.normalize("NFD", text).translate(_TIES))
    sounded = (sign for sign in signs if unicodedata.category(sign[0]) not in ("Lm", "Nd"))
    for way in concatenate(_SIGNS.get(sign, ()) for sign in sounded):
        # A doubled consonant is a long one, and lengths are not heard.
        pairs = itertools.pairwise(("", *way))
        yield tuple(s for last, s in pairs if s != last or IN_ENGLISH[s][0].startswith(_VOWELS))


def in_phonemes(text: str, language: str) -> Variants:
    """Return the ways to say some IPA in the phonemes of English or Japanese."""
    if language == "ja":
        return distinct(tuple(p for s in way for p in _IN_JAPANESE[s]) for way in read(text))
    firsts = (way for each in _BETWEEN.split(text) for way in read(each)[:1])
    return distinct(v for way in firsts for v in concatenate(variants(*_nearest(s)) for s in way))


def _nearest(sound: str) -> list[str]:
    first, *others = IN_ENGLISH[sound]
    if "\u0303" in sound:  # English has a nasal consonant for a nasal vowel.
        return [f"{first} N", first]
    return [first, *others[: _NEAREST - 1]] if first.startswith(_VOWELS) else [first]
