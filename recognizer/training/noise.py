"""Backgrounds to train in: recorded noises varied in many ways, and synthetic ones."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
import soxr
from numpy.random import Generator
from scipy import fft

from recognizer.audio import RATE

T = TypeVar("T")

BANKED = 10 * RATE  # samples of a background made in advance, since that is slower than learning


def background(
    length: int, recorded: Sequence[np.ndarray], voices: Sequence[np.ndarray], random: Generator
) -> np.ndarray:
    """Return one to three kinds of noise together, at no particular level."""
    kinds = ["recorded", "clatter", "hiss", "music", "babble"]
    shares = np.array([4.0 * bool(recorded), 3, 2, 1, bool(voices)])
    mixed = np.zeros(length, np.float32)
    for kind in random.choice(kinds, random.integers(1, 4), p=shares / shares.sum()):
        if kind == "recorded":
            layer = _stretch(pick(recorded, random), length, random, spread=0.5)
        elif kind == "babble":
            talkers = random.integers(len(voices), size=random.integers(4, 8))
            layer = np.sum([_unit(_stretch(voices[t], length, random, 0.1)) for t in talkers], 0)
        else:
            layer = {"clatter": _clatter, "hiss": _hiss, "music": _music}[kind](length, random)
        mixed += _unit(layer) * np.float32(10 ** random.uniform(-0.8, 0))
    return colour(mixed, random, decibels=6)


def pick(items: Sequence[T], random: Generator) -> T:
    return items[int(random.integers(len(items)))]


def loudest_power(samples: np.ndarray) -> float:
    """Return the power of the loudest 2,048 samples, by which levels are compared."""
    frames = np.pad(samples, (0, -len(samples) % 2048)).reshape(-1, 2048)
    return float(np.einsum("ij,ij->i", frames, frames).max()) / 2048 + 1e-20


def colour(samples: np.ndarray, random: Generator, decibels: float) -> np.ndarray:
    """Filter by a random smooth response, like another microphone's."""
    knots = np.geomspace(60, RATE / 2, 12)
    tilt = random.normal(0, decibels) * np.linspace(-1, 1, len(knots))
    return equalise(samples, knots, tilt + random.normal(0, decibels, len(knots)))


def equalise(samples: np.ndarray, hertz: np.ndarray, decibels: np.ndarray) -> np.ndarray:
    size = fft.next_fast_len(len(samples), real=True)
    response = np.interp(fft.rfftfreq(size, 1 / RATE), hertz, decibels).astype(np.float32)
    return fft.irfft(fft.rfft(samples, size) * 10 ** (response / 20), size)[: len(samples)]


def _unit(samples: np.ndarray) -> np.ndarray:
    return samples / np.float32(loudest_power(samples) ** 0.5)


def _stretch(sound: np.ndarray, length: int, random: Generator, spread: float) -> np.ndarray:
    """Play a sound from a random place, at a random speed, over and over."""
    speed = np.exp(random.uniform(-spread, spread))
    looped = np.resize(np.roll(sound, random.integers(len(sound))), int(length * speed) + 64)
    return soxr.resample(looped.astype(np.float32), speed, 1, "QQ")[:length]


def _hiss(length: int, random: Generator) -> np.ndarray:
    """Steady or swelling noise: a fan, a tap, a pan."""
    swell = random.normal(0, random.uniform(0, 0.5), 2 + int(length / RATE * random.uniform(0, 8)))
    gain = 10 ** np.interp(np.linspace(0, len(swell) - 1, length), np.arange(len(swell)), swell)
    return colour(random.standard_normal(length, np.float32), random, 10) * gain.astype(np.float32)


def _clatter(length: int, random: Generator) -> np.ndarray:
    """Knocks, clinks and scrapes: a burst of noise, and resonances that ring on."""
    sound = np.zeros(length, np.float32)
    for _ in range(1 + random.poisson(length / RATE * random.uniform(0.3, 6))):
        start, decay = int(random.integers(length)), 10 ** random.uniform(-2.3, -0.8)
        time = np.arange(min(length - start, int(5 * decay * RATE)), dtype=np.float32) / RATE
        burst = colour(random.standard_normal(len(time), np.float32), random, 10)
        event = burst / (burst.std() + 1e-9) * np.exp(-time / (decay * random.uniform(0.05, 1)))
        for hertz in (10 ** random.uniform(2.1, 3.88, random.integers(7))).tolist():
            event += random.random() * np.sin(2 * np.pi * hertz * time) * np.exp(-time / decay)
        sound[start : start + len(time)] += event * 10 ** random.uniform(-1, 0)
    return sound


def _music(length: int, random: Generator) -> np.ndarray:
    """Notes with overtones. Long ones are hums and beeps."""
    sound = np.zeros(length, np.float32)
    note = int(RATE * 10 ** random.uniform(-0.9, 0.8))
    overtones = random.random(random.integers(1, 9)).tolist()
    for start in range(0, length, note):
        time = np.arange(min(length - start, note), dtype=np.float32) / RATE
        fade = np.exp(-time * random.uniform(0, 3) * RATE / note)
        for hertz in (55 * 2 ** (random.integers(54, size=random.integers(1, 4)) / 12)).tolist():
            waves = (w * np.sin(2 * np.pi * k * hertz * time) for k, w in enumerate(overtones, 1))
            sound[start : start + len(time)] += sum(waves) * fade
    return sound
