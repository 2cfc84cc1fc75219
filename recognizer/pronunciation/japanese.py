"""Japanese words in kana or romaji, as the phonemes of the JNAS models."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence

from recognizer.pronunciation import japanese_numerals, kana, romaji
from recognizer.pronunciation.phonemes import (
    SHORT_VOWELS,
    Phonemes,
    Variants,
    concatenate,
    distinct,
    variants,
)
from recognizer.runtime.words import is_silent

PHONEMES = kana.CONSONANTS | SHORT_VOWELS | {f"{vowel}:" for vowel in SHORT_VOWELS} | {"N", "q"}

_WORDS = {particle: variants(sound) for particle, sound in kana.PARTICLES.items()} | {
    "いう": variants("i u", "y u:"),
    "ha": variants("h a", "w a"),
    "he": variants("h e", "e"),
}
# A run of Latin letters, or of anything else but the punctuation that is not spoken.
_RUN = re.compile(
    r"""(?P<latin>[A-Za-zÀ-ſ][A-Za-zÀ-ſ':]*)|[^A-Za-zÀ-ſ\s\-_.,!?"()、。・「」『』]+"""
)
_SIGNS = {
    "&": "アンド",
    "+": "プラス",
    "%": "パーセント",
    "#": "シャープ",
    "*": "コメ",
    "@": "アット",
}
_MEANINGFUL = "':~〜-.,\u3099\u309a"  # in romaji, kana or numerals
LENGTHENERS = {("o", "u"), ("e", "i")}  # pairs that may be said as one long vowel


def pronounce(word: str) -> Variants:
    """Return a word's variants, or none if it is written in none of kana, romaji and digits."""
    if readings := japanese_numerals.readings(unicodedata.normalize("NFKC", word)):
        return distinct(variant for reading in readings for variant in read(reading))
    return _WORDS.get(word) or read(with_signs_read(word))


def with_signs_read(word: str) -> str:
    """Return a word with its spoken signs in katakana, and spaces for the silent ones."""
    return "".join(
        " " if is_silent(c) and c not in _MEANINGFUL else _SIGNS.get(c, c)
        for c in unicodedata.normalize("NFKC", word).replace("’", "'").replace("−", "-")
    )


def read(reading: str) -> Variants:
    """Return the variants of a reading, with no regard to which word it may spell."""
    text = unicodedata.normalize("NFKC", reading).replace("’", "'")
    runs = (
        _long_vowel_variants(romaji.moras(run[0]) if run["latin"] else kana.moras(run[0]))
        for run in _RUN.finditer(text)
    )
    spoken = concatenate(mora for run in runs for mora in run)
    return distinct(map(_join_long_vowels, spoken))


def is_punctuation(text: str) -> bool:
    """Say whether text has nothing in it that is spoken."""
    return not _RUN.search(unicodedata.normalize("NFKC", text).replace("−", "-"))


def interpret_entry(fields: Sequence[str]) -> Variants:
    """Return what a dictionary entry says, whether it gives phonemes or a reading."""
    as_written = (tuple(fields),)
    return as_written if PHONEMES.issuperset(fields) else read(" ".join(fields)) or as_written


def _long_vowel_variants(moras: Iterable[Variants]) -> Iterator[Variants]:
    """Offer both sounds of おう and えい: one long vowel in とうけい, two vowels in おもう."""
    last = ""
    for mora in moras:
        sound = mora[0] if mora else ()
        yield ((last,), sound) if (last, *sound) in LENGTHENERS else mora
        last = sound[-1] if sound else ""


def _join_long_vowels(phonemes: Phonemes) -> Phonemes:
    joined: list[str] = []
    for phoneme in phonemes:
        if phoneme in SHORT_VOWELS and joined[-1:] == [phoneme]:
            joined[-1] += ":"
        else:
            joined.append(phoneme)
    return tuple(joined)
