"""A known transcript, as slots for forced alignment."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from recognizer.acoustic.model import Model
from recognizer.predictor.roles import PAUSE
from recognizer.pronunciation import Phonemes
from recognizer.search.alignment import Alignment, Slot, align

_LARGEST_OPEN_SEARCH = 2e7  # frames times slots


class Part(NamedTuple):
    """A word or a phoneme, its pronunciations, and what a pause after it costs."""

    label: str
    pronunciations: Sequence[Phonemes]
    pause_cost: float = 1.0


def align_transcript(
    model: Model,
    emissions: np.ndarray,
    parts: Sequence[Part],
    fillers: Sequence[Phonemes] = (),
    filler_cost: float = 0.0,
) -> Alignment | None:
    """Align the parts, which take the odd slots. Return None if the recording is too short.

    The even slots hold nothing, a pause, or one of the `fillers` with any pauses round it.
    """
    pause = model.units((PAUSE,))
    filled = [a + model.units(f) + b for f in fillers for a in ([], pause) for b in ([], pause)]

    def gap(pause_cost: float) -> Slot:
        return Slot([pause, (), *filled], [-pause_cost, 0.0, *[-filler_cost] * len(filled)])

    slots = [gap(0.0)]
    for part in parts:
        slots.append(Slot([model.units(phonemes) for phonemes in part.pronunciations]))
        slots.append(gap(part.pause_cost))
    slots[-1] = slots[0]
    widest = math.inf if len(emissions) * len(slots) < _LARGEST_OPEN_SEARCH else 2000
    beam = 4 * model.tuning.beam
    return align(model.hmms, emissions, slots, beam) or align(model.hmms, emissions, slots, widest)
