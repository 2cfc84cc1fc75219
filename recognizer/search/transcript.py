"""A known transcript, as slots for forced alignment."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from recognizer.acoustic.model import Model
from recognizer.predictor.phonemes import PAUSE
from recognizer.pronunciation import Phonemes
from recognizer.search.alignment import Alignment, Slot, align

_LARGEST_OPEN_SEARCH = 2e7  # frames times slots


class Part(NamedTuple):
    """A word or a phoneme, its pronunciations, and what a pause after it costs."""

    label: str
    pronunciations: Sequence[Phonemes]
    pause_cost: float = 1.0


def align_transcript(
    model: Model, emissions: np.ndarray, parts: Sequence[Part]
) -> Alignment | None:
    """Align the parts, which take the odd slots. Return None if the recording is too short."""
    pause = model.units((PAUSE,))
    slots = [Slot([pause, ()])]
    for part in parts:
        slots.append(Slot([model.units(phonemes) for phonemes in part.pronunciations]))
        slots.append(Slot([pause, ()], [-part.pause_cost, 0.0]))
    slots[-1] = slots[0]
    widest = math.inf if len(emissions) * len(slots) < _LARGEST_OPEN_SEARCH else 2000
    beam = 4 * model.tuning.beam
    return align(model.hmms, emissions, slots, beam) or align(model.hmms, emissions, slots, widest)


def labels(parts: Sequence[Part]) -> list[str | None]:
    """Return each slot's label, and None for the pauses."""
    return [None, *(label for part in parts for label in (part.label, None))]
