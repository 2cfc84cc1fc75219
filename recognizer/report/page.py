"""Evaluation runs as one page, which needs no network and no other file."""

import math
import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import jinja2

from recognizer.evaluation.rates import Rate, percent
from recognizer.evaluation.stored import Run, open_run
from recognizer.report.clips import AUDIO_MEGABYTES, Clips
from recognizer.report.listing import Listing
from recognizer.runtime.files import GENERATOR, HTML, check_replaceable, create, draft_of, writing

CAUSES = {
    "grammar": ("Grammar", "The reference is not in the grammar."),
    "search": ("Search", "The reference scores better, but was pruned."),
    "model": ("Model", "A wrong sentence scores better."),
    "rejection": ("Rejection", "The first entry is right, but was rejected."),
    "acceptance": ("False accept", "The reference is empty, but a sentence was accepted."),
    "audio": ("Audio", "The recording can't be read."),
    "unknown": (
        "Unknown",
        "Decoding failed, or the reference could not be scored.",
    ),
}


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
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__), autoescape=True, trim_blocks=True
    )
    templates.globals.update(Rate=Rate, percent=lambda rate: percent(rate) or "–")
    page = templates.get_template("page.html").generate(
        generator=GENERATOR,
        listings=listings,
        causes=CAUSES,
        lowest=_lowest_rate([listing.run for listing in listings]),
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


def _lowest_rate(runs: list[Run]) -> int:
    """Return where the curves' axis begins, so that its four steps are round numbers."""
    lowest = min(run.summary["curve"][0]["interval"][0] for run in runs)
    needed = math.ceil((100 - lowest) / 4)
    return 100 - 4 * next(step for step in (1, 2, 5, 10, 15, 20, 25) if step >= needed)
