"""`recognizer eval --run` on one job and on two, by the clock, start-up included.

The recordings are AN4's digits from one to four, cut out and repeated. Such short clips and a
classic model are the hardest case, as the work that jobs can't share weighs most.
"""

import contextlib
import itertools
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import soundfile

from eval.speed.process import RECOGNIZER, Cost
from recognizer.audio import RATE
from recognizer.decoding.aligner import Aligner
from recognizer.evaluation.stored import open_run
from recognizer.manifest import read_manifest

_DIGITS = ("one", "two", "three", "four")
_MODEL = "en-gmm"
_CLIPS = 50
_RUNS = 7
_LOOK_SECONDS = 0.4  # Looking more often would take a share of one job's core.


def costs(data: Path, folder: Path, recordings: int) -> list[Cost]:
    """Return the median costs of one job and of two. Memory is summed over their processes."""
    rows = itertools.islice(itertools.cycle(_cut_digits(data, folder)), recordings)
    manifest, grammar = folder / "digits.tsv", folder / "digit.rules"
    manifest.write_text("\n".join(["audio\ttext", *rows]))
    grammar.write_text(f"(<digit> <--> ((:or {' '.join(_DIGITS)})))")
    command = [sys.executable, *RECOGNIZER, "eval", "-g", grammar, "-m", _MODEL, manifest]
    runs = {jobs: folder / f"digits-{recordings}-{jobs}" for jobs in ("1", "2")}
    commands = [
        [*command, "--jobs", jobs, "--run", run, "--overwrite"] for jobs, run in runs.items()
    ]
    pairs = [[_watched(each)[:3] for each in commands] for _ in range(_RUNS)]
    one, two = ({**open_run(run).summary, "speed": None} for run in runs.values())
    assert one == two, "the jobs changed the results"
    return [Cost(*each) for each in np.median(pairs, axis=0).tolist()]


def _cut_digits(data: Path, folder: Path) -> list[str]:
    """Write clips of single digits, and return their manifest rows."""
    aligner = Aligner.for_texts([], _MODEL)
    spoken = (
        (utterance, word)
        for utterance in read_manifest(data / "an4/test.tsv")
        if set(_DIGITS) & set(utterance.text.split())
        for word in aligner.align(utterance.audio, utterance.text).words
        if word.word in _DIGITS
    )
    rows = []
    for number, (utterance, word) in enumerate(itertools.islice(spoken, _CLIPS)):
        samples = utterance.samples()[round(word.start * RATE) : round(word.end * RATE)]
        soundfile.write(folder / f"{number}.wav", samples, RATE)
        rows.append(f"{number}.wav\t{word.word}")
    return rows


def _watched(command: list[str | Path]) -> Cost:
    """A library that several processes have loaded counts for each."""
    began, peak, spent = time.perf_counter(), 0, {}
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        parent = psutil.Process(process.pid)
        while process.returncode is None:
            with contextlib.suppress(psutil.Error):  # One of them has just ended.
                family = [parent, *parent.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in family))
                spent |= {each.pid: sum(each.cpu_times()[:2]) for each in family}
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(_LOOK_SECONDS)
    if process.returncode:
        raise SystemExit("eval failed")
    return Cost(sum(spent.values()), peak / 2**20, time.perf_counter() - began)
