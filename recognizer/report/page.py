"""Evaluation runs as one page, which needs no network and no other file."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from recognizer.evaluation.comparison import CHANGES, HEADINGS, Comparison
from recognizer.evaluation.rates import Rate, percent
from recognizer.evaluation.stored import Run, open_run
from recognizer.report import template
from recognizer.report.charts import rank_chart, sweep_charts, swept_settings
from recognizer.report.listing import AUDIO_MEGABYTES, Clips, Listing, packed
from recognizer.runtime.files import HTML, check_replaceable, create, draft_of, writing

_COLOURS = 6  # of the page's style sheet; more curves that cross can't be told apart


def write_report(
    folders: Iterable[str | os.PathLike[str]],
    path: str | os.PathLike[str],
    audio_megabytes: float | None = AUDIO_MEGABYTES,
    overwrite: bool = False,
) -> None:
    """Write the page for some finished runs.

    It holds the failures' audio, and others' until there are `audio_megabytes`; with None, none.
    Without `overwrite`, it replaces no file but an earlier page.
    """
    path = Path(path)
    check_replaceable(path, overwrite, *HTML)
    runs = _told_apart(list(map(open_run, folders)))
    clips = Clips()
    listings = [Listing(run, clips) for run in runs]
    shared = {"Rate": Rate, "packed": packed, "percent": lambda rate: percent(rate) or "–"}
    page = template("page.html", **shared).generate(
        listings=listings,
        changes=CHANGES,
        runs=[listing.run for listing in listings],
        pairings=_pairings(listings),
        panels=_panels(listings),
        clips=() if audio_megabytes is None else clips.encoded(audio_megabytes),
    )
    with writing(path, "the report"):
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft_of(path) as draft, create(draft) as file:
            file.writelines(page)


def _told_apart(runs: list[Run]) -> list[Run]:
    """Runs are named after their grammars, so add the folders where that is not enough."""
    if len({run.settings.name for run in runs}) == len(runs):
        return runs
    shared = os.path.commonpath([run.folder.resolve() for run in runs])

    def renamed(run: Run) -> Run:
        name = f"{run.settings.name} in {run.folder.resolve().relative_to(shared)}"
        return replace(run, settings=replace(run.settings, name=name))

    return list(map(renamed, runs))


def _panels(listings: list[Listing]) -> list[dict[str, Any]]:
    """Return each run's charts, in which the other runs are drawn too."""
    runs = [listing.run for listing in listings]
    curves = [run.summary["curve"] for run in runs]
    tradeoffs = {
        number: listing.tradeoff
        for number, listing in enumerate(listings)
        if listing.tradeoff and all(listing.tradeoff.sizes)
    }
    drawn = tradeoffs.items() if len(runs) <= _COLOURS else ()
    return [
        {
            "ranks": rank_chart(curves, number),
            "sweeps": list(sweep_charts(runs, number)),
            "rejection": (own := tradeoffs.get(number)) and (own, own.chart(number, drawn)),
        }
        for number in range(len(runs))
    ]


class Pairing:
    """The runs numbered `a` and `b`, of which A is the baseline."""

    def __init__(self, a: int, b: int, comparison: Comparison) -> None:
        self.a, self.b, self._pairs = a, b, comparison.pairs
        self.table = [dict(zip(HEADINGS, row, strict=True)) for row in comparison.table()]
        self.remarks = comparison.remarks()
        self.changes = {change: len(comparison.changed(change)) for change in CHANGES}

    def beside(self, run: int) -> dict[str, Any]:
        """Return the other run, and for each row of this one that changed, its row and how."""
        own, other = (0, 1) if run == self.a else (1, 0)
        rows = {p.numbers[own]: (p.numbers[other], p.change) for p in self._pairs if p.change}
        return {"run": (self.a, self.b)[other], "isA": run == self.a, "rows": rows}


def _pairings(listings: Sequence[Listing]) -> dict[int, Pairing]:
    """Pair each run with the first, or in a sweep with the best, if they share recordings.

    The baseline itself is shown beside the first run that is paired with it.
    """
    runs, baseline = [listing.run for listing in listings], 0
    if swept_settings(runs):
        baseline = max(range(len(runs)), key=lambda run: runs[run].summary["curve"][0]["right"])
    paired: dict[int, Pairing] = {}
    for number in (number for number in range(len(runs)) if number != baseline):
        compared = Comparison(listings[baseline].tallies, listings[number].tallies)
        if compared.pairs and all(pair.has_one_reference() for pair in compared.pairs):
            paired[number] = Pairing(baseline, number, compared)
            paired.setdefault(baseline, paired[number])
    return paired
