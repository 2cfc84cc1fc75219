"""Cross-entropy training of a hybrid network on scenes, resumable, on a GPU if there is one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import safetensors.torch
import threadpoolctl
import torch
from torch import Tensor
from torch.nn import functional

from recognizer.acoustic.hybrid import LONGEST_WINDOW
from recognizer.cache import replace_file
from recognizer.training.augment import Source, scene
from recognizer.training.labels import SHARED_COLUMNS, Inventory
from recognizer.training.network import Network

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
_WINDOWS = (100, 200, 300, 300, 400, 400, 600, 600, 800, 1200, LONGEST_WINDOW)
_SMOOTHING = 0.03

# Spectrograms or what `Trainer.encode` made of them, labels, and languages.
Batch = tuple[Tensor, Tensor, Tensor]


@dataclass(frozen=True)
class Schedule:
    """How long and how fast to train. An `adapter_rate` of 0 trains the head alone."""

    steps: int
    batch_seconds: int = 100
    head_rate: float = 2e-3
    adapter_rate: float = 0.0

    def factor(self, step: int) -> float:
        """Warm up, and then fall to zero."""
        return min((step + 1) / (0.05 * self.steps), 1.05 * (1 - step / self.steps))


@dataclass(frozen=True)
class Scenes(torch.utils.data.Dataset[Batch]):
    """The batch for each step, made from the step's number alone."""

    sources: Sequence[Source]
    noises: Sequence[np.ndarray]
    batch_seconds: int

    def __getitem__(self, step: int) -> Batch:
        random = np.random.default_rng(step)
        frames = int(random.choice(_WINDOWS))
        shares = np.array([source.share for source in self.sources])
        rows = max(1, 100 * self.batch_seconds // frames)
        drawn = [self.sources[s] for s in random.choice(len(shares), rows, p=shares / shares.sum())]
        mels, labels = zip(*(scene(s, frames, self.noises, random) for s in drawn), strict=True)
        languages = torch.tensor([source.language for source in drawn])
        return torch.tensor(np.array(mels)), torch.tensor(np.array(labels)).long(), languages

    def batches(self, steps: range, workers: int) -> Iterator[Batch]:
        with threadpoolctl.threadpool_limits(1, "blas"):
            yield from torch.utils.data.DataLoader(self, None, sampler=steps, num_workers=workers)


def network_columns(inventories: Sequence[Inventory]) -> list[np.ndarray]:
    """Return where each language's columns are in a network that learns them all at once."""
    own = [inventory.size - SHARED_COLUMNS for inventory in inventories]
    ends = SHARED_COLUMNS + np.cumsum(own)
    return [np.r_[:SHARED_COLUMNS, end - size : end] for size, end in zip(own, ends, strict=True)]


class Trainer:
    """A network, its optimiser, the steps taken, and how often each label was seen."""

    def __init__(self, network: Network, columns: list[np.ndarray], schedule: Schedule) -> None:
        self.network, self.schedule, self.step = network.to(DEVICE), schedule, 0
        self._columns = torch.zeros(len(columns), max(map(len, columns)), dtype=torch.long)
        self._barred = torch.full(self._columns.shape, -1e4)
        for language, own in enumerate(columns):
            self._columns[language, : len(own)] = torch.tensor(own)
            self._barred[language, : len(own)] = 0
        self._columns, self._barred = self._columns.to(DEVICE), self._barred.to(DEVICE)
        self.counts = torch.zeros(self._columns.shape)
        self._rates = schedule.head_rate, schedule.adapter_rate
        for adapter in network.adapters():
            adapter.requires_grad = schedule.adapter_rate > 0
        groups = [{"params": list(network.head.parameters())}, {"params": network.adapters()}]
        self._optimiser = torch.optim.AdamW(groups, weight_decay=0.05, fused=True)

    def learn(self, batch: Batch) -> Tensor:
        """Take one step, and return its loss."""
        mel, labels, languages = batch
        seen = (languages[:, None].expand_as(labels), labels)
        self.counts.index_put_(seen, torch.ones(labels.shape), accumulate=True)
        for group, rate in zip(self._optimiser.param_groups, self._rates, strict=True):
            group["lr"] = rate * self.schedule.factor(self.step)
        self.network.train()
        scores = self._log_posteriors(mel, languages.to(DEVICE))
        loss = functional.nll_loss(scores.flatten(0, 1), labels.to(DEVICE).flatten())
        spread = -(scores * (self._barred[languages] == 0)[:, None]).mean()
        self._optimiser.zero_grad()
        (loss + _SMOOTHING * spread).backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
        self._optimiser.step()
        self.step += 1
        return loss.detach()

    @torch.no_grad()
    def encode(self, batch: Batch) -> Batch:
        """Run the encoder ahead of time. With fixed adapters, the result can be learnt often."""
        mel, labels, languages = batch
        return self.network.encode(mel.to(DEVICE)).half().cpu(), labels, languages

    @torch.no_grad()
    def predict(self, mel: np.ndarray, language: int) -> np.ndarray:
        """Return log posteriors for a batch of spectrograms."""
        self.network.eval()
        languages = torch.full((len(mel),), language, device=DEVICE)
        return self._log_posteriors(torch.tensor(mel), languages).cpu().numpy()

    def save(self, path: Path) -> None:
        state = {f"network/{k}": torch.tensor(w) for k, w in self.network.own_weights().items()}
        for number, moments in self._optimiser.state_dict()["state"].items():
            state |= {f"optimiser/{number}/{name}": value for name, value in moments.items()}
        state |= {"step": torch.tensor(self.step), "counts": self.counts}
        replace_file(path, safetensors.torch.save(state))

    def resume(self, path: Path) -> None:
        state = safetensors.torch.load_file(path)
        self.step, self.counts = int(state.pop("step")), state.pop("counts")
        optimiser, weights = self._optimiser.state_dict(), {}
        for key, value in state.items():
            match key.split("/"):
                case ["network", name]:
                    weights[name] = value.numpy()
                case ["optimiser", number, name]:
                    optimiser["state"].setdefault(int(number), {})[name] = value
        self.network.load_weights(weights)
        self._optimiser.load_state_dict(optimiser)

    def _log_posteriors(self, mel: Tensor, languages: Tensor) -> Tensor:
        with torch.autocast(DEVICE.type, torch.bfloat16, enabled=DEVICE.type == "cuda"):
            layers = self.network.head if mel.dtype == torch.half else self.network
            logits = layers(mel.to(DEVICE).float()).float()
        columns = self._columns[languages][:, None].expand(-1, logits.shape[1], -1)
        return (logits.gather(2, columns) + self._barred[languages][:, None]).log_softmax(2)
