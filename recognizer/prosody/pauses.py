"""Pause prediction after Apel et al.: candidates by rule, then trees for occurrence and length."""

import functools
import itertools
import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import msgspec
import numpy as np

from recognizer.errors import ModelError
from recognizer.pronunciation import heard
from recognizer.prosody.speech import MODELS
from recognizer.prosody.word_classes import is_bound, language_code, last_form, word_classes
from recognizer.results import TimedWord
from recognizer.runtime.records import read_record, record_text

SHORTEST_PAUSE = 0.1
MARKS = (None, "B1", "B2", "B3")

_NUCLEI = "aeiouAEIOU@269"  # how vowels begin in ARPAbet, SAMPA and the Japanese phones
_LEAN_FORWARD = ("determiner", "preposition", "conjunction", "particle")
_OPEN_A_PHRASE = ("preposition", "determiner", "pronoun", "particle")

FORMAT = 1
LINEAR_SCORE = "linear score"

# The readers that a model learns from are more regular than people who talk to a recogniser.
_LEAST_CHANCE, _LEAST_AT_CANDIDATE, _GREATEST_CHANCE = 0.01, 0.03, 0.97
_LEAST_SPREAD = 0.35


@dataclass(frozen=True)
class Gap:
    """`motive` is the rule that makes the gap a candidate for a pause, if any does."""

    seconds: float
    mark: str | None
    motive: str | None
    features: dict[str, float | str]

    @property
    def is_pause(self) -> bool:
        return self.seconds >= SHORTEST_PAUSE


def gaps(
    words: Sequence[TimedWord], marks: Sequence[str | None], language: str | None
) -> list[Gap]:
    """Describe each gap by the text, and by the timing up to it. `marks[i]` follows word `i`."""
    given = dict(enumerate(marks))
    marks = [given.get(n) if given.get(n) in MARKS else None for n in range(len(words) - 1)]
    classes = word_classes([word.word for word in words], language)
    forms = [last_form(word.word, language) for word in words]
    spoken = [0, *itertools.accumulate(map(_syllables, words))]
    stops = [index + 1 for index, mark in enumerate(marks) if mark] + [len(words)]
    if language == "ja":
        rules = [None if is_bound(word.word) else "phrase" for word in words[1:]]
    else:
        rules = list(itertools.starmap(_motive, itertools.pairwise(classes)))
    motives = [mark or rule for mark, rule in zip(marks, rules, strict=True)]
    pace = _pace(words) or 1.0
    found = []
    last_mark = last_pause = last_candidate = 0
    for after, (mark, motive) in enumerate(zip(marks, motives, strict=True), 1):
        next_mark = next(stop for stop in stops if stop > after)
        next_candidate = next((n + 1 for n in range(after, len(marks)) if motives[n]), len(words))
        features: dict[str, float | str] = {
            # In a sentence without marks, a gap's having none says nothing.
            "mark": MARKS.index(mark) if len(stops) > 1 else -1,
            "motive": motive or "",
            "motive and word after": f"{motive} {forms[after]}",
            "motive and class after": f"{motive} {classes[after]}",
            "class before": classes[after - 1],
            "class after": classes[after],
            "classes": f"{classes[after - 1]} {classes[after]}",
            "word before": forms[after - 1],
            "word after": forms[after],
            "next phrase's end": forms[next_candidate - 1],
            "ends": f"{forms[after - 1]} {forms[next_candidate - 1]}",
            "syllables before": spoken[after],
            "syllables after": spoken[-1] - spoken[after],
            "syllables of the word": spoken[after] - spoken[after - 1],
            "syllables of the phrase": spoken[after] - spoken[last_candidate],
            "syllables of the next phrase": spoken[next_candidate] - spoken[after],
            "syllables since a mark": spoken[after] - spoken[last_mark],
            "syllables to a mark": spoken[next_mark] - spoken[after],
            "syllables since a pause": spoken[after] - spoken[last_pause],
            "lengthening": _pace(words[after - 1 : after]) / pace,
        }
        found.append(
            Gap(round(words[after].start - words[after - 1].end, 3), mark, motive, features)
        )
        last_mark = after if mark else last_mark
        last_pause = after if found[-1].is_pause else last_pause
        last_candidate = after if motive else last_candidate
    return found


def _motive(before: str, after: str) -> str | None:
    """The paper's rules (a conjunction, the finite verb), and the start of a phrase."""
    if after in ("conjunction", "subordinator"):
        return "conjunction"
    if before == "noun" and after in ("verb", "auxiliary"):
        return "verb"
    ends_phrase = before in ("noun", "verb", "adverb") or after in _OPEN_A_PHRASE
    return "phrase" if ends_phrase and before not in _LEAN_FORWARD else None


def _syllables(word: TimedWord) -> int:
    return max(1, sum(phone[0] in _NUCLEI for phone in heard(word.phones)))


def _pace(words: Sequence[TimedWord]) -> float:
    """Return the seconds that a phoneme takes."""
    phonemes = sum(max(1, len(heard(word.phones))) for word in words)
    return sum(word.end - word.start for word in words) / max(1, phonemes)


class Prediction(NamedTuple):
    """How likely a pause is, and its median length if there is one."""

    chance: float
    seconds: float

    def log_likelihood(self, seconds: float, spread: float) -> float:
        """Score a gap's length. Pauses have a log-logistic distribution of scale `spread`."""
        if seconds < SHORTEST_PAUSE:
            return math.log1p(-self.chance)
        distance = abs(math.log(seconds / self.seconds)) / spread
        return math.log(self.chance / spread) - distance - 2 * math.log1p(math.exp(-distance))


# For marks that a model's data lacked: what the English reader does at a comma and a full stop.
_AT_MARKS = {"B2": Prediction(0.65, 0.27), "B3": Prediction(0.83, 0.39)}


Finite = Annotated[float, msgspec.Meta(gt=-1e300, lt=1e300)]
Leaf = Annotated[float, msgspec.Meta(gt=-100, lt=100)]


class Split(msgspec.Struct, array_like=True, forbid_unknown_fields=True):
    """A tree's question: is the feature at most the threshold?"""

    feature: str
    threshold: Finite
    low: "Split | Leaf"
    high: "Split | Leaf"

    def __post_init__(self) -> None:
        if self.feature not in _numeric_features():
            raise ValueError(f"there is no feature {self.feature!r}")


@dataclass(frozen=True)
class Cart:
    """A regression tree.

    Words are too many to split on, so the tree also asks about a weighted sum of all features.
    """

    weights: dict[str, Finite]
    root: Split | Leaf

    def __call__(self, gap: Gap) -> float:
        score = sum(self.weights.get(name, 0) * x for name, x in terms(gap.features).items())
        features: dict[str, Any] = {**gap.features, LINEAR_SCORE: score}
        node = self.root
        while isinstance(node, Split):
            node = node.low if features[node.feature] <= node.threshold else node.high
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
    elsewhere: Finite
    length: Cart
    spread: Finite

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
        return record_text(msgspec.to_builtins(self), FORMAT)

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
        spread = max(self.spread, _LEAST_SPREAD)
        return Prediction(chance, seconds).log_likelihood(gap.seconds, spread)


@functools.cache
def _numeric_features() -> set[str]:
    [gap] = gaps([TimedWord("a", 0, 1, ())] * 2, [], None)
    return {LINEAR_SCORE, *(name for name, x in gap.features.items() if not isinstance(x, str))}
