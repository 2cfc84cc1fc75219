"""The chart of false accepts against false rejects, and its table of thresholds."""

from collections.abc import Iterable
from functools import cached_property

from recognizer.evaluation.tradeoff import Tradeoff
from recognizer.report.charts import Chart, Line, Mark, Point, root_axis

_THRESHOLDS = (0.05, 0.2, 0.5, 0.8, 0.95)
_AXES = {
    True: ("False rejects", "False accepts"),
    False: ("Right answers rejected", "Wrong answers accepted"),
}


class Rejection:
    """One run's trade-off. Unless it `rejects`, its own threshold was not applied."""

    def __init__(self, run: int, tradeoff: Tradeoff, rejects: bool) -> None:
        self.tradeoff, self._run = tradeoff, run
        self.own = tradeoff.threshold if rejects else None
        self.x, self.y = map(root_axis, _AXES[tradeoff.of_empty_references])

    @cached_property
    def line(self) -> Line:
        points = map(self._point, self.tradeoff.thresholds())
        # No screen shows a finer step.
        return Line(self._run, list(dict.fromkeys((round(x, 2), round(y, 2)) for x, y in points)))

    def table(self) -> dict[float, tuple[int, int]]:
        """Count both errors at the run's threshold and at some others."""
        thresholds = sorted({*_THRESHOLDS, self.tradeoff.threshold})
        return {threshold: self.tradeoff.errors(threshold) for threshold in thresholds}

    def chart(self, runs: Iterable["Rejection"]) -> Chart:
        """Draw this run over those of `runs` that count the same errors."""
        others = [each.line for each in runs if each is not self and each.x.title == self.x.title]
        marks = [
            Mark(self._point(at), f"{at:g}" if at == self.own else "", at == self.own)
            for at in self.table()
        ]
        description = f"{self.y.title} against {self.x.title.lower()}, as the threshold varies"
        return Chart(self.x, self.y, self.line, others, marks, description)

    def _point(self, threshold: float) -> Point:
        (rejected, accepted), (wanted, unwanted) = (
            self.tradeoff.errors(threshold),
            self.tradeoff.sizes,
        )
        return self.x.place(100 * rejected / wanted), self.y.place(100 * accepted / unwanted)
