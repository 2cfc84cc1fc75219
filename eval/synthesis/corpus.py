"""A corpus folder that can be read while it grows, and resumed after an interruption."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from eval.synthesis.sound import Samples, in_faint_noise, write

_HEADER = "audio\tspeaker\ttext\tphones\n"


@dataclass(frozen=True)
class Utterance:
    speech: Samples
    speaker: str
    text: str
    phones: str


def grow(
    folder: Path,
    numbers: Iterable[int],
    draw: Callable[[np.random.Generator], Utterance],
    seed: int,
    margin: float,
) -> None:
    """Add the numbered utterances that `all.tsv` lacks, each with `margin` seconds around it.

    An utterance depends on the seed and its number alone, so several processes can share a
    folder if their numbers differ.
    """
    manifest = _open_manifest(folder)
    done = {line.split("\t")[0] for line in manifest.read_text("utf-8").splitlines()}
    for number in numbers:
        audio = f"audio/{number:05d}.opus"
        if audio in done:
            continue
        rng = np.random.default_rng([seed, number])
        utterance = draw(rng)
        write(folder / audio, in_faint_noise(utterance.speech, margin, rng))
        # The row follows its file and is a single write, so the manifest is always whole.
        with manifest.open("a", encoding="utf-8") as file:
            file.write(f"{audio}\t{utterance.speaker}\t{utterance.text}\t{utterance.phones}\n")


def _open_manifest(folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    manifest = folder / "all.tsv"
    if not manifest.exists():
        manifest.write_text(_HEADER, "utf-8")
    return manifest
