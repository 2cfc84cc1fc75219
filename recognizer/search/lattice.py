"""The lattice that either search leaves behind: every word end that survived."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from recognizer.acoustic.hmms import Hmms
from recognizer.predictor.phonemes import Arcs, Predictor

# In place of a tree node:
SENTENCE_START = -1  # the silence before the first word ends here
RETURN = -2  # after an interruption, the search is back in a state that it held before

_AS_GOOD = 4.0  # a word end that scores within this of the best path is likely
_OFTEN = 1 / 3  # of the classes of words that a sentence may begin with


class WordEnds(NamedTuple):
    """Word ends in order of time. Those at boundary `t` are `first[t]` up to `first[t + 1]`."""

    first: np.ndarray
    node: np.ndarray  # in the pronunciation trees
    state: np.ndarray  # that the word leads to
    score: np.ndarray  # of the best path from the start of the recording


@dataclass(frozen=True, eq=False)
class Lattice:
    """Word ends, which the predictor's arcs join up. Where a word began is worked out later.

    `frame_best` is at least the score of every surviving path at each boundary. `pruned` tells
    whether a wider beam could find more.
    """

    predictor: Predictor
    hmms: Hmms
    emissions: np.ndarray
    beam: float
    slack: float  # how far below its score a path may seem at a boundary, going by the frames' best
    ends: WordEnds
    frame_best: np.ndarray
    pruned: bool
    unfinished: bool = False

    def so_far(self) -> "Lattice":
        """Return the lattice up to the latest likely word end, where any path may end."""
        first, node, _, score = self.ends
        boundary = np.repeat(np.arange(len(first) - 1), np.diff(first))
        likely = score[: first[-1]] >= self.frame_best[boundary] - _AS_GOOD
        last = boundary[likely & (node[: first[-1]] < len(self.predictor.nodes.unit))][-1]
        ends, frame_best = self.ends._replace(first=first[: last + 2]), self.frame_best[: last + 1]
        emissions = self.emissions[:last]
        return replace(self, emissions=emissions, ends=ends, frame_best=frame_best, unfinished=True)

    @property
    def shortfall(self) -> float:
        """By how much the best path that may end here is worse than the best of all."""
        states, scores = self._last_ends()
        return float(self.frame_best[-1] - (scores + self.arcs.final[states]).max(initial=-np.inf))

    @property
    def may_go_on(self) -> bool:
        """Whether a likely path has begun a sentence in which another word may follow."""
        states, scores = self._last_ends()
        likely = set(states[scores >= scores.max() - _AS_GOOD].tolist()) - {0}
        return any(map(self._words_after, likely))

    @property
    def takes_openings(self) -> bool:
        """Whether the best path is in a sentence that the next would often seem to go on with."""
        states, scores = self._last_ends()
        best, openings = int(states[scores.argmax()]), self._words_after(0)
        return best != 0 and len(openings & self._words_after(best)) > _OFTEN * len(openings)

    def _words_after(self, state: int) -> set[int]:
        return set(self.arcs.out_of(state)[0].tolist()) - {*self.predictor.trees.class_of.values()}

    def _last_ends(self) -> tuple[np.ndarray, np.ndarray]:
        last = slice(*self.ends.first[-2:])
        return self.ends.state[last], self.ends.score[last]

    @property
    def arcs(self) -> Arcs:
        """The predictor's arcs. An unfinished path may end anywhere but in a cut-off word."""
        arcs = self.predictor.arcs
        if not self.unfinished:
            return arcs
        final = np.zeros_like(arcs.final)
        final[self.predictor.cut_off] = -np.inf
        return arcs._replace(final=final)
