"""Phrase boundaries, from the sound alone, in the three classes of Batliner et al."""

from collections.abc import Sequence

import numpy as np

from recognizer.prosody.contour import Contour
from recognizer.prosody.features import Columns, Logistic, acoustic_features, batliner_features
from recognizer.prosody.speech import Speech, shipped_durations
from recognizer.results import TimedWord

CLASSES = ("B0", "B2", "B3")  # B1 is not heard, and counts as B0
FILES = {"en": "boundaries.json", "ja": "boundaries-ja.json"}  # other languages get the English

# Equal priors find a B2 every few words, and the true ones hardly any.
PRIOR_POWER = 0.5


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
