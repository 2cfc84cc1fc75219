"""What the shipped networks' training scenes add: real rooms, and voices from across them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import soxr
from numpy.random import Generator

from recognizer.acoustic.features import HOP
from recognizer.training.augment import (
    Scene,
    Surroundings,
    phrase,
    reverberate,
    spectrogram,
    transmit,
    with_noise,
)
from recognizer.training.clips import Clip, Source, draw_phrase
from recognizer.training.noise import colour, loudest_power, pick

_SHORTEST_WITH_TALK, _SHORTEST_SPARSE = 140, 80  # frames
_DIRECT_SAMPLES = 80  # of a room's response, after its peak


@dataclass(frozen=True)
class Rooms(Surroundings):
    """Backgrounds and the impulse responses of real rooms.

    `spared` is the share of scenes that get neither, and `talk` that with a distant voice too.
    """

    rooms: Sequence[np.ndarray]
    spared: float = 0.0
    talk: float = 0.0

    def scene(self, source: Source, frames: int, random: Generator) -> Scene:
        talk = False

        def draw(source: Source, length: int, random: Generator) -> Clip:
            nonlocal talk
            talk = self.talk > 0 and frames >= _SHORTEST_WITH_TALK and random.random() < self.talk
            return (_sparse_phrase if talk else draw_phrase)(source, length, random)

        clip = phrase(source, frames, random, draw)
        if self.spared and random.random() < self.spared:
            samples = colour(clip.samples, random, decibels=2)
        elif talk:
            samples = self._amid_talk(clip.samples, source, random)
        else:
            return self.surround(clip, random)
        return Scene(spectrogram(samples, frames, random), clip)

    def room(self, random: Generator) -> np.ndarray:
        """Return a real room's response in another size and liveness, or a synthetic one."""
        if self.rooms and random.random() < 0.75:
            response = soxr.resample(pick(self.rooms, random), random.uniform(0.8, 1.25), 1, "LQ")
            return response * np.logspace(0, -max(0, random.uniform(-2, 3)), len(response))
        return super().room(random)

    def _amid_talk(self, samples: np.ndarray, source: Source, random: Generator) -> np.ndarray:
        """Add a voice from across a room, which is not the speaker's and so counts as a pause."""
        if random.random() < 0.1:
            samples = reverberate(samples, self.room(random))
        if random.random() < 0.7:
            samples = colour(samples, random, decibels=random.uniform(1, 5))
        noise, _ = self.noise(len(samples), random)
        voice = draw_phrase(source, len(noise) // HOP + 1, random).samples.astype(np.float32)
        response = self.room(random)
        response[: np.abs(response).argmax() + _DIRECT_SAMPLES] *= random.uniform(0, 0.6)
        distant = colour(reverberate(np.resize(voice, len(noise)), response), random, decibels=5)
        level = (loudest_power(noise) / loudest_power(distant)) ** 0.5
        noise = noise + distant * np.float32(level * 10 ** random.uniform(-0.5, 0.25))
        return transmit(with_noise(samples, noise, random.uniform(3, 16)), random)


def _sparse_phrase(source: Source, frames: int, random: Generator) -> Clip:
    """Return a phrase that fills only a part of the frames: often their very beginning."""
    length = max(_SHORTEST_SPARSE, int(frames * random.uniform(0.1, 0.8)))
    clip = draw_phrase(source, length, random)
    missing = max(0, frames - len(clip.labels))
    lead = int(random.integers(missing + 1)) * (random.random() < 0.5)
    return clip.padded(lead, missing - lead)
