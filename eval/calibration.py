"""Fit a model's confidence on dev parts, and plot it against accuracy on test parts.

python -m eval.calibration fit MODEL       prints the `calibration` entry of its model.json
python -m eval.calibration plot docs/calibration.svg
"""

import json
import os
from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import typer
from scipy.optimize import minimize
from scipy.special import expit

from eval.conditions import clean, in_noise
from eval.corpora import DATA, training_noises
from recognizer import Recognizer
from recognizer.acoustic.folder import load_model
from recognizer.acoustic.model import Calibration, Model
from recognizer.evaluation.in_memory import outcomes
from recognizer.evaluation.matching import is_right
from recognizer.evaluation.normalising import spoken
from recognizer.grammar import load_grammar, replace_words
from recognizer.manifest import Utterance, read_manifest
from recognizer.runtime.workers import in_parallel
from recognizer.search.confidence import Listener, Misfit, shares

JOBS = os.cpu_count() or 1
MOST_RECORDINGS = 120  # of each dev part
# Lists to put in place of the calls' words: other words, a word too many, and a part missing.
NEAR_MISSES = (
    ("opera", "thinking", "onion", "wild flower", "forager", "inward"),
    ("operator nine", "go think engine", "onward six", "stop wildfire", "voyager four"),
    ("rater", "engine", "word", "fire", "boy"),
)
app = typer.Typer(add_completion=False)


class Task(NamedTuple):
    """Recordings, their own grammar, and grammars that they are outside of."""

    part: str  # with a place for `dev` or `test`
    grammar: str
    others: tuple[str, ...] = ()
    lexicon: tuple[str, ...] = ()

    def recognizer(self, data: Path, model: Model | str) -> Recognizer:
        return Recognizer(data / self.grammar, model, lexicon=[data / f for f in self.lexicon])


TASKS = {
    "en": [
        Task("barista/{}.tsv", "barista/barista.gram", ("en/digits",)),
        Task("calls/sentences-{}.tsv", "calls/pairs.rules", ("en/dates", "en/yesno")),
        Task("calls/words-{}.tsv", "calls/words.gram", ("en/numbers",)),
    ],
    "ja": [
        Task(
            "ja-sentences/{}.tsv",
            "ja-sentences/phrases.rules",
            ("ja/digits", "ja/yesno", "ja/dates"),
            ("ja-sentences/words.dict",),
        )
    ],
}


class Trial(NamedTuple):
    inside: bool
    misfit: Misfit
    scores: list[float]
    right: bool


@app.command()
def fit(model: str, data: Path = DATA) -> None:
    """Fit the match to "is in the grammar", and then the shares to "is right"."""
    loaded = load_model(model)
    trials = [t for task in TASKS[loaded.language] for t in _trials(task, loaded, data)]
    print(json.dumps(asdict(fit_calibration(trials))))


def fit_calibration(trials: list[Trial]) -> Calibration:
    inside, misfits = np.array([t.inside for t in trials]), np.array([t.misfit for t in trials])
    # Users mostly say what their grammar holds.
    weight = np.where(inside, 0.7 / inside.sum(), 0.3 / (~inside).sum())

    def match_loss(values: np.ndarray) -> float:
        chances = expit(values[0] - misfits @ values[1:])
        return _surprise(chances, inside) @ weight + 2e-6 * values[1:] @ values[1:]

    bias, *weights = minimize(match_loss, [5, 5, 2, 0], bounds=[(0, None)] * 4).x.round(2).tolist()
    fitted = Calibration(bias, tuple(weights))
    spoken_inside = [trial for trial in trials if trial.inside]

    def share_loss(values: np.ndarray) -> float:
        tried = replace(fitted, temperature=values[0], unlisted=values[1])
        chances = np.array([shares(trial.scores, tried)[0] for trial in spoken_inside])
        return _surprise(chances, np.array([trial.right for trial in spoken_inside])).mean()

    temperature, unlisted = minimize(share_loss, [1, 1], bounds=[(0.2, 20), (0, 100)]).x.tolist()
    return replace(fitted, temperature=round(temperature, 2), unlisted=round(unlisted, 2))


