"""How a recording's channels become one track, or a track for each speaker."""

from collections.abc import Iterable, Iterator

import numpy as np

from recognizer.audio.limits import Block
from recognizer.audio.resampling import Resampler
from recognizer.audio.speakers import band_powers, find_speakers, frame_size

_SILENT_POWER = 1e-3  # of the loudest channel's
_FAINTEST_PEAK = 1e-5  # Floats may be so much fainter that their squares vanish.
_OVERSHOOT = 2.0  # Lossy codecs and resampling pass full scale, though not by this much.


class Section:
    """The measurements of a run of blocks that have one rate and one number of channels."""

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
        self._offsets = sums / frames
        self._gain = _gain(peak)
        self._weights = _mixing_weights(products / frames - np.outer(sums, sums) / frames**2)
        self.speakers = find_speakers(np.hstack(powers)) if powers else {}

    def track(self, blocks: Iterable[Block], channel: int | None) -> Iterator[np.ndarray]:
        """Yield one channel, counted from 0, or the mixture, at 16 kHz and without any offset."""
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
