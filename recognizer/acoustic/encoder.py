"""The pretrained encoder's weights: from Hugging Face, or from a folder."""

import hashlib
import logging
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import safetensors

from recognizer.errors import ModelError
from recognizer.progress import messages

Weights = dict[str, np.ndarray]

HEAD_SIZE = 64  # of attention, in every Whisper
_FILE = "model.safetensors"
_PREFIX = "model.encoder."


@dataclass(frozen=True)
class Encoder:
    """A Whisper encoder, by its repository and the checksum of its weights."""

    repository: str
    checksum: str

    def load(self, folder: Path | None = None) -> Weights:
        """Read the weights from a copy of the repository, or else download them once."""
        path = self._download() if folder is None else folder / _FILE if folder.is_dir() else folder
        weights = read_encoder(path)
        if checksum(weights) != self.checksum:
            raise ModelError(
                f"{path}: this is not the encoder that the model was trained on, {self.repository}"
            )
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


WHISPER_BASE = Encoder(
    "openai/whisper-base", "f3106a6c48cd87ac450d9060cc1718094aa0df2d88edb62a759a1ffc758d60c1"
)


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
