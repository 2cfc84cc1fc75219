"""Training scenes: labelled clips strung together, in another voice, room, noise and channel."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import soundfile
import soxr
from numpy.random import Generator
from scipy import ndimage, signal

from recognizer.acoustic.mel import BANDS, HOP, log_mel
from recognizer.audio import RATE
from recognizer.training.labels import PAUSE_COLUMNS, SILENCE
from recognizer.training.noise import background, colour, equalise, loudest_power, pick

_NOISE_ONLY = 0.03
_LEAST_PAUSE = 8  # frames, for a pause to be lengthened or given a filler


class Clip(NamedTuple):
    """A recording as 16-bit samples, and a label for each frame of it."""

    samples: np.ndarray
    labels: np.ndarray

    def cut(self, first: int, end: int) -> "Clip":
        return Clip(self.samples[first * HOP : end * HOP], self.labels[first:end])


@dataclass(frozen=True)
class Source:
    """A corpus, how often to draw from it, and how far to vary it.

    `speed` moves pitch, formants and tempo together, which makes men, women and children of any
    speaker. `tempo` changes the pace alone. Clips that `run_on` are joined without pauses.
    """

    clips: Sequence[Clip]
    language: int = 0
    share: float = 1.0
    speed: tuple[float, float] = (0.85, 1.25)
    tempo: tuple[float, float] = (0.85, 1.3)
    run_on: bool = False
    fillers: Sequence[Clip] = ()


def scene(
    source: Source, frames: int, noises: Sequence[np.ndarray], random: Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return a log mel spectrogram of `frames` frames, and its labels."""
    speed = random.triangular(source.speed[0], 1, source.speed[1])
    tempo = random.uniform(*source.tempo) / speed**0.5
    heard = int(frames * tempo) + 2
    clip = _string_together(source, int(heard * speed) + 2, random)
    samples = soxr.resample(clip.samples.astype(np.float32), speed, 1, "LQ")[: heard * HOP]
    if random.random() < 0.35:
        samples = _reverberate(samples, random)
    if random.random() < 0.8:
        samples = colour(samples, random, decibels=random.uniform(1, 5))
    if silent := random.random() < _NOISE_ONLY:
        samples = np.zeros_like(samples)
    if random.random() < 0.9:
        voices = [source.clips[c].samples for c in random.integers(len(source.clips), size=8)]
        noise = background(len(samples), noises, voices, random)
        ratio = random.uniform(0, 22) if random.random() < 0.6 else random.uniform(22, 55)
        gain = (loudest_power(samples) / loudest_power(noise)) ** 0.5 * 10 ** (-ratio / 20)
        samples = samples + noise * np.float32(gain)
    mel = _distort(log_mel(_transmit(samples, random)), tempo, frames, random)
    labels = clip.labels[((np.arange(frames) + 0.5) * tempo * speed).astype(int)]
    return mel, np.full_like(labels, SILENCE) if silent else labels


def _silence(frames: int) -> Clip:
    return Clip(np.zeros(frames * HOP, np.int16), np.full(frames, SILENCE, np.int16))


def _join(clips: Sequence[Clip]) -> Clip:
    return Clip(*map(np.concatenate, zip(*clips, strict=True)))


def _string_together(source: Source, frames: int, random: Generator) -> Clip:
    """Fill the time with neighbouring clips, which mostly share a speaker, and with gaps."""
    pieces = [_silence(int(frames * random.random() ** 6 * 0.8))]
    first = random.integers(len(source.clips))
    while (room := frames - sum(len(piece.labels) for piece in pieces)) > 0:
        clip = source.clips[int(first + random.integers(30)) % len(source.clips)]
        spoken = np.flatnonzero(clip.labels >= len(PAUSE_COLUMNS))
        if tight := random.random() < (0.85 if source.run_on else 0.4):
            clip = clip.cut(spoken[0], spoken[-1] + 1)
        if len(pieces) == 1 and len(clip.labels) > room and random.random() < 0.6:
            clip = clip.cut(int(random.integers(len(clip.labels) - room)), len(clip.labels))
        pieces.append(_hesitate(clip, source, random))
        if not (tight and source.run_on):
            pieces.append(_silence(room) if random.random() < 0.2 else _gap(source, random))
    return _join(pieces).cut(0, frames)


def _hesitate(clip: Clip, source: Source, random: Generator) -> Clip:
    """Now and then, open up one of a clip's pauses."""
    inside = np.flatnonzero(ndimage.maximum_filter1d(clip.labels, _LEAST_PAUSE) == SILENCE)
    if not len(inside) or random.random() > 0.3:
        return clip
    at = random.choice(inside)
    return _join([clip.cut(0, at), _gap(source, random), clip.cut(at, len(clip.labels))])


def _gap(source: Source, random: Generator) -> Clip:
    halves = [_silence(int(frames)) for frames in random.exponential(15, 2)]
    if source.fillers and random.random() < 0.15:
        halves.insert(1, pick(source.fillers, random))
    return _join(halves)


def _reverberate(samples: np.ndarray, random: Generator) -> np.ndarray:
    """Add a room's tail to the direct sound, which keeps its time."""
    length = int(RATE * random.uniform(0.1, 0.8))
    tail = random.standard_normal(length) * np.logspace(0, -3, length)
    tail[: random.integers(20, 200)] = 0
    tail *= 10 ** (-random.uniform(-2, 15) / 20) / np.linalg.norm(tail)
    tail[0] = 1
    return signal.oaconvolve(samples, tail.astype(np.float32))[: len(samples)]


def _transmit(samples: np.ndarray, random: Generator) -> np.ndarray:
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


def _distort(mel: np.ndarray, tempo: float, frames: int, random: Generator) -> np.ndarray:
    """Change the pace, bend the frequency axis a little, and hide bands and moments."""
    mel = _interpolate(mel.T, (np.arange(frames) + 0.5) * tempo - 0.5).T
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
