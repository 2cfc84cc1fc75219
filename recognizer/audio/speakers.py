"""Which channels of a recording hold different speech, and when each hears only crosstalk.

The ratio between two channels' powers hardly varies if they hear one speaker, whatever their gains,
phases and delays. With a speaker on each, it swings one way and the other.
"""

import numpy as np

_FRAME_SECONDS = 0.05
_BAND_EDGES = np.linspace(150, 1950, 19)  # in Hz: where voiced speech is strong
_SWING_DECIBELS = 17  # Crosstalk 10 dB down gives 20, and spaced microphones in a hall up to 12.
_OWN_SHARE = 0.3  # of a channel's energy, which must be its own speaker's
_ACTIVE_POWER = 4  # times the channel's floor
_ACTIVE_FRAMES = 5
_SILENT_POWER = 1e-4  # of the loudest channel's peak
_CROSSTALK_MARGIN = 4  # times the power that the other channels would explain
_WIDEST_DECIBELS = 100


def frame_size(rate: float) -> int:
    return round(_FRAME_SECONDS * rate)


def band_powers(samples: np.ndarray, rate: float) -> np.ndarray:
    """Return the power in whole frames of samples, as channels by frames by bands."""
    size = frame_size(rate)
    count = samples.shape[1] // size
    frames = samples[:, : count * size].reshape(len(samples), count, size)
    frames = (frames - frames.mean(axis=2, keepdims=True)) * np.hanning(size).astype(np.float32)
    edges = (_BAND_EDGES * size / rate).astype(int)
    spectra = np.abs(np.fft.rfft(frames, norm="forward")[..., : edges[-1]])
    return np.add.reduceat(spectra**2, edges[:-1], axis=2)


def find_speakers(powers: np.ndarray) -> dict[int, np.ndarray]:
    """Return the loudest channel of each different speech, with a gain for each of its frames that
    mutes the others' crosstalk. Steady noise is no speech."""
    powers = _pooled(powers)
    levels = powers.sum(axis=2)
    if not levels.any():
        return {}
    floors = np.percentile(levels[:, levels.any(axis=0)], 10, axis=1, keepdims=True)
    active = levels > np.maximum(_ACTIVE_POWER * floors, _SILENT_POWER * levels.max())

    def lead(a: int, b: int) -> int:
        return _lead(powers[a, active[a]], powers[b, active[a]])

    speakers: list[int] = []
    for c in np.argsort(-(levels * active).sum(axis=1), kind="stable").tolist():
        sounding = active[c].sum() >= _ACTIVE_FRAMES
        if sounding and all(lead(c, s) + lead(s, c) > _SWING_DECIBELS for s in speakers):
            speakers.append(c)
    gains = {}
    for c in sorted(speakers):
        crosstalk = sum(levels[s] * 10 ** (-lead(s, c) / 10) for s in speakers if s != c)
        gains[c] = (levels[c] >= _CROSSTALK_MARGIN * crosstalk) | (crosstalk <= floors[c] / 2)
    return gains


def _pooled(powers: np.ndarray) -> np.ndarray:
    """Add each frame's neighbours to it, so that a delay between microphones matters little."""
    pooled = powers.copy()
    pooled[:, 1:] += powers[:, :-1]
    pooled[:, :-1] += powers[:, 1:]
    return pooled


def _lead(own: np.ndarray, other: np.ndarray) -> int:
    """Return by how many decibels a channel passes another, where its speech is most its own."""
    least = np.finfo(np.float32).tiny
    decibels = 10 * (np.log10(own + least) - np.log10(other + least))
    steps = np.rint(_WIDEST_DECIBELS - decibels).clip(0, 2 * _WIDEST_DECIBELS).astype(np.uint8)
    energy = np.bincount(steps.ravel(), own.ravel()).cumsum()
    return _WIDEST_DECIBELS - int(energy.searchsorted(_OWN_SHARE * energy[-1]))
