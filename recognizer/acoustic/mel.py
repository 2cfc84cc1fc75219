"""The log mel spectrogram that Whisper's encoder takes."""

import functools

import numpy as np
from numpy import fft

from recognizer.audio import RATE

BANDS = 80
HOP = RATE // 100
_WINDOW = 400
_HANN = np.hanning(_WINDOW + 1)[:-1].astype(np.float32)
_BLOCK = 1000  # frames analysed at a time, so that a long recording takes little memory
_PEAK = 0.5
_RANGE = 8.0  # in powers of ten below the loudest point


def log_mel(samples: np.ndarray) -> np.ndarray:
    """Return bands by frames, whatever the recording's level. Frame `t` is centred on `t + 0.5`."""
    scaled = samples / (np.abs(samples).max() or 1) * np.float32(_PEAK)
    signal = np.pad(scaled, ((_WINDOW - HOP) // 2, _WINDOW))
    frames = np.lib.stride_tricks.sliding_window_view(signal, _WINDOW)[::HOP]
    frames = frames[: max(1, len(samples) // HOP)]
    bands = np.hstack(
        [_log_bands(frames[at : at + _BLOCK]) for at in range(0, len(frames), _BLOCK)]
    )
    return (np.maximum(bands, bands.max() - _RANGE) + 4) / 4


def _log_bands(frames: np.ndarray) -> np.ndarray:
    power = np.abs(fft.rfft(frames * _HANN)) ** 2
    return np.log10(np.maximum(_filters() @ power.T, 1e-10))


@functools.cache
def _filters() -> np.ndarray:
    """Triangles of equal area on Slaney's mel scale, which is linear up to 1 kHz (15 mel)."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE / 2000) / step, BANDS + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp((mels - 15) * step))
    bins = fft.rfftfreq(_WINDOW, 1 / RATE)
    corners = np.lib.stride_tricks.sliding_window_view(edges, 3)
    return np.array([np.interp(bins, c, [0, 2 / (c[2] - c[0]), 0]) for c in corners], np.float32)
