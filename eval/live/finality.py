"""Fits the classifier of final boundaries: `python -m eval.live.finality`.

An utterance's last word is final, and its other content words are not. Their times are
program-made.
"""

import random
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import typer
from sklearn.metrics import roc_auc_score

from eval.corpora import DATA
from eval.prosody.regression import Table, fit_logistic, save_logistic
from recognizer import RecognizerError, align
from recognizer.acoustic.folder import load_model
from recognizer.acoustic.model import Model
from recognizer.manifest import read_manifest
from recognizer.prosody.boundaries import FINALITY_FILE, finality_features
from recognizer.prosody.contour import Contour
from recognizer.prosody.speech import MODELS

SETS = ("calls/sentences-{}.tsv", "en-crowd/{}.tsv")
_PAUSE = 0.2  # seconds
_LEAST_PHONES = 4  # of a word that is taken for a content word
_WEIGHT = 3  # of a word before a pause, since a stream asks about those alone
_FLUENT, _PAUSED, _FINAL = range(3)


def main(
    data: Path = DATA, model: str = "en", count: int = 500, out: Path = MODELS / FINALITY_FILE
) -> None:
    aligner = load_model(model)

    def table(name: str, count: int) -> Table:
        return Table.join(_rows(data / name, aligner, count))

    train = Table.join(table(name.format("train"), count) for name in SETS)
    weighted = Table.join([train, *[train.where(train.labels == _PAUSED)] * (_WEIGHT - 1)])
    fitted = fit_logistic(Table(weighted.columns, weighted.labels == _FINAL), [*train.columns])
    save_logistic(fitted, out)
    print("| Area under the ROC curve | Final words | Against fluent words | Against paused ones |")
    print("|---|---:|---:|---:|")
    for name in SETS:
        dev = table(name.format("dev"), count // 3)
        parts = (dev.where(dev.labels != left_out) for left_out in (_PAUSED, _FLUENT))
        areas = (
            roc_auc_score(part.labels == _FINAL, fitted.posteriors(part.columns)[:, 1])
            for part in parts
        )
        finals = (dev.labels == _FINAL).sum()
        print(f"| `{name.format('dev')}` | {finals} | {' | '.join(f'{a:.2f}' for a in areas)} |")


def _rows(manifest: Path, model: Model, count: int) -> Iterator[Table]:
    utterances = read_manifest(manifest)
    for utterance in random.Random(0).sample(utterances, min(count, len(utterances))):
        samples = utterance.samples()
        try:
            words = align(samples, utterance.text, model).words
        except RecognizerError:  # A few texts can't be pronounced, or are too long for their audio.
            continue
        contour = Contour.of(samples)
        for said, word in enumerate(words[2:], 3):
            if said == len(words):
                kind = _FINAL
            elif len(word.phones) >= _LEAST_PHONES:
                kind = _PAUSED if words[said].start - word.end >= _PAUSE else _FLUENT
            else:
                continue
            yield Table(finality_features(contour, words[:said], "en"), np.array([kind]))


if __name__ == "__main__":
    typer.run(main)
