"""All that the modules hear in a recording whose words are known."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from recognizer.acoustic.model import Model
from recognizer.audio import RATE
from recognizer.prosody.boundaries import boundary_classes
from recognizer.prosody.contour import Contour
from recognizer.prosody.particles import Particle, detect
from recognizer.prosody.prominence import prominences
from recognizer.results import Interval, Timing

Span = TypeVar("Span", Interval, Particle)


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
    model: Model, samples: np.ndarray, turns: Iterable[tuple[int, int, Timing | None]]
) -> Prosody:
    """A turn is its first sample, its end, and any words, timed from its own start."""
    contour, language = Contour.of(samples), model.language or ""
    words, pauses, particles, accepted = [], [], [], True
    for first, end, timing in turns:
        if timing is None:
            accepted = False
            continue
        start = round(first / RATE, 3)
        timed = [word.shifted(start) for word in timing.words]
        heard = boundary_classes(contour, timed, language), prominences(contour, timed, language)
        words += [
            replace(word, boundary=boundary, prominence=round(float(prominence), 3))
            for word, boundary, prominence in zip(timed, *heard, strict=True)
        ]
        pauses += [_shifted(pause, start) for pause in timing.pauses]
        particles += [_shifted(p, start) for p in detect(samples[first:end], timing, model)]
    seconds = round(len(samples) / RATE, 3)
    return Prosody(tuple(words), tuple(pauses), tuple(particles), contour, seconds, accepted)


def _shifted(span: Span, seconds: float) -> Span:
    return replace(span, start=round(span.start + seconds, 3), end=round(span.end + seconds, 3))
