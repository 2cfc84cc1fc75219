"""Writing the report, and reading it in Chromium, where the page's main thread is timed."""

import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

from playwright.sync_api import sync_playwright

from eval.speed.growth import Timing
from eval.speed.inputs import STORED, Inputs
from eval.speed.process import RECOGNIZER, Cost, measure

# What a reader does, and what shows that it is done.
_STEPS = {
    "Sorting": (lambda page: page.click("[data-sort=reference]"), "[aria-sort]"),
    "Filtering": (lambda page: page.select_option("#outcome", "right"), "#row-0"),
    "Opening a recording": (lambda page: page.click("#row-0"), "#player[src]"),
}


def timings(inputs: Inputs, wanted: Callable[[str], object]) -> Iterator[Timing]:
    path = inputs.folder / "report.html"
    costs = {"`report`": measure([*RECOGNIZER, "report", inputs.stored, "-o", path])}
    costs |= _browse(path)
    return (Timing(name, STORED, costs[name]) for name in filter(wanted, costs))


def _browse(path: Path) -> Iterator[tuple[str, Cost]]:
    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(120_000)
        session = page.context.new_cdp_session(page)
        session.send("Performance.enable", {"timeDomain": "threadTicks"})
        loading = {"Loading": (lambda page: page.goto(path.as_uri()), "#row-0")}
        before = 0.0
        for name, (step, sign) in (loading | _STEPS).items():
            step(page)
            page.wait_for_selector(sign)
            metrics = session.send("Performance.getMetrics")["metrics"]
            spent = next(each["value"] for each in metrics if each["name"] == "TaskDuration")
            yield name, Cost(spent - before)
            before = spent
