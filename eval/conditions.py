"""Test conditions: noise, rooms and a poor microphone. Each is seeded by the recording's name."""

import zlib
from collections.abc import Callable, Sequence

import numpy as np
from numpy.random import Generator
from scipy import signal

from recognizer.audio import RATE
from recognizer.manifest import Utterance
from recognizer.training.noise import loudest_power

Condition = Callable[[Utterance], np.ndarray]


def clean(utterance: Utterance) -> np.ndarray:
    return utterance.samples()


def band_limited(utterance: Utterance) -> np.ndarray:
    """Keep the telephone band, 300 to 3,400 Hz."""
    band = signal.butter(8, (300, 3400), "bandpass", fs=RATE, output="sos")
    return signal.sosfilt(band, clean(utterance))


def in_noise(noise: np.ndarray, decibels: float, before: Condition = clean) -> Condition:
    """Mix as the barista benchmark does: by the loudest 2,048 samples of speech and of noise."""

    def mix(utterance: Utterance) -> np.ndarray:
        random = np.random.default_rng(zlib.crc32(utterance.audio.name.encode()))
        return mixed(before(utterance), noise, decibels, random)

    return mix


def in_room(responses: Sequence[np.ndarray]) -> Condition:
    """Play each recording in one of these rooms, as measured."""

    def play(utterance: Utterance) -> np.ndarray:
        response = responses[zlib.crc32(utterance.audio.name.encode()) % len(responses)]
        return played(clean(utterance), response)

    return play


def mixed(speech: np.ndarray, noise: np.ndarray, decibels: float, random: Generator) -> np.ndarray:
    stretch = noise[random.integers(len(noise) - len(speech)) :][: len(speech)]
    gain = (loudest_power(speech) / loudest_power(stretch)) ** 0.5 * 10 ** (-decibels / 20)
    return speech + gain * stretch


def played(speech: np.ndarray, response: np.ndarray) -> np.ndarray:
    heard = signal.fftconvolve(speech, response)
    return heard / np.abs(heard).max() / 2
