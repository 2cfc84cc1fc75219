"""All that the modules hear in one recording whose words are known."""

from dataclasses import dataclass
from typing import Any

from recognizer.prosody.contour import Contour
from recognizer.prosody.particles import Particle
from recognizer.search.results import Timing


@dataclass(frozen=True)
class Prosody(Timing):
    """Words with their `boundary` and `prominence`, and the particles between and around them.

    Where a grammar rejects the speech, there are no words and `accepted` is false.
    """

    particles: tuple[Particle, ...]
    contour: Contour
    end: float
    accepted: bool = True

    def tiers(self) -> dict[str, list[tuple[float, float, str]]]:
        return super().tiers() | {
            "boundaries": [(w.start, w.end, str(w.boundary)) for w in self.words],
            "prominence": [(w.start, w.end, f"{w.prominence:.2f}") for w in self.words],
            "particles": [(p.start, p.end, p.kind) for p in self.particles],
        }

    def to_json(self) -> dict[str, Any]:
        particles = [{"kind": p.kind, "start": p.start, "end": p.end} for p in self.particles]
        return {"accepted": self.accepted, **super().to_json(), "particles": particles}
