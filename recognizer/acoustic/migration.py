"""Hybrid models of formats 1 and 2, which hold a head and adapters but not their encoder."""

import hashlib
from pathlib import Path
from typing import Any

import numpy as np

from recognizer.acoustic.encoder import checksum, pretrained_encoder
from recognizer.acoustic.graph import ENDING, Layout, Weights, build_graph
from recognizer.acoustic.hybrid import Network
from recognizer.errors import ModelError
from recognizer.runtime.cache import cached
from recognizer.runtime.records import DAMAGE

_GRAPH_VERSION = 3


def migrated_network(
    description: dict[str, Any], stored: Weights, layout: Layout, folder: Path | None
) -> Network:
    """Join the stored parts to their encoder. The graph is built once, and kept in the cache."""
    repository, expected = str(description["encoder"]), str(description["checksum"])

    def build() -> bytes:
        weights = pretrained_encoder(repository, folder)
        if checksum(weights) != expected:
            raise ModelError(
                f"{folder or repository}: this is not the encoder that the model was trained on, "
                f"{repository}"
            )
        try:
            return build_graph(joined(weights, stored), layout)
        except DAMAGE:
            raise ModelError(f"the model is damaged: it doesn't fit {repository}") from None

    key = hashlib.sha256(repr((_GRAPH_VERSION, expected, layout, checksum(stored))).encode())
    name = f"network-{key.hexdigest()[:32]}.onnx"

    def source() -> Path | bytes:
        graph = cached(name, build)
        if isinstance(graph, Path) and not graph.read_bytes().endswith(ENDING):
            graph.unlink(missing_ok=True)
            return cached(name, build)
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
