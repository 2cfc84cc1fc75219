"""Audio in which nobody speaks to the recogniser."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
import soxr

from recognizer.audio import RATE


def everyday_noise(noises: Sequence[np.ndarray], seconds: float) -> Iterator[np.ndarray]:
    """Yield the noises in turn, each time at another speed and level, for so long in all."""
    chooser, left = np.random.default_rng(0), round(seconds * RATE)
    for noise in itertools.cycle(noises):
        if left <= 0:
            return
        speed, decibels = chooser.uniform(0.85, 1.15), chooser.uniform(-20, 0)
        played = soxr.resample(noise, RATE * speed, RATE)[:left] * 10 ** (decibels / 20)
        left -= len(played)
        yield played.astype(np.float32)


def quiet_room(seconds: float) -> Iterator[np.ndarray]:
    """Yield a steady synthetic hiss."""
    yield np.random.default_rng(0).normal(0, 1e-3, round(seconds * RATE)).astype(np.float32)
