"""Test the shipped particle detector on the calls, alone and with an acoustic model's fillers."""

from pathlib import Path
from typing import Annotated

import typer

from eval.corpora import DATA
from eval.prosody.particle_calls import load_calls
from eval.prosody.particle_scores import Heard, figures, judge
from recognizer.acoustic.folder import load_model
from recognizer.prosody.particles import Detector, hear
from recognizer.runtime.progress import track


def main(
    cache: Annotated[Path, typer.Argument(help="A folder for the calls' alignments.")],
    model: str = "en",
    data: Path = DATA,
) -> None:
    acoustic, detector = load_model(model), Detector.shipped()
    print("Figures are recall / precision (hits, notes, finds).")
    for part in ("dev", "test"):
        calls, alone, together = load_calls(data, [part], cache, acoustic), [], []
        for call in track(calls, "Listening", len(calls)):
            samples = call.row.samples()
            alone += judge([Heard(call, detector.hear(samples))], detector.thresholds)
            logits, thresholds = hear(samples, acoustic)
            together += judge([Heard(call, logits)], thresholds)
        print(f"{part}, the detector alone", *figures(alone), sep="\n  ")
        print(f"{part}, with the model's fillers", *figures(together), sep="\n  ", flush=True)


if __name__ == "__main__":
    typer.run(main)
