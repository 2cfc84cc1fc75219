"""The model that a caller means: by a name, a folder, a scorer or the language."""

import os
from dataclasses import replace
from pathlib import Path

from recognizer.acoustic.ctc import CtcModel, CtcScorer, ctc_model
from recognizer.acoustic.folder import load_model
from recognizer.acoustic.model import Model
from recognizer.errors import RecognizerError
from recognizer.pronunciation import language_of
from recognizer.runtime.arguments import Source

ModelSource = Source | Model | CtcScorer | None


def choose_model(
    model: ModelSource, encoder: Source | None, language: str | None, words: list[str]
) -> Model:
    """Without a `model`, take the shipped one for the language, or for that of the words."""
    if model is None:
        language = language or language_of(words)
        if language not in ("en", "ja"):
            raise RecognizerError(f"no model ships for the language '{language}'; name one")
        model = language
    if isinstance(model, str | os.PathLike):
        model = load_model(os.fspath(model), None if encoder is None else Path(encoder))
    chosen = model if isinstance(model, Model) else ctc_model(model)
    if isinstance(chosen, CtcModel) and chosen.language is None:
        return replace(chosen, language=language or language_of(words))
    return chosen
