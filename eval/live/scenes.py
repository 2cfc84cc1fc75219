"""Streams spliced from recordings, with a known pause between every two and in every other one."""

import random
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from recognizer import Recognizer
from recognizer.audio import RATE
from recognizer.manifest import Utterance

APART, HESITATION = 1.2, 1.5  # seconds from one word to the next
_MARGIN = 0.15  # seconds of a recording that stay with its first and last words
_QUIET = RATE // 4  # samples
_STEP = RATE // 100


class Line(NamedTuple):
    """A recording, and the start and end of each of its words in the stream."""

    utterance: Utterance
    times: np.ndarray

    @property
    def start(self) -> float:
        return self.times[0, 0]

    @property
    def end(self) -> float:
        return self.times[-1, 1]


class Scene(NamedTuple):
    samples: np.ndarray
    lines: list[Line]


def spliced(recognizer: Recognizer, utterances: Sequence[Utterance]) -> Scene:
    """Join recordings by their own background. A hesitation may fall in any gap between words.

    The words' times are program-made: the text's alignment, or else the best sentence's.
    """
    chooser, pieces, lines, at = random.Random(0), [], [], 0.0
    for number, utterance in enumerate(utterances):
        samples = utterance.samples()
        if utterance.text:
            words = recognizer.align(samples, utterance.text).words
        else:
            words = recognizer.decode(samples).hypotheses[0].words
        start, end = words[0].start, words[-1].end
        first, last = max(0, start - _MARGIN), min(len(samples) / RATE, end + _MARGIN)
        own = [_between(samples, first, last)]
        times = np.array([(word.start, word.end) for word in words]) + at + APART / 2 - start
        if number % 2 and len(words) > 1:
            gap = chooser.randrange(1, len(words))
            before, after = words[gap - 1].end, words[gap].start
            cut, more = (before + after) / 2, max(0, HESITATION - (after - before))
            halves = _between(samples, first, cut), _between(samples, cut, last)
            own = [halves[0], _background(samples, more), halves[1]]
            times[gap:] += more
        lead = _background(samples, APART / 2 - (start - first))
        pieces += [lead, *own, _background(samples, APART / 2 - (last - end))]
        lines.append(Line(utterance, times))
        at = sum(map(len, pieces)) / RATE
    return Scene(np.concatenate([*pieces, _background(samples, 4)]), lines)


def _between(samples: np.ndarray, start: float, end: float) -> np.ndarray:
    return samples[round(start * RATE) : round(end * RATE)]


def _background(samples: np.ndarray, seconds: float) -> np.ndarray:
    """Play a recording's quietest stretch forwards and backwards."""
    stretches = np.lib.stride_tricks.sliding_window_view(samples, _QUIET)[::_STEP]
    quiet = stretches[stretches.var(axis=1).argmin()]
    return np.resize(np.concatenate([quiet, quiet[::-1]]), round(seconds * RATE))
