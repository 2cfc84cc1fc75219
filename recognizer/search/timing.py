"""The times of words and pauses, read off an alignment."""

import itertools
from collections.abc import Sequence

import numpy as np

from recognizer.acoustic.model import Model
from recognizer.results import Interval, TimedWord, Timing
from recognizer.search.alignment import Alignment


def timing(
    alignment: Alignment, words: Sequence[str | None], model: Model, offset: float = 0.0
) -> Timing:
    """Time each slot that has a word. Whatever lies between two words is a pause."""

    def seconds(frame: int) -> float:
        return round(offset + frame * model.scorer.frame_seconds, 3)

    begins = np.flatnonzero(np.diff(alignment.segment, prepend=-1))
    phones = tuple(model.phonemes[unit] for unit in alignment.unit[begins].tolist())
    times = (*map(seconds, begins.tolist()), seconds(len(alignment.slot)))
    bounds = np.searchsorted(alignment.slot[begins], np.arange(len(words) + 1)).tolist()
    timed = [
        TimedWord(word, times[a], times[b], phones[a:b], phone_starts=times[a:b])
        for word, (a, b) in zip(words, itertools.pairwise(bounds), strict=True)
        if word is not None
    ]
    pauses = (Interval(a.end, b.start) for a, b in itertools.pairwise(timed) if a.end < b.start)
    return Timing(tuple(timed), tuple(pauses))
