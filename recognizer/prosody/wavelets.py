"""Peaks and troughs of pitch, energy and word length, at scales from a syllable to a phrase.

A prominent word is a peak at several scales, and a boundary is a trough.
"""

import numpy as np

from recognizer.prosody.measures import Columns
from recognizer.prosody.speech import Speech

_SCALES = (6, 12, 24, 48)  # in frames
_REACH = 4  # in scales


def wavelet_features(speech: Speech) -> Columns:
    """Return each word's peak, the level at its end, and the trough up to the next one's middle."""
    edges = speech.word_edges
    middles = (edges[:-1] + edges[1:]) // 2
    columns: Columns = {}
    for name, signal in _signals(speech, middles).items():
        for scale in _SCALES:
            band = _transform(signal, scale)
            columns |= {
                f"{name} peak at {scale}": np.maximum.reduceat(band, edges[:-1]),
                f"{name} end at {scale}": band[edges[1:] - 1],
                f"{name} trough at {scale}": np.minimum.reduceat(band, middles),
            }
    return columns


def _signals(speech: Speech, middles: np.ndarray) -> Columns:
    """Scale each signal to about unit variance in read speech, so that they can be added."""
    lengths = np.log(np.diff(speech.word_edges))
    signals = {
        "pitch": speech.pitch / 3,
        "energy": 10 ** (speech.energy / 40) / 0.3,
        "length": np.interp(np.arange(len(speech.pitch)), middles, lengths) / 0.4,
    }
    return signals | {"sum": np.sum([*signals.values()], axis=0)}


def _transform(signal: np.ndarray, scale: int) -> np.ndarray:
    """Convolve with a Ricker wavelet. Beyond its edges, the signal stays at its mean."""
    reach = _REACH * scale
    time = np.arange(-reach, reach + 1) / scale
    ricker = (1 - time**2) * np.exp(-(time**2) / 2) / scale
    return np.convolve(signal - signal.mean(), ricker)[reach:-reach]
