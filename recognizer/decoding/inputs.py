"""What a caller may pass as audio, and the hearing that each kind gives."""

import os

import numpy as np

from recognizer.acoustic.model import Model
from recognizer.audio import RATE, Recording, conform
from recognizer.decoding.hearing import Hearing
from recognizer.decoding.stored_scores import are_scores, hearing_of_scores
from recognizer.errors import ModelError

Audio = Recording | Hearing

LONGEST_SENTENCE_MINUTES = 5
LONGEST_TEXT_MINUTES = 60


def hearing_of(
    audio: Audio, model: Model, most_minutes: float, rate: int = RATE, channel: int | None = None
) -> Hearing:
    """Score a file or samples, or take the scores that a `.npy` file, array or hearing holds."""
    if isinstance(audio, Hearing):
        if not _score_alike(audio.model, model):
            raise ModelError(f"{audio.name}another model made these scores; pass the audio itself")
        return audio
    if are_scores(audio, model):
        return hearing_of_scores(audio, model, most_minutes)
    name = f"{audio}: " if isinstance(audio, str | os.PathLike) else ""
    return Hearing.of(conform(audio, rate, channel, 60 * most_minutes), model, name)


def _score_alike(a: Model, b: Model) -> bool:
    """Tell whether the frames and the columns of two models' scores mean the same."""
    return a.scorer is b.scorer or (
        a.scorer.frame_seconds == b.scorer.frame_seconds
        and a.phonemes == b.phonemes
        and np.array_equal(a.hmms.column, b.hmms.column)
    )
