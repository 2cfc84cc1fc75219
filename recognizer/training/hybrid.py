"""Hybrid models: labelling clips for training, and making a Model of a trained network."""

import numpy as np

from recognizer.acoustic.encoder import WHISPER_BASE
from recognizer.acoustic.hybrid import HybridScorer
from recognizer.acoustic.mel import HOP
from recognizer.acoustic.model import Model, Tuning
from recognizer.search.transcript import align_transcript
from recognizer.training.augment import Clip
from recognizer.training.corpus import Example
from recognizer.training.fitting import Trainer
from recognizer.training.labels import (
    PAUSE_COLUMNS,
    SILENCE,
    Inventory,
    frame_labels,
    with_fillers,
)

TUNING = Tuning(scale=0.4, word_cost=0.0, beam=20.0)


def label_clip(
    example: Example, samples: np.ndarray, scores: np.ndarray, aligner: Model, inventory: Inventory
) -> Clip | None:
    """Align a recording by the aligner's scores for it. Return None if it can't be done."""
    parts = [
        part._replace(pronunciations=[v for v in part.pronunciations if _speakable(v, aligner)])
        for part in with_fillers(example)
    ]
    if not all(part.pronunciations for part in parts):
        return None
    alignment = align_transcript(aligner, aligner.emissions(scores), parts)
    if alignment is None:
        return None
    labels = frame_labels(example, samples, alignment, aligner, inventory)
    level = 20000 / (np.abs(samples).max() or 1)
    return Clip((samples[: len(labels) * HOP] * level).astype(np.int16), labels)


def hybrid_model(
    trainer: Trainer, language: int, columns: np.ndarray, inventory: Inventory
) -> Model:
    """Return one language's model, with the priors that training saw."""
    weights = trainer.network.own_weights()
    for name in ("head.output.weight", "head.output.bias"):
        halves = np.split(weights[name], 2)
        weights[name] = np.concatenate([half[columns] for half in halves])
    counts = trainer.counts[language, : inventory.size].numpy().copy()
    # A rare state would gain too much from its prior, and any kind of pause is just a pause.
    counts = np.maximum(counts, 0.2 * np.median(counts) + 1)
    counts[PAUSE_COLUMNS] = counts[SILENCE]
    scorer = HybridScorer(
        WHISPER_BASE, weights, trainer.network.taps, np.log(counts / counts.sum())
    )
    return Model(scorer, inventory.topologies(), list(PAUSE_COLUMNS), inventory.language, TUNING)


def _speakable(pronunciation: tuple[str, ...], model: Model) -> bool:
    return all(phoneme in model.topologies for phoneme in pronunciation)
