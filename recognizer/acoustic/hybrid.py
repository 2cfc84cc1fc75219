"""The hybrid scorer: a network's state posteriors, divided by the states' priors."""

import threading
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from recognizer.acoustic.features import HOP, log_mel
from recognizer.acoustic.graphs import LONGEST_WINDOW, Layout, Weights, read_weights
from recognizer.audio import RATE
from recognizer.errors import ModelError

_CONTEXT = 75  # frames at a window's inner edges, which only the neighbouring window scores
_ROW = 2 * HOP  # samples
_opening = threading.Lock()


class Memory(NamedTuple):
    """What the encoder made of one window, for the second pass to read.

    The rows begin at the sample `first`. The window speaks for the samples from `start` to `end`.
    `readings` keeps what the second pass has worked out from it.
    """

    rows: np.ndarray
    closing: np.ndarray
    first: int
    start: int
    end: int
    readings: dict[Any, Any]

    def row_at(self, sample: float) -> int:
        return min(max(0, round((sample - self.first) / _ROW)), len(self.rows))

    def shifted(self, samples: int) -> "Memory":
        first, start, end = (each + samples for each in (self.first, self.start, self.end))
        return self._replace(first=first, start=start, end=end)


class Session:
    """Runs an ONNX graph. `source` gives it when it is first needed. Threads may share one."""

    def __init__(self, source: Callable[[], Path | bytes]) -> None:
        self._source = source
        self._session: Any = None

    def run(self, inputs: Mapping[str, np.ndarray]) -> list[np.ndarray]:
        try:
            with _opening:
                self._session = self._session or _open_session(self._source())
            return self._session.run(None, inputs)
        except ModelError:
            raise
        except Exception as cause:  # The runtime's errors have no root of their own.
            raise ModelError(f"the model's network is damaged: {cause}") from None


class Network(Session):
    """A graph from `build_graph`."""

    def __init__(self, source: Callable[[], Path | bytes], layout: Layout) -> None:
        super().__init__(source)
        self.layout = layout

    def __reduce__(self) -> tuple[Any, ...]:
        return Network, (self.graph().__bytes__, self.layout)

    def graph(self) -> bytes:
        graph = self._source()
        return graph.read_bytes() if isinstance(graph, Path) else graph

    def weights(self) -> Weights:
        return read_weights(self.graph())

    def hear(self, mel: np.ndarray) -> tuple[np.ndarray, list[list[np.ndarray]]]:
        """Return the logits of up to `LONGEST_WINDOW` frames, and any memory and closing rows."""
        frames = mel.shape[1]
        padded = mel.take(np.arange(frames + -frames % 4), axis=1, mode="clip")
        logits, *memory = self.run({"mel": padded})
        return logits[:frames], [np.split(each, [padded.shape[1] // 2]) for each in memory]


@dataclass(frozen=True)
class HybridScorer:
    """A network, and its states' priors.

    `blend[a, b]` is how much of column `a`'s posterior counts for column `b`.
    """

    network: Network
    blend: np.ndarray = field(repr=False)
    log_prior: np.ndarray = field(repr=False)
    prior_weight: float = 0.3

    @property
    def frame_seconds(self) -> float:
        return HOP / RATE

    def score(self, samples: np.ndarray) -> np.ndarray:
        return self.hear(samples)[0]

    def hear(self, samples: np.ndarray) -> tuple[np.ndarray, list[Memory]]:
        """Return the scores, and each window's memory if the network gives any."""
        parts, memories = [], []
        for window, kept in windows(len(samples)):
            logits, memory = self.network.hear(log_mel(samples[window]))
            start, end = (window.start + frame * HOP for frame in (kept.start, kept.stop))
            memories += [Memory(rows, last, window.start, start, end, {}) for rows, last in memory]
            parts.append(logits[kept])
        logits = np.vstack(parts)
        if logits.shape[1] != len(self.blend) or not np.isfinite(logits).all():
            raise ModelError("the model is damaged: its network doesn't score its states")
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        posteriors = odds / odds.sum(axis=1, keepdims=True) @ self.blend
        return np.log(posteriors + 1e-30) - self.prior_weight * self.log_prior, memories


def windows(sample_count: int) -> Iterator[tuple[slice, slice]]:
    """Yield overlapping stretches of samples, each with the frames of it that count."""
    frames = max(1, sample_count // HOP)
    count = max(1, -(-(frames - 2 * _CONTEXT) // (LONGEST_WINDOW - 2 * _CONTEXT)))
    starts = np.linspace(0, max(0, frames - 2 * _CONTEXT), count + 1).astype(int).tolist()
    for number in range(count):
        first, last = starts[number], min(frames, starts[number + 1] + 2 * _CONTEXT)
        kept = slice(_CONTEXT * (number > 0), last - first - _CONTEXT * (number < count - 1))
        yield slice(first * HOP, last * HOP), kept


def _open_session(graph: Path | bytes) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    # Files run side by side instead, which is faster and can't change their results.
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False  # It would keep a plan and a block for each phrase length.
    options.enable_cpu_mem_arena = False  # It would keep the weights as they were before packing.
    options.log_severity_level = 4  # Its errors are raised as well.
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
