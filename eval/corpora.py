"""The data that the recipes train on."""

import zlib
from pathlib import Path

import numpy as np

from recognizer.audio import read_audio
from recognizer.manifest import Utterance

DATA = Path("../shared/data")

ENGLISH = (
    "librispeech/all.tsv",
    "an4/train.tsv",
    "calls/sentences-train.tsv",
    "calls/words-train.tsv",
)
JAPANESE = ("ja-words/all.tsv",)
SYNTHETIC_JAPANESE = ("ja-openjtalk/all.tsv", "ja-kokoro/all.tsv")

_HELD_OUT = {
    "dev": ("craft-coffee-shop", "hotel-room", "paul-s-place", "tile-dormitory"),
    "test": ("gold-coffee-shop", "ranch-house", "msb-brick", "little-church", "venetian-home"),
}
# One speaker in so many is kept out of the hybrid models' training, to fit the verdict on.
_ONE_IN = {"librispeech": 14, "accents": 4, "an4": 7, "commands": 2, "ja-words": 25}
_ONE_IN["untranscribed"] = 7  # a part of `en-crowd`, whose held-out recordings are talk to reject


def is_held_out(row: Utterance, manifest: Path) -> bool:
    """A corpus that names no speakers is divided by recording."""
    one_in = _ONE_IN.get(manifest.parent.name) or _ONE_IN.get(manifest.stem)
    return bool(one_in and zlib.crc32((row.speaker or row.audio.name).encode()) % one_in == 0)


def training_noises(data: Path) -> list[np.ndarray]:
    """Return the everyday noises. The kitchen noise is for tests, and is not among them."""
    return [read_audio(path) for path in sorted((data / "noise").glob("*.opus"))]


def rooms(data: Path, part: str) -> list[np.ndarray]:
    """Return the impulse responses of one part: train, dev or test. No building is in two."""

    def part_of(name: str) -> str:
        held = (p for p, buildings in _HELD_OUT.items() if any(b in name for b in buildings))
        return next(held, "train")

    files = sorted((data / "rooms").glob("*.flac"))
    return [read_audio(path) for path in files if part_of(path.name) == part]
