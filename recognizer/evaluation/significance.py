"""Fisher's paired randomisation test, exactly. On gains of 1 and -1 it is the sign test."""

from collections.abc import Iterable

import numpy as np

SIGNIFICANCE = 0.05


def chance_of_gain(gains: Iterable[int]) -> float:
    """Return the chance of so large a sum, if each gain took its sign by a toss."""
    nonzero = list(filter(None, gains))
    chances = np.ones(1)  # of each total of the losses
    for size in map(abs, nonzero):
        chances = (np.pad(chances, (0, size)) + np.pad(chances, (size, 0))) / 2
    lost = -sum(gain for gain in nonzero if gain < 0)
    return float(chances[: lost + 1].sum())


def sign_flip_test(differences: Iterable[int]) -> float:
    """Return the chance of a sum so far from 0, on either side. For accuracy, that is McNemar's."""
    gains = list(differences)
    direction = -1 if sum(gains) < 0 else 1
    return min(1.0, 2 * chance_of_gain(direction * gain for gain in gains))
