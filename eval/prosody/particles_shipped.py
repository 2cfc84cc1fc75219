"""Test the shipped particle detector on the calls, alone and with an acoustic model's fillers."""

from pathlib import Path
from typing import Annotated

import typer

from eval.corpora import DATA
from eval.prosody.particle_calls import load_calls
from eval.prosody.particle_scores import Heard, figures, judge
from recognizer.acoustic.folder import load_model
from recognizer.prosody.particles import detector, filler_logits, hear
from recognizer.runtime.progress import track


def main(
    cache: Annotated[Path, typer.Argument(help="A folder for the calls' alignments.")],
    model: str = "en",
    part: str = "test",
    data: Path = DATA,
) -> None:
    acoustic, (_, thresholds) = load_model(model), detector()
    calls, heard = load_calls(data, [part], cache, acoustic), []
    for call in track(calls, "Listening", len(calls)):
        samples = call.row.samples()
        heard.append(Heard(call, hear(samples), filler_logits(samples, acoustic)))
    alone = [each._replace(fillers=None) for each in heard]
    print("Figures are recall / precision (hits, notes, finds).")
    for title, own in {"The detector alone": alone, "With the model's fillers": heard}.items():
        print(title, *figures(judge(own, thresholds)), sep="\n  ")


if __name__ == "__main__":
    typer.run(main)
