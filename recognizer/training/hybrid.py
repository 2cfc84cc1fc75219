"""Hybrid models: labelling clips for training, and making a Model of a trained network."""

import numpy as np

from recognizer.acoustic.features import HOP
from recognizer.acoustic.graphs import Layout, Weights, build_graph
from recognizer.acoustic.hybrid import HybridScorer, Network
from recognizer.acoustic.model import Model
from recognizer.audio import RATE
from recognizer.search.alignment import Alignment, align_transcript
from recognizer.training.clips import PAUSE_COLUMNS, SILENCE, STATES, Clip, Inventory
from recognizer.training.corpus import Example

PRIOR_WEIGHT = 0.5
# A long vowel and two short ones sound alike, and the network can't know where words end.
_LONG_AS_SHORT, _SHORT_AS_LONG, _SHORT_AS_SHORT = 0.3, 0.15, 0.1


def label_clip(
    example: Example, samples: np.ndarray, aligner: Model, inventory: Inventory
) -> Clip | None:
    """Label a recording by aligning it, unless it is too short for its transcript."""
    emissions = aligner.emissions(aligner.scorer.score(samples))
    alignment = align_transcript(aligner, emissions, example.parts)
    return alignment and clip_of(example, samples, alignment, aligner, inventory)


def clip_of(
    example: Example,
    samples: np.ndarray,
    alignment: Alignment,
    aligner: Model,
    inventory: Inventory,
) -> Clip:
    at = aligned_frames(samples, alignment, aligner)
    unit, state = alignment.unit[at], alignment.state[at]
    first = np.array([inventory.first_column.get(p, SILENCE) for p in aligner.phonemes])
    labels = (first[unit] + state * STATES // aligner.hmms.size[unit]).astype(np.int16)
    edges = np.array([(word[0], word[-1] + 1) for word in frames_of_words(example, alignment)])
    times = edges * aligner.scorer.frame_seconds
    bounds = np.minimum(np.round(times * RATE / HOP).astype(np.int64), len(labels))
    level = 20000 / (np.abs(samples).max() or 1)
    return Clip((samples[: len(labels) * HOP] * level).astype(np.int16), labels, bounds)


def aligned_frames(samples: np.ndarray, alignment: Alignment, aligner: Model) -> np.ndarray:
    """Return the aligner's frame for each 10 ms."""
    times = (np.arange(len(samples) // HOP) + 0.5) * HOP / RATE
    return np.minimum(times // aligner.scorer.frame_seconds, len(alignment.slot) - 1).astype(int)


def frames_of_words(example: Example, alignment: Alignment) -> list[np.ndarray]:
    """A `phones` column doesn't say where its words end, so they count as one."""
    spoken = np.flatnonzero(alignment.slot % 2)
    ends = np.flatnonzero(np.diff(alignment.slot[spoken])) + 1
    return [spoken] if example.utterance.phones else np.split(spoken, ends)


def hybrid_model(
    weights: Weights, counts: np.ndarray, layout: Layout, inventory: Inventory
) -> Model:
    """Put a model together, with priors from how often training saw each label."""
    topologies, blend = inventory.topologies(), np.eye(inventory.size, dtype=np.float32)
    for short in (p for p in inventory.phonemes if f"{p}:" in inventory.phonemes):
        shorts, longs = topologies[short].columns, topologies[f"{short}:"].columns
        blend[np.ix_(longs, shorts)], blend[np.ix_(shorts, longs)] = _LONG_AS_SHORT, _SHORT_AS_LONG
        blend[np.ix_(shorts, shorts)] += _SHORT_AS_SHORT
    network = Network(build_graph(weights, layout).__bytes__, layout)
    scorer = HybridScorer(network, blend, log_priors(counts), PRIOR_WEIGHT)
    return Model(scorer, topologies, list(PAUSE_COLUMNS), inventory.language)


def log_priors(counts: np.ndarray) -> np.ndarray:
    # A rare state would gain too much from its prior, and any kind of pause is just a pause.
    counts = np.maximum(counts, 0.2 * np.median(counts) + 1)
    counts[PAUSE_COLUMNS] = counts[SILENCE]
    return np.log(counts / counts.sum())
