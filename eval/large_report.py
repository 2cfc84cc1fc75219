"""A run's report at 10,000 recordings, in Chromium: `python -m eval.large_report RUN FOLDER`.

The run's results are repeated. Each copy has its own stretch of its file, and so its own audio.
"""

import itertools
import shutil
import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from playwright.sync_api import sync_playwright

from recognizer.evaluation.journal import write_run
from recognizer.evaluation.outcome import Outcome
from recognizer.evaluation.stored import Run, open_run
from recognizer.report.page import write_report

RECORDINGS = 10_000
# What a reader does, and what shows that it is done.
STEPS = {
    "sort": (lambda page: page.click("[data-sort=reference]"), "[aria-sort]"),
    "filter": (lambda page: page.select_option("#outcome", "failed"), "#row-0"),
    "open a recording": (lambda page: page.click("#row-0"), "#player[src]"),
}


def copies(run: Run) -> Iterator[Outcome]:
    for number, outcome in zip(range(RECORDINGS), itertools.cycle(run.outcomes())):
        name, stretch = f"{number}-{outcome.utterance.audio.stem}", (number * 1e-9, None)
        yield replace(outcome, utterance=replace(outcome.utterance, id=name, stretch=stretch))


def browse(path: Path) -> None:
    """Print the CPU time of the page's main thread, which is what a reader waits for."""
    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(120_000)
        session = page.context.new_cdp_session(page)
        session.send("Performance.enable", {"timeDomain": "threadTicks"})
        loading = {"load": (lambda page: page.goto(path.absolute().as_uri()), "#row-0")}
        before = 0.0
        for name, (step, sign) in (loading | STEPS).items():
            step(page)
            page.wait_for_selector(sign)
            metrics = session.send("Performance.getMetrics")["metrics"]
            spent = next(each["value"] for each in metrics if each["name"] == "TaskDuration")
            print(f"{name}: {spent - before:.2f} CPU s")
            before = spent
        print(f"{page.locator('script[id^=clip]').count()} recordings have their audio")


def main(source: str, folder: str) -> None:
    run, path = open_run(source), Path(folder, "report.html")
    large = write_run(Path(folder, "run"), run.settings, copies(run), overwrite=True)
    began = time.process_time()
    write_report([large.folder], path)
    failures = RECORDINGS - large.summary["curve"][0]["right"]
    seconds, megabytes = time.process_time() - began, path.stat().st_size / 1e6
    print(f"{failures} failures: {megabytes:.1f} MB, written in {seconds:.0f} CPU s")
    browse(path)


if __name__ == "__main__":
    main(*sys.argv[1:])
