"""Growing a pause model's two trees."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import Ridge
from sklearn.tree import DecisionTreeRegressor

from recognizer.errors import ModelError
from recognizer.prosody.gaps import SHORTEST_PAUSE, Gap, gaps
from recognizer.prosody.pauses import LINEAR_SCORE, Cart, PauseModel, terms
from recognizer.training.pause_data import Sentence

_LEAST_PAUSES = 20
_LEAST_SIGHTINGS = 10  # of a word or a mark, for it to be learnt
_RIDGE = 30.0


def train_pauses(sentences: Iterable[Sentence], language: str | None) -> PauseModel:
    """Learn each marked sentence without its marks too, for the grammars that have none."""
    seen: list[Gap] = []
    unmarked: list[Gap] = []
    for words, marks in sentences:
        seen += gaps(words, marks, language)
        unmarked += gaps(words, [], language) if any(marks[: len(words) - 1]) else []
    if (count := sum(gap.is_pause for gap in seen)) < _LEAST_PAUSES:
        raise ModelError(
            f"a pause model needs {_LEAST_PAUSES} pauses of {SHORTEST_PAUSE} s or more between "
            f"words, and these sentences have {count}"
        )
    return fit(seen + unmarked, language)


def fit(examples: Sequence[Gap], language: str | None) -> PauseModel:
    candidates = [gap for gap in examples if gap.motive] or examples
    others = [gap.is_pause for gap in examples if not gap.motive]
    pauses = [gap for gap in examples if gap.is_pause]
    lengths = np.log([gap.seconds for gap in pauses])
    length = _grow(pauses, lengths, leaf_factor=2)
    deviation = np.std(lengths - [length(gap) for gap in pauses])
    marks = Counter(gap.mark for gap in examples)
    return PauseModel(
        language,
        marks=sorted(mark for mark, count in marks.items() if mark and count >= _LEAST_SIGHTINGS),
        occurrence=_grow(candidates, np.array([gap.is_pause for gap in candidates], float), 1),
        elsewhere=round((sum(others) + 1) / (len(others) + 20), 4),
        length=length,
        spread=round(float(deviation) * math.sqrt(3) / math.pi, 4),
    )


def _grow(examples: Sequence[Gap], targets: np.ndarray, leaf_factor: float) -> Cart:
    """Leaves grow with the root of the examples' number, so small sets get small trees."""
    weights, scores = _linear_score(examples, targets)
    names = [name for name, value in examples[0].features.items() if not isinstance(value, str)]
    amounts = np.column_stack(
        [[[gap.features[name] for name in names] for gap in examples], scores]
    )
    leaf = round(leaf_factor * math.sqrt(len(examples)))
    tree = DecisionTreeRegressor(min_samples_leaf=leaf, random_state=0).fit(amounts, targets).tree_

    def node(index: int) -> Any:
        low, high = tree.children_left[index], tree.children_right[index]
        if low < 0:
            return round(tree.value[index].item(), 4)
        feature = [*names, LINEAR_SCORE][tree.feature[index]]
        return [feature, round(float(tree.threshold[index]), 4), node(low), node(high)]

    return Cart(weights, node(0))


def _linear_score(
    examples: Sequence[Gap], targets: np.ndarray
) -> tuple[dict[str, float], np.ndarray]:
    vectorizer = DictVectorizer()
    table = vectorizer.fit_transform(terms(gap.features) for gap in examples)
    common = np.flatnonzero(np.bincount(table.indices) >= _LEAST_SIGHTINGS)
    weights = Ridge(_RIDGE).fit(table[:, common], targets).coef_.round(3)
    names = vectorizer.get_feature_names_out()[common]
    named = {name: weight for name, weight in zip(names, weights.tolist(), strict=True) if weight}
    return named, table[:, common] @ weights
