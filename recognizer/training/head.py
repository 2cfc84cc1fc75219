"""The head of a hybrid model, in torch. `HybridScorer.logits` runs the same network in numpy."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from recognizer.acoustic.encoder import Weights
from recognizer.acoustic.hybrid import HEAD_BLOCKS

_WIDTH = 256


class Head(nn.Module):
    """Encoder layers in, as [tap, scene, row, width]. Logits out, for two frames a row."""

    def __init__(self, taps: int, width: int, columns: int, dropout: float = 0.1) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(taps))
        self.input = nn.Linear(taps * width, _WIDTH)
        self.blocks = nn.Sequential(*(_Block(dropout) for _ in range(HEAD_BLOCKS)))
        self.norm, self.output = nn.LayerNorm(_WIDTH), nn.Linear(_WIDTH, 2 * columns)

    def forward(self, layers: Tensor) -> Tensor:
        joined = torch.cat([norm(tap) for norm, tap in zip(self.norms, layers, strict=True)], -1)
        hidden = self.blocks(self.input(self.dropout(joined)))
        logits = self.output(self.norm(hidden))
        return logits.reshape(len(logits), 2 * logits.shape[1], -1)

    def weights(self) -> Weights:
        return {name: value.numpy().copy() for name, value in self.state_dict().items()}

    def load_weights(self, weights: Weights) -> None:
        self.load_state_dict({name: torch.tensor(w) for name, w in weights.items()}, strict=False)


class _Block(nn.Module):
    def __init__(self, dropout: float) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        self.norm, self.conv = nn.LayerNorm(_WIDTH), nn.Conv1d(_WIDTH, _WIDTH, 3, padding=1)

    def forward(self, hidden: Tensor) -> Tensor:
        mixed = functional.gelu(self.conv(self.norm(hidden).mT)).mT
        return hidden + self.dropout(mixed)
