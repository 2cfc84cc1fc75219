"""What the shipped networks' training adds: two languages, two more losses, checkpoints."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn
from torch.nn import functional

from eval import sequence
from eval.scenes import Batch, Batches
from eval.whisper import TorchDecoder
from recognizer.acoustic.graphs import CLOSING, HEAD_BLOCKS, MEMORY, Layout, Weights
from recognizer.runtime.files import save_durably
from recognizer.runtime.progress import messages, track
from recognizer.training.clips import (
    PAUSE_COLUMNS,
    PRIOR_WEIGHT,
    SHARED_COLUMNS,
    Clip,
    Inventory,
    log_priors,
)
from recognizer.training.fitting import TorchNetwork, Trainer, cross_entropy

_HEAD_WIDTH = 256
_CHECKPOINT_EVERY = 200
_MOST_READ = 16  # scenes of a batch, since a short one's prompt costs more than its sound
_PARTLY_READ = 0.2  # of the scenes, as where a turn or a spotted sentence is cut out of a phrase
_READING_MARGIN = 3  # frames


class Stage(NamedTuple):
    """The batches to learn from, and the learning rate at the first and after the last.

    The loss is cross-entropy, plus `sequence` times that of `eval.sequence`, plus `reading` times
    the decoder's. The encoder learns at `encoder` times the head's rate. At each step it
    goes back towards the public weights, by `anchor` times the head's rate.
    """

    batches: range
    rates: tuple[float, float]
    sequence: float = 0.0
    reading: float = 0.0
    encoder: float = 0.1
    anchor: float = 0.0


class JointTrainer(Trainer):
    """A network that learns one or more languages at once. They share the pause and the fillers."""

    def __init__(self, weights: Weights, layout: Layout, inventories: Sequence[Inventory]) -> None:
        own = [inventory.size - SHARED_COLUMNS for inventory in inventories]
        ends = SHARED_COLUMNS + np.cumsum(own)
        self._columns = [np.r_[:SHARED_COLUMNS, e - n : e] for n, e in zip(own, ends, strict=True)]
        super().__init__(new_network(weights, layout, ends[-1]))
        size = SHARED_COLUMNS + max(own)
        self.counts, self._bigrams = torch.zeros(len(own), size), torch.zeros(len(own), size, size)
        self._languages = [str(inventory.language) for inventory in inventories]
        self._stage = Stage(range(0), (0, 0))
        self.decoder: TorchDecoder | None = None
        self.public: Weights = {}
        self.losses: list[tuple[float, float]] = []  # for each frame: the head's, and the decoder's

    def fit(self, batches: Batches, stage: Stage, checkpoint: Path | None = None) -> None:
        """Train, from where the checkpoint left off if there is one."""
        total, self._stage, self.encoder_rate = len(stage.batches), stage, stage.encoder
        for parameter in self.network.part(head=False):
            parameter.requires_grad = stage.encoder > 0
        done = self._resume(checkpoint) if checkpoint and checkpoint.exists() else 0
        for step in track(range(done, total), "Training", total, done):
            self.learn(lambda number: self.loss(batches[number]), stage.batches, stage.rates, step)
            if stage.anchor:
                self.blend(stage.anchor * self.optimiser.param_groups[0]["lr"])
            if checkpoint and ((step + 1) % _CHECKPOINT_EVERY == 0 or step + 1 == total):
                self._save(checkpoint, step + 1)
                means = np.mean(self.losses[-_CHECKPOINT_EVERY:], axis=0).round(4)
                messages.print(f"{checkpoint.stem} {step + 1}: losses {means[0]}, {means[1]}")

    def blend(self, share: float) -> None:
        """Move the encoder's weights by a share of the way to the public ones."""
        with torch.no_grad():
            for name, parameter in self.network.named.items():
                if not name.startswith("head."):
                    parameter.lerp_(torch.tensor(self.public[name]), share)

    def export(self, language: int) -> tuple[Weights, np.ndarray]:
        """Return the weights for one language, and how often each of its labels was seen."""
        weights, columns = self.network.weights(), self._columns[language]
        for name in ("head.output.weight", "head.output.bias"):
            weights[name] = np.concatenate([half[columns] for half in np.split(weights[name], 2)])
        return weights, self.counts[language, : len(columns)].numpy().copy()

    def loss(self, batch: Batch) -> Tensor:
        stage, labels = self._stage, torch.from_numpy(batch.labels)
        with self.precision:
            logits, hidden = self.network(torch.from_numpy(batch.mels))
            memory = memory_of(self.network, hidden[:_MOST_READ]) if stage.reading else None
        frames, sequences = torch.zeros(()), torch.zeros(())
        for language in np.unique(batch.languages).tolist():
            own = torch.from_numpy(batch.languages == language)
            scores, wanted = logits[own][..., self._columns[language]], labels[own]
            self.counts[language] += wanted.flatten().bincount(minlength=self.counts.shape[1])
            frames += cross_entropy(scores, wanted)
            if stage.sequence:
                sequences += self._sequence_loss(scores, wanted, language)
        reading = torch.zeros(()) if memory is None else self._reading_loss(memory, batch)
        self.losses.append((frames.item() / labels.numel(), reading.item() / labels.numel()))
        heads = (frames + stage.sequence * sequences) / (1 + stage.sequence)
        return (heads + stage.reading * reading) / labels.numel()

    def _reading_loss(self, memory: Tensor, batch: Batch) -> Tensor:
        """Return the decoder's surprise at the words of the scenes that have a text for each."""
        assert self.decoder
        random, pieces = np.random.default_rng(self.steps), self.decoder.wordpieces
        scenes = [n for n, clip in enumerate(batch.clips[:_MOST_READ]) if _is_transcribed(clip)]
        hidden, sentences = torch.zeros(memory.shape[:2], dtype=torch.bool), []
        for scene in scenes:
            clip, language = batch.clips[scene], self._languages[batch.languages[scene]]
            texts = clip.texts
            if len(texts) > 1 and random.random() < _PARTLY_READ:
                first, last = np.sort(random.integers(len(texts), size=2))
                start, end = clip.words[first, 0], clip.words[last, 1]
                hidden[scene, : max(0, start - _READING_MARGIN) // 2] = True
                hidden[scene, (end + _READING_MARGIN) // 2 : len(clip.labels) // 2] = True
                texts = texts[first : last + 1]
            sentences.append(pieces.prompt(language) + pieces.spell(texts, language)[0])
        if not scenes:
            return torch.zeros(())
        return self.decoder.loss(memory[scenes], hidden[scenes], sentences)

    def _sequence_loss(self, logits: Tensor, labels: Tensor, language: int) -> Tensor:
        """Return a value that has the sequence loss's gradient."""
        size, pauses = logits.shape[-1], len(PAUSE_COLUMNS)
        units = sequence.units_of(np.array(size))
        bigrams = self._bigrams[language, :units, :units].numpy()
        for string in map(sequence.spoken_units, labels.numpy()):
            np.add.at(bigrams, (string[:-1], string[1:]), 1)
        priors = log_priors(self.counts[language, :size].numpy())
        scores = logits - PRIOR_WEIGHT * torch.from_numpy(priors)
        scores = torch.cat([scores[..., :pauses].amax(-1, keepdim=True), scores[..., 1:]], -1)
        rivals = sequence.any_string(bigrams)
        scenes = zip(scores.detach().numpy(), labels.numpy(), strict=True)
        slopes = np.array([sequence.gradient(*scene, rivals) for scene in scenes])
        return (scores * torch.from_numpy(slopes)).sum()

    def _save(self, path: Path, done: int) -> None:
        state = {f"network/{name}": value for name, value in self.network.state_dict().items()}
        for number, moments in self.optimiser.state_dict()["state"].items():
            state |= {f"optimiser/{number}/{name}": value for name, value in moments.items()}
        state |= {"counts": self.counts, "bigrams": self._bigrams}
        save_durably(
            path, [safetensors.torch.save(state | {"steps": torch.tensor([self.steps, done])})]
        )

    def _resume(self, path: Path) -> int:
        """Take up a checkpoint, and return how many of its stage's steps are done."""
        state = safetensors.torch.load_file(path)
        self.steps, done = state.pop("steps").tolist()
        self.counts, self._bigrams = state.pop("counts").clone(), state.pop("bigrams").clone()
        optimiser, weights = self.optimiser.state_dict(), {}
        for key, value in state.items():
            match key.split("/"):
                case ["network", name]:
                    weights[name] = value
                case ["optimiser", number, name]:
                    optimiser["state"].setdefault(int(number), {})[name] = value.clone()
        self.network.load_state_dict(weights)
        self.optimiser.load_state_dict(optimiser)
        return done


def new_network(weights: Weights, layout: Layout, columns: int) -> TorchNetwork:
    """The head's layers that `weights` lacks start at random."""
    head = _new_head(len(layout.taps), len(weights["conv1.bias"]), columns)
    return TorchNetwork(head | weights, layout)


def _new_head(taps: int, width: int, columns: int) -> Weights:
    torch.manual_seed(0)
    layers: dict[str, nn.Module] = {f"norms.{tap}": nn.LayerNorm(width) for tap in range(taps)}
    layers["input"] = nn.Linear(taps * width, _HEAD_WIDTH)
    for block in range(HEAD_BLOCKS):
        layers[f"blocks.{block}.norm"] = nn.LayerNorm(_HEAD_WIDTH)
        layers[f"blocks.{block}.conv"] = nn.Conv1d(_HEAD_WIDTH, _HEAD_WIDTH, 3)
    layers |= {"norm": nn.LayerNorm(_HEAD_WIDTH), "output": nn.Linear(_HEAD_WIDTH, 2 * columns)}
    return {
        f"head.{name}.{part}": value.numpy()
        for name, layer in layers.items()
        for part, value in layer.state_dict().items()
    }


def memory_of(network: TorchNetwork, hidden: Tensor) -> Tensor:
    """Return what the second pass reads: the last layer, and then the closing rows."""
    normal = network.norm(hidden, f"{MEMORY}.norm")
    narrow = functional.gelu(network.linear(normal, f"{MEMORY}.fc1"))
    closing = network.named[CLOSING].expand(len(hidden), -1, -1)
    return torch.cat([normal + network.linear(narrow, f"{MEMORY}.fc2"), closing], 1)


def _is_transcribed(clip: Clip) -> bool:
    """A word may lack a text, or be cut off at the scene's end."""
    unnamed = clip.labels >= SHARED_COLUMNS
    for first, end in clip.words.tolist():
        unnamed[first:end] = False
    return len(clip.texts) == len(clip.words) and not unnamed.any()
