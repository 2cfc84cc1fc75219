"""When a hypothesis is right."""

from collections.abc import Mapping, Sequence
from typing import Any

from recognizer.grammar.slots import join_words
from recognizer.manifest import PAUSE_MARKS, Utterance
from recognizer.pronunciation import Lexicon, Phonemes, heard
from recognizer.pronunciation.cmu import plain_arpabet
from recognizer.search.results import Hypothesis
from recognizer.text import fold
from recognizer.words import words_of


def spoken(text: str) -> list[str]:
    """Return a text's words without case, punctuation or pauses."""
    return [word for word in words_of(fold(text)) if word != "<pause>"]


def is_right(hypothesis: Hypothesis, reference: Utterance, lexicon: Lexicon) -> bool:
    """Compare words or phonemes; for a reference that has neither, slots."""
    if not reference.text and not reference.phones:
        return reference.slots is not None and _same_slots(hypothesis.slots, reference.slots)
    written = join_words(spoken(reference.text or ""))
    if written and any(
        join_words(spoken(t)) == written for t in (hypothesis.text, *hypothesis.also)
    ):
        return True
    sound = _sound(hypothesis.phones, lexicon)
    if reference.phones:
        return sound == _sound([p for p in reference.phones if p not in PAUSE_MARKS], lexicon)
    words = [word for word in words_of(reference.text or "") if word != "<pause>"]
    return _may_sound_like(words, sound, lexicon)


def _sound(phonemes: Sequence[str], lexicon: Lexicon) -> Phonemes:
    if lexicon.language == "en":
        return plain_arpabet(tuple(phonemes))
    return heard(phonemes)


def _may_sound_like(words: list[str], sound: Phonemes, lexicon: Lexicon) -> bool:
    positions = {0}
    for word in words:
        variants = [_sound(v, lexicon) for v in lexicon.pronounce(word) or lexicon.guess(word)]
        positions = {at + len(v) for at in positions for v in variants if sound[at:][: len(v)] == v}
    return len(sound) in positions


def _same_slots(found: Mapping[str, Any], expected: Mapping[str, Any]) -> bool:
    return found.keys() == expected.keys() and all(
        _plain(found[slot]) == _plain(expected[slot]) for slot in found
    )


def _plain(value: Any) -> list[str]:
    """Make 25, 25.0, "25" and ["25"] alike, and ignore case and spacing."""
    values = value if isinstance(value, list) else [value]
    numbers = (int(v) if isinstance(v, float) and v.is_integer() else v for v in values)
    return [join_words(fold(str(v)).split()) for v in numbers]
