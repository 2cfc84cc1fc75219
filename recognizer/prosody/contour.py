"""Pitch and energy, frame by frame.

Pitch comes from Boersma's method: a frame's autocorrelation, divided by that of its window.
"""

from dataclasses import dataclass

import numpy as np
import soxr
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from recognizer.audio import RATE

FRAME_SECONDS = 0.01
REFERENCE_HERTZ = 100  # zero semitones
LOWEST_HERTZ, HIGHEST_HERTZ = 60, 600

_RATE = 8000
_HOP = round(_RATE * FRAME_SECONDS)
_WINDOW = np.hanning(_RATE * 45 // 1000).astype(np.float32)
_FFT = 512
_BLOCK = 256  # frames analysed at a time, to stay within the processor's cache

_HERTZ = fft.rfftfreq(_FFT, 1 / _RATE)
_LAGS = np.arange(_RATE // HIGHEST_HERTZ - 1, _RATE // LOWEST_HERTZ + 2)
_HARMONICS = ((_HERTZ > 45) / (1 + (_HERTZ / 900) ** 4)).astype(np.float32)
_TELEPHONE_BAND = slice(*np.searchsorted(_HERTZ, (250, 3400)))

_CANDIDATES = 5
_OCTAVE_COST = 0.04  # a multiple of the period correlates as well as the period itself
_HEIGHT_BONUS = _OCTAVE_COST * np.log2(_LAGS[-1] / _LAGS[1:-1], dtype=np.float32)
_STRAY_COST = 0.025  # for each semitone away from the pitch round about
_NEIGHBOURS = 15  # voiced frames on either side
_VOICED = 0.55  # autocorrelation
_FAINTEST = 1e-3  # of the loudest frame's power in the harmonics; hum is periodic too
_SHORTEST_RUN = 3


@dataclass(frozen=True, eq=False)
class Contour:
    """A recording's pitch and energy. Frame `t` is centred on the time `t + 0.5` frames.

    `pitch` is in semitones above 100 Hz, and NaN where unvoiced. `energy` is in decibels, within
    the telephone band so that it means the same for every channel.
    """

    pitch: np.ndarray
    energy: np.ndarray

    @classmethod
    def of(cls, samples: np.ndarray) -> "Contour":
        """Analyse 16 kHz samples."""
        frames = _frames(soxr.resample(samples.astype(np.float32), RATE, _RATE, "LQ"))
        blocks = (_analyse(frames[at : at + _BLOCK]) for at in range(0, len(frames), _BLOCK))
        energy, power, pitches, strengths = map(np.concatenate, zip(*blocks, strict=True))
        strengths[power < power.max() * _FAINTEST] = 0
        return cls(_track(pitches, strengths), energy)

    @property
    def voiced(self) -> np.ndarray:
        return ~np.isnan(self.pitch)

    @property
    def times(self) -> np.ndarray:
        return (np.arange(len(self.energy)) + 0.5) * FRAME_SECONDS


def _frames(samples: np.ndarray) -> np.ndarray:
    count = max(1, -(-len(samples) // _HOP))
    padded = np.pad(samples, ((len(_WINDOW) - _HOP) // 2, len(_WINDOW)))
    return sliding_window_view(padded, len(_WINDOW))[::_HOP][:count]


def _power(frames: np.ndarray) -> np.ndarray:
    spectrum = fft.rfft(frames, _FFT)
    return spectrum.real**2 + spectrum.imag**2


def _autocorrelation(power: np.ndarray) -> np.ndarray:
    products = fft.irfft(power)
    return products[..., _LAGS] / (products[..., :1] + 1e-20)


_OF_WINDOW = _autocorrelation(_power(_WINDOW))


def _analyse(frames: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return each frame's energy, power in the harmonics, candidate pitches, and strengths."""
    power = _power((frames - frames.mean(axis=1, keepdims=True)) * _WINDOW)
    mean_square = power[:, _TELEPHONE_BAND].sum(axis=1) * 2 / (_FFT * np.sum(_WINDOW**2))
    harmonics = power * _HARMONICS
    lags, strengths = _peaks(_autocorrelation(harmonics) / _OF_WINDOW)
    semitones = 12 * np.log2(_RATE / lags / REFERENCE_HERTZ)
    return 10 * np.log10(mean_square + 1e-14), harmonics.sum(axis=1), semitones, strengths


def _peaks(correlation: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the lags and heights of each row's best peaks, from parabolas through them."""
    before, at, after = correlation[:, :-2], correlation[:, 1:-1], correlation[:, 2:]
    is_peak = (at > before) & (at >= after)
    merit = is_peak * (at + _HEIGHT_BONUS)
    best = np.argpartition(-merit, _CANDIDATES, axis=1)[:, :_CANDIDATES]
    rows = np.arange(len(best))[:, None]
    before, at, after, is_peak = (values[rows, best] for values in (before, at, after, is_peak))
    shift = is_peak * (after - before) / np.maximum(2 * (2 * at - before - after), 1e-9)
    return _LAGS[1:-1][best] + shift, is_peak * np.minimum(at + shift * (after - before) / 4, 1)


def _track(pitches: np.ndarray, strengths: np.ndarray) -> np.ndarray:
    """Choose a candidate for each frame: first alone, then near the median of its neighbours."""
    merits = np.where(strengths > 0, strengths + _OCTAVE_COST * pitches / 12, -np.inf)
    alone = _choose(pitches, strengths, merits)
    voiced = np.flatnonzero(~np.isnan(alone))
    if not len(voiced):
        return alone
    windows = sliding_window_view(
        np.pad(alone[voiced], _NEIGHBOURS, "reflect"), 2 * _NEIGHBOURS + 1
    )
    expected = np.interp(np.arange(len(alone)), voiced, np.median(windows, axis=1))
    return _choose(pitches, strengths, merits - _STRAY_COST * np.abs(pitches - expected[:, None]))


def _choose(pitches: np.ndarray, strengths: np.ndarray, merits: np.ndarray) -> np.ndarray:
    """Return the best candidates, or NaN where they are weak or form no smooth run."""
    best = np.arange(len(merits)), merits.argmax(axis=1)
    pitch = np.where(strengths[best] >= _VOICED, pitches[best], np.nan)
    runs = np.cumsum(~(np.abs(np.diff(pitch, prepend=np.nan)) < 2))
    return np.where(np.bincount(runs)[runs] >= _SHORTEST_RUN, pitch, np.nan)
