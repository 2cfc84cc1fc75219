"""When a hypothesis is right."""

import functools
import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

from recognizer.grammar.slots import join_words
from recognizer.manifest import PAUSE_MARKS, Utterance
from recognizer.pronunciation import Lexicon, Phonemes, heard
from recognizer.pronunciation.cmu import plain_arpabet
from recognizer.pronunciation.phonemes import Variants, concatenate
from recognizer.results import Hypothesis
from recognizer.runtime.text import fold
from recognizer.runtime.words import bare, words_of

# What transcribers and recognisers write for sounds that are not words.
_NO_WORD = re.compile(r"\[[^\[\]\s]*\]|<(?:pause|/?s|sil|(?:spoken_)?noise)>", re.IGNORECASE)
# Symbols and punctuation, but for what belongs to its word: don't, 3.5, 9:30, and romaji's to:kyo:.
_MARK = re.compile(r"(?!'|(?<=\d)[.,:]\d|(?<=[aiueo]):\w)(?:[^\w\s]|_)")
_SIGNED_NUMBER = re.compile(r"(?<!\w)[-.]+\d")
_TYPED_APOSTROPHES = str.maketrans("`´′", "'''")


def spoken(text: str) -> list[str]:
    """Return a text's words without case, punctuation, pauses or marks such as `[noise]`."""
    return _words(text, " ")


def _words(text: str, for_punctuation: str) -> list[str]:
    visible = _visible(fold(text.translate(_TYPED_APOSTROPHES)))
    return words_of(_MARK.sub(lambda mark: bare(mark[0]) or for_punctuation, visible))


def _visible(text: str) -> str:
    """Drop soft hyphens, zero-width characters, and marks that stand for no word."""
    if not text.isprintable():
        text = "".join(c for c in text if c.isspace() or unicodedata.category(c)[0] != "C")
    return _NO_WORD.sub(" ", text)


def is_right(hypothesis: Hypothesis, reference: Utterance, lexicon: Lexicon) -> bool:
    """Compare words or phonemes; for a reference that has neither, slots.

    A hypothesis without phonemes, as another recogniser gives, may have any pronunciation.
    """
    if not reference.text and not reference.phones:
        return reference.slots is not None and not slot_errors(hypothesis.slots, reference.slots)
    written = _spellings(reference.text or "")
    if any(written & _spellings(text) for text in (hypothesis.text, *hypothesis.also)):
        return True
    said = [hypothesis.phones] if hypothesis.phones else concatenate(_say(hypothesis.text, lexicon))
    sounds = [sound_of(phones, lexicon) for phones in said]
    if reference.phones:
        return sound_of([p for p in reference.phones if p not in PAUSE_MARKS], lexicon) in sounds
    words = [[sound_of(v, lexicon) for v in word] for word in _say(reference.text or "", lexicon)]
    return any(_may_sound_like(words, sound) for sound in sounds)


@functools.lru_cache(1024)
def _spellings(text: str) -> set[str]:
    """Read `e-mail` both as `e mail` and as `email`."""
    return {join_words(_words(text, filling)) for filling in (" ", "")} - {""}


def _say(text: str, lexicon: Lexicon) -> list[Variants]:
    # Not folded: in romaji, `N` is not `n`.
    return [lexicon.pronounce(word) or lexicon.guess(word) for word in words_of(_visible(text))]


def sound_of(phonemes: Sequence[str], lexicon: Lexicon) -> Phonemes:
    """Return the form under which phonemes are compared."""
    if lexicon.language == "en":
        return plain_arpabet(tuple(phonemes))
    return heard(phonemes)


def _may_sound_like(words: list[list[Phonemes]], sound: Phonemes) -> bool:
    positions = {0}
    for variants in words:
        positions = {at + len(v) for at in positions for v in variants if sound[at:][: len(v)] == v}
    return len(sound) in positions


def slot_errors(found: Mapping[str, Any], expected: Mapping[str, Any]) -> list[tuple[str, str]]:
    """Return each slot that differs, as expected and as found: `size: large`, or "" for none."""
    sides = [{fold(k): _listed(v) for k, v in slots.items()} for slots in (expected, found)]
    names = {fold(name): name for name in (*found, *expected)}
    errors = []
    for slot, name in names.items():
        wanted, got = (side.get(slot, []) for side in sides)
        if len(wanted) != len(got) or not all(map(_same_value, wanted, got)):
            said, answered = (f"{name}: {', '.join(v)}" if v else "" for v in (wanted, got))
            errors.append((said, answered))
    return errors


def _listed(value: Any) -> list[str]:
    """Make 25, 25.0, "25" and ["25"] alike."""
    values = value if isinstance(value, list) else [value]
    numbers = (int(v) if isinstance(v, float) and v.is_integer() else v for v in values)
    return [fold(str(v)).strip() for v in numbers]


def _same_value(found: str, expected: str) -> bool:
    """Ignore punctuation, except where it begins a number, as in -5 and .5."""
    same_signs = _SIGNED_NUMBER.findall(found) == _SIGNED_NUMBER.findall(expected)
    return found == expected or (same_signs and bool(_spellings(found) & _spellings(expected)))
