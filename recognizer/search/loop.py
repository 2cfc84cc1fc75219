"""The free phoneme loop: the best that any sequence of phonemes and pauses scores."""

from typing import NamedTuple

import numpy as np

from recognizer.acoustic.hmms import Hmms
from recognizer.predictor.roles import SPECIAL_UNITS
from recognizer.runtime.kernels import kernel
from recognizer.search.verifier import advance, exit_score

_SPECIAL = len(SPECIAL_UNITS)  # The loop leaves these out, but for the pause.


class Loop(NamedTuple):
    """The best score of a path that ends at each boundary, and the best whole path."""

    scores: np.ndarray
    units: np.ndarray  # of each frame
    columns: np.ndarray  # of each frame
    begins: np.ndarray  # whether a unit begins with the frame


@kernel
def phoneme_loop(hmms: Hmms, emissions: np.ndarray, cost: float) -> Loop:
    """Run the loop, in which each phoneme pays `cost` and a pause is free."""
    frames, pause = len(emissions), len(hmms.size) - 1
    # The scores of all states at each boundary. A unit's states end before its column in `ends`.
    ends = hmms.size.cumsum()
    trellis, scores = np.full((frames + 1, ends[-1]), -np.inf), np.full(frames + 1, -np.inf)
    # Until the trace back, `units` has the unit that ends best with each frame.
    units, scores[0] = np.zeros(frames, np.int64), 0.0
    for frame in range(frames):
        for unit in range(pause, -1, -1):
            if pause - _SPECIAL < unit < pause:
                continue
            first, end = ends[unit] - hmms.size[unit], ends[unit]
            states = trellis[frame + 1, first:end]
            for state in range(len(states)):
                states[state] = trellis[frame, first + state]
            advance(hmms, unit, states, scores[frame] - cost * (unit < pause), emissions[frame])
            score = exit_score(hmms, unit, states)
            if score > scores[frame + 1]:
                scores[frame + 1], units[frame] = score, unit
    loop = Loop(scores, units, np.zeros(frames, np.int64), np.zeros(frames, np.bool_))
    _trace_back(hmms, cost, trellis, ends, loop)
    return loop


@kernel
def _trace_back(hmms: Hmms, cost: float, trellis: np.ndarray, ends: np.ndarray, loop: Loop) -> None:
    unit, state, pause = 0, -1, len(hmms.size) - 1
    first = end = 0
    for frame in range(len(loop.units) - 1, -1, -1):
        if state < 0:
            unit = loop.units[frame]
            first, end = ends[unit] - hmms.size[unit], ends[unit]
            _, state = _best_sum(trellis[frame + 1, first:end], hmms.leave[unit])
        loop.units[frame], loop.columns[frame] = unit, hmms.column[unit, state]
        entering = loop.scores[frame] - cost * (unit < pause) + hmms.enter[unit, state]
        staying, before = _best_sum(trellis[frame, first:end], hmms.step[unit, :, state])
        loop.begins[frame] = entering > staying
        state = -1 if loop.begins[frame] else before


@kernel
def _best_sum(scores: np.ndarray, weights: np.ndarray) -> tuple[float, int]:
    best, where = -np.inf, 0
    for state in range(len(scores)):
        if scores[state] + weights[state] > best:
            best, where = scores[state] + weights[state], state
    return best, where
