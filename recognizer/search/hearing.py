"""A recording, scored once by an acoustic model."""

from dataclasses import dataclass

import numpy as np

from recognizer.acoustic.model import Model
from recognizer.decoding.turns import is_steady


@dataclass(frozen=True, eq=False)
class Hearing:
    """Samples at 16 kHz, the scorer's log likelihoods, and those as the search takes them."""

    samples: np.ndarray
    scores: np.ndarray
    emissions: np.ndarray
    name: str  # what a message about it begins with
    scale: float  # of the emissions

    @classmethod
    def of(cls, samples: np.ndarray, model: Model, name: str = "") -> "Hearing":
        return cls._weighed(samples, model.scorer.score(samples), model, name)

    def under(self, model: Model) -> "Hearing":
        """Return this for the same scorer under another tuning."""
        same = self.scale == model.tuning.scale
        return self if same else self._weighed(self.samples, self.scores, model, self.name)

    @classmethod
    def _weighed(
        cls, samples: np.ndarray, scores: np.ndarray, model: Model, name: str
    ) -> "Hearing":
        emissions = model.emissions(scores)
        if is_steady(samples):
            # Features are relative to the recording, so a classic model takes this for a vowel.
            emissions[:, -1] = emissions.max(axis=1)
        return cls(samples, scores, emissions, name, model.tuning.scale)
