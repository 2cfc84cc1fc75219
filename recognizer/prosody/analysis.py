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
from recognizer.results import Aligned, Hypothesis, Interval, Misfit, Timing

Turn = tuple[float, float, Aligned | Hypothesis | None]  # its start and end, and any words


@dataclass(frozen=True, kw_only=True)
class Prosody(Aligned):
    """Words with their `boundary` and `prominence`, and the particles between and around them.

    Speech that a grammar rejects has neither words nor particles, and makes `accepted` false.
    The `fit` of decoded speech is its turns' least confidence.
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


def analyse(model: Model, samples: np.ndarray, turns: Iterable[Turn]) -> Prosody:
    contour, language = Contour.of(samples), model.language or ""
    words, particles, fits, accepted = [], [], [], True
    pauses, misfits = list[Interval](), list[Misfit]()
    for start, end, timing in turns:
        if timing is None:
            accepted = False
            continue
        misfits += timing.misfits if isinstance(timing, Aligned) else ()
        fits.append(timing.fit if isinstance(timing, Aligned) else round(timing.confidence, 4))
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
    aligned = tuple(words), tuple(pauses), tuple(misfits), min(fits, default=0.0)
    end = round(len(samples) / RATE, 3)
    return Prosody(
        *aligned, particles=tuple(particles), contour=contour, end=end, accepted=accepted
    )
