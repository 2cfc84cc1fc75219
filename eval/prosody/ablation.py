"""The ablation table: ranks 1 and 5 on every real test set, with each prosodic module off and on.

Each recording is decoded once. Its drawn sentences are kept in the work folder, and ranked again
for each row. Delete a model's files there after retraining it or a module.
"""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Annotated

import typer

from eval.corpora import DATA
from recognizer.api import Recognizer
from recognizer.evaluation.tuning import (
    ListEntry,
    Recordings,
    fitted_weight,
    measured_modules,
    tune,
    tuning_list,
)
from recognizer.manifest import Utterance, read_manifest
from recognizer.options import NO_WEIGHTS, Options, Weights
from recognizer.runtime.progress import track
from recognizer.runtime.workers import in_parallel


@dataclass(frozen=True)
class Task:
    language: str
    grammar: str
    dev: str
    test: str
    lexicon: tuple[str, ...] = ()
    dev_step: int = 1


TASKS = {
    "Coffee orders": Task("en", "barista/barista.gram", "barista/dev.tsv", "barista/test.tsv"),
    "Telephone sentences": Task(
        "en", "calls/pairs.rules", "calls/sentences-dev.tsv", "calls/sentences-test.tsv"
    ),
    "Telephone words": Task(
        "en", "calls/words.gram", "calls/words-dev.tsv", "calls/words-test.tsv"
    ),
    # It has no dev part. The models have heard these recordings, but the prosodic modules haven't.
    "AN4": Task("en", "en/an4", "an4/train.tsv", "an4/test.tsv", dev_step=7),
    "Japanese": Task(
        "ja",
        "ja-sentences/phrases.rules",
        "ja-sentences/dev.tsv",
        "ja-sentences/test.tsv",
        ("ja-sentences/words.dict",),
    ),
}


def main(
    work: Annotated[Path, typer.Argument(help="A folder for the drawn sentences.")],
    hybrid: Annotated[bool, typer.Option("--hybrid/--classic")] = False,
    data: Path = DATA,
    jobs: int = 1,
    most: Annotated[int | None, typer.Option(help="Take only so many of each part.")] = None,
) -> None:
    """Print ranks 1 / 5 in percent, and the weight fitted on the dev part, in Markdown."""
    work.mkdir(parents=True, exist_ok=True)
    columns = {}
    for name, task in TASKS.items():
        model = task.language if hybrid else f"{task.language}-gmm"
        grammar = data / task.grammar if (data / task.grammar).exists() else task.grammar
        lexicon = [data / file for file in task.lexicon]
        # As in the other results, the classic models don't reject.
        recognizer = Recognizer(grammar, model, lexicon=lexicon, options=Options(reject=hybrid))
        parts = []
        for manifest, step in ((task.dev, task.dev_step), (task.test, 1)):
            file = work / f"{model}-{manifest.replace('/', '-')}-{most or 'all'}.json"
            if not file.exists():
                _draw(recognizer, read_manifest(data / manifest)[::step][:most], file, jobs)
            parts.append(
                [[ListEntry(**r) for r in drawn] for drawn in json.loads(file.read_bytes())]
            )
        columns[name] = _column(*parts)
    rows = [
        "Off",
        *(f"`{module}`" for module in vars(Weights())),
        "Default weights",
        "After `tune`",
    ]
    print("| Prosody |", " | ".join(columns), "|\n|---|" + "---:|" * len(columns))
    for row in rows:
        if any(row in column for column in columns.values()):
            print(f"| {row} |", " | ".join(column.get(row, "") for column in columns.values()), "|")


def _draw(recognizer: Recognizer, utterances: list[Utterance], file: Path, jobs: int) -> None:
    running = in_parallel(lambda utterance: tuning_list(recognizer, utterance), utterances, jobs)
    drawn = [list(map(asdict, some)) for some in track(running, file.stem, len(utterances))]
    file.write_text(json.dumps(drawn), encoding="utf-8")


def is_within(rank: int, drawn: Sequence[ListEntry], weights: Weights) -> bool:
    """Tell whether a recording is accepted, with a right sentence among the first `rank`."""
    listed: dict[str, ListEntry] = {}
    for entry in sorted(drawn, key=lambda entry: -round(entry.total(weights), 6)):
        listed.setdefault(entry.text, entry)
    first = list(listed.values())[:rank]
    return bool(first) and first[0].accepted and any(entry.right for entry in first)


def _column(dev: Recordings, test: Recordings) -> dict[str, str]:
    def ranks(weights: Weights) -> str:
        counts = (sum(is_within(rank, drawn, weights) for drawn in test) for rank in (1, 5))
        return " / ".join(f"{100 * count / len(test):.1f}" for count in counts)

    cells = {"Off": ranks(NO_WEIGHTS), "Default weights": ranks(Weights())}
    for module in measured_modules(dev):
        weight = fitted_weight(dev, NO_WEIGHTS, module)
        cells[f"`{module}`"] = f"{ranks(replace(NO_WEIGHTS, **{module: weight}))} ({weight:g})"
    tuned, trials = tune(dev, Weights())
    kept = ", ".join(trial.module for trial in trials if trial.kept) or "none"
    return cells | {"After `tune`": f"{ranks(tuned)} ({kept})"}


if __name__ == "__main__":
    typer.run(main)
