"""A grammar's words as a whole: their language, and a pronunciation for every one."""

import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass

from recognizer.errors import PronunciationError
from recognizer.grammar.model import Word
from recognizer.pronunciation import cmu, japanese, kanji
from recognizer.pronunciation.lexicon import Lexicon
from recognizer.pronunciation.phonemes import Phonemes
from recognizer.text import fold

_JAPANESE_SCRIPT = re.compile("[ぁ-ヿ一-鿿ｦ-ﾟ]")
_NEARLY_ALL = 0.9
_MOSTLY = 0.75
_GUESSES_SHOWN = 3
_NEEDS_QUOTES = re.compile(r"[\s();]")
_ENTRY_HINTS: dict[str | None, str] = {
    "en": "its ARPAbet phonemes (latte L AA T EY)",
    "ja": "its reading (会議 かいぎ)",
}


@dataclass(frozen=True, slots=True)
class Guess:
    """A word that no dictionary has, and the variants that stand in for it, likeliest first."""

    word: Word
    phonemes: tuple[Phonemes, ...]

    def __str__(self) -> str:
        shown = [" ".join(variant) for variant in self.phonemes[:_GUESSES_SHOWN]]
        more = len(self.phonemes) - len(shown)
        guesses = " or ".join([*shown, f"{more} more"] if more else shown)
        text = " ".join(self.word.text.split())
        entry = f'"{text}" {shown[0]}' if _NEEDS_QUOTES.search(text) else f"{text} {shown[0]}"
        return (
            f"{_place(self.word)}'{text}' is in no dictionary, so it is guessed as {guesses}; "
            f"to override it, write (:pronounce {entry}) in a .rules file "
            "or the word and its phonemes in a --lexicon file"
        )


def pronounce_all(
    words: Iterable[Word],
    lexicon: Lexicon,
    phonemes: Collection[str] | None,
    *,
    on_guess: Callable[[Guess], None] = lambda guess: None,
) -> dict[str, tuple[Phonemes, ...]]:
    """Return each word's variants within a model's `phonemes`, or report all that have none.

    A word that the lexicon doesn't know is guessed, and `on_guess` is told once.
    """
    known = None if phonemes is None else frozenset(phonemes)
    usable: dict[str, tuple[Phonemes, ...]] = {}
    unknown, unspeakable = [], []
    for word in dict.fromkeys(words):
        listed = lexicon.pronounce(word.text)
        found = listed or lexicon.guess(word.text)
        usable[word.text] = tuple(v for v in found if known is None or known.issuperset(v))
        if not found:
            unknown.append(f"{_place(word)}no pronunciation is known for '{word.text}'")
        elif known is not None and not usable[word.text]:
            unspeakable.append(_missing_phonemes(word, found[0], lexicon, known))
        elif not listed:
            on_guess(Guess(word, usable[word.text]))
    if unknown:
        unknown.append(_advice(lexicon.language))
    if unspeakable:
        offered = " ".join(sorted(known or ()))
        unspeakable.append(
            f"Give each word in a --lexicon file with the model's phonemes: {offered}"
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
    return "ja" if english < _MOSTLY * sum(map(len, latin)) else "en"


def _place(word: Word) -> str:
    return f"{word.position}: " if word.position else ""


def _advice(language: str | None) -> str:
    hint = _ENTRY_HINTS.get(language, "its phonemes")
    advice = f"Check the spelling, or put each word and {hint} in a --lexicon file."
    if language == "ja" and not kanji.open_jtalk():
        return f"{advice} To have kanji read for you: pip install 'interpausal-recognizer[ja]'"
    return advice


def _missing_phonemes(
    word: Word, variant: Phonemes, lexicon: Lexicon, known: frozenset[str]
) -> str:
    missing = list(dict.fromkeys(phoneme for phoneme in variant if phoneme not in known))
    return (
        f"{_place(word)}'{word.text}' is {' '.join(variant)} "
        f"according to {lexicon.origin(word.text, missing[0])}, "
        f"but the model has no {', '.join(map(repr, missing))}"
    )
