"""Train and test the phrase boundary classifiers.

python -m eval.prosody.boundaries librispeech [--out FOLDER]
python -m eval.prosody.boundaries japanese [--model ja] [--out FOLDER]
python -m eval.prosody.boundaries shipped [--model en] [--telephone]
python -m eval.prosody.boundaries marked MANIFEST GRAMMAR [--out FILE]
"""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from sklearn import metrics
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from eval.conditions import band_limited, clean
from eval.corpora import DATA
from eval.prosody.durations import save_durations
from eval.prosody.labelled import (
    CACHE,
    UNLABELLED,
    Aligner,
    Labelled,
    Parts,
    aligned_durations,
    helsinki,
)
from eval.prosody.marked import CLASS_OF, parsed_recordings, split
from eval.prosody.punctuated import in_phrases, punctuated_recordings
from eval.prosody.regression import Table, fit_logistic, save_logistic
from recognizer import Recognizer
from recognizer.errors import ManifestError, RecognizerError
from recognizer.prosody import boundaries
from recognizer.prosody.features import Logistic, batliner_features
from recognizer.prosody.speech import MODELS, Durations, Speech, shipped_durations
from recognizer.runtime.progress import messages

NAMES = ("B0+B1", "B2", "B3")
_RIDGES = (30, 300, 3000)

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command()
def librispeech(out: Path | None = None, data: Path = DATA, cache: Path = CACHE) -> None:
    """Compare the classifiers on program-made labels, and write the one that ships."""
    parts = helsinki(data, "boundary", Aligner("en-gmm", cache))
    durations = aligned_durations(parts.train)
    model = _compare(parts, durations)
    if out:
        out.mkdir(parents=True, exist_ok=True)
        save_logistic(model, out / boundaries.FILES["en"])
        save_durations("en", durations, out)


@app.command()
def japanese(
    model: str = "ja", out: Path | None = None, data: Path = DATA, cache: Path = CACHE
) -> None:
    """Train on Common Voice's punctuation, and compare with the English classifier on dev."""
    aligner = Aligner(model, cache)
    train, dev = (
        punctuated_recordings(data / f"ja-crowd/{part}.tsv", aligner) for part in ("train", "dev")
    )
    durations = aligned_durations(train)
    table = _table([*train, *map(in_phrases, train)], durations)
    trained = fit_logistic(table, [*table.columns])
    english = Logistic.load(MODELS / boundaries.FILES["en"])
    print(f"train: {len(train)} sentences; dev: {len(dev)}")
    for name, recordings in {"Morphemes": dev, "Phrases": [*map(in_phrases, dev)]}.items():
        test, found = _table(recordings, durations), {}
        print(f"\n{name}: {np.bincount(test.labels)} boundaries")
        for language, classifier in {"English": english, "Japanese": trained}.items():
            chances = classifier.posteriors(test.columns)
            shown = chances * np.power(classifier.priors, boundaries.PRIOR_POWER)
            found[f"{language}, equal priors"] = chances.argmax(axis=1)
            found[f"{language}, as shown"] = shown.argmax(axis=1)
            area = metrics.roc_auc_score(test.labels == 0, chances[:, 0])
            print(f"{language}: area under the ROC curve, for any boundary: {area:.3f}")
        _print_recalls(test.labels, found)
    if out:
        out.mkdir(parents=True, exist_ok=True)
        save_logistic(trained, out / boundaries.FILES["ja"])
        save_durations("ja", durations, out)


@app.command()
def shipped(
    model: str = "en-gmm", telephone: bool = False, data: Path = DATA, cache: Path = CACHE
) -> None:
    """Test the shipped classifier with another aligner, or in the telephone band."""
    aligner = Aligner(model, cache, band_limited if telephone else clean)
    _report_shipped(helsinki(data, "boundary", aligner, only="test").test, "en")


@app.command()
def marked(
    manifest: Path,
    grammar: str,
    out: Path | None = None,
    model: str | None = None,
    lexicon: Annotated[list[Path] | None, typer.Option()] = None,
) -> None:
    """Label recordings by parsing their texts with a marked grammar, then test and train."""
    recognizer = Recognizer(grammar, model, lexicon=lexicon or ())
    recordings, language = parsed_recordings(manifest, recognizer), recognizer.model.language
    _report_shipped(recordings, language)
    parts = split(recordings)
    for name, part in parts._asdict().items():
        if missing := {0, 1, 2}.difference(*(each.labels[:-1] for each in part)):
            raise ManifestError(
                f"{manifest}: too little to train on: no {NAMES[min(missing)]} in the {name} part"
            )
    trained = _compare(parts, shipped_durations(language))
    if out:
        out.parent.mkdir(parents=True, exist_ok=True)
        save_logistic(trained, out)


