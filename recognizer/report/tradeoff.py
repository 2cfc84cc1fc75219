"""False accepts against false rejects at every threshold, estimated from a run's confidences."""

import bisect
import math
import operator
from collections.abc import Iterable
from functools import cached_property

from recognizer.evaluation.matching import is_empty
from recognizer.evaluation.outcome import Outcome
from recognizer.report.charts import Axis, Chart, Line, Mark, Point
from recognizer.results import Reason


class Tradeoff:
    """The first hypotheses' confidences, for recordings that ought to be accepted and for others.

    A rejection that the run's `threshold` didn't cause is taken to stand at every threshold.
    `tested` is the field that the threshold was for. Unless the run `rejects`, it was not applied.
    """

    def __init__(self, threshold: float, tested: str = "confidence", rejects: bool = True) -> None:
        self.threshold, self._tested = threshold, tested
        self.own = threshold if rejects else None
        self._right: list[float] = []
        self._wrong: list[float] = []
        self._empty: list[float] = []

    def add(self, outcome: Outcome) -> None:
        if outcome.result is None:
            return
        match = getattr(outcome.hypotheses[0], self._tested) if outcome.hypotheses else -math.inf
        overruled = not outcome.accepted and match > self.threshold
        if overruled or outcome.result.reason is Reason.CANCELLED:
            match = -math.inf
        if not is_empty(outcome.reference):
            (self._right if outcome.rank == 1 else self._wrong).append(match)
        else:  # A sentence of no words is no false accept.
            self._empty.append(-math.inf if outcome.rank == 1 else match)

    @property
    def of_empty_references(self) -> bool:
        """Without these there are no false accepts, so wrong answers stand against right ones."""
        return bool(self._empty)

    @cached_property
    def _sides(self) -> tuple[list[float], list[float]]:
        """The confidences, in order, of those that ought to be accepted and of the others."""
        wanted = self._right + self._wrong if self._empty else self._right
        return sorted(wanted), sorted(self._empty or self._wrong)

    @property
    def sizes(self) -> tuple[int, ...]:
        return tuple(map(len, self._sides))

    def errors(self, threshold: float) -> tuple[int, int]:
        """Count those that would be rejected and ought not, and accepted and ought not."""
        wanted, unwanted = (bisect.bisect_right(side, threshold) for side in self._sides)
        return wanted, self.sizes[1] - unwanted

    def thresholds(self) -> list[float]:
        """Return those from 0 to 1 at which a count may change."""
        return sorted({0, 1, *(max(0, match) for side in self._sides for match in side)})

    def corners(self) -> list[float]:
        """Return the least threshold for each point at which the curve turns or ends."""
        points = [(-1, -1), *self._curve, (2, 2)]
        around = zip(points, self._curve.values(), points[2:], strict=False)
        return [at for before, at, after in around if all(map(operator.ne, before, after))]

    def chart(self, run: int, runs: Iterable[tuple[int, "Tradeoff"]]) -> Chart:
        """Draw this as the numbered `run`, over those of `runs` that count the same errors."""
        x, y = "Right answers rejected", "Wrong answers accepted"
        if self.of_empty_references:
            x, y = "False rejects", "False accepts"
        others = [
            Line(number, list(each._curve))
            for number, each in runs
            if each is not self and each.of_empty_references == self.of_empty_references
        ]
        marked = {self._point(at): at for at in (*self.corners(), self.own) if at is not None}
        marks = [Mark(point, f"{at:g}", at == self.own) for point, at in marked.items()]
        ticks = [(_place(rate), f"{rate}%") for rate in (0, 2, 10, 25, 50, 100)]
        axes = Axis(x, ticks, _place), Axis(y, ticks, _place)
        description = f"{y} against {x.lower()}, as the threshold varies"
        return Chart(*axes, Line(run, list(self._curve)), others, marks, description)

    @cached_property
    def _curve(self) -> dict[Point, float]:
        points = {at: self._point(at) for at in reversed(self.thresholds())}
        # No screen shows a finer step.
        return {(round(x, 2), round(y, 2)): at for at, (x, y) in points.items()}

    def _point(self, threshold: float) -> Point:
        (rejected, accepted), (wanted, unwanted) = self.errors(threshold), self.sizes
        return _place(100 * rejected / wanted), _place(100 * accepted / unwanted)


def _place(rate: float) -> float:
    """Place a percentage by its square root, which spreads the small ones and still has a 0."""
    return math.sqrt(rate / 100)
