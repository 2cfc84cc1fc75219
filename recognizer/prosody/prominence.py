"""How much each word stands out, after Nenkova and Jurafsky."""

from collections.abc import Mapping, Sequence

import numpy as np

from recognizer.prosody.contour import Contour
from recognizer.prosody.features import Columns, Logistic, acoustic_features
from recognizer.prosody.speech import MODELS, Speech, shipped_durations
from recognizer.prosody.word_classes import word_classes
from recognizer.results import TimedWord
from recognizer.runtime.shipped import read_table
from recognizer.runtime.text import fold

FILE = "prominence.json"
RATIOS_FILE = "accent-ratios.json"

# The paper's six parts of speech. Any other word is a function word.
PARTS_OF_SPEECH = {
    "noun": ("noun",),
    "adjective": ("adjective", "number"),
    "adverb": ("adverb",),
    "verb": ("verb", "auxiliary"),
    "pronoun": ("pronoun",),
}
UNLISTED_RATIO = 0.5


def prominences(contour: Contour, words: Sequence[TimedWord], language: str) -> np.ndarray:
    """Return each word's chance of being highly prominent, rather than plainly accented or weak.

    It assumes equal priors for those three levels.
    """
    if not words:
        return np.empty(0)
    ratios = read_table(MODELS / RATIOS_FILE)["ratios"] if language == "en" else {}
    columns = acoustic_features(Speech.of(contour, words, shipped_durations(language)))
    columns |= lexical_features([word.word for word in words], language, ratios)
    return Logistic.shipped(FILE).posteriors(columns)[:, -1]


def lexical_features(words: Sequence[str], language: str, ratios: Mapping[str, float]) -> Columns:
    """`ratios` says how often words are accented, where that differs significantly from a half."""
    classes = word_classes(words, language)
    parts = {
        part: np.array([each in members for each in classes])
        for part, members in PARTS_OF_SPEECH.items()
    }
    return parts | {
        "function word": ~np.any([*parts.values()], axis=0),
        "accent ratio": np.array([ratios.get(fold(word), UNLISTED_RATIO) for word in words]),
    }
