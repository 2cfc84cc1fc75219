"""Fit a model's confidence, and plot it against accuracy on test parts.

python -m eval.calibration fit MODEL       prints the entries `calibration` and `judge`
python -m eval.calibration plot docs/calibration.svg
"""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch
import typer
from scipy.optimize import minimize_scalar
from torch.nn.functional import logsigmoid, softplus

from eval.calibration_trials import Trial, trials
from eval.corpora import DATA
from eval.tasks import TASKS
from recognizer import evaluate
from recognizer.acoustic.ctc import CtcModel
from recognizer.acoustic.folder import load_model
from recognizer.acoustic.hybrid import HybridScorer
from recognizer.acoustic.model import Calibration, Judge, Model
from recognizer.audio import RATE
from recognizer.confidence.match import judge_inputs
from recognizer.confidence.misfit import ANY, GAP
from recognizer.confidence.rivals import COMPARED
from recognizer.decoding.hypotheses import shares
from recognizer.evaluation.matching import spoken

# Users say what their grammar holds far more often than this, but a wrong action costs more than a
# rejection.
PRIORS = {"said": 0.5, "near miss": 0.45, "other": 0.1}
# In noise and rooms a like word can't be told from a right one, and to try would reject too many.
NEAR_MISSES_IN_NOISE = 0.15  # of their weight
# Nor can the first pass weigh a rival in kanji, which is often another spelling.
NEAR_MISSES_IN_JAPANESE = 0.3
MISLABELLED = 0.01  # of the right sentences: a misread prompt, or one that noise has drowned
RIDGE = 2e-5
MOST_FOR_SKIPPED = 2.0
# The whole's bias and weights are held near these, or the words' regression would take its place.
WHOLE, WHOLE_RIDGE = (9.0, 11.0, 11.0, 3.0), 2e-3
NETWORKS, UNITS, JUDGE_RIDGE, AGAINST = 4, 8, 5e-4, Judge.AGAINST
# The second pass's weight, and what a phoneme and a word score. They rank the dev parts best.
RANKINGS = {"en": (1.0, 3.0, -2.5), "ja": (2.0, 4.0, -7.5)}
Fitted = TypeVar("Fitted", Calibration, Judge)
app = typer.Typer(add_completion=False)


@app.command()
def fit(model: str, data: Path = DATA) -> None:
    """Fit the match to "the list has what was said", and then the shares to "it is the first"."""
    loaded = load_model(model)
    loaded = replace(loaded, language=loaded.language or "en")
    fitted = fitted_to(trials(unfitted(loaded), data), loaded)
    print(json.dumps(asdict(fitted.calibration)))
    print(json.dumps(fitted.judge and asdict(fitted.judge)))


def unfitted(model: Model) -> Model:
    """A network that the second pass can read gets an idle judge, to run the trials with."""
    scorer = model.scorer
    is_read = isinstance(scorer, HybridScorer) and scorer.hear(np.zeros(RATE, np.float32))[1]
    idle = ((0.0,) * (1 + Judge.INPUTS),), (0.0,) * (2 + AGAINST)
    weight, *lengths = RANKINGS.get(model.language, (1.0, 0.0, 0.0))
    return replace(model, judge=Judge(weight, 1, *idle, *lengths) if is_read else None)


def fitted_to(tried: Sequence[Trial], model: Model) -> Model:
    judged = clearer_half(tried) if isinstance(model, CtcModel) else tried
    calibration = fit_shares(tried, fit_match(judged))
    idle = unfitted(model).judge
    judge = idle and fit_shares(tried, fit_judge(tried, idle))
    return replace(model, calibration=calibration, judge=judge)


def clearer_half(tried: Sequence[Trial]) -> list[Trial]:
    """Keep the trials of the recordings that fit their own text best.

    One calibration serves every CTC network. wav2vec2 misspells most telephone and children's
    speech, and a fit to that would let clearly spelled wrong words pass.
    """
    own = {trial.recording: trial.measures.sentence[0] for trial in reversed(tried)}  # the first
    middle = np.median(list(own.values()))
    return [trial for trial in tried if own[trial.recording] <= middle]