def _surprise(chances: np.ndarray, happened: np.ndarray) -> np.ndarray:
    return -np.log(np.where(happened, chances, 1 - chances) + 1e-4)


def _trials(task: Task, model: Model, data: Path) -> Iterator[Trial]:
    """Try each recording in its own grammar and in the others. Every third is in noise."""
    own = task.recognizer(data, model)
    others = [Recognizer(grammar, model) for grammar in task.others]
    if "words" in task.grammar:
        words = load_grammar(data / task.grammar)
        others += [Recognizer(replace_words(words, "word", near), model) for near in NEAR_MISSES]
    noisy = in_noise(np.concatenate(training_noises(data)), 9)
    utterances = read_manifest(data / task.part.format("dev"))
    chosen = np.random.default_rng(0).permutation(len(utterances))[:MOST_RECORDINGS]

    def trials(number: int) -> list[Trial]:
        utterance = utterances[number]
        samples = (clean if number % 3 else noisy)(utterance).astype(np.float32)
        emissions = model.emissions(model.scorer.score(samples))
        tried = [_trial(r, r is own, utterance, emissions) for r in (own, *others)]
        return [trial for trial in tried if trial]

    for several in in_parallel(trials, chosen, JOBS):
        yield from several


def _trial(
    recognizer: Recognizer, inside: bool, utterance: Utterance, emissions: np.ndarray
) -> Trial | None:
    listener = Listener(recognizer.model, emissions)
    found = recognizer.decoder.candidates(emissions, listener, 0)
    if not found:
        return None
    right = inside and is_right(
        recognizer.decoder.hypothesis(found[0], 1, [1] * len(found[0].timing.words)),
        utterance,
        recognizer.lexicon,
    )
    return Trial(inside, found[0].fit.misfit, [candidate.score for candidate in found], right)


@app.command()
def plot(out: Path, data: Path = DATA) -> None:
    """Draw reliability diagrams for the default models, and print their calibration errors."""
    import kaldialign
    from matplotlib import pyplot

    figure, panels = pyplot.subplots(1, 2, figsize=(8, 4), sharey=True, layout="constrained")
    for language, tasks in TASKS.items():
        sentences, words = [], []
        for task in tasks:
            utterances = read_manifest(data / task.part.format("test"))
            for outcome in outcomes(task.recognizer(data, language), utterances, JOBS):
                best = outcome.result.hypotheses[0]
                sentences.append((best.confidence, outcome.rank == 1))
                if outcome.utterance.text:
                    pairs = kaldialign.align(spoken(outcome.utterance.text), spoken(best.text), "")
                    hits = [said == heard or outcome.rank == 1 for said, heard in pairs if heard]
                    words += zip((word.confidence for word in best.words), hits, strict=True)
        for panel, title, points in zip(
            panels, ("Sentences", "Words"), (sentences, words), strict=True
        ):
            error = _draw(panel.errorbar, np.array(points), language)
            print(f"{language}, {len(points)} {title.lower()}: calibration error {error:.3f}")
            panel.set(title=title, xlabel="Confidence", xlim=(0, 1.02), ylim=(0, 1.02))
    for panel in panels:
        panel.plot([0, 1], [0, 1], ":", color="grey", zorder=0)
    panels[0].set_ylabel("Share that is right")
    panels[0].legend(title="Model")
    figure.savefig(out, metadata={"Date": None} if out.suffix == ".svg" else None)


def _draw(errorbar: Callable[..., object], points: np.ndarray, label: str) -> float:
    """Plot bins of confidence with standard errors. Return the expected calibration error."""
    bins = np.digitize(points[:, 0], [0.3, 0.55, 0.75, 0.9, 0.98])
    used, counts = np.unique(bins, return_counts=True)
    confidence, accuracy = np.array([points[bins == b].mean(axis=0) for b in used]).T
    smoothed = (accuracy * counts + 1) / (counts + 2)
    spread = np.sqrt(smoothed * (1 - smoothed) / counts)
    errorbar(confidence, accuracy, spread, marker="o", capsize=3, label=label)
    return np.abs(confidence - accuracy) @ counts / counts.sum()


if __name__ == "__main__":
    app()
