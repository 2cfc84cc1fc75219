"""Whisper's encoder as an int8 ONNX graph, for audio of any length up to its 30 seconds."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from recognizer.acoustic.mel import BANDS

HEAD_SIZE = 64  # of attention, in every Whisper
_RUNTIME = "com.microsoft"
_LARGEST_WEIGHT = 63  # of int8's 127, or AVX2's sums of two products would saturate
_TINY = np.array([1e-12], np.float32)


def build_graph(weights: Mapping[str, np.ndarray], taps: Sequence[int]) -> bytes:
    """Return a graph from `mel`, as [band, frame], to `layers`, as [tap, row, width]."""
    graph = _Graph(weights)
    outputs = [graph.stem("mel")]
    for layer in range(max(taps) + 1):
        outputs.append(graph.transformer_layer(outputs[-1], f"layers.{layer}"))
    return graph.finish([outputs[tap + 1] for tap in taps])


class _Graph:
    """Adds nodes. Each method takes and returns the names of values, shaped [1, frame, width]."""

    def __init__(self, weights: Mapping[str, np.ndarray]) -> None:
        self._weights = weights
        versions = [helper.make_opsetid("", 20), helper.make_opsetid(_RUNTIME, 1)]
        graph = helper.make_graph(
            [],
            "encoder",
            [helper.make_tensor_value_info("mel", onnx.TensorProto.FLOAT, [BANDS, "frames"])],
            [helper.make_tensor_value_info("layers", onnx.TensorProto.FLOAT, [None] * 3)],
        )
        # Filled in place, since each of the helpers would copy all the weights.
        self._model = helper.make_model(graph, opset_imports=versions, ir_version=9)
        self._nodes, self._constants = self._model.graph.node, self._model.graph.initializer

    def stem(self, mel: str) -> str:
        hidden = self._op("Unsqueeze", mel, np.array([0]))
        for name, stride in (("conv1", 1), ("conv2", 2)):
            mixed = self._op("Conv", hidden, *self._layer(name), pads=[1, 1], strides=[stride])
            hidden = self._op("Gelu", mixed)
        length = self._op("Shape", hidden, start=2)
        positions = self._op(
            "Slice", self._weights["embed_positions.weight"], np.array([0]), length
        )
        return self._op("Add", self._op("Transpose", hidden, perm=[0, 2, 1]), positions)

    def transformer_layer(self, hidden: str, name: str) -> str:
        normal = self._op(
            "LayerNormalization", hidden, *self._layer(f"{name}.self_attn_layer_norm")
        )
        parts = [self._linear(normal, f"{name}.self_attn.{part}_proj") for part in "qkv"]
        heads = len(self._weights[f"{name}.self_attn.q_proj.bias"]) // HEAD_SIZE
        attended = self._op("MultiHeadAttention", *parts, domain=_RUNTIME, num_heads=heads)
        hidden = self._op("Add", hidden, self._linear(attended, f"{name}.self_attn.out_proj"))
        normal = self._op("LayerNormalization", hidden, *self._layer(f"{name}.final_layer_norm"))
        wide = self._op("Gelu", self._linear(normal, f"{name}.fc1"))
        return self._op("Add", hidden, self._linear(wide, f"{name}.fc2"))

    def finish(self, tapped: list[str]) -> bytes:
        self._nodes.append(helper.make_node("Concat", tapped, ["layers"], axis=0))
        return self._model.SerializeToString()

    def _layer(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]

    def _linear(self, hidden: str, name: str) -> str:
        """Multiply in int8. Each frame is scaled by itself, since a few have huge values."""
        weight = self._weights[f"{name}.weight"].T
        steps = np.abs(weight).max(axis=0) / _LARGEST_WEIGHT + _TINY
        rounded = np.round(weight / steps).astype(np.int8)
        peaks = self._op(
            "Add", self._op("ReduceMax", self._op("Abs", hidden), np.array([-1])), _TINY
        )
        scaled = self._op("Div", hidden, peaks)
        product = self._op("DynamicQuantizeMatMul", scaled, rounded, steps, domain=_RUNTIME)
        product = self._op("Mul", product, peaks)
        bias = self._weights.get(f"{name}.bias")
        return product if bias is None else self._op("Add", product, bias)

    def _op(self, kind: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        output = f"v{len(self._nodes)}"
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        self._nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def _constant(self, array: np.ndarray) -> str:
        name = f"c{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.ascontiguousarray(array), name))
        return name
