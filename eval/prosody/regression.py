"""Tables of labelled features, and the logistic regressions fitted to them."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from eval.prosody.labelled import UNLABELLED
from recognizer.prosody.features import FORMAT, Columns, Logistic, standardised

_INVERSE_RIDGE = 0.03


@dataclass(frozen=True)
class Table:
    columns: Columns
    labels: np.ndarray

    @classmethod
    def join(cls, tables: Iterable["Table"]) -> "Table":
        """Put tables end to end, without their unlabelled rows."""
        some = list(tables)
        columns = {
            name: np.concatenate([t.columns[name] for t in some]) for name in some[0].columns
        }
        labels = np.concatenate([table.labels for table in some])
        return cls(columns, labels).where(labels != UNLABELLED)

    def where(self, kept: np.ndarray) -> "Table":
        return Table(
            {name: values[kept] for name, values in self.columns.items()}, self.labels[kept]
        )

    def rows(self, features: Sequence[str]) -> np.ndarray:
        return np.array([self.columns[name] for name in features], float).T


def fit_logistic(table: Table, features: Sequence[str]) -> Logistic:
    """Fit with a ridge, and with each class weighted as if all were equally common."""
    rows = table.rows(features)
    means, deviations = rows.mean(axis=0), np.maximum(rows.std(axis=0), 1e-3)
    fitted = LogisticRegression(C=_INVERSE_RIDGE, class_weight="balanced", max_iter=1000)
    fitted.fit(standardised(rows, means, deviations), table.labels)
    weights, biases = fitted.coef_, fitted.intercept_
    if len(fitted.classes_) == 2:  # scikit-learn then scores the second class alone
        weights, biases = np.vstack([0 * weights, weights]), np.append(0, biases)
    priors = np.unique_counts(table.labels).counts / len(rows)
    rows = np.column_stack([means, deviations, weights.T]).tolist()
    return Logistic(dict(zip(features, rows, strict=True)), biases.tolist(), priors.tolist())


def save_logistic(model: Logistic, path: Path) -> None:
    """Write JSON, with a line for each feature: its mean, its deviation and its weights."""
    stored = {
        "format": FORMAT,
        "priors": np.round(model.priors, 5).tolist(),
        "biases": np.round(model.biases, 5).tolist(),
        "features": {name: np.round(row, 5).tolist() for name, row in model.features.items()},
    }
    path.write_text(json.dumps(stored).replace("], ", "],\n") + "\n")
