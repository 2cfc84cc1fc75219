"""Whisper's encoder in torch, with low-rank adapters to train. `acoustic.graph` is the same net."""

from dataclasses import replace

import torch
from torch import Tensor, nn
from torch.nn import functional

from recognizer.acoustic.encoder import Encoder, Weights
from recognizer.acoustic.graph import HEAD_SIZE

_RANK = 16
_ADAPTED = ("self_attn.q_proj", "self_attn.v_proj", "self_attn.out_proj", "fc1", "fc2")


class AdaptedEncoder(nn.Module):
    """Mel spectrograms in, as [scene, band, frame]. The tapped layers out."""

    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        pretrained = replace(encoder, adapters={}).weights()
        self._fixed = {name: torch.tensor(array) for name, array in pretrained.items()}
        self._taps = encoder.taps
        layers = range(max(self._taps) + 1)
        self._names = [f"layers.{layer}.{part}" for layer in layers for part in _ADAPTED]
        shapes = [self._fixed[f"{name}.weight"].shape for name in self._names]
        torch.manual_seed(0)
        self.ups = nn.ParameterList(torch.zeros(rows, _RANK) for rows, _ in shapes)
        self.downs = nn.ParameterList(torch.randn(_RANK, n) / (3 * n) ** 0.5 for _, n in shapes)
        for name, array in encoder.adapters.items():
            self._matrices()[name].data = torch.tensor(array).float()

    def forward(self, mels: Tensor) -> Tensor:
        hidden = functional.gelu(functional.conv1d(mels, *self._layer("conv1"), padding=1))
        hidden = functional.gelu(functional.conv1d(hidden, *self._layer("conv2"), 2, padding=1)).mT
        outputs = [hidden + self._fixed["embed_positions.weight"][: hidden.shape[1]]]
        for layer in range(max(self._taps) + 1):
            outputs.append(self._transformer_layer(outputs[-1], f"layers.{layer}"))
        return torch.stack([outputs[tap + 1] for tap in self._taps])

    def adapters(self) -> Weights:
        return {name: matrix.detach().half().numpy() for name, matrix in self._matrices().items()}

    def _matrices(self) -> dict[str, Tensor]:
        return {
            f"{name}.{part}": matrix
            for part, matrices in (("up", self.ups), ("down", self.downs))
            for name, matrix in zip(self._names, matrices, strict=True)
        }

    def _transformer_layer(self, hidden: Tensor, name: str) -> Tensor:
        normal = self._norm(hidden, f"{name}.self_attn_layer_norm")
        parts = (self._linear(normal, f"{name}.self_attn.{part}_proj") for part in "qkv")
        query, key, value = (part.unflatten(2, (-1, HEAD_SIZE)).transpose(1, 2) for part in parts)
        attended = functional.scaled_dot_product_attention(query, key, value).transpose(1, 2)
        hidden = hidden + self._linear(attended.flatten(2), f"{name}.self_attn.out_proj")
        wide = self._linear(self._norm(hidden, f"{name}.final_layer_norm"), f"{name}.fc1")
        return hidden + self._linear(functional.gelu(wide), f"{name}.fc2")

    def _layer(self, name: str) -> tuple[Tensor, Tensor | None]:
        return self._fixed[f"{name}.weight"], self._fixed.get(f"{name}.bias")

    def _norm(self, hidden: Tensor, name: str) -> Tensor:
        return functional.layer_norm(hidden, hidden.shape[-1:], *self._layer(name))

    def _linear(self, hidden: Tensor, name: str) -> Tensor:
        fixed = functional.linear(hidden, *self._layer(name))
        if name not in self._names:
            return fixed
        number = self._names.index(name)
        return fixed + hidden @ self.downs[number].T @ self.ups[number].T
