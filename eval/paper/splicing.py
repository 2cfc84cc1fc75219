"""Speech with a pause after every bunsetsu, spliced from recordings that were read fluently."""

import itertools
from collections.abc import Sequence

import numpy as np

from recognizer.audio import RATE
from recognizer.grammar import Tree
from recognizer.results import Interval, TimedWord

_BUNSETSU = ("phrase", "closing")
_FADE = RATE // 100  # samples
_QUIET = RATE // 10


def joints(tree: Tree, words: Sequence[TimedWord]) -> list[Interval]:
    """Return the stretch from the end of each bunsetsu to the start of the next."""
    nodes = (node for node in tree.walk() if isinstance(node, Tree))
    lengths = [len(node.words()) for node in nodes if node.rule.name in _BUNSETSU]
    firsts = itertools.accumulate(lengths[:-1])
    return [Interval(words[first - 1].end, words[first].start) for first in firsts]


def with_pauses(samples: np.ndarray, joints: Sequence[Interval], seconds: float) -> np.ndarray:
    """Lengthen each joint to a pause of `seconds`, filled with the recording's own background."""
    short = [joint for joint in joints if joint.end - joint.start < seconds]
    cuts = [round(RATE * (joint.start + joint.end) / 2) for joint in short]
    added = [round(RATE * (seconds - joint.end + joint.start)) for joint in short]
    first, *later = np.split(samples, cuts)
    speech, gain = [first], [np.ones(len(first))]
    for length, part in zip(added, later, strict=True):
        speech += [np.zeros(length), part]
        gain += [np.zeros(length), np.ones(len(part))]
    # The speech fades out before each cut and in after it, so that no click marks the place.
    padded = np.pad(np.concatenate(gain), _FADE, constant_values=1)
    smooth = np.convolve(padded, np.ones(2 * _FADE + 1) / (2 * _FADE + 1), "valid")
    share = np.clip(2 * smooth - 1, 0, 1)
    mixed = share * np.concatenate(speech) + (1 - share) * _background(samples, len(share))
    return mixed.astype(np.float32)


def _background(samples: np.ndarray, length: int) -> np.ndarray:
    """Repeat the quietest tenth of a second, forwards and backwards in turn."""
    blocks = samples[: len(samples) // _QUIET * _QUIET].reshape(-1, _QUIET)
    quietest = blocks[blocks.std(axis=1).argmin()]
    return np.resize(np.concatenate([quietest, quietest[::-1]]), length)
