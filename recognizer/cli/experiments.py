"""Commands that decode a manifest and judge the results: `eval`, `sweep` and `tune`."""

import itertools
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from recognizer.cli import options as shared
from recognizer.cli.output import (
    UNUSABLE_INPUT,
    Measures,
    chosen,
    print_columns,
    print_json,
    print_rows,
    print_table,
    report,
    report_guesses,
)
from recognizer.errors import RecognizerError
from recognizer.runtime.files import check_folder_of, check_page, check_replaceable

if TYPE_CHECKING:
    from recognizer.evaluation.setups import Setup

_VARY_HELP = (
    "A setting and its values, as in beam=10,15,20: a beam, cost or prosodic weight, threshold, "
    "scale or word_cost. May be repeated, for every combination."
)


@dataclass(frozen=True)
class Plan:
    """Where an experiment runs, and what is kept of it."""

    run: Annotated[
        Path | None, Option(help="Save the results in this folder, or resume there.")
    ] = None
    overwrite: shared.Overwrite = False
    page: shared.Report = None
    jobs: shared.Jobs = 1
    scheduler: shared.Scheduler = None

    def __post_init__(self) -> None:
        check_page(self.page, self.run, self.overwrite)

    def carry_out(
        self,
        setups: Sequence["Setup"],
        subfolders: Sequence[str],
        manifest: Path,
        show: Callable[[list[Measures]], None],
    ) -> None:
        """Evaluate the set-ups, show their measures, and exit with the status that fits."""
        from recognizer.evaluation.experiment import Experiment
        from recognizer.evaluation.measures import RANKS

        setups = [
            replace(s, options=replace(s.options, n_best=max(s.options.n_best, RANKS)))
            for s in setups
        ]
        experiment = Experiment(setups, manifest, self.jobs, self.scheduler)
        report_guesses(experiment.guesses)
        with tempfile.TemporaryDirectory() as scratch:
            folders = [Path(self.run or scratch, name) for name in subfolders]
            if self.run or self.page:
                show([run.summary for run in experiment.store(folders, self.overwrite)])
            else:
                show(experiment.measure())
            report(*experiment.failures.values())
            if self.page:
                from recognizer.report.page import write_report

                write_report(folders, self.page, overwrite=self.overwrite)
        raise Exit(UNUSABLE_INPUT if experiment.failures else 0)


def evaluate(
    manifest: shared.Manifest,
    grammars: Annotated[
        list[str], shared.lettered("grammar", f"{shared.GRAMMAR_HELP} May be repeated.")
    ],
    models: Annotated[
        list[str] | None,
        shared.lettered("model", f"{shared.MODEL_HELP} May be repeated.", "by language"),
    ] = None,
    tokens: shared.Tokens = None,
    frame: shared.Frame = 0.02,
    *,
    settings: shared.Decoding,
    by_speaker: shared.BySpeaker = False,
    speed: Annotated[
        bool, Option("--speed", help="List speed too, which differs from run to run.")
    ] = False,
    plan: Annotated[Plan, shared.Group(Plan)],
    json: shared.Json = False,
) -> None:
    """Print accuracy at each rank, error rates and the causes of failures, by grammar and model."""
    from recognizer.evaluation.setups import Setup

    axes = [axis for axis in (grammars, models or []) if len(axis) > 1] or [grammars]
    labels = list(itertools.product(*map(_labels, axes)))
    names = [", ".join(name for name, _ in parts) for parts in labels]
    subfolders = [",".join(folder for _, folder in parts) for parts in labels]
    each_model = [shared.model_or_scores(model, tokens, frame) for model in models or [""]]
    columns = itertools.product(grammars, each_model)
    setups = [
        Setup(name, grammar, model or None, **settings)
        for name, (grammar, model) in zip(names, columns, strict=True)
    ]

    def show(summaries: list[Measures]) -> None:
        shown = [chosen(summary, by_speaker, speed) for summary in summaries]
        if json:
            for setup, measures in zip(setups, shown, strict=True):
                model = {"model": setup.model} if len(models or ()) > 1 else {}
                print_json({"grammar": setup.grammar, **model, **measures})
        else:
            print_columns(names, shown)
        if not speed and (speeds := [str(s["speed"]) for s in summaries if s["speed"]]):
            report(f"CPU seconds per second of audio: {', '.join(speeds)}")
        if by_speaker and not summaries[0]["speakers"]:
            report(f"{manifest}: no speakers are named; add a `speaker` column")

    plan.carry_out(setups, subfolders if len(setups) > 1 else ["."], manifest, show)


