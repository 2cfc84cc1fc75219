"""Batches of training scenes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from recognizer.acoustic.graph import LONGEST_WINDOW
from recognizer.training.augment import Surroundings, scene
from recognizer.training.clips import Source

# In frames, from one tightly cut word to the longest window.
_LENGTHS = (28, 44, 64, 100, 140, 180, 180, 240, 240, 300, 300, 360, 360, 440, 440, 520, 640)


class Batch(NamedTuple):
    mels: np.ndarray  # [scene, band, frame]
    labels: np.ndarray  # [scene, frame]
    languages: np.ndarray  # [scene]


@dataclass(frozen=True)
class Batches:
    """Each batch has about `seconds` of scenes of one length, and follows from its number alone."""

    sources: Sequence[Source]
    surroundings: Surroundings
    seconds: int = 30

    def __getitem__(self, number: int) -> Batch:
        random = np.random.default_rng(number)
        frames = int(random.choice([*_LENGTHS, LONGEST_WINDOW]))
        shares = np.array([source.share for source in self.sources])
        rows = max(1, 100 * self.seconds // frames)
        drawn = [self.sources[s] for s in random.choice(len(shares), rows, p=shares / shares.sum())]
        scenes = (scene(source, frames, self.surroundings, random) for source in drawn)
        mels, labels = zip(*scenes, strict=True)
        languages = np.array([source.language for source in drawn])
        return Batch(np.array(mels, np.float32), np.array(labels, np.int64), languages)
