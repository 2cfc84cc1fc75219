"""Phoneme strings, and the variants of a word that is put together from parts."""

from collections.abc import Iterable

Phonemes = tuple[str, ...]
Variants = tuple[Phonemes, ...]  # likeliest first

MAX_VARIANTS = 16
SHORT_VOWELS = frozenset("aiueo")
# A CTC model's units that are part of a word's spelling, and make no sound.
WORD_GAP, BLANK = SILENT_TOKENS = "[gap]", "[blank]"

_HEARD_AS: dict[str, Phonemes] = dict.fromkeys(SILENT_TOKENS, ())
_HEARD_AS |= {f"{vowel}:": (vowel, vowel) for vowel in SHORT_VOWELS}


def heard(phonemes: Iterable[str]) -> Phonemes:
    """Return the form under which phoneme strings sound the same: `o:` becomes `o o`.

    It works piecewise: `heard(a + b) == heard(a) + heard(b)`.
    """
    return tuple(part for phoneme in phonemes for part in _HEARD_AS.get(phoneme, (phoneme,)))


def variants(*spellings: str) -> Variants:
    """Return the variants written out in strings such as "w a"."""
    return tuple(tuple(spelling.split()) for spelling in spellings)


def distinct(candidates: Iterable[Phonemes]) -> Variants:
    """Return each variant once, where it first stands."""
    return tuple(dict.fromkeys(candidates))


def concatenate(parts: Iterable[Variants]) -> Variants:
    """Return the likeliest ways to say the parts in a row: none, if some part has none."""
    ranked: list[tuple[int, Phonemes]] = [(0, ())]
    for part in parts:
        longer = [
            (cost + rank, start + variant)
            for cost, start in ranked
            for rank, variant in enumerate(part)
        ]
        ranked = sorted(longer, key=lambda item: item[0])[:MAX_VARIANTS]
    return distinct(phonemes for _, phonemes in ranked if phonemes)
