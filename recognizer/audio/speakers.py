"""Which channels of a recording hold the same speech.

The ratio between two channels' powers hardly varies if they hear one speaker, whatever their gains,
phases and delays. With a speaker on each, it swings one way and the other.
"""

import numpy as np

FRAME_SECONDS = 0.1

_BAND_EDGES = np.geomspace(150, 2000, 11)  # in Hz: where voiced speech is strong
_SWING_DECIBELS = 18  # Crosstalk 10 dB down gives 20.
_OWN_SHARE = 0.3  # of a channel's energy, which must be its own speaker's
_ACTIVE_POWER = 6  # times the channel's floor
_ACTIVE_FRAMES = 2
_SILENT_POWER = 1e-5  # of the loudest channel's peak


def band_powers(samples: np.ndarray, rate: float) -> np.ndarray:
    """Return the power in whole frames of samples, as channels by frames by bands."""
    size = frame_size(rate)
    frames = samples[:, : samples.shape[1] // size * size].reshape(len(samples), -1, size)
    frames = (frames - frames.mean(axis=2, keepdims=True)) * np.hanning(size).astype(np.float32)
    edges = (_BAND_EDGES * size / rate).astype(int)
    spectra = np.abs(np.fft.rfft(frames)[..., : edges[-1]]).astype(np.float64)
    return np.add.reduceat(spectra**2, edges[:-1], axis=2)


def frame_size(rate: float) -> int:
    return round(FRAME_SECONDS * rate)


def find_speakers(powers: np.ndarray) -> list[int]:
    """Return the loudest channel of each different speech. Steady noise is no speech."""
    levels = powers.sum(axis=2)
    if not levels.any():
        return []
    floors = np.percentile(levels[:, levels.any(axis=0)], 10, axis=1, keepdims=True)
    active = levels > np.maximum(_ACTIVE_POWER * floors, _SILENT_POWER * levels.max())
    speech = powers * active[..., None]
    speakers: list[int] = []
    for channel in np.argsort(-speech.sum(axis=(1, 2)), kind="stable").tolist():
        if active[channel].sum() >= _ACTIVE_FRAMES and all(
            _lead(speech[channel], powers[other]) + _lead(speech[other], powers[channel])
            > _SWING_DECIBELS
            for other in speakers
        ):
            speakers.append(channel)
    return sorted(speakers)


def _lead(speech: np.ndarray, other: np.ndarray) -> float:
    """Return by how many decibels a channel passes another, where its speech is most its own."""
    own, other = speech[speech > 0], other[speech > 0]
    ratios = own / (other + 1e-12 * own)
    lead = np.quantile(ratios, 1 - _OWN_SHARE, weights=own, method="inverted_cdf")
    return 10 * float(np.log10(lead))
