"""Whisper's pretrained encoder, from Hugging Face or from a folder.

Training starts from it. A model folder of format 1 or 2 holds only a head and adapters for it, and
is joined to it here.
"""

import hashlib
import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors

from recognizer.acoustic.graphs import Layout, Weights, build_graph
from recognizer.acoustic.hybrid import Network
from recognizer.errors import ModelError
from recognizer.runtime.cache import Compiled
from recognizer.runtime.records import DAMAGE

_FILE = "model.safetensors"
_PREFIX = "model.encoder."
REVISIONS = {
    "openai/whisper-base": "e37978b90ca9030d5170a5c07aadb050351a65bb",
    "openai/whisper-small": "973afd24965f72e36ca33b3055d56a652f456b4d",
}


def pretrained_encoder(repository: str, folder: Path | None = None) -> Weights:
    """Return the encoder's weights. `folder` is a copy of the repository, to save the download."""
    path = folder or _download(repository)
    path = path / _FILE if path.is_dir() else path
    try:
        with safetensors.safe_open(path, "numpy") as file:
            names = file.keys()
            return {
                name.removeprefix(_PREFIX): file.get_tensor(name).astype(np.float32)
                for name in names
                if name.startswith(_PREFIX)
            }
    except (OSError, TypeError, safetensors.SafetensorError) as cause:
        raise ModelError(f"{path}: the encoder's weights can't be read: {cause}") from None


def checksum(weights: Mapping[str, np.ndarray]) -> str:
    """Hash the weights in half precision, in which Whisper was published."""
    digest = hashlib.sha256()
    for name in sorted(weights):
        digest.update(name.encode() + weights[name].astype("<f2").tobytes())
    return digest.hexdigest()


def _download(repository: str) -> Path:
    import huggingface_hub

    if (revision := REVISIONS.get(repository)) is None:
        raise ModelError(
            f"{repository!r} is no encoder that can be downloaded; "
            f"give --encoder a folder that holds its {_FILE}"
        )
    held = huggingface_hub.try_to_load_from_cache(repository, _FILE, revision=revision)
    if isinstance(held, str):
        return Path(held)
    from recognizer.runtime.progress import messages

    messages.print(f"Downloading the encoder {repository}. This happens once.")
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        return Path(huggingface_hub.hf_hub_download(repository, _FILE, revision=revision))
    except Exception as cause:  # The hub's client raises its HTTP library's errors too.
        reason = str(cause.__cause__ or cause).partition("\n")[0]
        raise ModelError(
            f"The encoder {repository} can't be downloaded; is there a network? ({reason})\n"
            f"Give --encoder a folder that holds the encoder's {_FILE}."
        ) from None


def migrated_network(
    description: dict[str, Any], stored: Weights, layout: Layout, folder: Path | None
) -> Network:
    """Join the stored parts to their encoder. The graph is built once, and kept in the cache."""
    repository, expected = str(description["encoder"]), str(description["checksum"])
    entry = Compiled("network", expected, repr(layout), checksum(stored))

    def source() -> bytes:
        if graph := entry.load():
            return graph
        weights = pretrained_encoder(repository, folder)
        if checksum(weights) != expected:
            raise ModelError(
                f"{folder or repository}: this is not the encoder that the model was trained on, "
                f"{repository}"
            )
        try:
            graph = build_graph(joined(weights, stored), layout)
        except DAMAGE:
            raise ModelError(f"the model is damaged: it doesn't fit {repository}") from None
        entry.store(graph)
        return graph

    return Network(source, layout)


def joined(encoder: Weights, stored: Weights) -> Weights:
    """Add the head, and the low-rank adapters (Hu et al.'s LoRA): `x` gains `x.up @ x.down`."""
    floats = {name: array.astype(np.float32) for name, array in stored.items()}
    adapted = {name.rpartition(".")[0] for name in floats if name.startswith("adapters.")}
    for name in adapted:
        change = floats[f"{name}.up"] @ floats[f"{name}.down"]
        encoder[f"{name.removeprefix('adapters.')}.weight"] += change
    return encoder | {name: array for name, array in floats.items() if name.startswith("head.")}
