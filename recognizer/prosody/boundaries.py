"""Phrase boundaries, from the sound alone, in the three classes of Batliner et al.

Those need the pause and the words after a boundary, which live audio doesn't have yet. So there
it is judged as final or continuing, from what was said before it alone.
"""

from collections.abc import Sequence

import numpy as np

from recognizer.prosody.contour import FRAME_SECONDS, Contour
from recognizer.prosody.features import (
    Columns,
    Logistic,
    Stretches,
    acoustic_features,
    batliner_features,
)
from recognizer.prosody.speech import Speech, shipped_durations
from recognizer.results import TimedWord

CLASSES = ("B0", "B2", "B3")  # B1 is not heard, and counts as B0
FILES = {"en": "boundaries.json", "ja": "boundaries-ja.json"}  # other languages get the English

# Equal priors find a B2 every few words, and the true ones hardly any.
PRIOR_POWER = 0.5

FINALITY_FILE = "finality.json"
CONTEXT_SECONDS = 3.0  # of words, which stand for the speaker

_TAILS = (0.06, 0.12, 0.25, 0.5, 1.0)  # seconds


def boundary_probabilities(
    contour: Contour, words: Sequence[TimedWord], language: str, model: Logistic | None = None
) -> np.ndarray:
    """Return a row for each word: the chances of B0 or B1, of B2, and of B3 after it.

    They assume equal priors, so their ratios are likelihood ratios. The last word has B3.
    `model` takes the place of the shipped one.
    """
    probabilities = np.tile([0.0, 0.0, 1.0], (len(words), 1))
    if len(words) > 1:
        speech = Speech.of(contour, words, shipped_durations(language))
        probabilities[:-1] = (model or _shipped(language)).posteriors(boundary_features(speech))
    return probabilities


def boundary_classes(
    contour: Contour, words: Sequence[TimedWord], language: str, model: Logistic | None = None
) -> list[str]:
    """Return `B0`, `B2` or `B3` for each word, allowing for how rare boundaries are."""
    rarity = np.power((model or _shipped(language)).priors, PRIOR_POWER)
    weighted = boundary_probabilities(contour, words, language, model) * rarity
    return [CLASSES[best] for best in weighted.argmax(axis=1)]


def boundary_features(speech: Speech) -> Columns:
    """Describe each boundary between two words: the paper's features, and the words round it."""
    of_words = acoustic_features(speech)
    return {name: column[:-1] for name, column in of_words.items()} | batliner_features(speech)


def _shipped(language: str) -> Logistic:
    return Logistic.shipped(FILES.get(language, FILES["en"]))


def chance_of_final(contour: Contour, words: Sequence[TimedWord], language: str) -> float:
    """Return the chance, under equal priors, that the last word ends what the speaker says."""
    columns = finality_features(contour, words, language)
    return float(Logistic.shipped(FINALITY_FILE).posteriors(columns)[0, 1])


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
