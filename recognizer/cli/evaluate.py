"""`recognizer eval`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from recognizer.cli.experiments import BySpeaker, Overwrite, Plan, Report, RunFolder
from recognizer.cli.options import (
    GRAMMAR_HELP,
    EncoderFolder,
    Jobs,
    Json,
    Lexicons,
    Manifest,
    ModelName,
    Scheduler,
    Start,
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
    model: ModelName = None,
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
    """Print accuracy at each rank, error rates and the causes of failures, for each grammar."""
    from recognizer.evaluation.measures import RANKS
    from recognizer.evaluation.setups import Setup

    plan = Plan(jobs, scheduler, run, overwrite, page)
    options = replace(options, n_best=max(options.n_best, RANKS))
    stems = [Path(grammar).stem for grammar in grammars]
    distinct = len({stem.casefold() for stem in stems}) == len(stems)
    names = stems if distinct else grammars
    subfolders = stems if distinct else [f"{n}-{stem}" for n, stem in enumerate(stems, 1)]
    setups = [
        Setup(name, grammar, model, tuple(lexicon or ()), start, options, encoder)
        for name, grammar in zip(names, grammars, strict=True)
    ]

    def show(summaries: list[Measures]) -> None:
        shown = [chosen(summary, by_speaker, speed) for summary in summaries]
        if json:
            for grammar, measures in zip(grammars, shown, strict=True):
                print_json({"grammar": grammar, **measures})
        else:
            _print_tables(names, shown)
        if not speed and (speeds := [str(s["speed"]) for s in summaries if s["speed"]]):
            report(f"CPU seconds per second of audio: {', '.join(speeds)}")
        if by_speaker and not summaries[0]["speakers"]:
            report(f"{manifest}: no speakers are named; add a `speaker` column")

    plan.carry_out(setups, subfolders if len(grammars) > 1 else ["."], manifest, show)


def _print_tables(names: list[str], columns: list[Measures]) -> None:
    print_columns(names, columns)
    for name, column in zip(names, columns, strict=True):
        if speakers := column.get("speakers"):
            print(f"\nBy speaker, with {name}")
            print_rows("Speaker", speakers, counts="utterances")
