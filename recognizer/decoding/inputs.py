"""What a caller may pass as audio, stored CTC scores included, and the hearing that each gives."""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from recognizer.acoustic.ctc import CtcModel, StoredScores
from recognizer.acoustic.model import Model
from recognizer.audio import RATE, Recording, conform
from recognizer.decoding.hearing import Hearing, ScoredPhrase
from recognizer.errors import AudioError, ModelError

Audio = Recording | Hearing

LONGEST_SENTENCE_MINUTES = 5
LONGEST_TEXT_MINUTES = 60
MOST_SCORES = 20_000_000  # frames times tokens
LONGEST_HOURS = 24

_QUIET = 4.0  # by which the pause beats every token, in a frame that can be left out
_LEAST_GAP, _LEAST_GAP_FRAMES = 0.4, 20  # of quiet, between two phrases
_MARGIN = 0.25  # of that
_LONGEST_PHRASE = 20.0  # seconds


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
    is_alike = a.scorer.frame_seconds == b.scorer.frame_seconds and a.phonemes == b.phonemes
    return is_alike and np.array_equal(a.hmms.column, b.hmms.column)


def are_scores(audio: object, model: Model) -> bool:
    """Tell scores from sound."""
    is_file = isinstance(audio, str | os.PathLike) and Path(audio).suffix.lower() == ".npy"
    return is_file or isinstance(model.scorer, StoredScores)


def hearing_of_scores(source: object, model: Model, most_minutes: float) -> Hearing:
    """Divide scores into phrases, as the detector divides sound. Their samples are all zero."""
    path = Path(source) if isinstance(source, str | os.PathLike) else None
    name = str(path or "the array")
    if not isinstance(model, CtcModel):
        raise AudioError(
            f"{name}: scores need their tokens; give --tokens FILE in place of a model"
        )
    scores = _frames_by_tokens(_read(path) if path else source, model, name)
    step, limit = model.scorer.frame_seconds, min(most_minutes, 60 * LONGEST_HOURS)
    if scores.size > MOST_SCORES:
        raise AudioError(f"{name}: it has over {MOST_SCORES:,} scores; split it into parts")
    if len(scores) * step > 60 * limit:
        raise AudioError(f"{name}: its frames last over {limit:g} minutes; split it into parts")
    try:
        scores = model.log_probabilities(scores, name) if len(scores) else scores
    except ModelError as fault:
        raise AudioError(str(fault)) from None
    silence = np.broadcast_to(np.float32(0), round(len(scores) * step * RATE))
    phrases = []
    for first, end in _phrases(scores, model) if len(scores) else ():
        a, b = round(first * step * RATE), round(end * step * RATE)
        phrases.append(ScoredPhrase(a, silence[a:b], scores[first:end], np.zeros(end - first)))
    return Hearing(phrases, 0, len(silence), model, f"{path}: " if path else "")


def _read(path: Path) -> np.ndarray:
    """The file is mapped, so that its size can be checked before it is read."""
    try:
        return np.lib.format.open_memmap(path, "r")
    except OSError as cause:
        raise AudioError(f"{path}: {cause.strerror}") from None
    except Exception:  # A damaged header raises whatever Python's own parser does.
        raise AudioError(f"{path}: this is cut short, or no array that numpy.save wrote") from None


def _frames_by_tokens(source: object, model: CtcModel, name: str) -> np.ndarray:
    """Take a batch of one, and tokens by frames too."""
    try:
        scores = np.asarray(source)
    except (TypeError, ValueError, RuntimeError) as cause:
        raise AudioError(f"{name} can't be read as scores: {cause}") from None
    if scores.ndim == 3 and 1 in scores.shape[:2]:
        scores = scores.squeeze(scores.shape.index(1))
    if scores.ndim != 2:
        raise AudioError(f"{name} must be frames by tokens, and its shape is {scores.shape}")
    (rows, columns), listed = scores.shape, len(model.scorer.tokens)
    is_turned = rows in model.columns.widths and columns not in model.columns.widths
    return scores.T if is_turned or rows == listed > columns else scores


def _phrases(scores: np.ndarray, model: Model) -> Iterator[tuple[int, int]]:
    """Yield each phrase's first frame and its end."""
    step, pause = model.scorer.frame_seconds, scores[:, model.pause_columns].max(axis=1)
    loud = np.flatnonzero(np.delete(scores, model.pause_columns, 1).max(axis=1) > pause - _QUIET)
    gap, longest = max(round(_LEAST_GAP / step), _LEAST_GAP_FRAMES), round(_LONGEST_PHRASE / step)
    margin = round(_MARGIN * gap)
    for own in np.split(loud, 1 + np.flatnonzero(np.diff(loud) > gap)) if len(loud) else ():
        first, end = max(0, int(own[0]) - margin), min(len(scores), int(own[-1]) + 1 + margin)
        yield from ((start, min(end, start + longest)) for start in range(first, end, longest))
