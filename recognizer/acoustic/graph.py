"""The encoder and its head as one ONNX graph for any length.

`recognizer.training.network` is the same network in torch, and uses the same names for weights.
"""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from recognizer.acoustic.encoder import HEAD_SIZE, Weights
from recognizer.acoustic.mel import BANDS

_RUNTIME = "com.microsoft"


def build_graph(encoder: Weights, own: Weights, taps: Sequence[int]) -> bytes:
    """Return a graph from `mel` (bands by frames) to `logits` (frames, rounded up to even)."""
    weights = encoder | {name: array.astype(np.float32) for name, array in own.items()}
    for name in encoder:
        if f"{name}_up" in own:
            weights[name] = weights[name] + weights[f"{name}_up"] @ weights[f"{name}_down"]
    graph = _Graph(weights)
    hidden = graph.stem("mel")
    tapped: list[str] = []
    for layer in range(max(taps) + 1):
        hidden = graph.transformer_layer(hidden, f"layers.{layer}")
        if layer in taps:
            tapped.append(graph.norm(hidden, f"head.norms.{len(tapped)}"))
    return graph.finish(graph.head(graph.op("Concat", *tapped, axis=-1)))


class _Graph:
    """Adds nodes. Each method takes and returns the names of values, shaped [1, frame, width]."""

    def __init__(self, weights: Weights) -> None:
        self._weights = weights
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def stem(self, mel: str) -> str:
        hidden = self.op("Unsqueeze", mel, np.array([0]))
        hidden = self.op("Gelu", self._convolve(hidden, "conv1"))
        hidden = self._swap(self.op("Gelu", self._convolve(hidden, "conv2", stride=2)))
        length = self.op("Shape", hidden, start=1, end=2)
        positions = self.op("Slice", self._weights["embed_positions.weight"], np.array([0]), length)
        return self.op("Add", hidden, positions)

    def transformer_layer(self, hidden: str, name: str) -> str:
        normal = self.norm(hidden, f"{name}.self_attn_layer_norm")
        parts = [self._linear(normal, f"{name}.self_attn.{part}_proj") for part in "qkv"]
        heads = len(self._weights[f"{name}.self_attn.q_proj.weight"]) // HEAD_SIZE
        attended = self.op("MultiHeadAttention", *parts, domain=_RUNTIME, num_heads=heads)
        hidden = self.op("Add", hidden, self._linear(attended, f"{name}.self_attn.out_proj"))
        wide = self._linear(self.norm(hidden, f"{name}.final_layer_norm"), f"{name}.fc1")
        return self.op("Add", hidden, self._linear(self.op("Gelu", wide), f"{name}.fc2"))

    def head(self, tapped: str) -> str:
        hidden = self._linear(tapped, "head.input")
        for block in itertools.count():
            name = f"head.blocks.{block}"
            if f"{name}.conv.weight" not in self._weights:
                break
            mixed = self._convolve(self._swap(self.norm(hidden, f"{name}.norm")), f"{name}.conv")
            hidden = self.op("Add", hidden, self._swap(self.op("Gelu", mixed)))
        # One encoder frame gives two frames of 10 ms.
        logits = self._linear(self.norm(hidden, "head.norm"), "head.output")
        columns = len(self._weights["head.output.bias"]) // 2
        return self.op("Reshape", logits, np.array([-1, columns]))

    def norm(self, hidden: str, name: str) -> str:
        scale, bias = self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
        return self.op("LayerNormalization", hidden, scale, bias)

    def op(self, kind: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        output = f"v{len(self._nodes)}"
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        self._nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def finish(self, logits: str) -> bytes:
        graph = helper.make_graph(
            [*self._nodes, helper.make_node("Identity", [logits], ["logits"])],
            "hybrid",
            [helper.make_tensor_value_info("mel", onnx.TensorProto.FLOAT, [BANDS, "frames"])],
            [helper.make_tensor_value_info("logits", onnx.TensorProto.FLOAT, [None, None])],
            self._constants,
        )
        versions = [helper.make_opsetid("", 20), helper.make_opsetid(_RUNTIME, 1)]
        return helper.make_model(graph, opset_imports=versions, ir_version=9).SerializeToString()

    def _linear(self, hidden: str, name: str) -> str:
        product = self.op("MatMul", hidden, self._weights[f"{name}.weight"].T)
        bias = self._weights.get(f"{name}.bias")
        return product if bias is None else self.op("Add", product, bias)

    def _convolve(self, hidden: str, name: str, stride: int = 1) -> str:
        weight, bias = self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
        return self.op("Conv", hidden, weight, bias, pads=[1, 1], strides=[stride])

    def _swap(self, hidden: str) -> str:
        return self.op("Transpose", hidden, perm=[0, 2, 1])

    def _constant(self, array: np.ndarray) -> str:
        name = f"c{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.ascontiguousarray(array), name))
        return name
