"""Building a hybrid model's network: Whisper's encoder and a convolutional head, in int8 ONNX.

The graph takes `mel`, as [band, frame] with a multiple of four frames, and gives `logits`, as
[frame, column]. One that the second pass can read also gives `memory`: a row for each two frames,
and then the closing rows. The constants keep the weights' names, so that training can read them.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from recognizer.acoustic.features import BANDS

Weights = dict[str, np.ndarray]

HEAD_SIZE = 64  # of attention, in every Whisper
HEAD_BLOCKS = 3
POSITIONS = "embed_positions.weight"
MEMORY, CLOSING = "head.memory", "head.memory.closing.weight"
LONGEST_WINDOW = 1000  # frames that the network hears at once

_RUNTIME = "com.microsoft"
_LARGEST_WEIGHT = 63  # of int8's 127, or AVX2's sums of two products would saturate
_DEEPEST_GELU = np.array([0.17], np.float32)
_TINY = np.array([1e-12], np.float32)
STEPS = ".steps"


class Layout(NamedTuple):
    """The encoder's layers that the head reads, and the first that runs at 40 ms and not 20."""

    taps: tuple[int, ...]
    pooled_from: int | None = None


def build_graph(weights: Mapping[str, np.ndarray], layout: Layout) -> bytes:
    """Return the graph of these weights, which are named as in Whisper, or begin with `head.`."""
    graph = Graph(weights, len(weights["conv1.bias"]))
    graph.declare_input("mel", np.float32, [BANDS, "frames"])
    hidden, pooled = graph.stem(), False
    tapped: list[str] = []
    for layer in range(max(layout.taps) + 1):
        if layer == layout.pooled_from:
            hidden, pooled = graph.pool(hidden), True
        hidden = graph.transformer_layer(hidden, f"layers.{layer}")
        if layer in layout.taps:
            normal = graph.norm(hidden, f"head.norms.{len(tapped)}")
            tapped.append(graph.unpool(normal) if pooled else normal)
    # A row of the head's holds two frames of 10 ms.
    shape = np.array([-1, len(weights["head.output.bias"]) // 2])
    graph.op("Reshape", graph.head(tapped), shape)
    graph.declare_output("logits", np.float32)
    if CLOSING in weights:
        graph.memory(hidden)
        graph.declare_output("memory", np.float16)
    return graph.model.SerializeToString()


def read_weights(graph: bytes) -> Weights:
    """Return the weights that `build_graph` was given, as it rounded them."""
    import onnx

    constants = onnx.load_from_string(graph).graph.initializer
    stored = {constant.name: onnx.numpy_helper.to_array(constant) for constant in constants}
    weights = {name: array for name, array in stored.items() if name.endswith(("weight", "bias"))}
    for name in weights:
        if name + STEPS in stored:
            matrix = (stored[name] * stored[name + STEPS]).T
            weights[name] = matrix.reshape(len(matrix), 3, -1).mT if "conv" in name else matrix
    return {name: np.ascontiguousarray(array, np.float32) for name, array in weights.items()}


class Graph:
    """Adds nodes. Each method takes and returns the names of values, shaped [1, row, width]."""

    def __init__(self, weights: Mapping[str, np.ndarray], width: int) -> None:
        import onnx  # slow to load, and decoding only runs graphs

        self._onnx, self._weights, self._width, helper = onnx, weights, width, onnx.helper
        versions = [helper.make_opsetid("", 20), helper.make_opsetid(_RUNTIME, 1)]
        # Filled in place, since each of the helpers would copy all the weights.
        graph = helper.make_graph([], "network", [], [])
        self.model = helper.make_model(graph, opset_imports=versions, ir_version=9)
        self._nodes, self._constants = self.model.graph.node, self.model.graph.initializer

    def declare_input(self, name: str, kind: type, shape: list[Any]) -> None:
        helper = self._onnx.helper
        number = helper.np_dtype_to_tensor_dtype(np.dtype(kind))
        self.model.graph.input.append(helper.make_tensor_value_info(name, number, shape))

    def declare_output(self, name: str, kind: type) -> None:
        """Give out the last node's value, a matrix."""
        helper, self._nodes[-1].output[0] = self._onnx.helper, name
        number = helper.np_dtype_to_tensor_dtype(np.dtype(kind))
        self.model.graph.output.append(helper.make_tensor_value_info(name, number, [None, None]))

    def stem(self) -> str:
        hidden = self.op("Unsqueeze", self.op("Transpose", "mel"), np.array([0]))
        hidden = self.op("Gelu", self._convolve(hidden, "conv1"))
        hidden = self.op("Gelu", self._convolve(hidden, "conv2", stride=2))
        table = self._constant(self._weights[POSITIONS][: LONGEST_WINDOW // 2], POSITIONS)
        rows = self.op("Shape", hidden, start=1, end=2)
        return self.op("Add", hidden, self.op("Slice", table, np.array([0]), rows))

    def transformer_layer(self, hidden: str, name: str) -> str:
        normal = self.norm(hidden, f"{name}.self_attn_layer_norm")
        hidden = self.op("Add", hidden, self.attention(normal, normal, f"{name}.self_attn"))
        return self.feed_forward(hidden, name)

    def attention(self, asking: str, asked: str, name: str, *bias: str) -> str:
        """A `bias` is added to the attention's scores."""
        pairs = zip("qkv", (asking, asked, asked), strict=True)
        parts = [self.linear(rows, f"{name}.{part}_proj") for part, rows in pairs]
        parts += ["", "", *bias] if bias else []
        heads = self._width // HEAD_SIZE
        attended = self.op("MultiHeadAttention", *parts, domain=_RUNTIME, num_heads=heads)
        return self.linear(attended, f"{name}.out_proj")

    def feed_forward(self, hidden: str, name: str) -> str:
        return self.op(
            "Add", hidden, self._mlp(self.norm(hidden, f"{name}.final_layer_norm"), name)
        )

    def memory(self, hidden: str) -> str:
        normal = self.norm(hidden, f"{MEMORY}.norm")
        rows = self.op("Squeeze", self.op("Add", normal, self._mlp(normal, MEMORY)), np.array([0]))
        rows = self.op("Concat", rows, self._constant(self._weights[CLOSING], CLOSING), axis=0)
        return self.op("Cast", rows, to=self._onnx.TensorProto.FLOAT16)

    def pool(self, hidden: str) -> str:
        pairs = self.op("Reshape", hidden, np.array([1, -1, 2, self._width]))
        return self.op("ReduceMean", pairs, np.array([2]), keepdims=0)

    def unpool(self, hidden: str) -> str:
        doubled = self.op("Concat", hidden, hidden, axis=2)
        return self.op("Reshape", doubled, np.array([1, -1, self._width]))

    def head(self, tapped: list[str]) -> str:
        hidden = self.linear(self.op("Concat", *tapped, axis=2), "head.input")
        for block in range(HEAD_BLOCKS):
            name = f"head.blocks.{block}"
            mixed = self._convolve(self.norm(hidden, f"{name}.norm"), f"{name}.conv")
            hidden = self.op("Add", hidden, self.op("Gelu", mixed))
        return self.linear(self.norm(hidden, "head.norm"), "head.output")

    def norm(self, hidden: str, name: str) -> str:
        parts = (f"{name}.weight", f"{name}.bias")
        constants = (self._constant(self._weights[part], part) for part in parts)
        return self.op("LayerNormalization", hidden, *constants)

    def _mlp(self, hidden: str, name: str) -> str:
        wide = self.op("Gelu", self.linear(hidden, f"{name}.fc1"))
        return self._levelled_linear(wide, f"{name}.fc2")

    def _convolve(self, hidden: str, name: str, stride: int = 1) -> str:
        """Convolve over three rows, as a matrix product, since only those are fast in int8."""
        padded = self.op("Pad", hidden, np.array([0, 1, 0, 0, 1, 0]))
        shifted = [
            self.op("Slice", padded, *(np.array([n]) for n in (first, end, 1, stride)))
            for first, end in ((0, -2), (1, -1), (2, LONGEST_WINDOW + 2))
        ]
        return self.linear(self.op("Concat", *shifted, axis=2), name)

    def _levelled_linear(self, hidden: str, name: str) -> str:
        """Bring each row to one level before it is rounded, since after a Gelu a few are huge."""
        peaks = self.op("Max", self.op("ReduceMax", hidden, np.array([-1])), _DEEPEST_GELU)
        scaled = self.op("Mul", hidden, self.op("Reciprocal", peaks))
        return self._biased(self.op("Mul", self._multiply(scaled, name), peaks), name)

    def linear(self, hidden: str, name: str) -> str:
        return self._biased(self._multiply(hidden, name), name)

    def _multiply(self, hidden: str, name: str) -> str:
        weight = self._weights[f"{name}.weight"]
        weight = (weight.mT.reshape(len(weight), -1) if weight.ndim == 3 else weight).T
        steps = np.abs(weight).max(axis=0) / _LARGEST_WEIGHT + _TINY
        rounded = self._constant(np.round(weight / steps).astype(np.int8), f"{name}.weight")
        scales = self._constant(steps, f"{name}.weight{STEPS}")
        return self.op("DynamicQuantizeMatMul", hidden, rounded, scales, domain=_RUNTIME)

    def _biased(self, product: str, name: str) -> str:
        if (bias := self._weights.get(f"{name}.bias")) is None:
            return product
        return self.op("Add", product, self._constant(bias, f"{name}.bias"))

    def op(self, kind: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        output = f"v{len(self._nodes)}"
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        self._nodes.append(self._onnx.helper.make_node(kind, names, [output], **attributes))
        return output

    def _constant(self, array: np.ndarray, name: str = "") -> str:
        name = name or f"c{len(self._constants)}"
        tensor = self._onnx.numpy_helper.from_array(np.ascontiguousarray(array), name)
        self._constants.append(tensor)
        return name
