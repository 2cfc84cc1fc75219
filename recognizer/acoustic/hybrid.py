"""The hybrid scorer: a network's state posteriors, divided by the states' priors."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from scipy.special import ndtr, softmax

from recognizer.acoustic.encoder import Encoder, Weights
from recognizer.acoustic.mel import HOP, log_mel
from recognizer.audio import RATE

LONGEST_WINDOW = 1600  # frames that the network hears at once, in training too
HEAD_BLOCKS = 3
_CONTEXT = 150  # frames at a window's inner edges, which only the neighbouring window scores


@dataclass(frozen=True)
class HybridScorer:
    """A pretrained encoder and a head, which `recognizer.training.head` defines in torch.

    `blend[a, b]` is how much of column `a`'s posterior counts for column `b`.
    """

    encoder: Encoder
    head: Weights = field(repr=False)
    blend: np.ndarray = field(repr=False)
    log_prior: np.ndarray = field(repr=False)
    prior_weight: float = 0.3

    @property
    def frame_seconds(self) -> float:
        return HOP / RATE

    def score(self, samples: np.ndarray) -> np.ndarray:
        logits = [
            self.logits(self.encoder.encode(log_mel(samples[heard])))[kept]
            for heard, kept in windows(len(samples))
        ]
        posteriors = softmax(np.vstack(logits), axis=1) @ self.blend
        return np.log(posteriors + 1e-30) - self.prior_weight * self.log_prior

    def logits(self, layers: np.ndarray) -> np.ndarray:
        """Run the head. One row of the encoder's gives two frames of 10 ms."""
        joined = np.hstack([self._norm(layer, f"norms.{n}") for n, layer in enumerate(layers)])
        hidden = self._linear(joined, "input")
        for block in range(HEAD_BLOCKS):
            padded = np.pad(self._norm(hidden, f"blocks.{block}.norm"), ((1, 1), (0, 0)))
            neighbours = np.lib.stride_tricks.sliding_window_view(padded, 3, axis=0)
            mixed = self._linear(neighbours.reshape(len(hidden), -1), f"blocks.{block}.conv")
            hidden += mixed * ndtr(mixed)
        return self._linear(self._norm(hidden, "norm"), "output").reshape(2 * len(hidden), -1)

    def _linear(self, rows: np.ndarray, name: str) -> np.ndarray:
        weight = self.head[f"{name}.weight"]
        return rows @ weight.reshape(len(weight), -1).T + self.head[f"{name}.bias"]

    def _norm(self, rows: np.ndarray, name: str) -> np.ndarray:
        centred = rows - rows.mean(axis=1, keepdims=True)
        standard = centred / np.sqrt(centred.var(axis=1, keepdims=True) + 1e-5)
        return standard * self.head[f"{name}.weight"] + self.head[f"{name}.bias"]


def windows(sample_count: int) -> Iterator[tuple[slice, slice]]:
    """Yield overlapping stretches of samples, each with the frames of it that count."""
    frames = max(1, sample_count // HOP)
    count = max(1, -(-(frames - 2 * _CONTEXT) // (LONGEST_WINDOW - 2 * _CONTEXT)))
    starts = np.linspace(0, max(0, frames - 2 * _CONTEXT), count + 1).astype(int).tolist()
    for number in range(count):
        first, last = starts[number], min(frames, starts[number + 1] + 2 * _CONTEXT)
        kept = slice(_CONTEXT * (number > 0), last - first - _CONTEXT * (number < count - 1))
        yield slice(first * HOP, last * HOP), kept
