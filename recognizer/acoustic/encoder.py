"""The pretrained encoder: fetched from Hugging Face or read from a folder, and run with ONNX."""

import functools
import hashlib
import logging
import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import safetensors

from recognizer.acoustic.mel import BANDS
from recognizer.cache import cached
from recognizer.errors import ModelError
from recognizer.progress import messages

Weights = dict[str, np.ndarray]

_FILE = "model.safetensors"
_PREFIX = "model.encoder."
_GRAPH_VERSION = 2
_opening = threading.Lock()


@dataclass(frozen=True)
class Encoder:
    """A Whisper encoder: its repository, the checksum of its weights, and the layers to read.

    `folder` is a copy of the repository. Without one, the weights are downloaded once.
    `adapters` holds low-rank changes (Hu et al.'s LoRA): layer `x` gains `x.up @ x.down`.
    """

    repository: str
    checksum: str
    taps: tuple[int, ...]
    folder: Path | None = None
    adapters: Weights = field(default_factory=dict, repr=False, compare=False)
    _adaptation: str = field(init=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "_adaptation", checksum(self.adapters))

    def encode(self, mel: np.ndarray) -> np.ndarray:
        """Return the tapped layers' outputs, each with a row for every two frames."""
        with _opening:
            session = _open_session(self)
        return session.run(None, {"mel": mel})[0]

    @property
    def width(self) -> int:
        return self.encode(np.zeros((BANDS, 2), np.float32)).shape[-1]

    def weights(self) -> Weights:
        path = self.folder or self._download()
        path = path / _FILE if path.is_dir() else path
        weights = read_encoder(path)
        if checksum(weights) != self.checksum:
            raise ModelError(
                f"{path}: this is not the encoder that the model was trained on, {self.repository}"
            )
        for layer in (name.removesuffix(".up") for name in self.adapters if name.endswith(".up")):
            up, down = (self.adapters[f"{layer}.{n}"].astype(np.float32) for n in ("up", "down"))
            weights[f"{layer}.weight"] += up @ down
        return weights

    def _download(self) -> Path:
        import huggingface_hub

        if isinstance(held := huggingface_hub.try_to_load_from_cache(self.repository, _FILE), str):
            return Path(held)
        messages.print(f"Downloading the encoder {self.repository}. This happens once.")
        logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
        try:
            return Path(huggingface_hub.hf_hub_download(self.repository, _FILE))
        except Exception as cause:  # The hub's client raises its HTTP library's errors too.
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
    graph = cached(f"encoder-{key.hexdigest()[:32]}.onnx", build)
    options = onnxruntime.SessionOptions()
    # Files run side by side instead, which is faster and can't change their results.
    options.intra_op_num_threads = 1
    try:
        return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    except onnxruntime.capi.onnxruntime_pybind11_state.InvalidProtobuf:
        raise ModelError(f"{graph!s}: this cached file is damaged; delete it") from None


def read_encoder(path: Path) -> Weights:
    """Read the encoder's part of a Whisper checkpoint."""
    try:
        with safetensors.safe_open(path, "numpy") as file:
            names = [name for name in file.keys() if name.startswith(_PREFIX)]  # noqa: SIM118
            return {n.removeprefix(_PREFIX): file.get_tensor(n).astype(np.float32) for n in names}
    except FileNotFoundError:
        raise ModelError(f"{path}: the encoder's weights are not here") from None
    except (OSError, TypeError, safetensors.SafetensorError) as cause:
        raise ModelError(f"{path}: the encoder's weights can't be read: {cause}") from None


def checksum(weights: Weights) -> str:
    """Hash the weights in half precision, in which Whisper was published."""
    digest = hashlib.sha256()
    for name in sorted(weights):
        digest.update(name.encode() + weights[name].astype("<f2").tobytes())
    return digest.hexdigest()
