"""How well one recording bears out what a sentence predicts of its prosody.

A fit is the log of a likelihood ratio. So zero says nothing, and sentences with different numbers
of words compare fairly.
"""

import functools
from collections.abc import Sequence

import numpy as np

from recognizer.acoustic.model import Model
from recognizer.grammar.marks import EMPHASIS, HARD, NO_BOUNDARY
from recognizer.prosody.boundaries import boundary_classes, boundary_probabilities
from recognizer.prosody.contour import Contour
from recognizer.prosody.pauses import PauseModel
from recognizer.prosody.prominence import prominences
from recognizer.search.hearing import Hearing
from recognizer.search.results import TimedWord

Words = tuple[TimedWord, ...]

# How often a mark is spoken as no boundary, as a B2 and as a B3. The figures are set, not trained.
# They follow Batliner's listeners, who heard nearly every B3 but only two in three of the B2s.
_SPOKEN_AS = {
    NO_BOUNDARY: (0.90, 0.07, 0.03),
    "B1": (0.90, 0.07, 0.03),
    "B2": (0.30, 0.45, 0.25),
    "B3": (0.05, 0.25, 0.70),
}
_ANY_GAP = (0.74, 0.13, 0.13)
_RULED_OUT_BY = {"B0": ("B2", "B3"), "B2": ("B1", "B3"), "B3": ("B1",)}
_PROMINENT = 0.5
_SUREST = 0.95  # that a word is prominent, or that it is not


class Fits:
    """A module runs only when it is asked. Times count from the start of the samples."""

    def __init__(self, hearing: Hearing, model: Model, pause_model: PauseModel | None) -> None:
        self._hearing, self._model, self._pause_model = hearing, model, pause_model
        self._language = model.language or ""

    def boundaries(self, words: Words) -> dict[str, np.ndarray]:
        """Return the fit of each boundary mark after each word. The last gap says nothing."""
        heard = boundary_probabilities(self._contour, words, self._language)[:-1]
        return {
            mark: np.append(np.log(heard @ spoken_as / (heard @ _ANY_GAP)), 0.0)
            for mark, spoken_as in _SPOKEN_AS.items()
        }

    def emphasis(self, words: Words) -> np.ndarray:
        """Return the fit of emphasis on each word, as against the two lower levels."""
        chance = prominences(self._contour, words, self._language).clip(1 - _SUREST, _SUREST)
        return np.log(chance / ((1 - chance) / 2))

    def ruled_out(self, words: Words, hard: set[str]) -> list[set[str]]:
        """Return the hard marks that can't follow each word, by what `recognizer prosody` shows."""
        failing: list[set[str]] = [set() for _ in words]
        if hard - {EMPHASIS + HARD}:
            classes = boundary_classes(self._contour, words, self._language)
            for marks, heard in zip(failing[:-1], classes, strict=False):
                marks.update(mark + HARD for mark in _RULED_OUT_BY[heard])
        if EMPHASIS + HARD in hard:
            for word in np.flatnonzero(
                prominences(self._contour, words, self._language) < _PROMINENT
            ):
                failing[word].add(EMPHASIS + HARD)
        return [marks & hard for marks in failing]

    def pauses(self, words: Words, marks: Sequence[str | None]) -> float:
        """Return the fit of the pauses' places and lengths."""
        model = self._pause_model or PauseModel.shipped(self._language)
        return float(model.log_likelihood(words, marks).sum()) if model else 0.0

    def particles(self, words: Words) -> float:
        return 0.0

    @functools.cached_property
    def _contour(self) -> Contour:
        return Contour.of(self._hearing.samples)
