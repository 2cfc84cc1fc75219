"""Pause prediction after Apel et al.: candidates by rule, then trees for occurrence and length."""

import functools
import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from recognizer.errors import ModelError
from recognizer.prosody.durations import MODELS
from recognizer.prosody.gaps import Gap, gaps
from recognizer.prosody.word_classes import language_code
from recognizer.results import TimedWord
from recognizer.runtime.records import read_record, record_text

FORMAT = 1
LINEAR_SCORE = "linear score"

# The readers that a model learns from are more regular than people who talk to a recogniser.
_LEAST_CHANCE, _LEAST_AT_CANDIDATE, _GREATEST_CHANCE = 0.01, 0.03, 0.97
_LEAST_SPREAD = 0.35


class Prediction(NamedTuple):
    """How likely a pause is, and its median length if there is one."""

    chance: float
    seconds: float


# For marks that a model's data lacked: what the English reader does at a comma and a full stop.
_AT_MARKS = {"B2": Prediction(0.65, 0.27), "B3": Prediction(0.83, 0.39)}


@dataclass(frozen=True)
class Cart:
    """A regression tree. A node is a value, or [feature, threshold, low node, high node].

    Words are too many to split on, so the tree also asks about a weighted sum of all features.
    """

    weights: dict[str, float]
    root: Any

    def __post_init__(self) -> None:
        _check_finite(*self.weights.values())
        _check_node(self.root)

    def __call__(self, gap: Gap) -> float:
        score = sum(self.weights.get(name, 0) * x for name, x in terms(gap.features).items())
        features = {**gap.features, LINEAR_SCORE: score}
        node = self.root
        while isinstance(node, list):
            feature, threshold, low, high = node
            node = low if features[feature] <= threshold else high
        return node


def terms(features: Mapping[str, float | str]) -> dict[str, float]:
    """Return what a `Cart` weighs: a one for each category, and the logarithm of each amount."""
    return dict(
        (f"{name}={value}", 1.0) if isinstance(value, str) else (name, math.log1p(max(value, 0)))
        for name, value in features.items()
    )


@dataclass(frozen=True)
class PauseModel:
    """Where pauses of 100 ms or more fall, and how long they last.

    `occurrence` gives a candidate's chance of a pause, and `elsewhere` is that of any other gap.
    `length` gives the logarithm of a pause's seconds, round which they have a logistic distribution
    of scale `spread`. `marks` are the boundary marks that the trees were trained on.
    """

    language: str | None
    marks: Sequence[str]
    occurrence: Cart
    elsewhere: float
    length: Cart
    spread: float

    def __post_init__(self) -> None:
        _check_finite(self.elsewhere, self.spread)

    @staticmethod
    @functools.cache
    def shipped(language: str | None) -> "PauseModel | None":
        """Return the model that ships for a language, if one does."""
        path = MODELS / f"pauses-{language_code(language)}.json"
        return PauseModel.load(path) if path.is_file() else None

    @staticmethod
    def load(path: str | os.PathLike[str]) -> "PauseModel":
        complaint = "this is not a pause model; `recognizer train-pauses` makes one"
        return read_record(Path(path), PauseModel, FORMAT, ModelError, complaint)

    def to_json(self) -> str:
        return record_text(asdict(self), FORMAT)

    def predict(self, gap: Gap) -> Prediction:
        if gap.mark in _AT_MARKS and gap.mark not in self.marks:
            return _AT_MARKS[gap.mark]
        chance = self.occurrence(gap) if gap.motive else self.elsewhere
        return Prediction(
            min(max(chance, _LEAST_CHANCE), _GREATEST_CHANCE), math.exp(self.length(gap))
        )

    def log_likelihood(self, words: Sequence[TimedWord], marks: Sequence[str | None]) -> np.ndarray:
        """Score each gap between words. `marks[i]` is "B1", "B2", "B3" or None, after word `i`.

        A gap without a pause gets the log of that chance. One with a pause gets the log of its
        chance, plus the log density of the logarithm of its length. Both are finite.
        """
        found = gaps(words, marks, self.language)
        if not self.marks and any(marks):  # To these trees, every sentence is one without marks.
            bare = gaps(words, [], self.language)
            found = [replace(gap, mark=own.mark) for gap, own in zip(bare, found, strict=True)]
        return np.array([self._score(gap) for gap in found])

    def _score(self, gap: Gap) -> float:
        chance, seconds = self.predict(gap)
        chance = max(chance, _LEAST_AT_CANDIDATE) if gap.motive else chance
        if not gap.is_pause:
            return math.log1p(-chance)
        spread = max(self.spread, _LEAST_SPREAD)
        distance = abs(math.log(gap.seconds / seconds)) / spread
        return math.log(chance / spread) - distance - 2 * math.log1p(math.exp(-distance))


def _check_node(node: Any) -> None:
    """Raise for a damaged tree now, and not when some sentence reaches the damage."""
    if not isinstance(node, list):
        _check_finite(node, most=100)
        return
    feature, threshold, low, high = node
    if feature not in _numeric_features():
        raise ValueError(f"there is no feature {feature!r}")
    _check_finite(threshold)
    _check_node(low)
    _check_node(high)


@functools.cache
def _numeric_features() -> set[str]:
    [gap] = gaps([TimedWord("a", 0, 1, ())] * 2, [], None)
    return {LINEAR_SCORE, *(name for name, x in gap.features.items() if not isinstance(x, str))}


def _check_finite(*numbers: float, most: float = math.inf) -> None:
    if not all(abs(number) < most for number in numbers):
        raise ValueError("a number is out of range")
