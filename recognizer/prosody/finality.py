"""Whether a boundary is final or continuing, from what was said before it alone.

`boundaries` also needs the pause and the words after it, which live audio doesn't have yet.
"""

from collections.abc import Sequence

import numpy as np

from recognizer.prosody.contour import FRAME_SECONDS, Contour
from recognizer.prosody.features import Columns, Logistic, Stretches
from recognizer.prosody.speech import Speech, shipped_durations
from recognizer.results import TimedWord

FILE = "finality.json"
CONTEXT_SECONDS = 3.0  # of words, which stand for the speaker

_TAILS = (0.06, 0.12, 0.25, 0.5, 1.0)  # seconds


def chance_of_final(contour: Contour, words: Sequence[TimedWord], language: str) -> float:
    """Return the chance, under equal priors, that the last word ends what the speaker says."""
    columns = finality_features(contour, words, language)
    return float(Logistic.shipped(FILE).posteriors(columns)[0, 1])


def finality_features(contour: Contour, words: Sequence[TimedWord], language: str) -> Columns:
    """Describe the end of the last word in one row: its lengthening, pitch, energy and voicing."""
    recent = [word for word in words if word.end > words[-1].end - CONTEXT_SECONDS]
    speech = Speech.of(contour, recent, shipped_durations(language))
    end = speech.phone_edges[-1:]
    columns = {
        "phone lengthening": speech.lengthening[-1:],
        "nucleus lengthening": speech.lengthening[speech.nuclei[-1:]],
        "syllable lengthening": speech.mean_lengthening(speech.syllable_phones)[-1:],
    }
    for seconds in _TAILS:
        first = np.maximum(end - round(seconds / FRAME_SECONDS), 0)
        columns[f"voicing over {seconds}"] = Stretches(speech.voiced, first, end).mean
        for name, values in (("pitch", speech.pitch), ("energy", speech.energy)):
            tail = Stretches(values, first, end)
            for measure in ("mean", "slope", "minimum", "maximum"):
                columns[f"{name} {measure} over {seconds}"] = getattr(tail, measure)
    return columns
