"""The times of words and pauses, read off an alignment."""

import itertools
from collections.abc import Sequence

import numpy as np

from recognizer.acoustic.model import Model
from recognizer.search.alignment import Alignment
from recognizer.search.results import Interval, TimedWord, Timing


def timing(
    alignment: Alignment, words: Sequence[str | None], model: Model, offset: float = 0.0
) -> Timing:
    """Time each slot that has a word. Whatever lies between two words is a pause."""

    def seconds(frame: int) -> float:
        return round(offset + frame * model.scorer.frame_seconds, 3)

    bounds = np.searchsorted(alignment.slot, np.arange(len(words) + 1)).tolist()
    begins = np.diff(alignment.segment, prepend=-1) != 0
    timed = []
    for word, (first, last) in zip(words, itertools.pairwise(bounds), strict=True):
        if word is not None:
            starts = first + np.flatnonzero(begins[first:last])
            phones = tuple(model.phonemes[unit] for unit in alignment.unit[starts])
            times = tuple(map(seconds, starts.tolist()))
            timed.append(TimedWord(word, seconds(first), seconds(last), phones, phone_starts=times))
    pauses = (Interval(a.end, b.start) for a, b in itertools.pairwise(timed) if a.end < b.start)
    return Timing(tuple(timed), tuple(pauses))
