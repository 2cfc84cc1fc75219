"""How large a recording may be, and the blocks in which it is read."""

from typing import NamedTuple

import numpy as np

from recognizer.errors import AudioError

MAX_CHANNELS = 64
MAX_SECONDS = 4 * 3600
BLOCK_SAMPLES = 1 << 20


class Block(NamedTuple):
    samples: np.ndarray  # channels by frames
    rate: float
    start: float  # in seconds

    @property
    def end(self) -> float:
        return self.start + self.samples.shape[1] / self.rate


def check_channels(channels: int) -> None:
    if channels > MAX_CHANNELS:
        raise AudioError(f"the recording has {channels} channels; the limit is {MAX_CHANNELS}")


def check_length(seconds: float, most: float) -> None:
    if seconds > most + 1e-6:
        limit = f"{most / 3600:g} hours" if most > 3600 else f"{most:g} s"
        raise AudioError(f"the recording lasts over {limit}; split it into parts")
