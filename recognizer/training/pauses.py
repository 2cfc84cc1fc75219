"""Training a pause model's two trees, on sentences that come timed or are aligned here."""

import itertools
import json
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import Ridge
from sklearn.tree import DecisionTreeRegressor

from recognizer.errors import ManifestError, ModelError, RecognizerError
from recognizer.evaluation.aligning import AlignerSetup
from recognizer.manifest import Utterance, read_manifest
from recognizer.pronunciation import heard, japanese
from recognizer.pronunciation.phonemes import SHORT_VOWELS
from recognizer.prosody.pauses import (
    LINEAR_SCORE,
    MARKS,
    SHORTEST_PAUSE,
    Cart,
    Gap,
    PauseModel,
    Split,
    gaps,
    terms,
)
from recognizer.results import TimedWord
from recognizer.runtime.progress import track
from recognizer.runtime.records import DAMAGE
from recognizer.runtime.text import fold
from recognizer.runtime.workers import in_parallel

_PUNCTUATION = {"B3": ".;:?!。？！…", "B2": ",、，–—()", "B1": '"“”„«»「」'}
_JAPANESE_PHONES = japanese.CONSONANTS | SHORT_VOWELS | {"N", "q"}
_LATEST_SECONDS = 1e6

_LEAST_PAUSES = 20
_LEAST_SIGHTINGS = 10  # of a word or a mark, for it to be learnt
_RIDGE = 30.0


class Sentence(NamedTuple):
    """`marks[i]` is the boundary mark after word `i`."""

    words: Sequence[TimedWord]
    marks: Sequence[str | None]


def read_sentences(path: Path, setup: AlignerSetup, jobs: int) -> tuple[list[Sentence], list[str]]:
    """Return the sentences of a manifest or of `align --json` lines, and the rows that failed."""
    rows = [row for row in read_manifest(path) if row.text or row.columns.get("words")]
    if not rows:
        raise ManifestError(f"{path}: this needs a `text` column, or the lines of `align --json`")
    untimed = [row.text for row in rows if row.text and not row.columns.get("words")]
    aligner = setup.build(untimed) if untimed else None

    def read(row: Utterance) -> Sentence | str:
        try:
            if stored := row.columns.get("words"):
                words = _stored_words(stored)
            else:
                assert aligner and row.text
                words = aligner.align(row.samples(), row.text).words
        except RecognizerError as error:
            return f"{path}:{row.line}: {error}"
        return Sentence(words, _marks(words, row.text or ""))

    reading = in_parallel(read, rows, jobs)
    outcomes = list(track(reading, "Aligning", len(rows)) if untimed else reading)
    failures = [outcome for outcome in outcomes if isinstance(outcome, str)]
    if len(failures) == len(outcomes):
        raise ManifestError(f"no row can be used; the first is {failures[0]}")
    return [outcome for outcome in outcomes if not isinstance(outcome, str)], failures


def spoken_language(sentences: Sequence[Sentence]) -> str | None:
    """Go by the phones, since romaji doesn't show its language."""
    phones = {phone for words, _ in sentences for word in words for phone in heard(word.phones)}
    if phones <= _JAPANESE_PHONES:
        return "ja"
    return "en" if all(phone.isupper() for phone in phones) else None


def mark_of(punctuation: str) -> str | None:
    """Return the boundary mark that the punctuation between two words stands for."""
    found = (mark for mark, signs in _PUNCTUATION.items() if set(signs) & set(punctuation))
    return next(found, None)


def _stored_words(cell: str) -> tuple[TimedWord, ...]:
    try:
        words = tuple(map(TimedWord.from_json, json.loads(cell)))
    except DAMAGE:
        raise ManifestError("each of the `words` needs a word, start, end and phones") from None
    times = [0, *(time for word in words for time in (word.start, word.end)), _LATEST_SECONDS]
    if not all(earlier <= later for earlier, later in itertools.pairwise(times)):
        raise ManifestError("the words' times must be in seconds, and in order")
    return words


def _marks(words: Sequence[TimedWord], text: str) -> list[str | None]:
    """Take the grammar's marks if the words have any, or else the text's punctuation."""
    if any(word.mark for word in words):
        return [word.mark if word.mark in MARKS else None for word in words]
    rest, before = fold(text), []
    for word in words:
        skipped, found, after = rest.partition(fold(word.word) or " ")
        before.append(skipped if found else "")
        rest = after if found else rest
    return [mark_of(punctuation) for punctuation in [*before, rest][1:]]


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
    vectorizer = DictVectorizer()
    table = vectorizer.fit_transform(terms(gap.features) for gap in examples)
    common = np.flatnonzero(np.bincount(table.indices) >= _LEAST_SIGHTINGS)
    weights = Ridge(_RIDGE).fit(table[:, common], targets).coef_.round(3)
    names = [name for name, value in examples[0].features.items() if not isinstance(value, str)]
    rows = [[gap.features[name] for name in names] for gap in examples]
    amounts = np.column_stack([rows, table[:, common] @ weights])
    leaf = round(leaf_factor * math.sqrt(len(examples)))
    tree = DecisionTreeRegressor(min_samples_leaf=leaf, random_state=0).fit(amounts, targets).tree_

    def node(index: int) -> Split | float:
        low, high = tree.children_left[index], tree.children_right[index]
        if low < 0:
            return round(tree.value[index].item(), 4)
        feature = [*names, LINEAR_SCORE][tree.feature[index]]
        return Split(feature, round(float(tree.threshold[index]), 4), node(low), node(high))

    weighed = zip(vectorizer.get_feature_names_out()[common], weights.tolist(), strict=True)
    return Cart({term: weight for term, weight in weighed if weight}, node(0))
