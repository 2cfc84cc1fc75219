"""Mel-frequency cepstral coefficients, as a `FrontEnd` describes them.

python-speech-features gives the pre-emphasis, spectrum, mel scale, lifter and delta regression.
Its `mfcc` can't stand for the whole, as HTK pads no last frame, filters magnitudes and not
powers, doesn't snap its filters to FFT bins, and takes the energy from the waveform.
"""

import functools

import numpy as np
import python_speech_features as psf
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from recognizer.acoustic.features import FrontEnd
from recognizer.audio import RATE

_WINDOW = RATE * 25 // 1000
_FFT = 512
_BLOCK = 64  # frames analysed at a time, so that they stay in the processor's cache
_DITHERED = 60 * RATE  # samples, before the dither repeats
_PEAK = 16384  # recordings are scaled to this, so that dither is as faint in all of them
_SPEECH_RANGE = 7.0  # in log energy: 30 dB
_ESCALE, _SILFLOOR = 0.1, float(np.log(1e5))  # HTK's defaults; the floor is 50 dB down
_HAMMING = np.hamming(_WINDOW).astype(np.float32)
# The library's regression loops over frames in Python, so its weights are applied to all at once.
_REGRESSION = psf.delta(np.eye(5, dtype=np.float32), 2)[2]


def mfcc(front_end: FrontEnd, samples: np.ndarray) -> np.ndarray:
    bands, energy = _filter_bank(front_end, samples)
    cepstra = bands @ _cepstral_transform(front_end.filters, front_end.cepstra)
    energy -= energy.max()
    if front_end.zero_mean:
        counted = energy >= _least_speech(energy) if front_end.speech_mean else slice(None)
        cepstra -= cepstra[counted].mean(axis=0)
    if front_end.htk_energy:
        energy = _ESCALE * np.maximum(energy, -_SILFLOOR)
    energy += front_end.peak_energy
    static = [cepstra[:, 1:], *[cepstra[:, :1]] * front_end.zeroth, *[energy] * front_end.energy]
    parts = [np.column_stack(static).astype(np.float32)]
    for _ in range(front_end.derivatives):
        parts.append(_delta(parts[-1]))
    if not front_end.static_energy:
        parts[0] = parts[0][:, :-1]
    return np.hstack(parts)


def _filter_bank(front_end: FrontEnd, samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each frame's log mel magnitudes and its log energy."""
    hop = round(front_end.frame_seconds * RATE)
    count = max(1, len(samples) // hop)
    signal = _dithered(samples, margin=(_WINDOW - hop) // 2)
    frames = sliding_window_view(psf.sigproc.preemphasis(signal, 0.97), _WINDOW)[::hop][:count]
    if front_end.htk_energy:
        raw = sliding_window_view(signal, _WINDOW)[::hop][:count]
    bands, energy = np.empty((count, front_end.filters)), np.empty(count)
    padded = np.zeros((_BLOCK, _FFT))  # numpy's FFT is fastest on doubles that need no padding
    for first in range(0, count, _BLOCK):
        block = slice(first, first + _BLOCK)
        windowed = frames[block] * _HAMMING
        padded[: len(windowed), :_WINDOW] = windowed
        spectra = psf.sigproc.magspec(padded[: len(windowed)], _FFT)
        bands[block] = spectra @ _mel_filters(front_end.filters)
        measured = raw[block] if front_end.htk_energy else windowed
        energy[block] = np.vecdot(measured, measured)
    return np.log(bands), np.log(energy)


def _least_speech(energy: np.ndarray) -> float:
    """Speech is near the loudest frame, at 0, and nearer to that than to the background."""
    return max(-_SPEECH_RANGE, 0.6 * float(np.percentile(energy, 10)))


def _dithered(samples: np.ndarray, margin: int) -> np.ndarray:
    """Scale and pad a recording, and add faint noise, since digital silence has no logarithm."""
    signal = np.pad(samples, (margin, _WINDOW), "edge").astype(np.float32, copy=False)
    signal /= max(samples.max(), -samples.min()) or 1
    signal *= _PEAK
    for first in range(0, len(signal), _DITHERED):
        signal[first : first + _DITHERED] += _dither()[: len(signal) - first]
    return signal


@functools.cache
def _dither() -> np.ndarray:
    """The seed keeps a file's result the same every time."""
    return np.random.default_rng(0).standard_normal(_DITHERED, np.float32)


@functools.cache
def _mel_filters(count: int) -> np.ndarray:
    """Return triangles on the mel scale, FFT bins by filters."""
    centres, step = np.linspace(0, psf.hz2mel(RATE / 2), count + 2, retstep=True)
    bins = psf.hz2mel(fft.rfftfreq(_FFT, 1 / RATE))
    return np.maximum(0, 1 - np.abs(bins[:, None] - centres[1:-1]) / step)


@functools.cache
def _cepstral_transform(filters: int, cepstra: int) -> np.ndarray:
    """Return the DCT and the lifter as one matrix. The zeroth coefficient comes first."""
    transform = psf.lifter(fft.dct(np.eye(filters), norm="ortho")[:, : cepstra + 1], 22)
    transform[:, 0] *= np.sqrt(2)  # HTK scales it like the others.
    return transform


def _delta(values: np.ndarray) -> np.ndarray:
    padded = values.take(np.arange(-2, len(values) + 2), axis=0, mode="clip")
    return np.tensordot(_REGRESSION, [padded[at : at + len(values)] for at in range(5)], 1)
