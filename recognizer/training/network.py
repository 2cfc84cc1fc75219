"""The hybrid network in torch: Whisper's encoder, low-rank adapters on it, and the head."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from recognizer.acoustic.encoder import HEAD_SIZE, Weights

TAPS = (2, 4, 5)  # the encoder layers that the head reads
_WIDTH = 256
_BLOCKS = 3
_DROPOUT = 0.1


class Network(nn.Module):
    """Log mel frames in, a logit for each column and 10 ms frame out.

    The encoder's own weights are never trained. Adapters (LoRA) of the given rank correct them.
    """

    def __init__(
        self, encoder: Weights, columns: int, rank: int, taps: Sequence[int] = TAPS
    ) -> None:
        super().__init__()
        width, bands, _ = encoder["conv1.weight"].shape
        self.taps = tuple(taps)
        self.conv1 = nn.Conv1d(bands, width, 3, padding=1)
        self.conv2 = nn.Conv1d(width, width, 3, padding=1, stride=2)
        self.embed_positions = nn.Embedding(len(encoder["embed_positions.weight"]), width)
        self.layers = nn.ModuleList(_Layer(width, rank) for _ in range(max(taps) + 1))
        self.head = _Head(width, len(taps), columns)
        self._pretrained = set(encoder)
        self.load_weights(encoder)
        for name, parameter in self.named_parameters():
            parameter.requires_grad = name not in encoder

    def forward(self, mel: Tensor) -> Tensor:
        return self.head(self.encode(mel))[:, : mel.shape[-1]]

    def encode(self, mel: Tensor) -> Tensor:
        """Return the tapped layers, stacked."""
        hidden = functional.gelu(self.conv2(functional.gelu(self.conv1(mel)))).mT
        hidden = hidden + self.embed_positions.weight[: hidden.shape[1]]
        tapped = []
        for number, layer in enumerate(self.layers):
            hidden = layer(hidden)
            if number in self.taps:
                tapped.append(hidden)
        return torch.stack(tapped)

    def adapters(self) -> list[nn.Parameter]:
        return [p for name, p in self.named_parameters() if name.endswith(("_up", "_down"))]

    def load_weights(self, weights: Weights) -> None:
        self.load_state_dict({name: torch.tensor(w) for name, w in weights.items()}, strict=False)

    def own_weights(self) -> Weights:
        """Return what a model folder stores: the head and the adapters."""
        return {
            name: value.detach().cpu().numpy().astype(np.float32)
            for name, value in self.state_dict().items()
            if name not in self._pretrained and value.numel()
        }


class _Adapted(nn.Linear):
    def __init__(self, inputs: int, outputs: int, rank: int, bias: bool = True) -> None:
        super().__init__(inputs, outputs, bias)
        self.weight_up = nn.Parameter(torch.zeros(outputs, rank))
        self.weight_down = nn.Parameter(torch.randn(rank, inputs) / inputs**0.5)

    def forward(self, input: Tensor) -> Tensor:
        weight = self.weight + self.weight_up @ self.weight_down
        return functional.linear(input, weight, self.bias)


class _Attention(nn.Module):
    def __init__(self, width: int, rank: int) -> None:
        super().__init__()
        self.q_proj, self.v_proj, self.out_proj = (_Adapted(width, width, rank) for _ in range(3))
        self.k_proj = _Adapted(width, width, rank, bias=False)

    def forward(self, hidden: Tensor) -> Tensor:
        query, key, value = (
            project(hidden).unflatten(-1, (-1, HEAD_SIZE)).transpose(1, 2)
            for project in (self.q_proj, self.k_proj, self.v_proj)
        )
        attended = functional.scaled_dot_product_attention(query, key, value)
        return self.out_proj(attended.transpose(1, 2).flatten(2))


class _Layer(nn.Module):
    def __init__(self, width: int, rank: int) -> None:
        super().__init__()
        self.self_attn_layer_norm, self.final_layer_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.self_attn = _Attention(width, rank)
        self.fc1, self.fc2 = _Adapted(width, 4 * width, rank), _Adapted(4 * width, width, rank)

    def forward(self, hidden: Tensor) -> Tensor:
        hidden = hidden + self.self_attn(self.self_attn_layer_norm(hidden))
        return hidden + self.fc2(functional.gelu(self.fc1(self.final_layer_norm(hidden))))


class _Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm, self.conv = nn.LayerNorm(_WIDTH), nn.Conv1d(_WIDTH, _WIDTH, 3, padding=1)

    def forward(self, hidden: Tensor) -> Tensor:
        mixed = functional.gelu(self.conv(self.norm(hidden).mT)).mT
        return hidden + functional.dropout(mixed, _DROPOUT, self.training)


class _Head(nn.Module):
    def __init__(self, width: int, taps: int, columns: int) -> None:
        super().__init__()
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(taps))
        self.input = nn.Linear(taps * width, _WIDTH)
        self.blocks = nn.Sequential(*(_Block() for _ in range(_BLOCKS)))
        self.norm, self.output = nn.LayerNorm(_WIDTH), nn.Linear(_WIDTH, 2 * columns)

    def forward(self, tapped: Tensor) -> Tensor:
        joined = torch.cat([norm(tap) for norm, tap in zip(self.norms, tapped, strict=True)], -1)
        hidden = self.blocks(self.input(functional.dropout(joined, _DROPOUT, self.training)))
        logits = self.output(self.norm(hidden))
        return logits.reshape(len(logits), 2 * logits.shape[1], -1)