def _surprise(tried: Sequence[Trial]) -> Callable[[torch.Tensor], torch.Tensor]:
    """Return the loss of the trials' log matches. Each kind of trial counts by its prior."""
    kinds = [trial.kind if trial.kind in PRIORS else "near miss" for trial in tried]
    counts = Counter(kinds)
    weight = torch.tensor([PRIORS[kind] / counts[kind] for kind in kinds])
    listed = torch.tensor([trial.is_listed for trial in tried])
    for number, (trial, kind) in enumerate(zip(tried, kinds, strict=True)):
        if kind == "near miss":
            weight[number] *= 1 if trial.condition == "clean" else NEAR_MISSES_IN_NOISE
            weight[number] *= NEAR_MISSES_IN_JAPANESE if trial.source.startswith("ja-") else 1

    def loss(log_match: torch.Tensor) -> torch.Tensor:
        right, wrong = MISLABELLED + log_match.exp(), 1e-4 - log_match.expm1()
        return -torch.where(listed, right, wrong).log() @ weight.double()

    return loss


def _minimise(loss: Callable[[], torch.Tensor], values: list[torch.Tensor]) -> None:
    optimiser = torch.optim.LBFGS(values, max_iter=300, line_search_fn="strong_wolfe")

    def step() -> torch.Tensor:
        optimiser.zero_grad()
        (total := loss()).backward()
        return total

    optimiser.step(step)


def fit_judge(tried: Sequence[Trial], idle: Judge) -> Judge:
    """Average some networks' log odds in one, since each rests on the luck of its start."""
    hidden, outputs = zip(*(_fit_network(tried, seed) for seed in range(NETWORKS)), strict=True)
    shared, of_units = np.split(np.array(outputs) / NETWORKS, [1 + AGAINST], axis=1)
    output = np.r_[shared.sum(axis=0), of_units.ravel()].round(3).tolist()
    rows = map(tuple, np.vstack(hidden).round(3).tolist())
    return replace(idle, hidden=tuple(rows), output=tuple(output))


