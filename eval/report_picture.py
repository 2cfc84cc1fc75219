"""The README's picture of the report: `python -m eval.report_picture docs/report.png`.

It shows the synthetic sample coffee.flac, opened in Chromium.
"""

import io
import shutil
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from recognizer.evaluation.experiment import Experiment
from recognizer.evaluation.setups import Setup
from recognizer.options import Options
from recognizer.report.page import write_report

_SAMPLES = Path(__file__).parents[1] / "samples"
_SAID = "can i have a large latte with oat milk please"


def page_in(folder: Path) -> Path:
    manifest, run, page = folder / "samples.tsv", folder / "run", folder / "report.html"
    manifest.write_text(f"audio\ttext\n{_SAMPLES / 'coffee.flac'}\t{_SAID}\n", "utf-8")
    setup = Setup("coffee", str(_SAMPLES / "coffee.gram"), options=Options(n_best=3))
    Experiment([setup], manifest).store([run])
    write_report([run], page)
    return page


def screenshot(path: Path) -> bytes:
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1040, "height": 1000}, offline=True)
        page.set_default_timeout(120_000)
        page.goto(path.as_uri())
        page.click("#row-0")
        page.wait_for_selector("#player[src]")
        page.wait_for_function("() => $('player').readyState")
        return page.locator("#recording").screenshot(style="dialog::backdrop { background: #fff }")


def main(out: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        picture = Image.open(io.BytesIO(screenshot(page_in(Path(folder)))))
    picture.convert("RGB").quantize(256, Image.Quantize.FASTOCTREE).save(out, optimize=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
