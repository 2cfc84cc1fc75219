"""Training a head, and with it perhaps adapters on the encoder."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn
from torch.nn import functional

from recognizer.acoustic.encoder import Encoder, Weights
from recognizer.runtime.files import replace_file
from recognizer.runtime.progress import track
from recognizer.training import sequence
from recognizer.training.adapters import AdaptedEncoder
from recognizer.training.batches import Batch
from recognizer.training.head import Head
from recognizer.training.hybrid import PRIOR_WEIGHT, log_priors
from recognizer.training.labels import PAUSE_COLUMNS, SHARED_COLUMNS, Inventory

_SMOOTHING = 0.03
_WARM_UP = 0.05  # of the steps
_CHECKPOINT_EVERY = 200


class Trainer:
    """A head that learns one or more languages at once. They share the pause and the fillers.

    The loss is cross-entropy, plus `sequence_weight` times that of `recognizer.training.sequence`.
    A trainer that is `adapting` the encoder takes fresh batches, and any other stored ones.
    """

    def __init__(
        self,
        encoder: Encoder,
        inventories: Sequence[Inventory],
        dropout: float = 0.1,
        sequence_weight: float = 0.0,
        adapting: bool = False,
    ) -> None:
        self._encoder, self._sequence_weight, self._step = encoder, sequence_weight, 0
        own = [inventory.size - SHARED_COLUMNS for inventory in inventories]
        ends = SHARED_COLUMNS + np.cumsum(own)
        self._columns = [np.r_[:SHARED_COLUMNS, e - n : e] for n, e in zip(own, ends, strict=True)]
        size = SHARED_COLUMNS + max(own)
        self._counts, self._bigrams = torch.zeros(len(own), size), torch.zeros(len(own), size, size)
        self._lower = AdaptedEncoder(encoder) if adapting else nn.Identity()
        torch.manual_seed(0)
        self.head = Head(len(encoder.taps), encoder.width, ends[-1], dropout)
        self._network = nn.Sequential(self._lower, self.head)
        parameters = self._network.parameters()
        self._optimiser = torch.optim.AdamW(parameters, weight_decay=0.05, fused=True)

    def fit(
        self, batches: Sequence[Batch], epochs: int, rate: float, checkpoint: Path | None = None
    ) -> None:
        """Train at a rate that warms up and then falls to zero. Resume from the checkpoint."""
        if checkpoint and checkpoint.exists():
            self._resume(checkpoint)
        random = np.random.default_rng(0)
        order = np.concatenate([random.permutation(len(batches)) for _ in range(epochs)])
        for number in track(order[self._step :], "Training", len(order) - self._step):
            done = self._step / len(order)
            factor = min((done + 1 / len(order)) / _WARM_UP, (1 - done) / (1 - _WARM_UP), 1)
            self._optimiser.param_groups[0]["lr"] = rate * factor
            self._learn(**{name: torch.from_numpy(a) for name, a in batches[number]().items()})
            if checkpoint and (self._step % _CHECKPOINT_EVERY == 0 or self._step == len(order)):
                self._save(checkpoint)

    def export(self, language: int) -> tuple[Encoder, Weights, np.ndarray]:
        """Return the encoder, one language's head, and how often each of its labels was seen."""
        encoder, weights, columns = self._encoder, self.head.weights(), self._columns[language]
        if isinstance(self._lower, AdaptedEncoder):
            encoder = replace(encoder, adapters=self._lower.adapters())
        for name in ("output.weight", "output.bias"):
            weights[name] = np.concatenate([half[columns] for half in np.split(weights[name], 2)])
        return encoder, weights, self._counts[language, : len(columns)].numpy()

    def _learn(self, inputs: Tensor, labels: Tensor, languages: Tensor) -> None:
        torch.manual_seed(self._step)
        logits, loss = self._network(inputs.float()), torch.zeros(())
        for language in languages.unique().tolist():
            scores = logits[languages == language][..., self._columns[language]]
            wanted = labels[languages == language]
            self._counts[language] += wanted.flatten().bincount(minlength=self._counts.shape[1])
            loss += functional.cross_entropy(
                scores.flatten(0, 1), wanted.flatten(), reduction="sum", label_smoothing=_SMOOTHING
            )
            if self._sequence_weight:
                loss += self._sequence_weight * self._sequence_loss(scores, wanted, language)
        self._optimiser.zero_grad()
        (loss / labels.numel() / (1 + self._sequence_weight)).backward()
        torch.nn.utils.clip_grad_norm_(self._network.parameters(), 1.0)
        self._optimiser.step()
        self._step += 1

    def _sequence_loss(self, logits: Tensor, labels: Tensor, language: int) -> Tensor:
        """Return a value that has the sequence loss's gradient."""
        size, pauses = logits.shape[-1], len(PAUSE_COLUMNS)
        units = sequence.units_of(np.array(size))
        bigrams = self._bigrams[language, :units, :units].numpy()
        for string in map(sequence.spoken_units, labels.numpy()):
            np.add.at(bigrams, (string[:-1], string[1:]), 1)
        priors = log_priors(self._counts[language, :size].numpy())
        scores = logits - PRIOR_WEIGHT * torch.from_numpy(priors)
        scores = torch.cat([scores[..., :pauses].amax(-1, keepdim=True), scores[..., 1:]], -1)
        rivals = sequence.any_string(bigrams)
        scenes = zip(scores.detach().numpy(), labels.numpy(), strict=True)
        slopes = np.array([sequence.gradient(*scene, rivals) for scene in scenes])
        return (scores * torch.from_numpy(slopes)).sum()

    def _save(self, path: Path) -> None:
        state = {f"network/{name}": value for name, value in self._network.state_dict().items()}
        for number, moments in self._optimiser.state_dict()["state"].items():
            state |= {f"optimiser/{number}/{name}": value for name, value in moments.items()}
        state |= {"counts": self._counts, "bigrams": self._bigrams}
        replace_file(path, safetensors.torch.save(state | {"step": torch.tensor(self._step)}))

    def _resume(self, path: Path) -> None:
        state = safetensors.torch.load_file(path)
        self._step = int(state.pop("step"))
        self._counts, self._bigrams = state.pop("counts").clone(), state.pop("bigrams").clone()
        optimiser, weights = self._optimiser.state_dict(), {}
        for key, value in state.items():
            match key.split("/"):
                case ["network", name]:
                    weights[name] = value
                case ["optimiser", number, name]:
                    optimiser["state"].setdefault(int(number), {})[name] = value.clone()
        self._network.load_state_dict(weights)
        self._optimiser.load_state_dict(optimiser)
