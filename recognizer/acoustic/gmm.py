"""Gaussian mixtures with diagonal covariances."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from recognizer.acoustic.features import FrontEnd
from recognizer.runtime.kernels import kernel

_BLOCK = 128  # frames scored at a time, so that their densities stay in the processor's cache
_NEGLIGIBLE = np.float32(-20)  # a component this far below its mixture's best adds nothing


class Mixture(NamedTuple):
    """One state's components: a weight, a row of means and a row of variances for each."""

    weights: np.ndarray
    means: np.ndarray
    variances: np.ndarray

    def coefficients(self) -> np.ndarray:
        """Return the matrix that turns `moments` into each component's weighted log density."""
        precision = 1 / self.variances.astype(float)
        constant = np.log(2 * np.pi / precision) + self.means**2 * precision
        offset = np.log(self.weights) - constant.sum(axis=1) / 2
        return np.column_stack([offset, self.means * precision, -precision / 2]).T.astype("f4")


def moments(features: np.ndarray) -> np.ndarray:
    """Return 1, x and x squared for each frame."""
    return np.hstack([np.ones((len(features), 1)), features, features**2], dtype=np.float32)


@dataclass(frozen=True)
class GmmScorer:
    """A front end, and a mixture for each column of the emission scores."""

    front_end: FrontEnd
    mixtures: Sequence[Mixture]

    @property
    def frame_seconds(self) -> float:
        return self.front_end.frame_seconds

    def score(self, samples: np.ndarray) -> np.ndarray:
        return self.log_likelihoods(self.front_end.features(samples))

    def log_likelihoods(self, features: np.ndarray) -> np.ndarray:
        coefficients, first = self._packed
        rows = moments(features)
        scores = np.empty((len(rows), len(self.mixtures)), np.float32)
        for start in range(0, len(rows), _BLOCK):
            block = slice(start, start + _BLOCK)
            densities = coefficients @ rows[block].T
            best = np.full((len(self.mixtures), densities.shape[1]), -np.inf, np.float32)
            total = np.zeros_like(best)
            _sum_components(densities, first, best, total)
            scores[block] = (best + np.log(total)).T
        return scores

    @cached_property
    def _packed(self) -> tuple[np.ndarray, np.ndarray]:
        first = np.cumsum([0, *(len(mixture.weights) for mixture in self.mixtures)])
        return np.vstack([mixture.coefficients().T for mixture in self.mixtures]).copy(), first


@kernel
def _sum_components(
    densities: np.ndarray, first: np.ndarray, best: np.ndarray, total: np.ndarray
) -> None:
    """Find each state's best log density, and the sum of its densities relative to that.

    The inner loops run over frames, as vectors.
    """
    states, frames = len(first) - 1, densities.shape[1]
    for state in range(states):
        for component in range(first[state], first[state + 1]):
            for frame in range(frames):
                best[state, frame] = max(best[state, frame], densities[component, frame])
        for component in range(first[state], first[state + 1]):
            for frame in range(frames):
                total[state, frame] += _exp(densities[component, frame] - best[state, frame])


@kernel
def _exp(power: np.float32) -> np.float32:
    """Return e to a power of zero or less, within 1e-5. Unlike the library's, this vectorises."""
    small = max(power, _NEGLIGIBLE) * np.float32(1 / 32)
    one = np.float32(1)
    value = one + small * (one + small * (np.float32(1 / 2) + small * np.float32(1 / 6)))
    for _ in range(5):
        value *= value
    return value
