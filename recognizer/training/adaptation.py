"""`train --hybrid`: a head for a user's recordings, starting from a shipped model's."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from recognizer.acoustic.hybrid import HybridScorer
from recognizer.acoustic.model import Model
from recognizer.errors import ModelError
from recognizer.runtime.progress import track
from recognizer.runtime.workers import in_parallel
from recognizer.training.augment import Source
from recognizer.training.batches import Batches
from recognizer.training.corpus import Example
from recognizer.training.fitting import Trainer
from recognizer.training.hybrid import hybrid_model, label_clip
from recognizer.training.labels import Inventory

_FEWEST_BATCHES = 10
_EPOCHS = 3
_FEWEST_STEPS = 150  # for a head with new phonemes


def train_head(
    base: Model,
    aligner: Model,
    recordings: Sequence[tuple[Example, np.ndarray]],
    passes: int,
    jobs: int,
) -> Model:
    """Adapt the base's head if it is the aligner, or else train one for the aligner's phonemes."""
    old = base.scorer
    assert isinstance(old, HybridScorer)
    inventory, adapting = Inventory.of(aligner), aligner is base
    labelled = in_parallel(lambda pair: label_clip(*pair, aligner, inventory), recordings, jobs)
    clips = [clip for clip in track(labelled, "Aligning", len(recordings)) if clip]
    if not clips:
        raise ModelError("every recording is too short for its transcript")
    batches = Batches([Source(clips)], (), old.encoder)
    seconds = sum(len(clip.labels) for clip in clips) * old.frame_seconds
    count = max(_FEWEST_BATCHES, round(passes * seconds / batches.seconds))
    torch.set_num_threads(jobs)
    with tempfile.TemporaryDirectory() as scratch:
        try:
            stored = batches.stored(range(count), Path(scratch), jobs)
        except OSError as cause:
            raise ModelError(f"{scratch}: can't store the batches: {cause.strerror}") from None
        trainer = Trainer(old.encoder, [inventory])
        kept = (name for name in old.head if adapting or not name.startswith("output"))
        trainer.head.load_weights({name: old.head[name] for name in kept})
        if adapting:
            trainer.fit(stored, _EPOCHS, rate=4e-4)
        else:
            trainer.fit(stored, max(_EPOCHS, _FEWEST_STEPS // count), rate=2e-3)
    model = hybrid_model(*trainer.export(0), inventory)
    if adapting:
        assert isinstance(model.scorer, HybridScorer)
        model = replace(model, scorer=_halfway(old, model.scorer), topologies=base.topologies)
    return replace(model, tuning=base.tuning, calibration=base.calibration)


def _halfway(old: HybridScorer, new: HybridScorer) -> HybridScorer:
    """Average two heads, so that what the new recordings lack is not forgotten."""
    head = {name: (old.head[name] + new.head[name]) / 2 for name in old.head}
    return replace(old, head=head, log_prior=(old.log_prior + new.log_prior) / 2)
