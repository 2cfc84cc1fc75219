"""The pretrained encoder: fetched from Hugging Face or read from a folder, and run with ONNX."""

import contextlib
import errno
import functools
import hashlib
import logging
import threading
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import safetensors

from recognizer.acoustic.mel import BANDS
from recognizer.errors import ModelError
from recognizer.runtime.cache import cached
from recognizer.runtime.progress import messages

Weights = dict[str, np.ndarray]

_FILE = "model.safetensors"
_PREFIX = "model.encoder."
_GRAPH_VERSION = 2
_LARGEST_OUTPUT = 1e12
_opening = threading.Lock()


@dataclass(frozen=True)
class Encoder:
    """A Whisper encoder: its repository, the checksum of its weights, and the layers to read.

    `folder` is a copy of the repository. Without one, the weights are downloaded once.
    `adapters` holds low-rank changes (Hu et al.'s LoRA): layer `x` gains `x.up @ x.down`.
    `head_width` is the width that a stored head expects of those layers.
    """

    repository: str
    checksum: str
    taps: tuple[int, ...]
    folder: Path | None = None
    adapters: Weights = field(default_factory=dict, repr=False, compare=False)
    head_width: int | None = field(default=None, compare=False)
    _adaptation: str = field(init=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "_adaptation", checksum(self.adapters))

    def encode(self, mel: np.ndarray) -> np.ndarray:
        """Return the tapped layers' outputs, each with a row for every two frames."""
        with _opening:
            session = _open_session(self)
        layers = session.run(None, {"mel": mel})[0]
        if self.head_width not in (None, layers.shape[-1]):
            raise self._misfit("head")
        if not np.abs(layers).max() < _LARGEST_OUTPUT:
            raise self._misfit("adapters")
        return layers

    @property
    def width(self) -> int:
        return self.encode(np.zeros((BANDS, 2), np.float32)).shape[-1]

    def weights(self) -> Mapping[str, np.ndarray]:
        """Return the adapted weights. Each is read from the disk when it is asked for."""
        path = self.folder or self._download()
        path = path / _FILE if path.is_dir() else path
        pretrained = _Checkpoint(path, {})
        if checksum(pretrained) != self.checksum:
            raise ModelError(
                f"{path}: this is not the encoder that the model was trained on, {self.repository}"
            )
        if any(f"layers.{tap}.fc1.bias" not in pretrained for tap in self.taps):
            raise self._misfit("taps")
        if self.head_width not in (None, len(pretrained["conv1.bias"])):
            raise self._misfit("head")
        return _Checkpoint(path, self.adapters)

    def _misfit(self, part: str) -> ModelError:
        return ModelError(f"the model is damaged: {self.repository} doesn't fit its {part}")

    def _download(self) -> Path:
        import huggingface_hub

        try:
            held = huggingface_hub.try_to_load_from_cache(self.repository, _FILE)
        except ValueError:
            raise ModelError(f"the model is damaged: {self.repository!r} is no encoder") from None
        if isinstance(held, str):
            return Path(held)
        messages.print(f"Downloading the encoder {self.repository}. This happens once.")
        logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
        try:
            return Path(huggingface_hub.hf_hub_download(self.repository, _FILE))
        except Exception as cause:  # The hub's client raises its HTTP library's errors too.
            if isinstance(cause, OSError) and cause.errno in (errno.ENOSPC, errno.EDQUOT):
                raise ModelError(f"There is no room for {self.repository}: {cause}") from None
            reason = str(cause.__cause__ or cause).partition("\n")[0]
            raise ModelError(
                f"The encoder {self.repository} can't be downloaded; is there a network? "
                f"({reason})\nThe models en-gmm and ja-gmm need no download: choose one with -m. "
                f"Or give --encoder a folder that holds the encoder's {_FILE}."
            ) from None


@functools.lru_cache(2)
def _open_session(encoder: Encoder) -> Any:
    import onnxruntime

    def build() -> bytes:
        from recognizer.acoustic.graph import build_graph

        return build_graph(encoder.weights(), encoder.taps)

    identity = _GRAPH_VERSION, encoder.checksum, encoder.taps, encoder._adaptation
    key = hashlib.sha256(repr(identity).encode())
    name = f"encoder-{key.hexdigest()[:32]}.onnx"
    options = onnxruntime.SessionOptions()
    # Files run side by side instead, which is faster and can't change their results.
    options.intra_op_num_threads = 1
    start = functools.partial(
        onnxruntime.InferenceSession, sess_options=options, providers=["CPUExecutionProvider"]
    )
    graph = cached(name, build)
    try:
        return start(graph)
    except Exception:  # The runtime's errors have no root of their own.
        if not isinstance(graph, Path):
            raise
    # A power cut or a careless copy has damaged the file.
    with contextlib.suppress(OSError):
        graph.unlink()
    return start(build() if graph.exists() else cached(name, build))


class _Checkpoint(Mapping[str, np.ndarray]):
    """The encoder's part of a Whisper checkpoint, with any adapters added."""

    def __init__(self, path: Path, adapters: Weights) -> None:
        self._path, self._adapters = path, adapters
        with self._open() as file:
            names = file.keys()
        self._names = [name.removeprefix(_PREFIX) for name in names if name.startswith(_PREFIX)]

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self._names:
            raise KeyError(name)
        # The file is mapped into memory, and what was read stays there until it is closed.
        with self._open() as file:
            weight = file.get_tensor(_PREFIX + name).astype(np.float32)
        layer = name.removesuffix(".weight")
        if f"{layer}.up" in self._adapters:
            up, down = (self._adapters[f"{layer}.{n}"].astype(np.float32) for n in ("up", "down"))
            weight += up @ down
        return weight

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    @contextlib.contextmanager
    def _open(self) -> Iterator[Any]:
        try:
            with safetensors.safe_open(self._path, "numpy") as file:
                yield file
        except FileNotFoundError:
            raise ModelError(f"{self._path}: the encoder's weights are not here") from None
        except (OSError, TypeError, safetensors.SafetensorError) as cause:
            raise ModelError(
                f"{self._path}: the encoder's weights can't be read: {cause}"
            ) from None


def checksum(weights: Mapping[str, np.ndarray]) -> str:
    """Hash the weights in half precision, in which Whisper was published."""
    digest = hashlib.sha256()
    for name in sorted(weights):
        digest.update(name.encode() + weights[name].astype("<f2").tobytes())
    return digest.hexdigest()
