"""The lattice that either search leaves behind: every word end that survived."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from recognizer.acoustic.hmms import Hmms
from recognizer.predictor.phonemes import Predictor
from recognizer.predictor.productions import PAUSE_CLASS

# In place of a tree node:
SENTENCE_START = -1  # the silence before the first word ends here
RETURN = -2  # after an interruption, the search is back in a state that it held before

_AS_GOOD = 4.0  # states that score within this of the best one may be the speaker's


class WordEnds(NamedTuple):
    """Word ends in order of time. Those at boundary `t` are `first[t]` up to `first[t + 1]`."""

    first: np.ndarray
    node: np.ndarray  # in the pronunciation trees
    state: np.ndarray  # that the word leads to
    score: np.ndarray  # of the best path from the start of the recording


@dataclass(frozen=True, eq=False)
class Lattice:
    """Word ends, which the predictor's arcs join up. Where a word began is worked out later.

    `ceiling` is at least the score of every surviving path at each boundary. `pruned` tells
    whether a wider beam could find more.
    """

    predictor: Predictor
    hmms: Hmms
    emissions: np.ndarray
    beam: float
    slack: float  # how far below its score a path may seem at a boundary, going by the ceiling
    ends: WordEnds
    ceiling: np.ndarray
    pruned: bool

    @property
    def may_end(self) -> bool:
        """Whether the speech so far, if it has stopped, is most likely a whole sentence."""
        return bool((self.predictor.arcs.final[self._likeliest_states()] > -np.inf).any())

    @property
    def may_go_on(self) -> bool:
        """Whether the grammar has another word for the speech so far, if it has stopped."""
        arcs, states = self.predictor.arcs, self._likeliest_states().tolist()
        words = range(PAUSE_CLASS + 1, len(self.predictor.states.classes))
        classes = (arcs.out_of(state)[0] for state in states)
        return any(word_class in words for each in classes for word_class in each.tolist())

    def _likeliest_states(self) -> np.ndarray:
        latest = slice(*self.ends.first[-2:])
        scores = self.ends.score[latest]
        return self.ends.state[latest][scores >= scores.max(initial=-np.inf) - _AS_GOOD]


class Search(Protocol):
    """A search that is fed its frames in any number of parts."""

    def advance(self, emissions: np.ndarray) -> None: ...

    def lattice(self) -> Lattice:
        """Return the lattice of the frames so far. The search may advance further."""
