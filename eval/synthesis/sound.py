"""Samples at the recogniser's rate: trimming, padding and writing them."""

from pathlib import Path

import numpy as np
import soundfile
from numpy.typing import NDArray

RATE = 16_000
Samples = NDArray[np.float32]

_PEAK = 0.7
_AUDIBLE = 0.005  # of the peak
_FAINT_NOISE = 3e-4
# libsndfile maps levels 0 to 1 onto 256 to 6 kbit/s, so this is 24 kbit/s.
_OPUS_LEVEL = 0.928


def trimmed(samples: Samples) -> Samples:
    """Cut off the outer silences."""
    audible = np.flatnonzero(np.abs(samples) > _AUDIBLE * np.abs(samples).max())
    return samples[audible[0] : audible[-1] + 1]


def silence(seconds: float) -> Samples:
    return np.zeros(round(seconds * RATE), np.float32)


def in_faint_noise(speech: Samples, margin: float, rng: np.random.Generator) -> Samples:
    """Level speech, add `margin` seconds at each end, and noise: no microphone records zeros."""
    levelled = speech * (_PEAK / np.abs(speech).max())
    padded = np.concatenate([silence(margin), levelled, silence(margin)])
    return padded + rng.normal(0, _FAINT_NOISE, len(padded)).astype(np.float32)


def write(path: Path, samples: Samples) -> None:
    """Write Ogg Opus, or whichever other format the suffix names."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".opus":
        soundfile.write(path, samples, RATE, "OPUS", format="OGG", compression_level=_OPUS_LEVEL)
    else:
        soundfile.write(path, samples, RATE)
