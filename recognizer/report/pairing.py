"""Each run of a page beside a baseline, with the paired tests of `recognizer compare`."""

import contextlib
from collections.abc import Sequence
from typing import Any

from recognizer.evaluation.comparison import CHANGES, HEADINGS, Comparison, MismatchError, compare
from recognizer.evaluation.stored import Run
from recognizer.report.sweeps import swept_settings


class Pairing:
    """The runs numbered `a` and `b`, of which A is the baseline."""

    def __init__(self, a: int, b: int, comparison: Comparison) -> None:
        self.a, self.b, self._pairs = a, b, comparison.pairs
        self.table = [dict(zip(HEADINGS, row, strict=True)) for row in comparison.table()]
        self.remarks = comparison.remarks()
        self.changes = {change: len(comparison.changed(change)) for change in CHANGES}

    def beside(self, run: int) -> dict[str, Any]:
        """Return the other run, and for each row of this one that changed, its row and how."""
        rows = {}
        for pair in self._pairs:
            own, other = (pair.a, pair.b) if run == self.a else (pair.b, pair.a)
            if change := pair.change:
                rows[own.number] = other.number, change
        return {"run": self.b if run == self.a else self.a, "isA": run == self.a, "rows": rows}


def pairings(runs: Sequence[Run]) -> dict[int, Pairing]:
    """Pair each run with the first, or in a sweep with the best, if they share recordings.

    The baseline itself is shown beside the first run that is paired with it.
    """
    baseline = 0
    if swept_settings(runs):
        baseline = max(range(len(runs)), key=lambda run: runs[run].summary["curve"][0]["right"])
    paired: dict[int, Pairing] = {}
    for number, run in enumerate(runs):
        if number != baseline:
            with contextlib.suppress(MismatchError):
                paired[number] = Pairing(baseline, number, compare(runs[baseline], run))
                paired.setdefault(baseline, paired[number])
    return paired
