"""Training a hybrid model's network."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import safetensors.torch
import torch
from torch import Tensor
from torch.nn import functional

from recognizer.acoustic.graph import Layout, Weights
from recognizer.runtime.files import replace_file
from recognizer.runtime.progress import track
from recognizer.training import sequence
from recognizer.training.batches import Batch, Batches
from recognizer.training.hybrid import PRIOR_WEIGHT, log_priors
from recognizer.training.labels import PAUSE_COLUMNS, SHARED_COLUMNS, Inventory
from recognizer.training.network import TorchNetwork

_SMOOTHING = 0.03
_WARM_UP = 100  # steps, at most
_ENCODER_RATE = 0.1  # of the head's
_CHECKPOINT_EVERY = 200


class Stage(NamedTuple):
    """The batches to learn from, and the learning rate at the first and after the last.

    The loss is cross-entropy, plus `sequence` times that of `recognizer.training.sequence`.
    """

    batches: range
    rates: tuple[float, float]
    sequence: float = 0.0


class Trainer:
    """A network that learns one or more languages at once. They share the pause and the fillers."""

    def __init__(self, weights: Weights, layout: Layout, inventories: Sequence[Inventory]) -> None:
        own = [inventory.size - SHARED_COLUMNS for inventory in inventories]
        ends = SHARED_COLUMNS + np.cumsum(own)
        self._columns = [np.r_[:SHARED_COLUMNS, e - n : e] for n, e in zip(own, ends, strict=True)]
        size = SHARED_COLUMNS + max(own)
        self._counts, self._bigrams = torch.zeros(len(own), size), torch.zeros(len(own), size, size)
        self._network = TorchNetwork(weights, layout, ends[-1])
        groups = [{"params": self._network.part(head)} for head in (True, False)]
        self._optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
        # Where the processor has bfloat16 it is four times as fast, and elsewhere far slower.
        self._bfloat16 = bool(torch.cpu._is_avx512_bf16_supported())
        self._steps = 0

    def fit(self, batches: Batches, stage: Stage, checkpoint: Path | None = None) -> None:
        """Train, from where the checkpoint left off if there is one."""
        total = len(stage.batches)
        done = self._resume(checkpoint) if checkpoint and checkpoint.exists() else 0
        for step in track(range(done, total), "Training", total, done):
            warmth = min(1, (self._steps + 1) / min(_WARM_UP, total / 5))
            rate = float(np.interp(step, (0, total), stage.rates)) * warmth
            head, encoder = self._optimiser.param_groups
            # The encoder warms up later, so that a head that starts at random can't upset it.
            head["lr"], encoder["lr"] = rate, rate * warmth * _ENCODER_RATE
            torch.manual_seed(stage.batches[step])
            self._learn(batches[stage.batches[step]], stage.sequence)
            if checkpoint and ((step + 1) % _CHECKPOINT_EVERY == 0 or step + 1 == total):
                self._save(checkpoint, step + 1)

    def export(self, language: int) -> tuple[Weights, np.ndarray]:
        """Return the weights for one language, and how often each of its labels was seen."""
        weights, columns = self._network.weights(), self._columns[language]
        for name in ("head.output.weight", "head.output.bias"):
            weights[name] = np.concatenate([half[columns] for half in np.split(weights[name], 2)])
        return weights, self._counts[language, : len(columns)].numpy().copy()

    def _learn(self, batch: Batch, sequence_weight: float) -> None:
        mels, labels, languages = map(torch.from_numpy, batch)
        with torch.autocast("cpu", torch.bfloat16, enabled=self._bfloat16):
            logits = self._network(mels)
        loss = torch.zeros(())
        for language in languages.unique().tolist():
            scores = logits[languages == language][..., self._columns[language]]
            wanted = labels[languages == language]
            self._counts[language] += wanted.flatten().bincount(minlength=self._counts.shape[1])
            loss += functional.cross_entropy(
                scores.flatten(0, 1), wanted.flatten(), reduction="sum", label_smoothing=_SMOOTHING
            )
            if sequence_weight:
                loss += sequence_weight * self._sequence_loss(scores, wanted, language)
        self._optimiser.zero_grad()
        (loss / labels.numel() / (1 + sequence_weight)).backward()
        torch.nn.utils.clip_grad_norm_(self._network.parameters(), 1.0)
        self._optimiser.step()
        self._steps += 1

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

    def _save(self, path: Path, done: int) -> None:
        state = {f"network/{name}": value for name, value in self._network.state_dict().items()}
        for number, moments in self._optimiser.state_dict()["state"].items():
            state |= {f"optimiser/{number}/{name}": value for name, value in moments.items()}
        state |= {"counts": self._counts, "bigrams": self._bigrams}
        replace_file(
            path, safetensors.torch.save(state | {"steps": torch.tensor([self._steps, done])})
        )

    def _resume(self, path: Path) -> int:
        """Take up a checkpoint, and return how many of its stage's steps are done."""
        state = safetensors.torch.load_file(path)
        self._steps, done = state.pop("steps").tolist()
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
        return done