def _labels(sources: list[str]) -> list[tuple[str, str]]:
    """Return a column heading and a folder name for each grammar or model."""
    stems = [Path(source).stem for source in sources]
    if len({stem.casefold() for stem in stems}) == len(stems):
        return list(zip(stems, stems, strict=True))
    return [(source, f"{n}-{Path(source).stem}") for n, source in enumerate(sources, 1)]


def sweep(
    manifest: shared.Manifest,
    grammar: shared.GrammarOption,
    vary: Annotated[list[str], Option(metavar="NAME=VALUES", help=_VARY_HELP)],
    source: shared.ModelOrScores,
    settings: shared.Decoding,
    plan: Annotated[Plan, shared.Group(Plan)],
    json: shared.Json = False,
) -> None:
    """Evaluate under several beams or weights, scoring each recording's audio once."""
    from recognizer.evaluation.setups import Setup, read_grid, varied

    base = Setup("", grammar, source, **settings)
    points = read_grid(vary)
    setups = [varied(base, point) for point in points]
    names = [setup.name for setup in setups]

    def show(summaries: list[Measures]) -> None:
        if json:
            for point, summary in zip(points, summaries, strict=True):
                print_json({"grammar": grammar, "settings": point, **summary})
        else:
            print(f"Recognition rate (%) on {summaries[0]['utterances']} recordings")
            print_rows("Settings", dict(zip(names, summaries, strict=True)), counts="search")

    plan.carry_out(setups, names, manifest, show)


def tune(
    manifest: shared.Manifest,
    grammar: shared.GrammarOption,
    output: Annotated[Path, shared.lettered("output", "A JSON file, for --weights.")],
    settings: shared.Decoding,
    model: shared.ModelName = None,
    overwrite: shared.Overwrite = False,
    jobs: shared.Jobs = 1,
) -> None:
    """Tune the weights of prosody on your own recordings."""
    from recognizer.evaluation import tuning
    from recognizer.evaluation.experiment import Experiment
    from recognizer.evaluation.setups import Setup

    check_replaceable(output, overwrite)
    check_folder_of(output)
    options = settings["options"]
    experiment = Experiment([Setup("", grammar, model, **settings)], manifest, jobs)
    report_guesses(experiment.guesses)
    recordings = experiment.collect(tuning.tuning_list)
    report(*experiment.failures.values())
    if not any(entry.right for drawn in recordings for entry in drawn):
        raise RecognizerError(f"{manifest}: no reference was recognised, so nothing can be tuned")
    # A pause model of one's own has to earn its weight too.
    initial = replace(options.weights, pauses=0.0) if options.pause_model else options.weights
    weights, trials = tuning.tune(recordings, initial)
    weights.save(output)
    rows = []
    for trial in trials:
        verdict = "kept" if trial.kept else f"stays at {getattr(weights, trial.module):g}"
        counts = f"{trial.weight:g}", str(trial.fixed), str(trial.broken), f"{trial.chance:.3f}"
        rows.append([trial.module, *counts, verdict])
    print_table(["Module", "Weight", "Fixed", "Broken", "Chance", "Verdict"], rows)
    before, after = (sum(tuning.is_won(r, w) for r in recordings) for w in (initial, weights))
    print(f"Right at rank 1, of {len(recordings)}: {before} before, {after} with {output}")
    raise Exit(UNUSABLE_INPUT if experiment.failures else 0)
