"""What a recording's level tells: where its turns are, and when it holds no speech at all."""

import itertools
import sys
from collections.abc import Iterable, Iterator

import numpy as np

from recognizer.audio import RATE, Stream, join

LONGEST_UNCUT_SECONDS = 60
LONGEST_TURN_SECONDS = 120
TURN_SILENCE_SECONDS = 1.5  # a little more than the longest pause

_FRAME = RATE // 20
_STEADY_DECIBELS = 3


def split_turns(stream: Stream) -> Iterator[tuple[int, np.ndarray]]:
    """Yield each turn's place in the recording and its samples. Together they cover it.

    One pass over the stream finds the silences and another cuts, so only a turn is held.
    """
    pieces = _cut(stream(), itertools.repeat(LONGEST_UNCUT_SECONDS * RATE))
    opening = list(itertools.islice(pieces, 2))
    if len(opening) == 1:
        yield 0, join(opening)
        return
    starts = _turn_starts(np.concatenate([*map(_levels, itertools.chain(opening, pieces))]))
    for first, samples in zip(starts, _cut(stream(), np.diff(starts)), strict=False):
        yield first, join([samples])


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


def _cut(blocks: Iterable[np.ndarray], lengths: Iterable[int]) -> Iterator[np.ndarray]:
    """Regroup blocks into pieces of these lengths, and a last one of whatever remains."""
    sizes = itertools.chain(lengths, [sys.maxsize])
    size, held = next(sizes), np.empty(0, np.float32)
    for block in blocks:
        held = np.concatenate([held, block]) if len(held) else block
        while len(held) > size:
            yield held[:size]
            size, held = next(sizes), held[size:]
    yield held


def _turn_starts(level: np.ndarray) -> list[int]:
    peak = np.percentile(level, 99.5)
    floor = max(np.percentile(level, 10), peak - 60)
    loud = np.flatnonzero(level > floor + max(5, 0.4 * (peak - floor)))
    long_gap = np.diff(loud) > TURN_SILENCE_SECONDS * RATE / _FRAME
    cuts = [0, *((loud[:-1] + loud[1:])[long_gap] // 2).tolist(), len(level)]
    return [s * _FRAME for a, b in itertools.pairwise(cuts) for s in _shorten(level, a, b)]


def _shorten(level: np.ndarray, first: int, end: int) -> list[int]:
    """Return where to begin pieces of a turn that is too long: at its quietest moments."""
    longest = LONGEST_TURN_SECONDS * RATE // _FRAME
    starts = [first]
    while end - starts[-1] > longest:
        earliest = starts[-1] + longest // 2
        smoothed = np.convolve(level[earliest : starts[-1] + longest], np.ones(9), "valid")
        starts.append(earliest + 4 + int(smoothed.argmin()))
    return starts
