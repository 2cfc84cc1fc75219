"""A trained logistic regression over named features, applied without scikit-learn."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from recognizer.errors import ModelError
from recognizer.runtime.records import read_record

FORMAT = 1
_FURTHEST = 4  # deviations; what is unlike all the training data must not outvote the rest


@dataclass(frozen=True, eq=False)
class Logistic:
    """Gives posteriors under equal priors. `priors` has the classes' shares of its training."""

    features: Sequence[str]
    means: np.ndarray
    deviations: np.ndarray
    weights: np.ndarray  # features by classes
    biases: np.ndarray
    priors: np.ndarray

    def posteriors(self, columns: Mapping[str, np.ndarray]) -> np.ndarray:
        if unknown := set(self.features) - columns.keys():
            raise ModelError(f"the model is for another task: it needs '{min(unknown)}'")
        rows = np.array([columns[name] for name in self.features]).T
        scores = standardised(rows, self.means, self.deviations) @ self.weights + self.biases
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def save(self, path: Path) -> None:
        """Write JSON, with a line for each feature: its mean, its deviation and its weights."""
        table = np.column_stack([self.means, self.deviations, self.weights]).round(5).tolist()
        stored = {
            "format": FORMAT,
            "priors": self.priors.round(5).tolist(),
            "biases": self.biases.round(5).tolist(),
            "features": dict(zip(self.features, table, strict=True)),
        }
        path.write_text(json.dumps(stored).replace("], ", "],\n") + "\n")

    @classmethod
    def load(cls, path: str | Path) -> "Logistic":
        complaint = "this is no prosody model, or it is damaged"
        return read_record(Path(path), _LogisticFile, FORMAT, ModelError, complaint).model


@dataclass
class _LogisticFile:
    features: dict[str, list[float]]
    biases: list[float]
    priors: list[float]

    def __post_init__(self) -> None:
        table = np.array([*self.features.values()])
        biases, priors = np.array([self.biases, self.priors])
        means, deviations, weights = table[:, 0], table[:, 1], table[:, 2:]
        self.model = Logistic([*self.features], means, deviations, weights, biases, priors)


def standardised(rows: np.ndarray, means: np.ndarray, deviations: np.ndarray) -> np.ndarray:
    return ((rows - means) / deviations).clip(-_FURTHEST, _FURTHEST)
