"""How `recognizer eval` scales: its time on one job and two, and its memory as manifests grow.

    python -m eval.scaling ../shared/data

Each figure is of the whole command, start-up and the stored run included. The recordings are AN4's
digits from one to four, cut out and repeated. Such short clips and a classic model are the hardest
case, as the work that jobs can't share weighs most.
"""

import contextlib
import itertools
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Annotated, NamedTuple

import psutil
import soundfile
import typer

from recognizer import align
from recognizer.audio import RATE
from recognizer.evaluation.stored import open_run
from recognizer.manifest import read_manifest

DIGITS = ("one", "two", "three", "four")
MODEL = "en-gmm"
_CLIPS = 50


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # the peak of all the command's processes together


def main(
    data: Path,
    small: Annotated[int, typer.Option(help="Recordings in the smaller manifest.")] = 1000,
    large: Annotated[int, typer.Option(help="And in the larger.")] = 10_000,
) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        rows = _cut_digits(data, folder)
        (folder / "digit.rules").write_text(f"(<digit> <--> ((:or {' '.join(DIGITS)})))")
        _cost(folder, rows, 1, 1)  # compiles the kernels, if need be
        costs = {}
        print("| Recordings | Jobs | Seconds | Peak memory (MB) |\n|---:|---:|---:|---:|")
        for size, jobs in itertools.product((small, large), (1, 2)):
            seconds, megabytes = costs[size, jobs] = _cost(folder, rows, size, jobs)
            print(f"| {size:,} | {jobs} | {seconds:.1f} | {megabytes:.0f} |", flush=True)
        one, two = (open_run(folder / f"{large}-{jobs}").summary for jobs in (1, 2))
    assert {**one, "speed": None} == {**two, "speed": None}, "the jobs changed the results"
    print(f"\nTwo jobs are {costs[large, 1].seconds / costs[large, 2].seconds:.2f} times as fast.")
    for jobs in (1, 2):
        growth = costs[large, jobs].megabytes / costs[small, jobs].megabytes - 1
        print(f"With --jobs {jobs}, memory grows by {growth:.1%}.")


def _cut_digits(data: Path, folder: Path) -> list[str]:
    """Write clips of single digits, and return their manifest rows."""
    spoken = (
        (utterance, word)
        for utterance in read_manifest(data / "an4/test.tsv")
        if set(DIGITS) & set(utterance.text.split())
        for word in align(utterance.audio, utterance.text, MODEL).words
        if word.word in DIGITS
    )
    rows = []
    for number, (utterance, word) in enumerate(itertools.islice(spoken, _CLIPS)):
        samples = utterance.samples()[round(word.start * RATE) : round(word.end * RATE)]
        soundfile.write(folder / f"{number}.wav", samples, RATE)
        rows.append(f"{number}.wav\t{word.word}")
    return rows


def _cost(folder: Path, rows: list[str], size: int, jobs: int) -> Cost:
    manifest = folder / f"{size}.tsv"
    manifest.write_text("\n".join(["audio\ttext", *itertools.islice(itertools.cycle(rows), size)]))
    command = [
        sys.executable,
        "-m",
        "recognizer",
        "eval",
        "-g",
        folder / "digit.rules",
        "-m",
        MODEL,
    ]
    command += ["--jobs", str(jobs), "--run", folder / f"{size}-{jobs}", manifest]
    began, peak = time.perf_counter(), 0
    process = psutil.Popen(command, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with contextlib.suppress(psutil.Error):  # One of them has just ended.
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(each.memory_info().rss for each in family))
        time.sleep(0.2)
    if process.returncode:
        raise SystemExit(process.returncode)
    return Cost(time.perf_counter() - began, peak / 1e6)


if __name__ == "__main__":
    typer.run(main)
