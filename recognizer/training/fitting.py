"""Cross-entropy training of a head on stored batches."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from torch import Tensor
from torch.nn import functional

from recognizer.acoustic.encoder import Weights
from recognizer.cache import replace_file
from recognizer.progress import track
from recognizer.training.head import Head
from recognizer.training.labels import SHARED_COLUMNS, Inventory

_SMOOTHING = 0.03
_WARM_UP = 0.05  # of the steps
_CHECKPOINT_EVERY = 200


class Trainer:
    """A head that learns one or more languages at once. They share the pause and the fillers."""

    def __init__(
        self, batches: Sequence[Path], inventories: Sequence[Inventory], dropout: float = 0.1
    ) -> None:
        self._batches, self._step = batches, 0
        own = [inventory.size - SHARED_COLUMNS for inventory in inventories]
        ends = SHARED_COLUMNS + np.cumsum(own)
        self._columns = [np.r_[:SHARED_COLUMNS, e - n : e] for n, e in zip(own, ends, strict=True)]
        self._counts = torch.zeros(len(own), SHARED_COLUMNS + max(own))
        taps, _, _, width = safetensors.torch.load_file(batches[0])["layers"].shape
        torch.manual_seed(0)
        self.head = Head(taps, width, ends[-1], dropout)
        self._optimiser = torch.optim.AdamW(self.head.parameters(), weight_decay=0.05, fused=True)

    def fit(self, epochs: int, rate: float, checkpoint: Path | None = None) -> None:
        """Train at a rate that warms up and then falls to zero. Resume from the checkpoint."""
        if checkpoint and checkpoint.exists():
            self._resume(checkpoint)
        random = np.random.default_rng(0)
        order = np.concatenate([random.permutation(len(self._batches)) for _ in range(epochs)])
        for number in track(order[self._step :], "Training the head", len(order) - self._step):
            done = self._step / len(order)
            factor = min((done + 1 / len(order)) / _WARM_UP, (1 - done) / (1 - _WARM_UP), 1)
            self._optimiser.param_groups[0]["lr"] = rate * factor
            self._learn(**safetensors.torch.load_file(self._batches[number]))
            if checkpoint and self._step % _CHECKPOINT_EVERY == 0:
                self._save(checkpoint)

    def export(self, language: int) -> tuple[Weights, np.ndarray]:
        """Return the head for one language, and how often each of its labels was seen."""
        weights, columns = self.head.weights(), self._columns[language]
        for name in ("output.weight", "output.bias"):
            weights[name] = np.concatenate([half[columns] for half in np.split(weights[name], 2)])
        return weights, self._counts[language, : len(columns)].numpy()

    def _learn(self, layers: Tensor, labels: Tensor, languages: Tensor) -> None:
        torch.manual_seed(self._step)
        logits, loss = self.head(layers.float()), torch.zeros(())
        for language in languages.unique().tolist():
            scores = logits[languages == language].flatten(0, 1)[:, self._columns[language]]
            wanted = labels[languages == language].flatten()
            loss += functional.cross_entropy(
                scores, wanted, reduction="sum", label_smoothing=_SMOOTHING
            )
            self._counts[language] += wanted.bincount(minlength=self._counts.shape[1])
        self._optimiser.zero_grad()
        (loss / labels.numel()).backward()
        torch.nn.utils.clip_grad_norm_(self.head.parameters(), 1.0)
        self._optimiser.step()
        self._step += 1

    def _save(self, path: Path) -> None:
        state = {f"head/{name}": value for name, value in self.head.state_dict().items()}
        for number, moments in self._optimiser.state_dict()["state"].items():
            state |= {f"optimiser/{number}/{name}": value for name, value in moments.items()}
        state |= {"step": torch.tensor(self._step), "counts": self._counts}
        replace_file(path, safetensors.torch.save(state))

    def _resume(self, path: Path) -> None:
        state = safetensors.torch.load_file(path)
        self._step, self._counts = int(state.pop("step")), state.pop("counts").clone()
        optimiser, weights = self._optimiser.state_dict(), {}
        for key, value in state.items():
            match key.split("/"):
                case ["head", name]:
                    weights[name] = value
                case ["optimiser", number, name]:
                    optimiser["state"].setdefault(int(number), {})[name] = value.clone()
        self.head.load_state_dict(weights)
        self._optimiser.load_state_dict(optimiser)
