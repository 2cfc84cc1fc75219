"""A network's columns and the model that they make, clips labelled with them, and phrases of those.

The phrases are as the decoder meets them: loose, tight or one word.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from recognizer.acoustic.features import HOP
from recognizer.acoustic.graphs import Layout, Weights, build_graph
from recognizer.acoustic.hmms import Topology, left_to_right
from recognizer.acoustic.hybrid import HybridScorer, Network
from recognizer.acoustic.model import Model
from recognizer.audio import RATE
from recognizer.manifest import Utterance
from recognizer.search.alignment import Alignment, Part
from recognizer.training.noise import pick

STATES = 3
SILENCE, BREATH, CLICK = PAUSE_COLUMNS = range(3)
FILLER_SOUNDS = {"[uh]": (("AH",),), "[um]": (("AH", "M"),)}
SHARED_COLUMNS = len(PAUSE_COLUMNS) + STATES * len(FILLER_SOUNDS)  # by all languages

_STAY = 0.65
_TIGHT = 0.35  # of the phrases, at each end
_LONGEST_MARGIN = 35  # frames
_SHORTEST_RUN = 40  # frames that are worth filling with more words
_SLACK = 0.85  # of the length asked for, that a phrase may have without padding
_NEIGHBOURS = 30  # clips, which mostly share a speaker

PRIOR_WEIGHT = 0.5
# A long vowel and two short ones sound alike, and the network can't know where words end.
_LONG_AS_SHORT, _SHORT_AS_LONG, _SHORT_AS_SHORT = 0.3, 0.15, 0.1


@dataclass(frozen=True)
class Inventory:
    """One language's columns: the pause's, then three for each filler and each phoneme."""

    language: str | None
    phonemes: tuple[str, ...]

    @classmethod
    def of(cls, model: Model) -> "Inventory":
        return cls(model.language, tuple(p for p in model.topologies if p not in FILLER_SOUNDS))

    @cached_property
    def first_column(self) -> dict[str, int]:
        units = (*FILLER_SOUNDS, *self.phonemes)
        return {unit: len(PAUSE_COLUMNS) + STATES * number for number, unit in enumerate(units)}

    @property
    def size(self) -> int:
        return SHARED_COLUMNS + STATES * len(self.phonemes)

    def topologies(self) -> dict[str, Topology]:
        return {
            unit: left_to_right(range(first, first + STATES), [_STAY] * STATES)
            for unit, first in self.first_column.items()
        }


class Example(NamedTuple):
    utterance: Utterance
    parts: list[Part]


class Clip(NamedTuple):
    """Samples, a label for each frame, and each word's first frame and end, and any text."""

    samples: np.ndarray
    labels: np.ndarray
    words: np.ndarray = np.empty((0, 2), np.int64)
    texts: tuple[str, ...] = ()

    def cut(self, first: int, end: int) -> "Clip":
        """Return these frames, and the words that lie wholly within them."""
        inside = (self.words[:, 0] >= first) & (self.words[:, 1] <= end)
        samples, texts = self.samples[first * HOP : end * HOP], self.texts
        words, texts = self.words[inside] - first, tuple(itertools.compress(texts, inside))
        return Clip(samples, self.labels[first:end], words, texts)

    def padded(self, before: int, after: int) -> "Clip":
        """Add so many frames of silence."""
        samples = np.pad(self.samples, (before * HOP, after * HOP))
        labels = np.pad(self.labels, (before, after), constant_values=SILENCE)
        return Clip(samples, labels, self.words + before, self.texts)


def draw_phrase(
    clips: Sequence[Clip],
    frames: int,
    random: Generator,
    run_on: bool = False,
    fillers: Sequence[Clip] = (),
) -> Clip:
    """Return runs of whole words with margins and gaps, `frames` long or a little less."""
    first = int(random.integers(len(clips)))
    nearby = [clips[(first + n) % len(clips)] for n in range(_NEIGHBOURS)]
    before, after = (_margin(frames, random) for _ in range(2))
    pieces: list[Clip] = []
    while (room := frames - _length(pieces) - before - after) >= _SHORTEST_RUN or not pieces:
        runs = [_run_of_words(pick(nearby, random), room, random) for _ in range(4)]
        # A short phrase takes the run that fills it best, as it has no room for another.
        clip, start, end = max(runs, key=lambda r: r[2] - r[1]) if room < 100 else runs[0]
        gap = 0 if run_on and random.random() < 0.8 else int(random.exponential(15))
        gap = gap if room - (end - start) - gap >= _SHORTEST_RUN else after
        pieces.append(_with_margins(clip, start, end, before, gap))
        if gap == after and frames - _length(pieces) < _SHORTEST_RUN + after:
            break
        if fillers and random.random() < 0.15:
            pieces.append(pick(fillers, random))
        before = 0 if run_on else int(random.exponential(8))
    samples, labels, words, texts = zip(*pieces, strict=True)
    starts = itertools.accumulate(map(len, labels), initial=0)
    bounds = np.concatenate(list(map(np.add, words, starts)))
    whole = Clip(np.concatenate(samples), np.concatenate(labels), bounds, sum(texts, ()))
    if (missing := frames - len(whole.labels)) > (1 - _SLACK) * frames:
        lead = int(random.integers(missing))
        whole = whole.padded(lead, missing - lead)
    return whole.cut(0, frames)


def _margin(frames: int, random: Generator) -> int:
    """Now and then a margin is long, as where the detector takes a noise for speech."""
    kind = random.random()
    longest = frames * 0.45 if kind > 0.93 else min(_LONGEST_MARGIN, frames * 0.3)
    return 0 if kind < _TIGHT else int(random.uniform(0, longest))


def _run_of_words(clip: Clip, room: int, random: Generator) -> tuple[Clip, int, int]:
    """Return the clip, and the first frame and the end of as many words as fit."""
    starts, ends = clip.words.T
    latest = np.searchsorted(starts, ends[-1] - room)  # Later runs would leave room unused.
    start = starts[min(random.integers(latest + 1), len(starts) - 1)]
    fitting = ends[(ends > start) & (ends <= start + room)]
    return clip, int(start), int(fitting[-1] if len(fitting) else start + room)


def _with_margins(clip: Clip, start: int, end: int, before: int, after: int) -> Clip:
    """Take the clip's own pauses as margins where it has them, and silence where it hasn't."""
    starts, ends = clip.words.T
    first = max(start - before, ends[ends <= start].max(initial=0))
    last = min(end + after, starts[starts >= end].min(initial=len(clip.labels)))
    own = clip.cut(first, last if end in ends else end)
    return own.padded(before - (start - first), after - (first + len(own.labels) - end))


def _length(pieces: Sequence[Clip]) -> int:
    return sum(len(piece.labels) for piece in pieces)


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
