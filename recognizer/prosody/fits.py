"""How well one recording bears out what a sentence predicts of its prosody.

A fit is the log of a likelihood ratio. So zero says nothing, and sentences with different numbers
of words compare fairly.
"""

import functools
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from recognizer.grammar.tree import EMPHASIS, HARD, NO_BOUNDARY
from recognizer.prosody.boundaries import boundary_classes, boundary_probabilities
from recognizer.prosody.contour import Contour
from recognizer.prosody.pauses import PauseModel, Prediction
from recognizer.prosody.prominence import prominences
from recognizer.prosody.speech import Speech, shipped_durations
from recognizer.results import TimedWord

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
_USUAL_DURATION = 1.0  # the fit of a phoneme that lasts just as long as usual; set on dev parts
_FREEDOM = 4  # of Student's t, whose long tails forgive a drawl or a misplaced edge
_ANY_PAUSE, _ANY_SPREAD = Prediction(0.1, 0.25), 0.5  # for someone who doesn't know the words


class Fits:
    """A module runs only when it is asked. Times count from `start`, where the samples begin."""

    def __init__(
        self, samples: np.ndarray, language: str, pauses: PauseModel | None, start: float = 0.0
    ) -> None:
        self._language, self._pause_model, self.start = language, pauses, start
        self._contour = contour = functools.cache(lambda: Contour.of(samples))
        self._heard = functools.cache(lambda module, words: module(contour(), words, language))

    def boundaries(self, words: Words) -> dict[str, np.ndarray]:
        """Return the fit of each boundary mark after each word. The last gap says nothing."""
        heard = self._heard(boundary_probabilities, words)[:-1]
        return {
            mark: np.append(np.log(heard @ spoken_as / (heard @ _ANY_GAP)), 0.0)
            for mark, spoken_as in _SPOKEN_AS.items()
        }

    def breaks(self, words: Words) -> np.ndarray:
        """Tell of each word whether a boundary after it is likelier than none."""
        return self._heard(boundary_probabilities, words)[:, 0] < 0.5

    def emphasis(self, words: Words) -> np.ndarray:
        """Return the fit of emphasis on each word, as against the two lower levels."""
        chance = self._heard(prominences, words).clip(1 - _SUREST, _SUREST)
        return np.log(chance / ((1 - chance) / 2))

    def ruled_out(self, words: Words, hard: set[str]) -> list[set[str]]:
        """Return the hard marks that can't follow each word, by what `recognizer prosody` shows."""
        failing: list[set[str]] = [set() for _ in words]
        if hard - {EMPHASIS + HARD}:
            classes = self._heard(boundary_classes, words)
            for marks, heard in zip(failing[:-1], classes, strict=False):
                marks.update(mark + HARD for mark in _RULED_OUT_BY[heard])
        if EMPHASIS + HARD in hard:
            for word in np.flatnonzero(self._heard(prominences, words) < _PROMINENT):
                failing[word].add(EMPHASIS + HARD)
        return [marks & hard for marks in failing]

    def durations(self, words: Words) -> float:
        """Return the fit of the phonemes' lengths, at the sentence's own rate."""
        speech = Speech.of(self._contour(), words, shipped_durations(self._language))
        surprise = (_FREEDOM + 1) / 2 * np.log1p(speech.lengthening**2 / _FREEDOM)
        return float(np.sum(_USUAL_DURATION - surprise))

    def pauses(self, words: Words, marks: Sequence[str | None]) -> float:
        """Return the fit of the pauses' places and lengths."""
        model = self._pause_model or PauseModel.shipped(self._language)
        if model is None:
            return 0.0
        lengths = (round(after.start - word.end, 3) for word, after in pairwise(words))
        blind = sum(_ANY_PAUSE.log_likelihood(seconds, _ANY_SPREAD) for seconds in lengths)
        return float(model.log_likelihood(words, marks).sum() - blind)
