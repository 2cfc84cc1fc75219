"""Hybrid models: labelling clips for training, and making a Model of a trained head."""

from collections.abc import Iterable

import numpy as np

from recognizer.acoustic.encoder import Encoder, Weights
from recognizer.acoustic.hybrid import HybridScorer
from recognizer.acoustic.mel import HOP
from recognizer.acoustic.model import Model
from recognizer.search.transcript import align_transcript
from recognizer.training.augment import Clip
from recognizer.training.corpus import Example
from recognizer.training.labels import (
    PAUSE_COLUMNS,
    SILENCE,
    Inventory,
    frame_labels,
    with_fillers,
)

PRIOR_WEIGHT = 0.5
# A long vowel and two short ones sound alike, and the network can't know where words end.
_LONG_AS_SHORT, _SHORT_AS_LONG, _SHORT_AS_SHORT = 0.3, 0.15, 0.1


def label_clip(
    example: Example, samples: np.ndarray, aligner: Model, inventory: Inventory
) -> Clip | None:
    """Label a recording by aligning it. Return None if it is too short for its transcript."""
    emissions = aligner.emissions(aligner.scorer.score(samples))
    alignment = align_transcript(aligner, emissions, with_fillers(example))
    if alignment is None:
        return None
    labels = frame_labels(example, samples, alignment, aligner, inventory)
    level = 20000 / (np.abs(samples).max() or 1)
    return Clip((samples[: len(labels) * HOP] * level).astype(np.int16), labels)


def hybrid_model(
    encoder: Encoder, head: Weights, counts: np.ndarray, inventory: Inventory
) -> Model:
    """Put a model together, with priors from how often training saw each label."""
    topologies, blend = inventory.topologies(), np.eye(inventory.size, dtype=np.float32)
    for short in _lengthened(inventory.phonemes):
        shorts, longs = topologies[short].columns, topologies[f"{short}:"].columns
        blend[np.ix_(longs, shorts)], blend[np.ix_(shorts, longs)] = _LONG_AS_SHORT, _SHORT_AS_LONG
        blend[np.ix_(shorts, shorts)] += _SHORT_AS_SHORT
    scorer = HybridScorer(encoder, head, blend, log_priors(counts), PRIOR_WEIGHT)
    return Model(scorer, topologies, list(PAUSE_COLUMNS), inventory.language)


def log_priors(counts: np.ndarray) -> np.ndarray:
    # A rare state would gain too much from its prior, and any kind of pause is just a pause.
    counts = np.maximum(counts, 0.2 * np.median(counts) + 1)
    counts[PAUSE_COLUMNS] = counts[SILENCE]
    return np.log(counts / counts.sum())


def _lengthened(phonemes: tuple[str, ...]) -> Iterable[str]:
    return (phoneme for phoneme in phonemes if f"{phoneme}:" in phonemes)