def _fit_network(tried: Sequence[Trial], seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the layers. Evidence against a word never speaks for it, whatever the trials say."""
    tables = [judge_inputs(trial.measures, trial.gains, trial.read) for trial in tried]
    inputs = torch.from_numpy(np.vstack([rows[judged] for rows, judged in tables]))
    owners = torch.arange(len(tried)).repeat_interleave(torch.tensor([j.sum() for _, j in tables]))
    middle, width, surprise = inputs.mean(0), inputs.shape[1], _surprise(tried)
    seeded = torch.Generator().manual_seed(seed)
    free = 0.3 * torch.randn(UNITS + 1, 1 + width, generator=seeded, dtype=float)
    free[:, 1 : 1 + AGAINST] -= 1.5
    free, unit_weights = free.requires_grad_(), torch.zeros(UNITS, dtype=float, requires_grad=True)

    is_used = torch.ones(UNITS + 1, width)
    is_used[0, AGAINST:] = 0  # The first row is the output's. Context only weighs through units.

    def weights() -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        own = torch.hstack([softplus(free[:, 1 : 1 + AGAINST]), free[:, 1 + AGAINST :]])
        own = own * is_used
        return free[:, 0] - own @ middle, own, softplus(unit_weights)

    def loss() -> torch.Tensor:
        biases, own, of_units = weights()
        sums = biases + inputs @ own.T
        odds = 4 - sums[:, 0] - sums[:, 1:].tanh() @ of_units
        log_match = torch.zeros(len(tried), dtype=float).index_add(0, owners, logsigmoid(odds))
        return surprise(log_match) + JUDGE_RIDGE * ((own**2).sum() + (of_units**2).sum())

    _minimise(loss, [free, unit_weights])
    biases, own, of_units = (each.detach().numpy() for each in weights())
    return np.column_stack([biases, own])[1:], np.r_[4 - biases[0], own[0, :AGAINST], of_units]


def fit_match(tried: Sequence[Trial]) -> Calibration:
    """Fit the three regressions together, since only their product has a label."""
    measures = [trial.measures for trial in tried]
    surprise = _surprise(tried)
    kinds = np.concatenate([each.kinds for each in measures])
    owner = np.repeat(np.arange(len(tried)), [len(each.kinds) for each in measures])
    is_word, is_gap = (kinds != GAP) & (kinds != ANY), kinds == GAP
    tables = [
        (np.array([each.sentence for each in measures]), np.arange(len(tried))),
        (np.vstack([each.words for each in measures])[is_word], owner[is_word]),
        (np.vstack([each.gaps for each in measures])[is_gap], owner[is_gap]),
    ]
    values = [
        torch.tensor([8.0] + [0.5] * rows.shape[1], dtype=float, requires_grad=True)
        for rows, _ in tables
    ]

    def loss() -> torch.Tensor:
        log_match = torch.zeros(len(tried), dtype=float)
        for (rows, owners), own in zip(tables, _signed(values), strict=True):
            odds = own[0] - torch.from_numpy(rows) @ own[1:]
            log_match = log_match.index_add(0, torch.from_numpy(owners), logsigmoid(odds))
        total = surprise(log_match) + RIDGE * sum((own[1:] ** 2).sum() for own in values[1:])
        return total + WHOLE_RIDGE * ((values[0] - torch.tensor(WHOLE)) ** 2).sum()

    _minimise(loss, values)
    (bias, *weights), word, gap = (
        own.detach().numpy().round(2).tolist() for own in _signed(values)
    )
    return Calibration(bias, tuple(weights), word=tuple(word), gap=tuple(gap))


def _signed(values: list[torch.Tensor]) -> list[torch.Tensor]:
    """More misfit never speaks for a sentence, a word or a gap, whatever the trials suggest."""
    misfits = 4, 4, 2  # the leading values: the bias, and the weights of misfit
    pairs = zip(values, misfits, strict=True)
    whole, word, gap = (torch.cat([softplus(own[:n]), own[n:]]) for own, n in pairs)
    # No trial has a true repair, so they can't say how much less a skipped word deserves.
    return [whole, torch.cat([word[:5], word[5:6].clamp(max=MOST_FOR_SKIPPED), word[6:]]), gap]


def fit_shares(tried: Sequence[Trial], fitted: Fitted) -> Fitted:
    """Fit the temperature to the rank of what was said. The match allows for the unlisted."""
    lists = [trial for trial in tried if trial.is_listed and len(trial.scores) > 1]
    scores = [trial.scores[:COMPARED] @ (1, isinstance(fitted, Judge)) for trial in lists]

    def loss(temperature: float) -> float:
        chances = [shares(own, temperature)[t.right] for own, t in zip(scores, lists, strict=True)]
        return -np.log(np.add(chances, MISLABELLED)).mean()

    temperature = float(minimize_scalar(loss, bounds=(0.2, 20)).x)
    return replace(fitted, temperature=round(temperature, 2))


@app.command()
def plot(out: Path, data: Path = DATA) -> None:
    """Draw reliability diagrams for the default models, and print their calibration errors."""
    import kaldialign
    from matplotlib import pyplot

    figure, panels = pyplot.subplots(1, 2, figsize=(8, 4), sharey=True, layout="constrained")
    for language, names in {"en": ("orders", "calls", "words"), "ja": ("japanese",)}.items():
        sentences, words = [], []
        for task in map(TASKS.get, names):
            run = evaluate(task.recognizer(data), task.manifest(data, "test"))
            for outcome in (outcome for outcome in run.outcomes if outcome.hypotheses):
                best = outcome.hypotheses[0]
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
