"""What the particle detector hears: a row for every 20 ms of the telephone band."""

import numpy as np
import soxr
from scipy import fft

from recognizer.acoustic.mel import HOP, log_mel
from recognizer.audio import RATE

ROW = 2 * HOP
ROW_SECONDS = ROW / RATE
BANDS = 15  # of four mel bands each, up to 3.7 kHz; they are the first columns of a spectral row

_TELEPHONE_RATE = 8000
_BURSTS = 8  # in a row, since a click lasts a few milliseconds
_PERIODS = slice(_TELEPHONE_RATE // 400, _TELEPHONE_RATE // 60)
_VOICING_WINDOW = 320
_BLOCK = 1000  # rows analysed at a time, so that a long recording takes little memory
_BACKGROUND = 15  # the percentile that stands for it


def whole_rows(samples: np.ndarray) -> np.ndarray:
    """Pad to a whole number of rows, and to one at least."""
    return np.pad(samples, (0, -len(samples) % ROW if len(samples) else ROW))


def telephone_band(samples: np.ndarray) -> np.ndarray:
    """Drop what the training calls lack, and pad to a whole number of rows."""
    narrow = soxr.resample(whole_rows(samples), RATE, _TELEPHONE_RATE)
    return soxr.resample(narrow, _TELEPHONE_RATE, RATE)


def spectral_rows(samples: np.ndarray) -> np.ndarray:
    """Return the spectrum above the background and below the peak, bursts, and voicing."""
    mel = 4 * log_mel(samples)[: 4 * BANDS].T  # in powers of ten
    bands = np.log10((10**mel).reshape(-1, 2, BANDS, 4).mean(axis=(1, 3)))
    change = np.diff(samples, prepend=samples[:1]).reshape(len(bands), _BURSTS, -1) ** 2
    power = change.mean(axis=2)
    bursts = np.log10(power + 1e-7 * power.max() + 1e-20)
    columns = [
        bands - np.percentile(bands, _BACKGROUND, axis=0),
        (bands - bands.max()) / 2 + 2,
        np.sort(bursts, axis=1)[:, [0, _BURSTS // 2, -1]] - np.percentile(bursts, _BACKGROUND),
        np.diff(bursts.ravel(), prepend=bursts[0, 0]).reshape(bursts.shape).max(axis=1),
        4 * _voicing(samples[:: RATE // _TELEPHONE_RATE]) - 1,
    ]
    return np.column_stack(columns).astype(np.float32)


def _voicing(narrow: np.ndarray) -> np.ndarray:
    """Return the height of the autocorrelation's peak at a voice's period."""
    hop = ROW * _TELEPHONE_RATE // RATE
    padded = np.pad(narrow, (_VOICING_WINDOW - hop) // 2)
    frames = np.lib.stride_tricks.sliding_window_view(padded, _VOICING_WINDOW)[::hop]
    return np.concatenate(
        [_peaks(frames[at : at + _BLOCK]) for at in range(0, len(frames), _BLOCK)]
    )


def _peaks(frames: np.ndarray) -> np.ndarray:
    correlation = fft.irfft(np.abs(fft.rfft(frames, 512)) ** 2)
    return correlation[:, _PERIODS].max(axis=1) / (correlation[:, 0] + 1e-12)
