"""Time and memory at ten times the audio, as whole processes: `python -m eval.speed.audio`.

The recordings repeat samples/coffee.flac, a synthetic sentence, over faint noise. With short gaps
they are one sentence of a grammar that takes any number of orders. With long gaps they have turns.
"""

import json
import math
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
import typer

from eval.speed.process import measure

SAMPLE = Path(__file__).parents[2] / "samples" / "coffee.flac"
SAID = "can i have a large latte with oat milk please"
COMMAND = ["-m", "recognizer", "decode", "--json", "-m", "{model}", "-g", "{grammar}", "{audio}"]
UNCUT = [
    "-c",
    "import json, sys, recognizer\n"
    "print(json.dumps(recognizer.Recognizer(*sys.argv[1:3]).decode(sys.argv[3]).to_json()))",
    *("{grammar}", "{model}", "{audio}"),
]


class Case(NamedTuple):
    name: str
    seconds: float
    gap_seconds: float
    arguments: list[str] = COMMAND


CASES = [
    Case("One sentence", 4, 0),
    Case("One sentence", 40, 0),
    Case("Turns", 360, 2),
    Case("Turns", 3600, 2),
    Case("The longest turn", 120, 0),
    Case("The longest sentence, by `Recognizer.decode`", 300, 0, UNCUT),
]


def main(model: str = "en-gmm") -> None:
    print("| Recording | Audio, s | CPU s | Peak MB | Orders right |\n|---|---:|---:|---:|---:|")
    with tempfile.TemporaryDirectory() as folder:
        grammar, audio = Path(folder, "orders.gram"), Path(folder, "orders.flac")
        rules = SAMPLE.with_suffix(".gram").read_text("utf-8").replace("public ", "")
        grammar.write_text(f"{rules}public <orders> = <order>+;\n", "utf-8")
        names = {"model": model, "grammar": grammar, "audio": audio}
        measure([part.format(**names | {"audio": SAMPLE}) for part in COMMAND])  # fills the caches
        for case in CASES:
            orders = _record(audio, case)
            cost = measure([part.format(**names) for part in case.arguments])
            results = map(json.loads, cost.lines)
            right = sum(r["hypotheses"][0]["text"].count(SAID) for r in results if r["accepted"])
            print(
                f"| {case.name} | {soundfile.info(audio).duration:,.0f} | {cost.cpu_seconds:.1f} "
                f"| {cost.megabytes:.0f} | {right} of {orders} |",
                flush=True,
            )


def _record(path: Path, case: Case) -> int:
    """Write an order at a time, since a child's peak memory counts this process's too."""
    speech, rate = soundfile.read(SAMPLE)
    orders = math.floor(case.seconds / (len(speech) / rate + case.gap_seconds))
    order = np.pad(speech, (0, round(case.gap_seconds * rate)))
    random = np.random.default_rng(0)
    with soundfile.SoundFile(path, "w", rate, 1) as file:
        for _ in range(orders):
            file.write(order + random.normal(0, 2e-4, len(order)))
    return orders


if __name__ == "__main__":
    typer.run(main)
