"""`train --hybrid`: a head for a user's recordings, on a shipped model's fixed encoder."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from recognizer.acoustic.hybrid import HybridScorer
from recognizer.acoustic.model import Model
from recognizer.errors import ModelError
from recognizer.parallel import in_parallel
from recognizer.progress import track
from recognizer.training.augment import Clip, Source
from recognizer.training.corpus import Example
from recognizer.training.fitting import Batch, Scenes, Schedule, Trainer
from recognizer.training.hybrid import hybrid_model, label_clip
from recognizer.training.labels import Inventory
from recognizer.training.network import Network

_BATCH_SECONDS = 30
_FEWEST_BATCHES = 10
_REPLAYS = 3  # steps for each new batch, since running the encoder costs most
_REPLAY_BATCHES = 100


def train_head(
    base: Model,
    aligner: Model,
    recordings: Sequence[tuple[Example, np.ndarray]],
    passes: int,
    jobs: int,
) -> Model:
    """Adapt the base's head if it is the aligner, or else train one for the aligner's phonemes."""
    assert isinstance(base.scorer, HybridScorer)
    inventory, adapting = Inventory.of(aligner), aligner is base
    clips = _label(recordings, aligner, inventory, jobs)
    seconds = sum(len(clip.labels) for clip in clips) / 100
    batches = max(_FEWEST_BATCHES, round(passes * seconds / _BATCH_SECONDS))
    schedule = Schedule(batches * _REPLAYS, _BATCH_SECONDS, head_rate=4e-4 if adapting else 2e-3)
    columns = np.arange(inventory.size)
    torch.manual_seed(0)
    torch.set_num_threads(jobs)
    trainer = Trainer(_network(base.scorer, inventory.size, adapting), [columns], schedule)
    scenes = Scenes([Source(clips)], (), _BATCH_SECONDS)
    recent: deque[Batch] = deque(maxlen=_REPLAY_BATCHES)
    random = np.random.default_rng(0)
    for number in track(range(batches), "Training the head", batches):
        recent.append(trainer.encode(scenes[number]))
        for replayed in (-1, *random.integers(len(recent), size=_REPLAYS - 1)):
            trainer.learn(recent[replayed])
    model = hybrid_model(trainer, 0, columns, inventory)
    assert isinstance(model.scorer, HybridScorer)
    weights, log_prior = model.scorer.weights, model.scorer.log_prior
    if adapting:
        # Halfway between the two heads, phonemes that the recordings lack are not forgotten.
        weights = {name: (array + base.scorer.weights[name]) / 2 for name, array in weights.items()}
        log_prior = (log_prior + base.scorer.log_prior) / 2
    scorer = replace(base.scorer, weights=weights, log_prior=log_prior)
    return replace(model, scorer=scorer, tuning=base.tuning, calibration=base.calibration)


def _label(
    recordings: Sequence[tuple[Example, np.ndarray]],
    aligner: Model,
    inventory: Inventory,
    jobs: int,
) -> list[Clip]:
    def label(recording: tuple[Example, np.ndarray]) -> Clip | None:
        return label_clip(*recording, aligner.scorer.score(recording[1]), aligner, inventory)

    labelled = track(in_parallel(label, recordings, jobs), "Aligning", len(recordings))
    clips = [clip for clip in labelled if clip]
    if not clips:
        raise ModelError("every recording is too short for its transcript")
    return clips


def _network(base: HybridScorer, columns: int, keep_output: bool) -> Network:
    rank = max((len(w) for name, w in base.weights.items() if name.endswith("_down")), default=0)
    network = Network(base.encoder.load(base.encoder_folder), columns, rank, base.taps)
    kept = (name for name in base.weights if keep_output or not name.startswith("head.output"))
    network.load_weights({name: base.weights[name] for name in kept})
    return network
