"""The data that the recipes train on."""

from pathlib import Path

import numpy as np

from recognizer.audio import read_audio

DATA = Path("../shared/data")

ENGLISH = (
    "librispeech/all.tsv",
    "an4/train.tsv",
    "calls/sentences-train.tsv",
    "calls/words-train.tsv",
)
JAPANESE = ("ja-words/all.tsv",)
SYNTHETIC_JAPANESE = ("ja-openjtalk/all.tsv", "ja-kokoro/all.tsv")


def training_noises(data: Path) -> list[np.ndarray]:
    """Return the everyday noises. The kitchen noise is for tests, and is not among them."""
    return [read_audio(path) for path in sorted((data / "noise").glob("*.opus"))]
