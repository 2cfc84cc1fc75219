"""A grammar's words as a whole: their language, and a pronunciation for every one."""

import re
from collections.abc import Collection, Iterable

from recognizer.errors import PronunciationError
from recognizer.grammar.model import Word
from recognizer.pronunciation import cmu, japanese
from recognizer.pronunciation.lexicon import Lexicon
from recognizer.pronunciation.phonemes import Phonemes
from recognizer.text import fold

_JAPANESE_SCRIPT = re.compile("[ぁ-ヿ一-鿿ｦ-ﾟ]")
_NEARLY_ALL = 0.9
_ENTRY_HINTS: dict[str | None, str] = {
    "en": "its ARPAbet phonemes (latte L AA T EY)",
    "ja": "its reading (会議 かいぎ)",
}


def pronounce_all(
    words: Iterable[Word], lexicon: Lexicon, phonemes: Collection[str] | None
) -> dict[str, tuple[Phonemes, ...]]:
    """Return each word's variants within a model's `phonemes`, or report all that have none."""
    known = None if phonemes is None else frozenset(phonemes)
    usable: dict[str, tuple[Phonemes, ...]] = {}
    unknown, unspeakable = [], []
    for word in dict.fromkeys(words):
        found = lexicon.pronounce(word.text)
        usable[word.text] = tuple(v for v in found if known is None or known.issuperset(v))
        place = f"{word.position}: " if word.position else ""
        if not found:
            unknown.append(f"{place}no pronunciation is known for '{word.text}'")
        elif known is not None and not usable[word.text]:
            unspeakable.append(place + _missing_phonemes(word.text, lexicon, known))
    if unknown:
        hint = _ENTRY_HINTS.get(lexicon.language, "its phonemes")
        unknown.append(f"Check the spelling, or put each word and {hint} in a --lexicon file.")
    if unspeakable:
        listed = " ".join(sorted(known or ()))
        unspeakable.append(
            f"Give each word in a --lexicon file with the model's phonemes: {listed}"
        )
    if unknown or unspeakable:
        raise PronunciationError("\n".join(unknown + unspeakable))
    return usable


def language_of(words: Iterable[str]) -> str:
    """Return "ja" for words in Japanese script or in romaji, and otherwise "en"."""
    lettered = {word for word in words if any(map(str.isalpha, word))}
    latin = {word for word in lettered if not _JAPANESE_SCRIPT.search(word)}
    romaji = {word for word in latin if japanese.read(word)}
    if native := lettered - latin:
        return "ja" if len(native) >= len(latin - romaji) else "en"
    if len(romaji) < _NEARLY_ALL * len(latin):
        return "en"
    # Count letters, since short words such as "no" and "wa" are in both languages.
    english = sum(len(word) for word in latin if cmu.look_up(fold(word)))
    return "ja" if 2 * english < sum(map(len, latin)) else "en"


def _missing_phonemes(word: str, lexicon: Lexicon, known: frozenset[str]) -> str:
    variant = lexicon.pronounce(word)[0]
    missing = list(dict.fromkeys(phoneme for phoneme in variant if phoneme not in known))
    return (
        f"'{word}' is {' '.join(variant)} according to {lexicon.origin(word, missing[0])}, "
        f"but the model has no {', '.join(map(repr, missing))}"
    )
