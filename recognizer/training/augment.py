"""Batches of training scenes: each a phrase in another voice, room, noise and channel."""

import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import soundfile
import soxr
from numpy.random import Generator
from scipy import signal

from recognizer.acoustic.features import BANDS, HOP, log_mel
from recognizer.acoustic.graphs import LONGEST_WINDOW
from recognizer.audio import RATE
from recognizer.training.clips import SILENCE, Clip
from recognizer.training.noise import colour, equalise, loudest_power, pick

# A speed moves pitch, formants and tempo together, which makes men, women and children of any
# speaker. A tempo changes the pace alone.
SPEEDS, TEMPOS = (0.85, 1.25), (0.8, 1.25)
_NOISE_ONLY = 0.04

# In frames, from one tightly cut word to the longest window.
_LENGTHS = (28, 44, 64, 100, 140, 180, 180, 240, 240, 300, 300, 360, 360, 440, 440, 520, 640)


@dataclass(frozen=True)
class Surroundings:
    """Backgrounds, and synthetic rooms."""

    noises: Sequence[np.ndarray]

    def surround(self, clip: Clip, random: Generator) -> tuple[np.ndarray, Clip]:
        """Return a scene: a log mel spectrogram, and the clip that labels its frames."""
        samples = clip.samples
        if random.random() < 0.38:
            samples = reverberate(samples, self.room(random))
        if random.random() < 0.7:
            samples = colour(samples, random, decibels=random.uniform(1, 5))
        if silent := random.random() < _NOISE_ONLY:
            samples = np.zeros_like(samples)
            clip = Clip(samples, np.full_like(clip.labels, SILENCE))
        if silent or random.random() < 0.8:
            samples = with_noise(samples, *self.noise(len(samples), random))
        return spectrogram(transmit(samples, random), len(clip.labels), random), clip

    def noise(self, length: int, random: Generator) -> tuple[np.ndarray, float]:
        """Return a stretch of a background, and by how many decibels speech is louder."""
        noise = pick(self.noises, random)
        noise = noise.take(random.integers(len(noise)) + np.arange(length), mode="wrap")
        return noise, random.uniform(0, 22) if random.random() < 0.5 else random.uniform(22, 55)

    def room(self, random: Generator) -> np.ndarray:
        """Return an impulse response."""
        length = int(RATE * random.uniform(0.1, 1.0))
        tail = random.standard_normal(length) * np.logspace(0, -3, length)
        tail[: random.integers(20, 200)] = 0
        tail *= 10 ** (-random.uniform(-6, 15) / 20) / np.linalg.norm(tail)
        tail[0] = 1
        return tail


def batch_shape(seconds: int, random: Generator) -> tuple[int, int]:
    """Return how many scenes of one length make about `seconds`, and their frames."""
    frames = int(random.choice([*_LENGTHS, LONGEST_WINDOW]))
    return max(1, 100 * seconds // frames), frames


def phrase(
    draw: Callable[[int, Generator], Clip],
    frames: int,
    random: Generator,
    speeds: tuple[float, float] = SPEEDS,
    tempos: tuple[float, float] = TEMPOS,
) -> Clip:
    """Return samples in another voice. The labels and words are as paced to `frames` frames."""
    speed = random.triangular(speeds[0], 1, speeds[1])
    pace = random.uniform(*tempos) * speed**0.5
    clip = draw(round(frames * pace), random)
    at = ((np.arange(frames) + 0.5) * len(clip.labels) / frames).astype(int)
    samples = soxr.resample(clip.samples.astype(np.float32), speed, 1, "LQ")
    return Clip(samples, clip.labels[at], np.searchsorted(at, clip.words), clip.texts)


def with_noise(samples: np.ndarray, noise: np.ndarray, decibels: float) -> np.ndarray:
    gain = (loudest_power(samples) / loudest_power(noise)) ** 0.5 * 10 ** (-decibels / 20)
    return samples + noise * np.float32(gain)


def reverberate(samples: np.ndarray, response: np.ndarray) -> np.ndarray:
    """Play a sound in a room. The direct sound keeps its time."""
    direct = int(np.argmax(np.abs(response) > 0.4 * np.abs(response).max()))
    heard = signal.fftconvolve(samples, response[: direct + len(samples)].astype(np.float32))
    return heard[direct : direct + len(samples)]


def transmit(samples: np.ndarray, random: Generator) -> np.ndarray:
    """Pass the sound through an overdriven input, a narrow band, coarse steps or a codec."""
    samples = samples / (np.abs(samples).max() or 1)
    if random.random() < 0.08:
        samples = np.clip(samples * 10 ** random.uniform(0.1, 1), -1, 1)
    if (band := random.random()) < 0.35:
        low = random.uniform(50, 400)
        high = random.uniform(3200, 3900) if band < 0.22 else random.uniform(4000, 7500)
        edges = np.array([0, low, high, high + 200])
        samples = equalise(samples, edges, np.array([-random.uniform(0, 50), 0, 0, -90]))
    if (coding := random.random()) < 0.03:
        samples = np.round(samples * (steps := random.uniform(30, 300))) / steps
    elif coding < 0.1:
        samples = _through_mp3(samples, random)
    return samples


def _through_mp3(samples: np.ndarray, random: Generator) -> np.ndarray:
    file, level = io.BytesIO(), random.uniform(0.6, 0.99)
    soundfile.write(file, samples * 0.7, RATE, format="MP3", compression_level=level)
    file.seek(0)
    return soundfile.read(file, dtype="float32")[0][: len(samples)]


def spectrogram(samples: np.ndarray, frames: int, random: Generator) -> np.ndarray:
    """Change the pace, bend the frequency axis a little, and hide bands and moments."""
    tempo = len(samples) / HOP / frames
    mel = _interpolate(log_mel(samples).T, (np.arange(frames) + 0.5) * tempo - 0.5).T
    bands = np.arange(BANDS)
    bend = np.interp(bands, np.linspace(0, BANDS - 1, 5), np.pad(random.normal(0, 1, 3), 1))
    mel = _interpolate(mel, bands + bend) + np.float32(random.uniform(-0.15, 0.1))
    if random.random() < 0.6:
        for low, width in random.integers((BANDS, 12), size=(2, 2)):
            mel[low : low + width] = mel[low : low + width].sum() / max(1, mel[low:][:width].size)
        for start, width in random.integers((frames, 7), size=(frames // 150, 2)):
            mel[:, start : start + width] = mel.mean()
    return mel


def _interpolate(rows: np.ndarray, positions: np.ndarray) -> np.ndarray:
    positions = np.clip(positions, 0, len(rows) - 1.001)
    below = positions.astype(int)
    part = (positions - below)[:, None].astype(np.float32)
    return rows[below] * (1 - part) + rows[below + 1] * part
