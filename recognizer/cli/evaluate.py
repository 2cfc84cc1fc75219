"""`recognizer eval`."""

import itertools
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from recognizer.cli.experiments import BySpeaker, Plan, Report, RunFolder
from recognizer.cli.options import (
    GRAMMAR_HELP,
    MODEL_HELP,
    EncoderFolder,
    Frame,
    Jobs,
    Json,
    Lexicons,
    Manifest,
    Overwrite,
    Scheduler,
    Start,
    Tokens,
    model_or_scores,
    with_search_options,
)
from recognizer.cli.output import print_json, report
from recognizer.cli.tables import Measures, chosen, print_columns, print_rows
from recognizer.options import Options


@with_search_options
def evaluate(
    options: Options,
    manifest: Manifest,
    grammars: Annotated[
        list[str], typer.Option("--grammar", "-g", help=f"{GRAMMAR_HELP} May be repeated.")
    ],
    models: Annotated[
        list[str] | None,
        typer.Option(
            "--model", "-m", help=f"{MODEL_HELP} May be repeated.", show_default="by language"
        ),
    ] = None,
    tokens: Tokens = None,
    frame: Frame = 0.02,
    lexicon: Lexicons = None,
    encoder: EncoderFolder = None,
    start: Start = None,
    by_speaker: BySpeaker = False,
    speed: Annotated[
        bool, typer.Option("--speed", help="List speed too, which differs from run to run.")
    ] = False,
    run: RunFolder = None,
    overwrite: Overwrite = False,
    page: Report = None,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
    json: Json = False,
) -> None:
    """Print accuracy at each rank, error rates and the causes of failures, by grammar and model."""
    from recognizer.evaluation.measures import RANKS
    from recognizer.evaluation.setups import Setup

    plan = Plan(jobs, scheduler, run, overwrite, page)
    options = replace(options, n_best=max(options.n_best, RANKS))
    axes = [axis for axis in (grammars, models or []) if len(axis) > 1] or [grammars]
    labels = list(itertools.product(*map(_labels, axes)))
    names = [", ".join(name for name, _ in parts) for parts in labels]
    subfolders = [",".join(folder for _, folder in parts) for parts in labels]
    each_model = [model_or_scores(model, tokens, frame) for model in models or [""]]
    columns = itertools.product(grammars, each_model)
    setups = [
        Setup(
            name, grammar, model or None, tuple(lexicon or ()), tuple(start or ()), options, encoder
        )
        for name, (grammar, model) in zip(names, columns, strict=True)
    ]

    def show(summaries: list[Measures]) -> None:
        shown = [chosen(summary, by_speaker, speed) for summary in summaries]
        if json:
            for setup, measures in zip(setups, shown, strict=True):
                model = {"model": setup.model} if len(models or ()) > 1 else {}
                print_json({"grammar": setup.grammar, **model, **measures})
        else:
            _print_tables(names, shown)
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


def _print_tables(names: list[str], columns: list[Measures]) -> None:
    print_columns(names, columns)
    for name, column in zip(names, columns, strict=True):
        if speakers := column.get("speakers"):
            print(f"\nBy speaker, with {name}")
            print_rows("Speaker", speakers, counts="utterances")
