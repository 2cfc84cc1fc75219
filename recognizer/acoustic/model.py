"""An acoustic model: an emission scorer, the phonemes' HMMs, and weights that suit them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from recognizer.acoustic.hmms import Hmms, Topology, pack, with_skips
from recognizer.predictor.phonemes import PAUSE
from recognizer.pronunciation import Phonemes


class Scorer(Protocol):
    """A front end and what scores its frames."""

    @property
    def frame_seconds(self) -> float: ...

    def score(self, samples: np.ndarray) -> np.ndarray:
        """Return log likelihoods, frames by columns."""


@dataclass(frozen=True)
class Tuning:
    """How a model's scores are weighed against a grammar's, in natural-log units."""

    scale: float = 0.09  # of the acoustic log likelihoods
    word_cost: float = 1.0
    beam: float = 15.0
    least_gain: float = 0.0  # over the pause, for each frame of a word, for it to count as speech


@dataclass(frozen=True)
class Calibration:
    """What turns scores into confidence; see `recognizer.search.confidence`.

    The defaults are those of `en-gmm`, and suit any model that `train` makes.
    """

    bias: float = 5.37
    weights: tuple[float, float, float] = (20.51, 16.51, 0.97)
    temperature: float = 0.88
    unlisted: float = 41.83


@dataclass(frozen=True)
class Model:
    """What the search needs of a model, whatever its kind.

    The pause model scores a frame by the best of `pause_columns`.
    """

    scorer: Scorer
    topologies: Mapping[str, Topology]
    pause_columns: Sequence[int]
    language: str | None
    tuning: Tuning = Tuning()
    calibration: Calibration = Calibration()

    @cached_property
    def hmms(self) -> Hmms:
        return pack(list(self.topologies.values()), pause_column=-1, scale=self.tuning.scale)

    @cached_property
    def phonemes(self) -> list[str]:
        """The phoneme of each HMM."""
        return [*self.topologies, PAUSE]

    @cached_property
    def hesitations(self) -> list[str]:
        """The HMMs that are no phonemes: fillers, whose names are in brackets, and the pause."""
        return [*(name for name in self.topologies if name.startswith("[")), PAUSE]

    def units(self, phonemes: Phonemes) -> list[int]:
        """Return the HMMs for a pronunciation."""
        return [self._unit_of[phoneme] for phoneme in phonemes]

    def variants(self, pronunciations: Iterable[Phonemes]) -> tuple[Phonemes, ...]:
        """Return a word's pronunciations, and those that the HMMs' tee transitions allow."""
        return with_skips(pronunciations, self._skippable)

    def emissions(self, scores: np.ndarray) -> np.ndarray:
        """Scale the scorer's output, and add the pause's column as the last."""
        pause = scores[:, self.pause_columns].max(axis=1)
        # The kernels read a frame at a time, and would be compiled anew for another layout.
        return np.multiply(
            np.column_stack([scores, pause]), np.float32(self.tuning.scale), order="C"
        )

    @cached_property
    def _skippable(self) -> set[str]:
        return {name for name, hmm in self.topologies.items() if hmm.transitions[0, -1] > 0}

    @cached_property
    def _unit_of(self) -> dict[str, int]:
        return {phoneme: unit for unit, phoneme in enumerate(self.phonemes)}
