"""The detector of interpausal phrases, so that the acoustic model need not hear the pauses.

A frame is loud where the level of any of four bands stands out from that band's recent minimum.
That holds at any volume and in steady noise. The detector errs towards speech and leaves margins:
the pause model still decides where the pauses are.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy import fft

from recognizer.audio import RATE
from recognizer.runtime.kernels import kernel

FRAME = RATE // 50  # samples
# In frames:
_SMOOTHING = 3
_MEMORY = 125  # over which the background is the least level
_OPENING = 50  # The background of the first frames is that of all these.
_BEFORE, _AFTER = 10, 10  # the margins
_GAP = 20  # that ends a phrase; no less than the two margins
_SHORTEST = 4  # loud ones in a phrase, since a click smeared by the smoothing has three
_LONGEST = 1000

_BAND_EDGES = np.array([100, 500, 1200, 2600, 6000]) * FRAME // RATE
_STANDS_OUT = 10 ** (np.array([10.0, 9.0, 8.0, 7.0]) / 10)  # A narrow band wavers more.
_FAINTEST = 10 ** (-40 / 10)  # of the phrase's loudest frame, for a frame to count at its edges
_WINDOW = np.hanning(FRAME + 2)[1:-1].astype(np.float32)


class Phrase(NamedTuple):
    """Samples at 16 kHz, and the number of the first in the recording."""

    first: int
    samples: np.ndarray

    @property
    def end(self) -> int:
        return self.first + len(self.samples)

    def levels(self, frames: int) -> np.ndarray:
        """Return the level of a voice's loudest bands in decibels, for so many equal frames."""
        whole = np.pad(self.samples, (0, -len(self.samples) % FRAME))
        levels = 10 * np.log10(_band_powers(whole)[:, :2].sum(axis=1) + 1e-30)
        return levels[np.arange(frames) * len(levels) // frames]


class PhraseDetector:
    """Finds the same phrases however the samples are cut into chunks, in bounded memory."""

    def __init__(self) -> None:
        self.end = 0  # of the samples so far
        self._first = 0  # the frame at which all that is held begins
        self._samples = np.empty(0, np.float32)
        self._powers = np.empty((0, len(_STANDS_OUT)))
        self._next = 0  # the frame, of those held, from which no phrase has been given out
        self._open: int | None = None  # the frame of the recording at which an open phrase begins

    @property
    def under_way(self) -> Phrase | None:
        """The phrase that has begun and not yet ended, as far as it goes."""
        if self._open is None:
            return None
        start = max(self._open - self._first, self._next)
        return self._phrase(start, len(self._powers)) if start < len(self._powers) else None

    def skip_to(self, sample: int) -> None:
        """Begin no phrase before this sample."""
        self._next = max(self._next, sample // FRAME - self._first)

    def phrases(self, chunks: Iterable[np.ndarray]) -> Iterator[Phrase]:
        """Yield the phrases of a whole recording."""
        for chunk in chunks:
            yield from self.feed(chunk)
        yield from self.finish()

    def feed(self, chunk: np.ndarray) -> list[Phrase]:
        """Return the phrases that this chunk completes."""
        self.end += len(chunk)
        self._samples = np.concatenate([self._samples, chunk], dtype=np.float32)
        new = self._samples[len(self._powers) * FRAME : len(self._samples) // FRAME * FRAME]
        self._powers = np.vstack([self._powers, _band_powers(new)])
        return self._phrases(ended=False) if self.end >= _OPENING * FRAME and len(new) else []

    def finish(self) -> list[Phrase]:
        """Return the phrases that are left at the end of the recording."""
        if self.end < _OPENING * FRAME:  # One tightly cut word has no background to stand out of.
            return [Phrase(0, self._samples)] if self.end and np.ptp(self._samples) else []
        return self._phrases(ended=True)

    def _phrases(self, ended: bool) -> list[Phrase]:
        level, loud = _loudness(self._powers, _STANDS_OUT, _OPENING if self._first == 0 else 0)
        phrases, count = [], len(level)
        while len(own := self._next + np.flatnonzero(loud[self._next :])):
            own = own[: np.argmax(np.diff(own, append=count + 2 * _GAP) > _GAP) + 1]
            if own[-1] - own[0] >= _LONGEST:
                earliest = own[0] + _LONGEST // 2
                end = earliest + level[earliest : own[0] + _LONGEST].argmin()
                start = max(self._next, own[0] - _BEFORE)
            elif ended or count - own[-1] > _GAP:
                clear = own[level[own] >= _FAINTEST * level[own].max()]
                start, end = max(self._next, clear[0] - _BEFORE), clear[-1] + 1 + _AFTER
                if len(clear) < _SHORTEST:
                    loud[: own[-1] + 1], self._next = False, own[-1] + 1
                    continue
            else:
                break
            phrases.append(self._phrase(start, end))
            self._next = end if own[-1] - own[0] >= _LONGEST else max(end, own[-1] + 1)
        self._open = int(self._first + own[0] - _BEFORE) if len(own) and not ended else None
        self._forget(own[0] if len(own) else count)
        return phrases

    def _phrase(self, start: int, end: int) -> Phrase:
        return Phrase(int(self._first + start) * FRAME, self._samples[start * FRAME : end * FRAME])

    def _forget(self, wanted: int) -> None:
        """Drop what the frames from `wanted` on need neither as margin nor as background."""
        self._next = max(self._next, wanted - _BEFORE)
        if (spent := self._next - _MEMORY - _SMOOTHING) > 0:
            self._samples, self._powers = self._samples[spent * FRAME :], self._powers[spent:]
            self._first, self._next = self._first + spent, self._next - spent


def phrases_of(chunks: Iterable[np.ndarray]) -> Iterator[Phrase]:
    return PhraseDetector().phrases(chunks)


def _band_powers(samples: np.ndarray) -> np.ndarray:
    """Each row depends on its own frame alone, to the last bit."""
    spectra = fft.rfft(samples.reshape(-1, FRAME) * _WINDOW)[:, : _BAND_EDGES[-1]]
    power = spectra.real.astype(float) ** 2 + spectra.imag.astype(float) ** 2
    return np.add.reduceat(power, _BAND_EDGES[:-1], axis=1)


def _loudness(
    powers: np.ndarray, ratios: np.ndarray, opening: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return each frame's smoothed power in all bands together, and whether the frame is loud."""
    level, loud = np.zeros(len(powers)), np.zeros(len(powers), bool)
    _compare_bands(powers, ratios, opening, np.empty(len(powers)), level, loud)
    return level, loud


@kernel
def _compare_bands(
    powers: np.ndarray,
    ratios: np.ndarray,
    opening: int,
    smoothed: np.ndarray,
    level: np.ndarray,
    loud: np.ndarray,
) -> None:
    frames = len(powers)
    for band in range(len(ratios)):
        for frame in range(frames):
            smoothed[frame] = 0
            for earlier in range(frame - _SMOOTHING + 1, frame + 1):
                smoothed[frame] += powers[abs(earlier), band]
        for frame in range(frames):
            least = smoothed[frame]
            for other in range(max(0, frame - _MEMORY), max(frame, opening)):
                least = min(least, smoothed[other])
            level[frame] += smoothed[frame]
            loud[frame] |= smoothed[frame] > ratios[band] * least
