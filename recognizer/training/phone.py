"""Baum-Welch estimation of one phoneme's HMM from its segments, with hmmlearn."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from hmmlearn.base import BaseHMM

from recognizer.acoustic.gmm import Mixture, moments
from recognizer.acoustic.hmms import left_to_right

_FEWEST_FRAMES = 8.0  # that a component needs to stay
_SPLIT_DISTANCE = 0.2  # in standard deviations


class Phone(NamedTuple):
    """A left-to-right HMM: each state's mixture, and its chance of lasting another frame."""

    mixtures: list[Mixture]
    stay: np.ndarray


def reestimate(
    phone: Phone, segments: Sequence[np.ndarray], floor: np.ndarray, rounds: int
) -> Phone:
    """Fit the HMM to segments that each pass through it once. Variances keep above `floor`."""
    frames = moments(np.concatenate(segments))
    sequence = np.insert(frames, np.cumsum([0, *map(len, segments)]), 0, axis=0)
    hmm = _SegmentHmm(phone, floor, rounds).fit(sequence)
    return Phone(hmm.mixtures, np.clip(np.diag(hmm.transmat_)[:-1], 0.05, 0.98))


def split(mixture: Mixture, size: int) -> Mixture:
    """Grow a mixture towards `size` by splitting its heaviest components in two."""
    weights, means, variances = (array.copy() for array in mixture)
    heavy = np.argsort(-weights, kind="stable")[: max(0, size - len(weights))]
    signs = np.random.default_rng(len(weights)).choice([-1, 1], means[heavy].shape)
    shift = _SPLIT_DISTANCE * signs * np.sqrt(variances[heavy])
    weights[heavy] /= 2
    means[heavy] += shift
    return Mixture(
        np.concatenate([weights, weights[heavy]]),
        np.concatenate([means, means[heavy] - 2 * shift]),
        np.concatenate([variances, variances[heavy]]),
    )


class _SegmentHmm(BaseHMM):
    """A phoneme's HMM for hmmlearn, which has no exit state and is slow on many short sequences.

    All segments are one sequence of `moments`, with a row of zeros before and after each. Only an
    extra last state emits that row, so every segment enters from that state and leaves through it.
    """

    def __init__(self, phone: Phone, floor: np.ndarray, rounds: int) -> None:
        size = len(phone.mixtures) + 1
        super().__init__(
            size, n_iter=rounds, tol=0, params="t", init_params="", implementation="scaling"
        )
        self.mixtures, self._floor = list(phone.mixtures), floor
        self.startprob_ = np.eye(size)[-1]
        self.transmat_ = left_to_right([], phone.stay).transitions[1:, 1:]
        self.transmat_[-1, 0] = 1
        # The likelihoods below are relative to each frame's best, so their total says nothing.
        self.monitor_.report = lambda _: None

    def _get_n_fit_scalars_per_param(self) -> dict[str, int]:
        return {"t": 0}

    def _compute_likelihood(self, rows: np.ndarray) -> np.ndarray:
        self._shares, totals = [], []
        for mixture in self.mixtures:
            densities = mixture.coefficients().T @ rows.T
            best = densities.max(axis=0)
            shares = np.exp(np.maximum(densities - best, -30))
            total = shares.sum(axis=0)
            self._shares.append(shares / total)
            totals.append(best + np.log(total))
        scores = np.column_stack(totals).astype(float)
        relative = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), -40))
        return np.column_stack([relative * rows[:, :1], 1 - rows[:, 0]])

    def _accumulate_sufficient_statistics(
        self, stats: dict[str, Any], rows: np.ndarray, lattice: Any, posteriors: Any, *rest: Any
    ) -> None:
        super()._accumulate_sufficient_statistics(stats, rows, lattice, posteriors, *rest)
        occupancy = np.maximum(posteriors.T, 1e-12).astype(np.float32)
        stats["moments"] = [(shares * occupancy[s]) @ rows for s, shares in enumerate(self._shares)]

    def _do_mstep(self, stats: dict[str, Any]) -> None:
        super()._do_mstep(stats)
        self.mixtures = [self._mixture(sums.astype(float)) for sums in stats["moments"]]

    def _mixture(self, sums: np.ndarray) -> Mixture:
        sums = sums[sums[:, 0] >= min(_FEWEST_FRAMES, sums[:, 0].max())]
        counts = sums[:, :1]
        means, squares = np.hsplit(sums[:, 1:] / counts, 2)
        # The floor also acts as a prior, which widens components that have few frames.
        variances = np.maximum(squares - means**2, self._floor) + 10 * self._floor / counts
        return Mixture(counts[:, 0] / counts.sum(), means, variances)
