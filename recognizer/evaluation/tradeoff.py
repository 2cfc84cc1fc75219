"""False accepts against false rejects at any threshold, from the matches that one run stored."""

import bisect
import math

from recognizer.evaluation.matching import is_empty
from recognizer.evaluation.outcome import Outcome
from recognizer.results import Reason


class Tradeoff:
    """The first hypotheses' matches, for recordings that ought to be accepted and for others.

    A rejection that the run's `threshold` didn't cause is taken to stand at every threshold.
    """

    def __init__(self, threshold: float) -> None:
        self.threshold = threshold
        self._right: list[float] = []
        self._wrong: list[float] = []
        self._empty: list[float] = []

    def add(self, outcome: Outcome) -> None:
        if outcome.result is None:
            return
        match = outcome.hypotheses[0].match if outcome.hypotheses else -math.inf
        overruled = not outcome.accepted and match > self.threshold
        if overruled or outcome.result.reason is Reason.CANCELLED:
            match = -math.inf
        if not is_empty(outcome.reference):
            bisect.insort(self._right if outcome.rank == 1 else self._wrong, match)
        else:  # A sentence of no words is no false accept.
            bisect.insort(self._empty, -math.inf if outcome.rank == 1 else match)

    @property
    def of_empty_references(self) -> bool:
        """Without these there are no false accepts, so wrong answers stand against right ones."""
        return bool(self._empty)

    @property
    def sizes(self) -> tuple[int, int]:
        """How many recordings ought to be accepted, and how many rejected."""
        if self.of_empty_references:
            return len(self._right) + len(self._wrong), len(self._empty)
        return len(self._right), len(self._wrong)

    def errors(self, threshold: float) -> tuple[int, int]:
        """Count those that would be rejected and ought not, and accepted and ought not."""
        right, wrong, empty = (
            bisect.bisect_right(matches, threshold)
            for matches in (self._right, self._wrong, self._empty)
        )
        if self.of_empty_references:
            return right + wrong, len(self._empty) - empty
        return right, len(self._wrong) - wrong

    def thresholds(self) -> list[float]:
        """Return those from 0 to 1 at which a count may change."""
        return sorted({0, 1, *(max(0, m) for m in (*self._right, *self._wrong, *self._empty))})
