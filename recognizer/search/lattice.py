"""The lattice that either search leaves behind: every word end that survived."""

from typing import NamedTuple

import numpy as np

SENTENCE_START = -1  # in place of a tree node: the silence before the first word ends here


class WordEnds(NamedTuple):
    """Word ends in order of time. Those at boundary `t` are `first[t]` up to `first[t + 1]`."""

    first: np.ndarray
    node: np.ndarray  # in the pronunciation trees
    state: np.ndarray  # that the word leads to
    score: np.ndarray  # of the best path from the start of the recording


class Lattice(NamedTuple):
    """Word ends, which the predictor's arcs join up. Where a word began is worked out later.

    `ceiling` is at least the score of every surviving path at each boundary. `pruned` tells
    whether a wider beam could find more.
    """

    ends: WordEnds
    ceiling: np.ndarray
    pruned: bool
