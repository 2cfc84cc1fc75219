"""The free phoneme loop: the best that any sequence of phonemes and pauses scores."""

from typing import NamedTuple

import numpy as np

from recognizer.acoustic.hmms import Hmms
from recognizer.kernel import kernel
from recognizer.search.verifier import advance, exit_score


class Loop(NamedTuple):
    """For each boundary, the best score of a path that ends a phoneme or a pause there."""

    scores: np.ndarray


@kernel
def phoneme_loop(hmms: Hmms, emissions: np.ndarray, cost: float) -> Loop:
    """Run the loop, in which each phoneme pays `cost` and a pause is free."""
    pause = len(hmms.size) - 1
    states = np.full(hmms.column.shape, -np.inf)
    scores = np.full(len(emissions) + 1, -np.inf)
    scores[0] = 0.0
    for frame in range(len(emissions)):
        for unit in range(pause + 1):
            entry = scores[frame] - (0.0 if unit == pause else cost)
            advance(hmms, unit, states[unit], entry, emissions[frame])
            scores[frame + 1] = max(scores[frame + 1], exit_score(hmms, unit, states[unit]))
    return Loop(scores)
