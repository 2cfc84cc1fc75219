"""Clips with a network's column for each 10 ms, and phrases cut from them.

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
from recognizer.acoustic.hmms import Topology, left_to_right
from recognizer.acoustic.model import Model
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


@dataclass(frozen=True)
class Source:
    """A corpus, how often to draw from it, and how far to vary it.

    `speed` moves pitch, formants and tempo together, which makes men, women and children of any
    speaker. `tempo` changes the pace alone. Clips that `run_on` are joined without pauses.
    """

    clips: Sequence[Clip]
    language: int = 0
    share: float = 1.0
    speed: tuple[float, float] = (0.85, 1.25)
    tempo: tuple[float, float] = (0.8, 1.25)
    run_on: bool = False
    fillers: Sequence[Clip] = ()


def draw_phrase(source: Source, frames: int, random: Generator) -> Clip:
    """Return runs of whole words with margins and gaps, `frames` long or a little less."""
    first = int(random.integers(len(source.clips)))
    nearby = [source.clips[(first + n) % len(source.clips)] for n in range(_NEIGHBOURS)]
    before, after = (_margin(frames, random) for _ in range(2))
    pieces: list[Clip] = []
    while (room := frames - _length(pieces) - before - after) >= _SHORTEST_RUN or not pieces:
        runs = [_run_of_words(pick(nearby, random), room, random) for _ in range(4)]
        # A short phrase takes the run that fills it best, as it has no room for another.
        clip, start, end = max(runs, key=lambda r: r[2] - r[1]) if room < 100 else runs[0]
        gap = 0 if source.run_on and random.random() < 0.8 else int(random.exponential(15))
        gap = gap if room - (end - start) - gap >= _SHORTEST_RUN else after
        pieces.append(_with_margins(clip, start, end, before, gap))
        if gap == after and frames - _length(pieces) < _SHORTEST_RUN + after:
            break
        if source.fillers and random.random() < 0.15:
            pieces.append(pick(source.fillers, random))
        before = 0 if source.run_on else int(random.exponential(8))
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
