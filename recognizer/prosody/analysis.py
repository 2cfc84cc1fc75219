"""All that the modules hear in a recording whose words are known."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from recognizer.acoustic.model import Model
from recognizer.audio import RATE
from recognizer.prosody.boundaries import boundary_classes
from recognizer.prosody.contour import Contour
from recognizer.prosody.particles import Particle, detect
from recognizer.prosody.prominence import prominences
from recognizer.results import Interval, Timing


@dataclass(frozen=True)
class Prosody(Timing):
    """Words with their `boundary` and `prominence`, and the particles between and around them.

    Speech that a grammar rejects has neither words nor particles, and makes `accepted` false.
    """

    particles: tuple[Particle, ...]
    contour: Contour
    end: float
    accepted: bool

    def tiers(self) -> dict[str, list[tuple[float, float, str]]]:
        return super().tiers() | {
            "boundaries": [(w.start, w.end, str(w.boundary)) for w in self.words],
            "prominence": [(w.start, w.end, f"{w.prominence:.2f}") for w in self.words],
            "particles": [(p.start, p.end, p.kind) for p in self.particles],
        }

    def to_json(self) -> dict[str, Any]:
        particles = [vars(particle) for particle in self.particles]
        return {"accepted": self.accepted, **super().to_json(), "particles": particles}


def analyse(
    model: Model, samples: np.ndarray, turns: Iterable[tuple[float, float, Timing | None]]
) -> Prosody:
    """A turn is its start and end in seconds, and any words."""
    contour, language = Contour.of(samples), model.language or ""
    words, particles, accepted = [], [], True
    pauses: list[Interval] = []
    for start, end, timing in turns:
        if timing is None:
            accepted = False
            continue
        timed = sorted(timing.words, key=lambda word: word.start)
        heard = boundary_classes(contour, timed, language), prominences(contour, timed, language)
        words += [
            replace(word, boundary=boundary, prominence=round(float(prominence), 3))
            for word, boundary, prominence in zip(timed, *heard, strict=True)
        ]
        pauses += timing.pauses
        own = Timing(tuple(word.shifted(-start) for word in timed), ())
        found = detect(samples[round(start * RATE) : round(end * RATE)], own, model)
        particles += [
            Particle(p.kind, round(p.start + start, 3), round(p.end + start, 3)) for p in found
        ]
    seconds = round(len(samples) / RATE, 3)
    return Prosody(tuple(words), tuple(pauses), tuple(particles), contour, seconds, accepted)
