"""What the shipped networks' training scenes add: many corpora, real rooms, and distant voices."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import soxr
from numpy.random import Generator

from recognizer.acoustic.features import HOP
from recognizer.audio import RATE
from recognizer.training.augment import (
    SPEEDS,
    TEMPOS,
    Surroundings,
    batch_shape,
    phrase,
    reverberate,
    spectrogram,
    transmit,
    with_noise,
)
from recognizer.training.clips import Clip, draw_phrase
from recognizer.training.noise import BANKED, background, colour, equalise, loudest_power, pick

_SHORTEST_WITH_TALK, _SHORTEST_SPARSE = 140, 80  # frames
_DIRECT_SAMPLES = 80  # of a room's response, after its peak
_BAND_EDGES = np.array([0, 700, 750, 3000, 3050, 8000])  # hertz


@dataclass(frozen=True)
class Source:
    """A corpus, how often to draw from it, and how far to vary it.

    Clips that `run_on` are joined without pauses.
    """

    clips: Sequence[Clip]
    language: int = 0
    share: float = 1.0
    speed: tuple[float, float] = SPEEDS
    tempo: tuple[float, float] = TEMPOS
    run_on: bool = False
    fillers: Sequence[Clip] = ()

    def draw(self, frames: int, random: Generator) -> Clip:
        return draw_phrase(self.clips, frames, random, self.run_on, self.fillers)


def noise_bank(
    recorded: Sequence[np.ndarray], voices: Sequence[np.ndarray], count: int
) -> list[np.ndarray]:
    random = np.random.default_rng(0)
    return [background(BANKED, recorded, voices, random) for _ in range(count)]


@dataclass(frozen=True)
class Rooms(Surroundings):
    """Backgrounds and the impulse responses of real rooms.

    `spared` is the share of scenes that get neither, and `talk` that with a distant voice too. Of
    the others, the share `harsh` is heard from far off in a live room, or in loud noise.
    """

    rooms: Sequence[np.ndarray]
    spared: float = 0.0
    talk: float = 0.0
    harsh: float = 0.0

    def scene(self, source: Source, frames: int, random: Generator) -> tuple[np.ndarray, Clip]:
        talk = False

        def draw(length: int, random: Generator) -> Clip:
            nonlocal talk
            talk = self.talk > 0 and frames >= _SHORTEST_WITH_TALK and random.random() < self.talk
            return _sparse_phrase(source, length, random) if talk else source.draw(length, random)

        clip = phrase(draw, frames, random, source.speed, source.tempo)
        if self.spared and random.random() < self.spared:
            samples = colour(clip.samples, random, decibels=2)
        elif talk:
            samples = self._amid_talk(clip.samples, source, random)
        elif self.harsh and random.random() < self.harsh:
            samples = self._hard_to_hear(clip.samples, random)
        else:
            return self.surround(clip, random)
        return spectrogram(samples, frames, random), clip

    def room(self, random: Generator) -> np.ndarray:
        """Return a real room's response in another size and liveness, or a synthetic one."""
        if self.rooms and random.random() < 0.75:
            response = soxr.resample(pick(self.rooms, random), random.uniform(0.8, 1.25), 1, "LQ")
            return response * np.logspace(0, -max(0, random.uniform(-2, 3)), len(response))
        return super().room(random)

    def _hard_to_hear(self, samples: np.ndarray, random: Generator) -> np.ndarray:
        noise, _ = self.noise(len(samples), random)
        if is_far := random.random() < 0.6:
            samples = reverberate(samples, self._far_room(random))
        samples = colour(samples, random, decibels=random.uniform(0, 4))
        decibels = random.uniform(12, 70) if is_far else random.uniform(0, 10)
        return transmit(with_noise(samples, noise, decibels), random)

    def _far_room(self, random: Generator) -> np.ndarray:
        """Return a real room's response with a weaker direct sound, or one that has its own decay
        in each band, as a room has.
        """
        if random.random() < 0.6:
            response = soxr.resample(pick(self.rooms, random), random.uniform(0.7, 1.4), 1, "LQ")
            response[: np.abs(response).argmax() + _DIRECT_SAMPLES] *= random.uniform(0.4, 1)
            return response
        time = np.arange(RATE, dtype=np.float32) / RATE
        seconds = random.uniform(0.3, 1.5) * np.exp(random.normal(0, 0.25, 3)) * (1.1, 1, 0.6)
        tail = np.zeros(RATE, np.float32)
        for band, own in zip(np.eye(3).repeat(2, axis=1), seconds.tolist(), strict=True):
            sound = equalise(random.standard_normal(RATE, np.float32), _BAND_EDGES, 60 * band - 60)
            tail += sound * 10 ** (-3 * time / own)
        response = tail * (time > random.uniform(0.001, 0.02))
        response *= 10 ** (random.uniform(0, 14) / 20) / np.linalg.norm(response)
        response[0] = 1
        return response

    def _amid_talk(self, samples: np.ndarray, source: Source, random: Generator) -> np.ndarray:
        """Add a voice from across a room, which is not the speaker's and so counts as a pause."""
        if random.random() < 0.1:
            samples = reverberate(samples, self.room(random))
        if random.random() < 0.7:
            samples = colour(samples, random, decibels=random.uniform(1, 5))
        noise, _ = self.noise(len(samples), random)
        voice = source.draw(len(noise) // HOP + 1, random).samples.astype(np.float32)
        response = self.room(random)
        response[: np.abs(response).argmax() + _DIRECT_SAMPLES] *= random.uniform(0, 0.6)
        distant = colour(reverberate(np.resize(voice, len(noise)), response), random, decibels=5)
        level = (loudest_power(noise) / loudest_power(distant)) ** 0.5
        noise = noise + distant * np.float32(level * 10 ** random.uniform(-0.5, 0.25))
        return transmit(with_noise(samples, noise, random.uniform(3, 16)), random)


class Batch(NamedTuple):
    mels: np.ndarray  # [scene, band, frame]
    labels: np.ndarray  # [scene, frame]
    languages: np.ndarray  # [scene]
    clips: Sequence[Clip]


@dataclass(frozen=True)
class Batches:
    """Each batch has about `seconds` of scenes of one length, and follows from its number alone."""

    sources: Sequence[Source]
    surroundings: Rooms
    seconds: int = 30

    def __getitem__(self, number: int) -> Batch:
        random = np.random.default_rng(number)
        rows, frames = batch_shape(self.seconds, random)
        shares = np.array([source.share for source in self.sources])
        drawn = [self.sources[s] for s in random.choice(len(shares), rows, p=shares / shares.sum())]
        scenes = (self.surroundings.scene(source, frames, random) for source in drawn)
        mels, clips = zip(*scenes, strict=True)
        labels = np.array([clip.labels for clip in clips], np.int64)
        languages = np.array([source.language for source in drawn])
        return Batch(np.array(mels, np.float32), labels, languages, clips)


def _sparse_phrase(source: Source, frames: int, random: Generator) -> Clip:
    """Return a phrase that fills only a part of the frames: often their very beginning."""
    length = max(_SHORTEST_SPARSE, int(frames * random.uniform(0.1, 0.8)))
    clip = source.draw(length, random)
    missing = max(0, frames - len(clip.labels))
    lead = int(random.integers(missing + 1)) * (random.random() < 0.5)
    return clip.padded(lead, missing - lead)
