"""Labels for the fillers, breaths and clicks that a corpus's `verbatim` column marks."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from recognizer.acoustic.features import HOP
from recognizer.search.alignment import Part
from recognizer.training.clips import (
    BREATH,
    CLICK,
    FILLER_SOUNDS,
    SILENCE,
    STATES,
    Example,
    Inventory,
)

_NOISE_MARKS = {"[breath]": BREATH, "[exhale]": BREATH, "[click]": CLICK}


def with_fillers(example: Example) -> list[Part]:
    """Return an example's words, with the fillers that its `verbatim` column marks among them."""
    tokens = _verbatim(example)
    words = iter(example.parts)
    parts = [
        Part(token, FILLER_SOUNDS[token]) if token in FILLER_SOUNDS else next(words)
        for token in tokens
        if token in FILLER_SOUNDS or not _is_mark(token)
    ]
    return parts or example.parts


def mark(
    labels: np.ndarray,
    example: Example,
    samples: np.ndarray,
    slot: np.ndarray,
    inventory: Inventory,
) -> None:
    """Amend the labels. `slot` has each frame's, in an alignment of `with_fillers(example)`."""
    for number, part in enumerate(with_fillers(example)):
        if part.label in FILLER_SOUNDS:
            own = np.flatnonzero(slot == 2 * number + 1)
            labels[own] = inventory.first_column[part.label] + STATES * (own - own[0]) // len(own)
    frames = samples[: len(labels) * HOP].reshape(-1, HOP).astype(float)
    level = 10 * np.log10(frames.var(axis=1) + 1e-12)
    for gap, column in _noises(_verbatim(example)):
        _mark_noise(labels, level, np.flatnonzero(slot == 2 * gap), column)


def _verbatim(example: Example) -> list[str]:
    tokens = example.utterance.columns.get("verbatim", "").split()
    spoken = [token for token in tokens if not _is_mark(token)]
    return tokens if spoken == [part.label for part in example.parts] else []


def _is_mark(token: str) -> bool:
    return bool(re.fullmatch(r"\[\w+\]", token))


def _noises(tokens: Sequence[str]) -> Iterable[tuple[int, int]]:
    """Yield the gap between parts in which each breath or click is marked, and its column."""
    gap = 0
    for token in tokens:
        if token in _NOISE_MARKS:
            yield gap, _NOISE_MARKS[token]
        gap += token in FILLER_SOUNDS or not _is_mark(token)


def _mark_noise(labels: np.ndarray, level: np.ndarray, gap: np.ndarray, column: int) -> None:
    """The marks have no times: a click is a pause's loudest moment, and a breath its loud part."""
    gap = gap[3:-3]
    if len(gap) < 3:
        return
    if column == CLICK:
        peak = gap[level[gap].argmax()]
        labels[peak - 1 : peak + 3] = CLICK
    else:
        smoothed = np.convolve(level, np.ones(5) / 5, "same")[gap]
        loud = gap[smoothed > np.percentile(level, 5) + 6]
        labels[loud[labels[loud] == SILENCE]] = BREATH
