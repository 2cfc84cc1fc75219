"""Batches of scenes. A fixed encoder hears each once, since that costs most."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import safetensors.numpy

from recognizer.acoustic.encoder import Encoder, Weights
from recognizer.acoustic.hybrid import LONGEST_WINDOW
from recognizer.runtime.files import replace_file
from recognizer.runtime.progress import track
from recognizer.runtime.workers import in_parallel
from recognizer.training.augment import Source, scene

Batch = Callable[[], Weights]  # gives `inputs`, `labels` and `languages`

_WINDOWS = (100, 200, 300, 300, 400, 400, 600, 600, 800, 1200, LONGEST_WINDOW)


@dataclass(frozen=True)
class Batches:
    """Each batch has about `seconds` of scenes, and follows from its number alone."""

    sources: Sequence[Source]
    noises: Sequence[np.ndarray]
    encoder: Encoder
    seconds: int = 20

    def fresh(self, numbers: range) -> list[Batch]:
        """Return batches of spectrograms, for training the encoder too."""
        return [partial(self._scenes, number) for number in numbers]

    def stored(self, numbers: range, folder: Path, jobs: int) -> list[Batch]:
        """Return batches of the encoder's outputs. Write those that the folder lacks."""
        files = {number: folder / f"{number}.safetensors" for number in numbers}
        missing = [number for number in numbers if not files[number].exists()]

        def encode(number: int) -> bytes:
            batch = self._scenes(number)
            layers = [self.encoder.encode(mel) for mel in batch["inputs"]]
            batch["inputs"] = np.stack(layers, axis=1).astype(np.float16)
            return safetensors.numpy.save(batch)

        encoded = track(in_parallel(encode, missing, jobs), "Encoding", len(missing))
        for number, content in zip(missing, encoded, strict=True):
            replace_file(files[number], content)
        return [partial(safetensors.numpy.load_file, file) for file in files.values()]

    def _scenes(self, number: int) -> Weights:
        random = np.random.default_rng(number)
        frames = int(random.choice(_WINDOWS))
        shares = np.array([source.share for source in self.sources])
        rows = max(1, 100 * self.seconds // frames)
        drawn = [self.sources[s] for s in random.choice(len(shares), rows, p=shares / shares.sum())]
        mels, labels = zip(*(scene(s, frames, self.noises, random) for s in drawn), strict=True)
        return {
            "inputs": np.array(mels, np.float32, order="C"),
            "labels": np.array(labels, np.int64),
            "languages": np.array([source.language for source in drawn]),
        }
