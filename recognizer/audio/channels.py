"""How a recording's channels become one track, or a track for each speaker.

The ratio between two channels' powers hardly varies if they hear one speaker, whatever their gains,
phases and delays. With a speaker on each, it swings one way and the other.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from recognizer.audio.resampling import Block, Resampler

_SILENT_POWER = 1e-3  # of the loudest channel's
_FAINTEST_PEAK = 1e-5  # Floats may be so much fainter that their squares vanish.
_SLIGHT_OFFSET = 0.02  # of the peak
_OVERSHOOT = 2.0  # Lossy codecs and resampling pass full scale, though not by this much.

_FRAME_SECONDS = 0.05
_BAND_EDGES = np.linspace(150, 1950, 19)  # in Hz: where voiced speech is strong
_SWING_DECIBELS = 17  # Crosstalk 10 dB down gives 20, and spaced microphones in a hall up to 12.
_OWN_SHARE = 0.3  # of a channel's energy, which must be its own speaker's
_ACTIVE_POWER = 4  # times the channel's floor
_ACTIVE_FRAMES = 5
_FAINTEST_SPEECH = 1e-4  # of the loudest channel's peak
_CROSSTALK_MARGIN = 4  # times the power that the other channels would explain
_WIDEST_DECIBELS = 100


class Mixer:
    """The measurements of a recording's channels, by which they become tracks."""

    def __init__(self, blocks: Iterable[Block]) -> None:
        frames, peak, powers = 0, 0.0, []
        for samples, self.rate, _ in blocks:
            if not frames:
                self.channels = len(samples)
                sums, products = np.zeros(self.channels), np.zeros((self.channels,) * 2)
                rest = samples[:, :0]
            frames += samples.shape[1]
            peak = max(peak, float(samples.max()), -float(samples.min()))
            sums += samples.sum(axis=1, dtype=np.float64)
            # Not `@`: BLAS leaves its threads spinning, which costs more than decoding the file.
            products += np.einsum("if,jf->ij", samples, samples, dtype=np.float64)
            if self.channels > 1:
                rest = np.hstack([rest, samples])
                powers.append(band_powers(rest, self.rate))
                rest = rest[:, powers[-1].shape[1] * frame_size(self.rate) :]
        self.seconds = frames / self.rate
        # A slight offset stays, so that a file's samples are the very ones that a stream would get.
        self._offsets = np.where(np.abs(sums / frames) > _SLIGHT_OFFSET * peak, sums / frames, 0)
        self._gain = _gain(peak)
        self._weights = _mixing_weights(products / frames - np.outer(sums, sums) / frames**2)
        self.speakers = find_speakers(np.hstack(powers)) if powers else {}

    def track(self, blocks: Iterable[Block], channel: int | None) -> Iterator[np.ndarray]:
        """Yield one channel, counted from 0, or the mixture, at 16 kHz."""
        shares = self._weights if channel is None else np.arange(self.channels) == channel
        weights = (shares * self._gain).astype(np.float32)
        offsets = self._offsets.astype(np.float32)[:, None]
        gains = None if channel is None else self.speakers.get(channel)
        resampler, done = Resampler(self.rate), 0
        for block in blocks:
            samples = np.einsum("cf,c", block.samples - offsets, weights)
            if gains is not None:
                frames = (done + np.arange(len(samples))) / frame_size(self.rate)
                samples *= np.interp(frames - 0.5, np.arange(len(gains)), gains)
            done += len(samples)
            yield resampler.feed(samples)
        yield resampler.finish()


def _gain(peak: float) -> float:
    if peak > _OVERSHOOT:  # Some programs save floats on the scale of 16-bit integers.
        return 1 / peak
    return _FAINTEST_PEAK / peak if 0 < peak < _FAINTEST_PEAK else 1


def _mixing_weights(covariance: np.ndarray) -> np.ndarray:
    """Average the channels that hold sound, each in phase with the loudest."""
    powers = covariance.diagonal().clip(min=0)
    loudest = powers.argmax()
    sounding = powers >= _SILENT_POWER * powers[loudest]
    signs = np.where(covariance[loudest] < -1e-9 * powers[loudest], -1.0, 1.0)
    return signs * sounding / sounding.sum()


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
    active = levels > np.maximum(_ACTIVE_POWER * floors, _FAINTEST_SPEECH * levels.max())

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
