"""A grammar's words as a whole: their language, and a pronunciation for every one."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from recognizer.errors import PronunciationError
from recognizer.grammar.model import Word
from recognizer.pronunciation import cmu, japanese, kanji
from recognizer.pronunciation.lexicon import Lexicon
from recognizer.pronunciation.phonemes import Variants
from recognizer.pronunciation.stored import look_up_all
from recognizer.runtime.text import fold

_JAPANESE_SCRIPT = re.compile("[ぁ-ヿ一-鿿ｦ-ﾟ]")
_NEARLY_ALL = 0.9
_MOSTLY = 0.75
_SAMPLE = 2_000  # words are enough to tell a language by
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
    phonemes: Variants

    @property
    def message(self) -> str:
        shown = [" ".join(variant) for variant in self.phonemes[:_GUESSES_SHOWN]]
        more = len(self.phonemes) - len(shown)
        guesses = " or ".join([*shown, f"{more} more"] if more else shown)
        return f"'{self._text}' is in no dictionary, so it is guessed as {guesses}"

    @property
    def fix(self) -> str:
        word = f'"{self._text}"' if _NEEDS_QUOTES.search(self._text) else self._text
        return (
            f"to override it, write (:pronounce {word} {' '.join(self.phonemes[0])}) in a .rules "
            "file or the word and its phonemes in a --lexicon file"
        )

    @property
    def _text(self) -> str:
        return " ".join(self.word.text.split())

    def __str__(self) -> str:
        return f"{_place(self.word)}{self.message}; {self.fix}"


class Unspeakable(NamedTuple):
    """A word with no usable pronunciation."""

    word: Word
    message: str
    advice: str


@dataclass
class Sounds:
    """How some words sound. `dropped` has variants with a phoneme that the model lacks."""

    usable: dict[str, Variants] = field(default_factory=dict)
    dropped: dict[str, Variants] = field(default_factory=dict)
    guesses: list[Guess] = field(default_factory=list)
    unspeakable: list[Unspeakable] = field(default_factory=list)


def sound_out(words: Iterable[Word], lexicon: Lexicon, phonemes: Collection[str] | None) -> Sounds:
    """Find each word's variants within a model's `phonemes`, by guessing if need be."""
    known = None if phonemes is None else frozenset(phonemes)
    spellings = list(dict.fromkeys(words))
    listed, guessed = look_up_all([word.text for word in spellings], lexicon)
    sounds = Sounds()
    for word in spellings:
        found = listed.get(word.text) or guessed.get(word.text, ())
        usable = found if known is None else tuple(filter(known.issuperset, found))
        if not usable:
            sounds.unspeakable.append(_explain(word, found, lexicon, known or frozenset()))
            continue
        sounds.usable[word.text] = usable
        if word.text in guessed:
            sounds.guesses.append(Guess(word, usable))
        elif usable != found:
            sounds.dropped[word.text] = tuple(v for v in found if v not in usable)
    return sounds


def pronounce_all(
    words: Iterable[Word],
    lexicon: Lexicon,
    phonemes: Collection[str] | None,
    *,
    on_guess: Callable[[Guess], None] = lambda guess: None,
) -> dict[str, Variants]:
    """Return each word's variants within a model's `phonemes`, or report all that have none.

    A word that the lexicon doesn't know is guessed, and `on_guess` is told once.
    """
    sounds = sound_out(words, lexicon, phonemes)
    for guess in sounds.guesses:
        on_guess(guess)
    lines = defaultdict(list)
    for word, message, advice in sounds.unspeakable:
        lines[advice].append(_place(word) + message)
    if lines:
        raise PronunciationError("\n".join("\n".join([*lines[advice], advice]) for advice in lines))
    return sounds.usable


def language_of(words: Iterable[str]) -> str:
    """Return "ja" for words in Japanese script or in romaji, and otherwise "en"."""
    spellings = list(dict.fromkeys(words))
    sample = spellings[:: len(spellings) // _SAMPLE + 1]
    lettered = {word for word in sample if any(map(str.isalpha, word))}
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


def _explain(word: Word, found: Variants, lexicon: Lexicon, known: frozenset[str]) -> Unspeakable:
    if not found:
        message = f"no pronunciation is known for '{word.text}'"
        return Unspeakable(word, message, _advice(lexicon.language))
    missing = list(dict.fromkeys(phoneme for phoneme in found[0] if phoneme not in known))
    message = (
        f"'{word.text}' is {' '.join(found[0])} "
        f"according to {lexicon.origin(word.text, missing[0])}, "
        f"but the model has no {', '.join(map(repr, missing))}"
    )
    offered = " ".join(sorted(known))
    advice = f"Give each word in a --lexicon file with the model's phonemes: {offered}"
    return Unspeakable(word, message, advice)
