"""Training a hybrid model's network, in torch. `acoustic.graphs` builds the same one in ONNX.

`train --hybrid` starts from a shipped model's.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import llvmlite.binding
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from recognizer.acoustic.graphs import HEAD_BLOCKS, HEAD_SIZE, POSITIONS, Layout, Weights
from recognizer.acoustic.hybrid import HybridScorer
from recognizer.acoustic.model import Model
from recognizer.errors import ModelError
from recognizer.runtime.progress import track
from recognizer.runtime.workers import in_parallel
from recognizer.search.alignment import align_transcript
from recognizer.training.augment import Surroundings, batch_shape, phrase
from recognizer.training.clips import Clip, Example, Inventory, clip_of, draw_phrase, hybrid_model
from recognizer.training.noise import BANKED, background

_DROPOUT = 0.1

_SMOOTHING = 0.03
_WARM_UP = 100  # steps, at most

_BATCH_SECONDS = 10
_FEWEST_STEPS, _FEWEST_FOR_NEW_PHONEMES = 10, 60
_MOST_BACKGROUNDS = 200


class TorchNetwork(nn.Module):
    """Mel spectrograms in, as [scene, band, frame]. Logits out, as [scene, frame, column], and
    the encoder's last layer, as [scene, row, width].
    """

    def __init__(self, weights: Mapping[str, np.ndarray], layout: Layout) -> None:
        super().__init__()
        self._layout = layout
        tensors = {name: torch.tensor(array) for name, array in weights.items()}
        self._positions = tensors.pop(POSITIONS)
        self.named = {name: nn.Parameter(tensors[name]) for name in sorted(tensors)}
        self.learnt = nn.ParameterList(self.named.values())

    def forward(self, mels: Tensor) -> tuple[Tensor, Tensor]:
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
                normal = self.norm(hidden, f"head.norms.{len(tapped)}")
                tapped.append(normal.repeat_interleave(rows // hidden.shape[1], 1))
        return self._head(torch.cat(tapped, -1)).float().reshape(len(mels), 2 * rows, -1), hidden

    def part(self, head: bool) -> list[nn.Parameter]:
        """Return the head's parameters, or the encoder's."""
        return [value for name, value in self.named.items() if name.startswith("head.") == head]

    def weights(self) -> Weights:
        tensors = {POSITIONS: self._positions, **self.named}
        return {name: value.detach().numpy().copy() for name, value in tensors.items()}

    def _transformer_layer(self, hidden: Tensor, name: str) -> Tensor:
        normal = self.norm(hidden, f"{name}.self_attn_layer_norm")
        parts = (self.linear(normal, f"{name}.self_attn.{part}_proj") for part in "qkv")
        query, key, value = (part.unflatten(2, (-1, HEAD_SIZE)).transpose(1, 2) for part in parts)
        attended = (query * HEAD_SIZE**-0.5 @ key.mT).softmax(-1) @ value
        attended = attended.transpose(1, 2).flatten(2)
        hidden = hidden + self.linear(attended, f"{name}.self_attn.out_proj")
        wide = self.linear(self.norm(hidden, f"{name}.final_layer_norm"), f"{name}.fc1")
        return hidden + self.linear(functional.gelu(wide), f"{name}.fc2")

    def _head(self, tapped: Tensor) -> Tensor:
        hidden = self.linear(tapped, "head.input").float()
        for block in range(HEAD_BLOCKS):
            name = f"head.blocks.{block}"
            mixed = self._convolve(self.norm(hidden, f"{name}.norm"), f"{name}.conv")
            hidden = hidden + functional.dropout(functional.gelu(mixed), _DROPOUT, self.training)
        return self.linear(self.norm(hidden, "head.norm"), "head.output")

    def _convolve(self, rows: Tensor, name: str, stride: int = 1) -> Tensor:
        """Convolve over three rows, as a matrix product, which is faster on a processor."""
        padded, (weight, bias) = functional.pad(rows, (0, 0, 1, 1)), self._layer(name)
        shifted = [padded[:, first : first + rows.shape[1] : stride] for first in range(3)]
        return functional.linear(torch.cat(shifted, -1), weight.mT.flatten(1), bias)

    def norm(self, hidden: Tensor, name: str) -> Tensor:
        return functional.layer_norm(hidden, hidden.shape[-1:], *self._layer(name))

    def linear(self, hidden: Tensor, name: str) -> Tensor:
        return functional.linear(hidden, *self._layer(name))

    def _layer(self, name: str) -> tuple[Tensor, Tensor | None]:
        return self.named[f"{name}.weight"], self.named.get(f"{name}.bias")


class Trainer:
    """A network and its optimiser."""

    def __init__(self, network: TorchNetwork) -> None:
        self.network, self.steps, self.encoder_rate = network, 0, 0.1  # of the head's rate
        groups = [{"params": self.network.part(head)} for head in (True, False)]
        self.optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
        # Where the processor has bfloat16 it is four times as fast, and elsewhere far slower.
        self.bfloat16 = llvmlite.binding.get_host_cpu_features().get("avx512bf16", False)
        self.precision = torch.autocast("cpu", torch.bfloat16, enabled=self.bfloat16)

    def learn(
        self, loss: Callable[[int], Tensor], numbers: range, rates: Sequence[float], step: int
    ) -> None:
        """Take one step through the numbered batches, on which the rate goes between two values."""
        warmth = min(1, (self.steps + 1) / min(_WARM_UP, len(numbers) / 5))
        rate = float(np.interp(step, (0, len(numbers)), rates)) * warmth
        head, encoder = self.optimiser.param_groups
        # The encoder warms up later, so that a head that starts at random can't upset it.
        head["lr"], encoder["lr"] = rate, rate * warmth * self.encoder_rate
        torch.manual_seed(numbers[step])
        self.optimiser.zero_grad()
        loss(numbers[step]).backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
        self.optimiser.step()
        self.steps += 1


def cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    return functional.cross_entropy(
        logits.flatten(0, 1), labels.flatten(), reduction="sum", label_smoothing=_SMOOTHING
    )


def train_network(
    base: Model,
    aligner: Model,
    recordings: Sequence[tuple[Example, np.ndarray]],
    passes: int,
    jobs: int,
) -> Model:
    """Adapt the base if it is the aligner, or else teach it the aligner's phonemes."""
    old = base.scorer
    assert isinstance(old, HybridScorer)
    inventory, adapting = Inventory.of(aligner), aligner is base

    def label(recording: tuple[Example, np.ndarray]) -> Clip | None:
        example, samples = recording
        emissions = aligner.emissions(aligner.scorer.score(samples))
        alignment = align_transcript(aligner, emissions, example.parts)
        return alignment and clip_of(example, samples, alignment, aligner, inventory)

    labelled = track(in_parallel(label, recordings, jobs), "Aligning", len(recordings))
    clips = list(filter(None, labelled))
    if not clips:
        raise ModelError("every recording is too short for its transcript")
    seconds = sum(len(clip.labels) for clip in clips) * old.frame_seconds
    fewest = _FEWEST_STEPS if adapting else _FEWEST_FOR_NEW_PHONEMES
    steps = range(max(fewest, round(passes * seconds / _BATCH_SECONDS)))
    voices, random = [clip.samples for clip in clips], np.random.default_rng(0)
    noises = [background(BANKED, (), voices, random) for _ in steps[:_MOST_BACKGROUNDS]]
    before, layout = old.network.weights(), old.network.layout
    if not adapting:
        torch.manual_seed(0)
        output = nn.Linear(len(before["head.norm.bias"]), 2 * inventory.size).state_dict()
        before |= {f"head.output.{part}": value.numpy() for part, value in output.items()}
    torch.set_num_threads(jobs)
    trainer = Trainer(TorchNetwork(before, layout))
    counts = np.zeros(inventory.size, np.float32)  # how often each label was seen

    def loss(number: int) -> Tensor:
        random = np.random.default_rng(number)
        rows, frames = batch_shape(_BATCH_SECONDS, random)
        phrases = (phrase(partial(draw_phrase, clips), frames, random) for _ in range(rows))
        scenes = [Surroundings(noises).surround(each, random) for each in phrases]
        labels = np.array([clip.labels for _, clip in scenes], np.int64)
        np.add.at(counts, labels, 1)
        with trainer.precision:
            logits, _ = trainer.network(torch.tensor(np.array([mel for mel, _ in scenes], "f4")))
        return cross_entropy(logits, torch.from_numpy(labels)) / labels.size

    for step in track(steps, "Training", len(steps)):
        trainer.learn(loss, steps, (4e-4 if adapting else 2e-3, 0), step)
    weights = trainer.network.weights()
    if adapting:  # Halfway between the two, what the new recordings lack is not forgotten.
        weights = {name: (before[name] + weight) / 2 for name, weight in weights.items()}
    model = hybrid_model(weights, counts, layout, inventory)
    if adapting:
        assert isinstance(model.scorer, HybridScorer)
        priors = (old.log_prior + model.scorer.log_prior) / 2
        model = replace(base, scorer=replace(old, network=model.scorer.network, log_prior=priors))
    # The second pass reads words, in the language that its judge was fitted to.
    judge = base.judge if model.language == base.language else None
    return replace(model, tuning=base.tuning, calibration=base.calibration, judge=judge)
