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
    trellis = np.full((frames + 1, *hmms.column.shape), -np.inf)
    scores, last_unit = np.full(frames + 1, -np.inf), np.zeros(frames + 1, np.int64)
    scores[0] = 0.0
    for frame in range(frames):
        trellis[frame + 1] = trellis[frame]
        for unit in range(pause, -1, -1):
            if pause - _SPECIAL < unit < pause:
                continue
            states = trellis[frame + 1, unit]
            advance(hmms, unit, states, scores[frame] - cost * (unit < pause), emissions[frame])
            score = exit_score(hmms, unit, states)
            if score > scores[frame + 1]:
                scores[frame + 1], last_unit[frame + 1] = score, unit
    return _trace_back(hmms, trellis, scores, last_unit, cost)


@kernel
def _trace_back(
    hmms: Hmms, trellis: np.ndarray, scores: np.ndarray, last_unit: np.ndarray, cost: float
) -> Loop:
    frames, pause = len(scores) - 1, len(hmms.size) - 1
    units, columns = np.zeros(frames, np.int64), np.zeros(frames, np.int64)
    path = Loop(scores, units, columns, np.zeros(frames, np.bool_))
    unit, state = 0, -1
    for frame in range(frames - 1, -1, -1):
        if state < 0:
            unit = last_unit[frame + 1]
            state = int(np.argmax(trellis[frame + 1, unit] + hmms.leave[unit]))
        path.units[frame], path.columns[frame] = unit, hmms.column[unit, state]
        entering = scores[frame] - cost * (unit < pause) + hmms.enter[unit, state]
        staying = trellis[frame, unit] + hmms.step[unit, :, state]
        path.begins[frame] = entering > staying.max()
        state = -1 if path.begins[frame] else int(np.argmax(staying))
    return path
