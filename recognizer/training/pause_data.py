"""Timed sentences to train a pause model on: read from alignments, or aligned from a manifest."""

from collections.abc import Sequence
from typing import NamedTuple

from recognizer.search.results import TimedWord

_PUNCTUATION = {"B3": ".;:?!。？！…", "B2": ",、，–—()", "B1": '"“”„«»「」'}


class Sentence(NamedTuple):
    """`marks[i]` is the boundary mark after word `i`."""

    words: Sequence[TimedWord]
    marks: Sequence[str | None]


def mark_of(punctuation: str) -> str | None:
    """Return the boundary mark that the punctuation between two words stands for."""
    return next(
        (mark for mark, signs in _PUNCTUATION.items() if set(signs) & set(punctuation)), None
    )
