"""What a recording's level tells: where its turns are, and when it holds no speech at all."""

import itertools

import numpy as np

from recognizer.audio import RATE

LONGEST_UNCUT_SECONDS = 60
LONGEST_TURN_SECONDS = 120
TURN_SILENCE_SECONDS = 1.5  # a little more than the longest pause

_FRAME = RATE // 20
_STEADY_DECIBELS = 3


def turn_bounds(samples: np.ndarray) -> list[tuple[int, int]]:
    """Return each turn's first sample and its end. Together they cover the recording."""
    if len(samples) <= LONGEST_UNCUT_SECONDS * RATE:
        return [(0, len(samples))]
    level = _levels(samples)
    peak = np.percentile(level, 99.5)
    floor = max(np.percentile(level, 10), peak - 60)
    loud = np.flatnonzero(level > floor + max(5, 0.4 * (peak - floor)))
    long_gap = np.diff(loud) > TURN_SILENCE_SECONDS * RATE / _FRAME
    cuts = [0, *((loud[:-1] + loud[1:])[long_gap] // 2).tolist(), len(level)]
    starts = [s * _FRAME for a, b in itertools.pairwise(cuts) for s in _shorten(level, a, b)]
    return list(itertools.pairwise([*starts, len(samples)]))


def is_steady(samples: np.ndarray) -> bool:
    """Tell whether a recording is digital silence, hiss or hum: too even in level to be speech."""
    level = _levels(samples)
    if len(level) < 10:
        return not samples.any()
    # Digital silence at the edges says nothing about the sound between.
    sounding = level[np.convolve(level < level.max() - 70, np.ones(3), "same") == 0]
    return len(sounding) >= 10 and sounding.max() - np.percentile(sounding, 5) < _STEADY_DECIBELS


def _levels(samples: np.ndarray) -> np.ndarray:
    frames = samples[: len(samples) // _FRAME * _FRAME].reshape(-1, _FRAME)
    return 10 * np.log10(np.einsum("ij,ij->i", frames, frames) + 1e-30)


def _shorten(level: np.ndarray, first: int, end: int) -> list[int]:
    """Return where to begin pieces of a turn that is too long: at its quietest moments."""
    longest = LONGEST_TURN_SECONDS * RATE // _FRAME
    starts = [first]
    while end - starts[-1] > longest:
        earliest = starts[-1] + longest // 2
        smoothed = np.convolve(level[earliest : starts[-1] + longest], np.ones(9), "valid")
        starts.append(earliest + 4 + int(smoothed.argmin()))
    return starts
