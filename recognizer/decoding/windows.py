"""Scoring a phrase while it is still under way.

In restless noise the detector may hold a phrase open for many seconds. Its newest samples are
then scored in short windows, which is enough to hear a pause and to show partial words. Those
scores are provisional: a result comes from scores of the whole phrase, or of long windows of it.
"""

import copy

import numpy as np

from recognizer.acoustic.model import Model
from recognizer.audio import RATE
from recognizer.decoding.hearing import Hearing, PhraseScorer, ScoredPhrase
from recognizer.decoding.phrases import FRAME, Phrase, PhraseDetector

# In samples:
_LONG_WINDOW = 7 * RATE
_CONTEXT = 35 * FRAME  # on each side of the place where two long windows meet
_SHORT_WINDOW, _SHORT_CONTEXT = RATE, 10 * FRAME  # at least

_RISE, _RISE_SECONDS = 12.0, 0.15  # decibels


class WindowScorer:
    """Turns chunks at 16 kHz into scored phrases, each of a few seconds at most."""

    def __init__(self, model: Model) -> None:
        self._model, self._scorer, self._detector = model, PhraseScorer(model), PhraseDetector()
        self._given = 0  # the sample before which scores are final
        self.provisional: list[ScoredPhrase] = []

    @property
    def in_phrase(self) -> bool:
        return self._detector.under_way is not None

    @property
    def is_rising(self) -> bool:
        """Whether the level has just shot up, as it does before the model can tell a word."""
        if not self.provisional:
            return False
        levels = np.concatenate([window.levels for window in self.provisional[-3:]])
        recent = levels[-round(_RISE_SECONDS / self._model.scorer.frame_seconds) :]
        return bool(recent[-1] > recent.min() + _RISE)

    def feed(self, chunk: np.ndarray) -> list[ScoredPhrase]:
        """Return the phrases that this chunk completes, or a long window of the one under way."""
        scored = self._final(self._detector.feed(chunk))
        phrase = self._detector.under_way
        if phrase is None:
            self.provisional = []
        elif len(phrase.samples) >= _LONG_WINDOW:
            self._detector.skip_to(phrase.end - 2 * _CONTEXT)
            scored += self._final([phrase], held_back=_CONTEXT)
        return scored

    def finish(self) -> list[ScoredPhrase]:
        """Return what is left at the end of the audio."""
        return self._final(self._detector.finish())

    def look(self) -> None:
        """Bring the provisional scores up to date."""
        if (phrase := self._detector.under_way) is None:
            return
        known = self.provisional[-1].end if self.provisional else self._given
        if known < phrase.end:
            first = max(phrase.first, min(known - _SHORT_CONTEXT, phrase.end - _SHORT_WINDOW))
            window = Phrase(first, phrase.samples[first - phrase.first :])
            # The scorer must not remember a window as the speaker's level.
            scored = copy.copy(self._scorer).score(window)
            self.provisional += self._between([scored], known, phrase.end)

    def cut(self) -> list[ScoredPhrase]:
        """End the phrase that is under way, since it has reached a pause."""
        if (phrase := self._detector.under_way) is None:
            return []
        self._detector.skip_to(phrase.end)
        return self._final([phrase])

    def skip_to(self, sample: int) -> None:
        """Give no scores for what lies before a sample."""
        self._detector.skip_to(sample)
        if self.provisional:
            self.provisional = self._between(self.provisional, sample, self._detector.end)

    def _final(self, phrases: list[Phrase], held_back: int = 0) -> list[ScoredPhrase]:
        if not phrases:
            return []
        scored = list(map(self._scorer.score, phrases))
        scored = self._between(scored, self._given, phrases[-1].end - held_back)
        self._given = scored[-1].end if scored else self._given
        self.provisional = self._between(self.provisional, self._given, self._detector.end)
        return scored

    def _between(self, phrases: list[ScoredPhrase], first: int, end: int) -> list[ScoredPhrase]:
        """Begin with the nearest frame, so that no gap between two windows passes for a pause."""
        first -= round(self._model.scorer.frame_seconds * RATE) // 2
        return list(Hearing(phrases, first, end, self._model).between(first, end).phrases)
