"""MFCC front ends: the project's own at 9 ms, and HTK's for imported models."""

import functools
from dataclasses import dataclass

import numpy as np
import python_speech_features as psf
from scipy import fft

from recognizer.audio import RATE

_WINDOW = RATE * 25 // 1000
_FFT = 512
_BLOCK = 2048  # frames analysed at a time, to bound memory
_DITHERED = 60 * RATE  # samples, before the dither repeats
_PEAK = 16384  # recordings are scaled to this, so that dither is as faint in all of them
_SPEECH_RANGE = 7.0  # in log energy: 30 dB


@dataclass(frozen=True)
class FrontEnd:
    """A feature vector, in terms of HTK's qualifiers. The defaults are the project's own.

    With `speech_mean`, the cepstral mean is taken over the loud frames, so that it doesn't depend
    on how much silence the recording has.
    """

    frame_seconds: float = 0.009
    filters: int = 24
    cepstra: int = 12
    zeroth: bool = False  # _0
    energy: bool = True  # _E
    static_energy: bool = True  # not _N
    derivatives: int = 2  # _D, _A, _T
    zero_mean: bool = True  # _Z
    speech_mean: bool = True

    @property
    def size(self) -> int:
        static = self.cepstra + self.zeroth + self.energy
        return static * (1 + self.derivatives) - (not self.static_energy)

    def features(self, samples: np.ndarray) -> np.ndarray:
        """Return a row for each frame. Frame `t` is centred on the time `t + 0.5` frames."""
        bands, energy = self._filter_bank(samples)
        cepstra = psf.lifter(fft.dct(bands, norm="ortho")[:, : self.cepstra + 1], 22)
        cepstra[:, 0] *= np.sqrt(2)  # HTK scales the zeroth coefficient like the others
        energy -= energy.max()
        if self.zero_mean:
            counted = energy >= _least_speech(energy) if self.speech_mean else slice(None)
            cepstra -= cepstra[counted].mean(axis=0)
        static = [cepstra[:, 1:], *[cepstra[:, :1]] * self.zeroth, *[1 + energy] * self.energy]
        parts = [np.column_stack(static)]
        for _ in range(self.derivatives):
            parts.append(_delta(parts[-1]))
        if not self.static_energy:
            parts[0] = parts[0][:, :-1]
        return np.hstack(parts, dtype=np.float32)

    def _filter_bank(self, samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each frame's log mel magnitudes and its log energy."""
        hop = round(self.frame_seconds * RATE)
        margin = (_WINDOW - hop) // 2
        signal = np.pad(samples / (np.abs(samples).max() or 1) * _PEAK, (margin, _WINDOW), "edge")
        for first in range(0, len(signal), _DITHERED):
            signal[first : first + _DITHERED] += _dither()[: len(signal) - first]
        emphasised = psf.sigproc.preemphasis(signal, 0.97)
        frames = np.lib.stride_tricks.sliding_window_view(emphasised, _WINDOW)[::hop]
        frames = frames[: max(1, len(samples) // hop)]
        window, filters = np.hamming(_WINDOW).astype(np.float32), _mel_filters(self.filters)
        bands, energy = [], []
        for first in range(0, len(frames), _BLOCK):
            block = frames[first : first + _BLOCK] * window
            bands.append(np.abs(fft.rfft(block, _FFT)) @ filters)
            energy.append(np.einsum("ij,ij->i", block, block))
        return np.log(np.vstack(bands)), np.log(np.concatenate(energy))


def _least_speech(energy: np.ndarray) -> float:
    """Speech is near the loudest frame, at 0, and nearer to that than to the background."""
    return max(-_SPEECH_RANGE, 0.6 * float(np.percentile(energy, 10)))


@functools.cache
def _dither() -> np.ndarray:
    """Digital silence has no logarithm. The seed keeps a file's result the same every time."""
    return np.random.default_rng(0).standard_normal(_DITHERED, np.float32)


@functools.cache
def _mel_filters(count: int) -> np.ndarray:
    """Triangles on the mel scale. The library's own snap to FFT bins, and HTK's don't."""
    centres, step = np.linspace(0, psf.hz2mel(RATE / 2), count + 2, retstep=True)
    bins = psf.hz2mel(fft.rfftfreq(_FFT, 1 / RATE))
    return np.maximum(0, 1 - np.abs(bins[:, None] - centres[1:-1]) / step).astype(np.float32)


def _delta(values: np.ndarray) -> np.ndarray:
    """The regression over two frames each way; the library's loops over frames in Python."""
    padded = np.pad(values, ((2, 2), (0, 0)), "edge")
    return (padded[3:-1] - padded[1:-3] + 2 * (padded[4:] - padded[:-4])) / 10
