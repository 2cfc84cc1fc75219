"""The particle networks in torch, and their training. All learn from the same labels and loss."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from eval.prosody.particle_calls import NEAR
from recognizer.prosody.particles import CLASSES, DILATIONS, FAMILIES

_WIDTH = 48
_PASSES = 12
_NOISE = 0.1  # in deviations of a column
_BATCH = 32  # gaps
_EMPTY_PER_NOTED = 2  # gaps drawn in each pass
_ROW_WEIGHTS = torch.tensor([1.0, 1, 2, 2, 2, 3, 6, 1, 0])  # the classes, VOICELESS and UNKNOWN
_VOICELESS = torch.tensor([[kind not in ("speech", "uh", "um") for kind in CLASSES]])
_ALLOWED = torch.cat([torch.eye(len(CLASSES)), _VOICELESS, torch.ones(1, len(CLASSES))])


class Example(NamedTuple):
    """A gap with `NEAR` rows on either side, each row's class, and the families noted in it.

    `known` says for each family whether the transcribers can be trusted to have noted it.
    """

    rows: np.ndarray
    labels: np.ndarray
    families: list[bool]
    known: list[bool]


class Convolutional(nn.Module):
    """Rows in, logits out. `recognizer.prosody.particles` has the same network in numpy."""

    def __init__(self, inputs: int, dilations: Sequence[int] = DILATIONS) -> None:
        super().__init__()
        self.dilations = dilations
        self.input = nn.Linear(inputs, _WIDTH, bias=False)
        self.blocks = nn.ModuleList(nn.Linear(3 * _WIDTH, _WIDTH) for _ in dilations)
        self.output = nn.Linear(_WIDTH, len(CLASSES))

    def forward(self, rows: Tensor) -> Tensor:
        hidden = self.input(rows)
        for block, step in zip(self.blocks, self.dilations, strict=True):
            around = torch.cat([hidden.roll(step, 0), hidden, hidden.roll(-step, 0)], 1)
            hidden = hidden + block(around).relu()
        return self.output(hidden)


def plain(inputs: int) -> nn.Module:
    layers = [nn.Linear(inputs, _WIDTH), nn.ReLU(), nn.Linear(_WIDTH, _WIDTH), nn.ReLU()]
    return nn.Sequential(*layers, nn.Linear(_WIDTH, len(CLASSES)))


class Recurrent(nn.Module):
    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(inputs, _WIDTH // 2, bidirectional=True)
        self.output = nn.Linear(_WIDTH, len(CLASSES))

    def forward(self, rows: Tensor) -> Tensor:
        return self.output(self.lstm(rows)[0])


def train(
    build: Callable[[int], nn.Module], examples: Sequence[Example], seed: int = 0
) -> nn.Module:
    """Each pass takes every gap with a particle, and some without."""
    torch.manual_seed(seed)
    random = np.random.default_rng(seed)
    noted = np.array([any(example.families) for example in examples])
    odds = np.array([_interest(example) for example in examples]) * ~noted
    size = (1 + _EMPTY_PER_NOTED) * noted.sum() // _BATCH
    network = build(examples[0].rows.shape[1])
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 5e-3, total_steps=int(_PASSES * size))
    # Drawing the noise afresh costs more than the network.
    stock = torch.randn(1 << 14, examples[0].rows.shape[1]) * _NOISE
    for _ in range(_PASSES):
        drawn = random.choice(len(examples), _EMPTY_PER_NOTED * noted.sum(), p=odds / odds.sum())
        order = random.permutation([*np.flatnonzero(noted), *drawn])
        for batch in np.array_split(order, size):
            chosen = [examples[index] for index in batch]
            rows = torch.from_numpy(np.vstack([example.rows for example in chosen]))
            rows += stock[torch.randint(len(stock), (len(rows),))]
            optimiser.zero_grad()
            _loss(network(rows), chosen).backward()
            optimiser.step()
            schedule.step()
    return network.eval()


def _interest(example: Example) -> float:
    """Gaps of no length only teach what speech is, and there are very many."""
    if len(example.rows) == 2 * NEAR:
        return 0.1
    return 1.0 if all(example.known) else 0.15


def _loss(logits: Tensor, batch: Sequence[Example]) -> Tensor:
    """Cross-entropy of the rows, whose times are guesses, plus that of each gap's likeliest row."""
    labels = torch.from_numpy(np.concatenate([example.labels for example in batch]))
    weights, by_class = _ROW_WEIGHTS[labels], logits.softmax(1)
    by_row = -((by_class * _ALLOWED[labels]).sum(1) + 1e-8).log() @ weights / weights.sum()
    members = torch.tensor([[kind in family for kind in CLASSES] for family in FAMILIES.values()])
    chances = by_class @ members.T.float()
    owner = np.concatenate(
        [
            np.pad(np.full(len(example.rows) - 2 * NEAR, number), NEAR, constant_values=len(batch))
            for number, example in enumerate(batch)
        ]
    )
    index = torch.from_numpy(owner)[:, None].expand_as(chances)
    peaks = torch.zeros(len(batch) + 1, len(FAMILIES)).scatter_reduce(0, index, chances, "amax")
    truth = torch.tensor([example.families for example in batch]).float()
    known = torch.tensor([example.known for example in batch]).float()
    by_gap = functional.binary_cross_entropy(peaks[:-1].clamp(1e-5, 1 - 1e-5), truth, known)
    return by_row + 2 * by_gap
