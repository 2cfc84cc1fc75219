"""A hybrid model's network in torch, for training. `acoustic.graph` builds the same one in ONNX."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from recognizer.acoustic.graph import HEAD_BLOCKS, HEAD_SIZE, POSITIONS, Layout, Weights

_HEAD_WIDTH = 256
_DROPOUT = 0.1


class TorchNetwork(nn.Module):
    """Mel spectrograms in, as [scene, band, frame]. Logits out, as [scene, frame, column].

    The head's layers that `weights` lacks start at random.
    """

    def __init__(self, weights: Mapping[str, np.ndarray], layout: Layout, columns: int) -> None:
        super().__init__()
        self._layout = layout
        tensors = _new_head(len(layout.taps), len(weights["conv1.bias"]), columns)
        tensors |= {name: torch.tensor(array) for name, array in weights.items()}
        self._positions = tensors.pop(POSITIONS)
        self._named = {name: nn.Parameter(tensors[name]) for name in sorted(tensors)}
        self.learnt = nn.ParameterList(self._named.values())

    def forward(self, mels: Tensor) -> Tensor:
        hidden = functional.gelu(self._convolve(mels.mT, "conv1"))
        hidden = functional.gelu(self._convolve(hidden, "conv2", stride=2))
        rows = hidden.shape[1]
        tapped: list[Tensor] = []
        hidden = hidden + self._positions[:rows]
        for layer in range(max(self._layout.taps) + 1):
            if layer == self._layout.pooled_from:
                hidden = hidden.unflatten(1, (-1, 2)).mean(2)
            hidden = self._transformer_layer(hidden, f"layers.{layer}")
            if layer in self._layout.taps:
                normal = self._norm(hidden, f"head.norms.{len(tapped)}")
                tapped.append(normal.repeat_interleave(rows // hidden.shape[1], 1))
        return self._head(torch.cat(tapped, -1)).float().reshape(len(mels), 2 * rows, -1)

    def part(self, head: bool) -> list[nn.Parameter]:
        """Return the head's parameters, or the encoder's."""
        return [value for name, value in self._named.items() if name.startswith("head.") == head]

    def weights(self) -> Weights:
        tensors = {POSITIONS: self._positions, **self._named}
        return {name: value.detach().numpy().copy() for name, value in tensors.items()}

    def _transformer_layer(self, hidden: Tensor, name: str) -> Tensor:
        normal = self._norm(hidden, f"{name}.self_attn_layer_norm")
        parts = (self._linear(normal, f"{name}.self_attn.{part}_proj") for part in "qkv")
        query, key, value = (part.unflatten(2, (-1, HEAD_SIZE)).transpose(1, 2) for part in parts)
        attended = (query * HEAD_SIZE**-0.5 @ key.mT).softmax(-1) @ value
        attended = attended.transpose(1, 2).flatten(2)
        hidden = hidden + self._linear(attended, f"{name}.self_attn.out_proj")
        wide = self._linear(self._norm(hidden, f"{name}.final_layer_norm"), f"{name}.fc1")
        return hidden + self._linear(functional.gelu(wide), f"{name}.fc2")

    def _head(self, tapped: Tensor) -> Tensor:
        hidden = self._linear(tapped, "head.input").float()
        for block in range(HEAD_BLOCKS):
            name = f"head.blocks.{block}"
            mixed = self._convolve(self._norm(hidden, f"{name}.norm"), f"{name}.conv")
            hidden = hidden + functional.dropout(functional.gelu(mixed), _DROPOUT, self.training)
        return self._linear(self._norm(hidden, "head.norm"), "head.output")

    def _convolve(self, rows: Tensor, name: str, stride: int = 1) -> Tensor:
        """Convolve over three rows, as a matrix product, which is faster on a processor."""
        padded, (weight, bias) = functional.pad(rows, (0, 0, 1, 1)), self._layer(name)
        shifted = [padded[:, first : first + rows.shape[1] : stride] for first in range(3)]
        return functional.linear(torch.cat(shifted, -1), weight.mT.flatten(1), bias)

    def _norm(self, hidden: Tensor, name: str) -> Tensor:
        return functional.layer_norm(hidden, hidden.shape[-1:], *self._layer(name))

    def _linear(self, hidden: Tensor, name: str) -> Tensor:
        return functional.linear(hidden, *self._layer(name))

    def _layer(self, name: str) -> tuple[Tensor, Tensor | None]:
        return self._named[f"{name}.weight"], self._named.get(f"{name}.bias")


def _new_head(taps: int, width: int, columns: int) -> dict[str, Tensor]:
    torch.manual_seed(0)
    layers: dict[str, nn.Module] = {f"norms.{tap}": nn.LayerNorm(width) for tap in range(taps)}
    layers["input"] = nn.Linear(taps * width, _HEAD_WIDTH)
    for block in range(HEAD_BLOCKS):
        layers[f"blocks.{block}.norm"] = nn.LayerNorm(_HEAD_WIDTH)
        layers[f"blocks.{block}.conv"] = nn.Conv1d(_HEAD_WIDTH, _HEAD_WIDTH, 3)
    layers |= {"norm": nn.LayerNorm(_HEAD_WIDTH), "output": nn.Linear(_HEAD_WIDTH, 2 * columns)}
    return {
        f"head.{name}.{part}": value
        for name, layer in layers.items()
        for part, value in layer.state_dict().items()
    }
