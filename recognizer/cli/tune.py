"""`recognizer tune`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from recognizer.cli.options import (
    EncoderFolder,
    GrammarOption,
    Jobs,
    Lexicons,
    Manifest,
    ModelName,
    Overwrite,
    Start,
    with_search_options,
)
from recognizer.cli.output import UNUSABLE_INPUT, report, report_guesses
from recognizer.cli.tables import print_table
from recognizer.errors import RecognizerError
from recognizer.options import Options, Weights
from recognizer.runtime.files import check_folder_of, check_replaceable

if TYPE_CHECKING:
    from recognizer.evaluation.tuning import Trial


@with_search_options
def tune(
    options: Options,
    manifest: Manifest,
    grammar: GrammarOption,
    output: Annotated[Path, typer.Option("--output", "-o", help="A JSON file, for --weights.")],
    model: ModelName = None,
    lexicon: Lexicons = None,
    encoder: EncoderFolder = None,
    start: Start = None,
    overwrite: Overwrite = False,
    jobs: Jobs = 1,
) -> None:
    """Tune the weights of prosody on your own recordings."""
    from recognizer.evaluation import tuning
    from recognizer.evaluation.experiment import Experiment
    from recognizer.evaluation.setups import Setup
    from recognizer.evaluation.tuning_lists import is_within, tuning_list

    check_replaceable(output, overwrite)
    check_folder_of(output)
    setup = Setup("", grammar, model, tuple(lexicon or ()), tuple(start or ()), options, encoder)
    experiment = Experiment([setup], manifest, jobs)
    report_guesses(experiment.guesses)
    recordings = experiment.collect(tuning_list)
    for failure in experiment.failures.values():
        report(failure)
    if not any(entry.right for drawn in recordings for entry in drawn):
        raise RecognizerError(f"{manifest}: no reference was recognised, so nothing can be tuned")
    # A pause model of one's own has to earn its weight too.
    initial = replace(options.weights, pauses=0.0) if options.pause_model else options.weights
    weights, trials = tuning.tune(recordings, initial)
    weights.save(output)
    header = ["Module", "Weight", "Fixed", "Broken", "Chance", "Verdict"]
    print_table(header, (_row(trial, weights) for trial in trials))
    before, after = (sum(is_within(1, r, w) for r in recordings) for w in (initial, weights))
    print(f"Right at rank 1, of {len(recordings)}: {before} before, {after} with {output}")
    raise typer.Exit(UNUSABLE_INPUT if experiment.failures else 0)


def _row(trial: "Trial", weights: Weights) -> list[str]:
    verdict = "kept" if trial.kept else f"stays at {getattr(weights, trial.module):g}"
    counts = f"{trial.weight:g}", str(trial.fixed), str(trial.broken), f"{trial.chance:.3f}"
    return [trial.module, *counts, verdict]
