"""When a hypothesis is right, and all that it heard, for a verbatim reference."""

import functools
import re
from collections.abc import Mapping, Sequence
from typing import Any

from recognizer.evaluation.edits import closest_reading
from recognizer.evaluation.normalising import needs_no_spaces, read_alike, spoken, without_marks
from recognizer.manifest import PAUSE_MARKS, Utterance
from recognizer.pronunciation import Lexicon, Phonemes, heard
from recognizer.pronunciation.cmu import plain_arpabet
from recognizer.pronunciation.phonemes import Variants, concatenate
from recognizer.results import Hypothesis, TimedWord
from recognizer.runtime.text import fold, words_of

_SIGNED_NUMBER = re.compile(r"(?<!\w)[-.]+\d")

# Fillers, and words that are cut off. The search spells neither.
_UNSPELLED = re.compile(
    r"(?<![\w'-])(?:u+h+m*|u+m+|erm?|a+h+|h+m+|mmm+|\w+-)(?![\w'-])"
    "|え[ーっ]+とー?|(?:あの?|え|ん)ー+|うーん",
    re.IGNORECASE,
)


def is_empty(reference: Utterance) -> bool:
    """Tell whether nothing of the grammar is said, so that the right answer is a rejection."""
    no_slots = reference.slots is None or (not reference.slots and reference.text is not None)
    return no_slots and not reference.phones and not spoken(reference.text or "")


def has_transcript(reference: Utterance) -> bool:
    """Tell whether word errors can be counted: the reference has words, or is empty."""
    return bool(spoken(reference.text or "")) or is_empty(reference)


def is_right(hypothesis: Hypothesis, reference: Utterance, lexicon: Lexicon) -> bool:
    """Compare words or phonemes; for a reference that has neither, slots.

    A hypothesis without phonemes, as another recogniser gives, may have any pronunciation.
    """
    if is_empty(reference):
        return not spoken(hypothesis.text)
    if not reference.phones and not spoken(reference.text or ""):
        return not slot_errors(hypothesis.slots, reference.slots or {})
    texts = hypothesis.text, *hypothesis.also
    readings = [closest_reading(reference.text or "", text) for text in texts]
    if any(_same_words(*pair, lexicon.language) for pair in zip(readings, texts, strict=True)):
        return True
    said = [hypothesis.phones] if hypothesis.phones else concatenate(_say(hypothesis.text, lexicon))
    sounds = [sound_of(phones, lexicon) for phones in said]
    if reference.phones:
        return sound_of([p for p in reference.phones if p not in PAUSE_MARKS], lexicon) in sounds
    words = [[sound_of(v, lexicon) for v in word] for word in _say(readings[0], lexicon)]
    return any(_may_sound_like(words, sound) for sound in sounds)


def _same_words(first: str, second: str, language: str | None) -> bool:
    language = "ja" if needs_no_spaces(first + second) else language or "en"
    return bool(_spellings(first) & _spellings(second)) or read_alike(first, second, language)


@functools.lru_cache(1024)
def _spellings(text: str) -> set[str]:
    """Read `e-mail` both as `e mail` and as `email`. In Japanese, spaces don't count."""
    space = "" if needs_no_spaces(text) else " "
    return {space.join(spoken(text, filling)) for filling in (" ", "")} - {""}


def _say(text: str, lexicon: Lexicon) -> list[Variants]:
    # Not folded: in romaji, `N` is not `n`.
    return [
        lexicon.pronounce(word) or lexicon.guess(word) for word in words_of(without_marks(text))
    ]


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
        if not _same_value(wanted, got):
            said, answered = (f"{name}: {_shown(v)}" if v else "" for v in (wanted, got))
            errors.append((said, answered))
    return errors


def _listed(value: Any) -> list[Any]:
    """Make 25, 25.0, "25" and ["25"] alike, in objects too, and null like no value."""
    values = value if isinstance(value, list) else [] if value is None else [value]
    return list(map(_plain, values))


def _plain(value: Any) -> Any:
    match value:
        case list() | None:
            return _listed(value)
        case dict():
            return {fold(key): listed for key in value if (listed := _listed(value[key]))}
        case float() if value.is_integer():
            return str(int(value))
    return fold(str(value)).strip()


def _shown(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + "; ".join(f"{key}: {_shown(value[key])}" for key in value) + "}"
    return ", ".join(map(_shown, value)) if isinstance(value, list) else value


def _same_value(found: Any, expected: Any) -> bool:
    """Ignore punctuation, except where it begins a number, as in -5 and .5."""
    if type(found) is not type(expected):
        return False
    if isinstance(found, list):
        return len(found) == len(expected) and all(map(_same_value, found, expected))
    if isinstance(found, dict):
        same_keys = found.keys() == expected.keys()
        return same_keys and all(_same_value(found[key], expected[key]) for key in found)
    same_signs = _SIGNED_NUMBER.findall(found) == _SIGNED_NUMBER.findall(expected)
    return found == expected or (same_signs and bool(_spellings(found) & _spellings(expected)))


def all_heard(hypothesis: Hypothesis) -> list[TimedWord]:
    """Return the words with the repairs and asides, in the order in which they were said."""
    # A word that was cut off is given as its phonemes and a hyphen.
    phoneme = "[A-Za-z:]+" if needs_no_spaces(hypothesis.text) else "[A-Z]+"
    skipped = [
        TimedWord(re.sub(rf"(?:\b{phoneme} )*\S+-(?!\S)", "", each.text), each.start, each.end, ())
        for each in hypothesis.skipped
        if each.text and each.kind != "garbage"
    ]
    return sorted([*hypothesis.words, *skipped], key=lambda each: each.start)


def whole_words(text: str) -> str:
    """Return a text without its fillers and the words that are cut off."""
    return _UNSPELLED.sub("", text)
