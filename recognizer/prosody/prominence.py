"""How much each word stands out, after Nenkova and Jurafsky."""

import functools
import json
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from recognizer.prosody.contour import Contour
from recognizer.prosody.durations import MODELS, shipped_durations
from recognizer.prosody.logistic import Logistic
from recognizer.prosody.measures import Columns, in_context, word_features
from recognizer.prosody.speech import Speech
from recognizer.prosody.wavelets import wavelet_features
from recognizer.prosody.word_classes import word_classes
from recognizer.search.results import TimedWord
from recognizer.text import fold

FILE = "prominence.json"
RATIOS_FILE = "accent-ratios.json"
FORMAT = 1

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
    model, ratios = _shipped()
    texts = [word.word for word in words]
    columns = acoustic_features(Speech.of(contour, words, shipped_durations(language)))
    columns |= parts_of_speech(texts, language)
    columns["accent ratio"] = accent_ratios(texts, ratios if language == "en" else {})
    return model.posteriors(columns)[:, -1]


def acoustic_features(speech: Speech) -> Columns:
    return in_context(word_features(speech)) | wavelet_features(speech)


def parts_of_speech(words: Sequence[str], language: str) -> Columns:
    classes = word_classes(words, language)
    columns = {part: np.isin(classes, members) for part, members in PARTS_OF_SPEECH.items()}
    return columns | {"function word": ~np.any([*columns.values()], axis=0)}


def accent_ratios(words: Sequence[str], ratios: Mapping[str, float]) -> np.ndarray:
    """Return how often each word is accented, where that differs significantly from chance."""
    return np.array([ratios.get(fold(word), UNLISTED_RATIO) for word in words])


def save_accent_ratios(ratios: Mapping[str, float], folder: Path) -> None:
    (folder / RATIOS_FILE).write_text(json.dumps({"format": FORMAT, "ratios": ratios}) + "\n")


@functools.cache
def _shipped() -> tuple[Logistic, Mapping[str, float]]:
    return Logistic.load(MODELS / FILE), json.loads((MODELS / RATIOS_FILE).read_bytes())["ratios"]