def _compare(parts: Parts, durations: Durations) -> Logistic:
    """Print each classifier's recalls on the test part, and return the one with all features."""
    train, dev, test = (_table(part, durations) for part in parts)
    for name, part, table in zip(Parts._fields, parts, (train, dev, test), strict=True):
        speakers = {each.speaker for each in part}
        print(f"{name}: {len(speakers)} speakers, {len(table.labels)} boundaries")
    sample = parts.train[0]
    paper = [*batliner_features(Speech.of(sample.contour, sample.words, durations))]
    every = [*train.columns]

    def logistic(features: Sequence[str]) -> np.ndarray:
        return fit_logistic(train, features).posteriors(test.columns).argmax(axis=1)

    model = fit_logistic(train, every)
    found = {
        "Polynomial, the paper's 31": _polynomial(train, dev, test, paper),
        "Polynomial, without the pause": _polynomial(train, dev, test, _without("pause", paper)),
        "Logistic, the pause alone": logistic(["pause", "log pause"]),
        "Logistic, the paper's 31": logistic(paper),
        "Logistic, all but wavelets": logistic(_without(" at ", every)),
        "Logistic, all but pauses": logistic(_without("pause", every)),
        f"Logistic, all {len(every)}": model.posteriors(test.columns).argmax(axis=1),
    }
    _print_recalls(test.labels, found)
    for name in ("Polynomial, the paper's 31", f"Logistic, all {len(every)}"):
        _print_confusions(name, test.labels, found[name])
    return model


def _table(recordings: Sequence[Labelled], durations: Durations) -> Table:
    return Table.join(
        Table(
            boundaries.boundary_features(Speech.of(each.contour, each.words, durations)),
            each.labels[:-1],
        )
        for each in recordings
        if len(each.words) > 1
    )


def _without(part: str, features: Sequence[str]) -> list[str]:
    return [name for name in features if part not in name]


def _polynomial(train: Table, dev: Table, test: Table, features: Sequence[str]) -> np.ndarray:
    """Classify by a least-squares fit of quadratic terms to the classes, weighted equally."""
    classifiers = [
        make_pipeline(
            StandardScaler(), PolynomialFeatures(2), RidgeClassifier(ridge, class_weight="balanced")
        ).fit(train.rows(features), train.labels)
        for ridge in _RIDGES
    ]
    recalls = [
        metrics.balanced_accuracy_score(dev.labels, each.predict(dev.rows(features)))
        for each in classifiers
    ]
    return classifiers[np.argmax(recalls)].predict(test.rows(features))


def _report_shipped(recordings: Sequence[Labelled], language: str) -> None:
    labels, equal, shown = [], [], []
    for each in recordings:
        kept = np.flatnonzero(each.labels[:-1] != UNLABELLED)
        heard = each.contour, each.words, language
        labels += [*each.labels[kept]]
        equal += [*boundaries.boundary_probabilities(*heard)[kept].argmax(axis=1)]
        shown += [CLASS_OF[name] for name in np.array(boundaries.boundary_classes(*heard))[kept]]
    _print_recalls(labels, {"Shipped, equal priors": equal, "Shipped, as shown": shown})


def _print_recalls(labels: Sequence[int], found: dict[str, Sequence[int]]) -> None:
    print(
        "\n| Classifier |", " | ".join(NAMES), "| Mean recall | Right |\n|---" + "|---:" * 5 + "|"
    )
    for name, classes in found.items():
        recalls = metrics.recall_score(
            labels, classes, labels=range(3), average=None, zero_division=np.nan
        )
        shares = [*recalls, np.nanmean(recalls), metrics.accuracy_score(labels, classes)]
        print(f"| {name} |", " | ".join(f"{100 * share:.1f}" for share in shares), "|")


def _print_confusions(title: str, labels: np.ndarray, classes: np.ndarray) -> None:
    print(f"\n| {title} | Found", " | Found ".join(NAMES), "|\n|---" + "|---:" * 3 + "|")
    for name, row in zip(NAMES, metrics.confusion_matrix(labels, classes), strict=True):
        print(f"| Labelled {name} |", " | ".join(map(str, row)), "|")


if __name__ == "__main__":
    try:
        app()
    except RecognizerError as error:
        messages.print(str(error))
        sys.exit(2)
