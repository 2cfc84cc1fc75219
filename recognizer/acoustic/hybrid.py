"""The hybrid scorer: a network's state posteriors, divided by the states' priors."""

import hashlib
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import log_softmax

from recognizer.acoustic.encoder import Encoder, Weights
from recognizer.acoustic.mel import HOP, log_mel
from recognizer.audio import RATE
from recognizer.cache import cached

LONGEST_WINDOW = 1600  # frames that the network hears at once, in training too
_CONTEXT = 150  # frames at a window's inner edges, which only the neighbouring window scores
_GRAPH_VERSION = 1
_building = threading.Lock()


@dataclass(frozen=True)
class HybridScorer:
    """`weights` has the head, and the adapters that correct the encoder's weights."""

    encoder: Encoder
    weights: Weights = field(repr=False)
    taps: tuple[int, ...]
    log_prior: np.ndarray = field(repr=False)
    prior_weight: float = 0.5
    encoder_folder: Path | None = None

    @property
    def frame_seconds(self) -> float:
        return HOP / RATE

    def score(self, samples: np.ndarray) -> np.ndarray:
        with _building:
            session = self._session
        logits = [
            session.run(None, {"mel": log_mel(samples[heard])})[0][kept]
            for heard, kept in windows(len(samples))
        ]
        return log_softmax(np.vstack(logits), axis=1) - self.prior_weight * self.log_prior

    @cached_property
    def _session(self) -> Any:
        import onnxruntime

        digest = hashlib.sha256(f"{_GRAPH_VERSION} {self.encoder.checksum} {self.taps}".encode())
        for name in sorted(self.weights):
            digest.update(self.weights[name].tobytes())
        graph = cached(f"network-{digest.hexdigest()[:32]}.onnx", self._build)
        options = onnxruntime.SessionOptions()
        # Files run side by side instead, which is faster and can't change their results.
        options.intra_op_num_threads = 1
        return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])

    def _build(self) -> bytes:
        from recognizer.acoustic.graph import build_graph

        return build_graph(self.encoder.load(self.encoder_folder), self.weights, self.taps)


def windows(sample_count: int) -> Iterator[tuple[slice, slice]]:
    """Yield overlapping stretches of samples, each with the frames of it that count."""
    frames = max(1, sample_count // HOP)
    count = max(1, -(-(frames - 2 * _CONTEXT) // (LONGEST_WINDOW - 2 * _CONTEXT)))
    starts = np.linspace(0, max(0, frames - 2 * _CONTEXT), count + 1).astype(int).tolist()
    for number in range(count):
        first, last = starts[number], min(frames, starts[number + 1] + 2 * _CONTEXT)
        kept = slice(_CONTEXT * (number > 0), last - first - _CONTEXT * (number < count - 1))
        yield slice(first * HOP, last * HOP), kept
