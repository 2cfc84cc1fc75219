"""`recognizer sweep`."""

from dataclasses import replace
from typing import Annotated

import typer

from recognizer.cli.experiments import Plan, Report, RunFolder
from recognizer.cli.options import (
    EncoderFolder,
    Frame,
    GrammarOption,
    Jobs,
    Json,
    Lexicons,
    Manifest,
    ModelName,
    Overwrite,
    Scheduler,
    Start,
    Tokens,
    model_or_scores,
    with_search_options,
)
from recognizer.cli.output import print_json
from recognizer.cli.tables import Measures, print_rows
from recognizer.options import Options

_VARY_HELP = (
    "A setting and its values, as in beam=10,15,20: a beam, cost or prosodic weight, threshold, "
    "scale or word_cost. May be repeated, for every combination."
)


@with_search_options
def sweep(
    options: Options,
    manifest: Manifest,
    grammar: GrammarOption,
    vary: Annotated[list[str], typer.Option(metavar="NAME=VALUES", help=_VARY_HELP)],
    model: ModelName = None,
    tokens: Tokens = None,
    frame: Frame = 0.02,
    lexicon: Lexicons = None,
    encoder: EncoderFolder = None,
    start: Start = None,
    run: RunFolder = None,
    overwrite: Overwrite = False,
    page: Report = None,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
    json: Json = False,
) -> None:
    """Evaluate under several beams or weights, scoring each recording's audio once."""
    from recognizer.evaluation.measures import RANKS
    from recognizer.evaluation.setups import Setup
    from recognizer.evaluation.sweeps import read_grid, varied

    plan = Plan(jobs, scheduler, run, overwrite, page)
    options = replace(options, n_best=max(options.n_best, RANKS))
    source = model_or_scores(model, tokens, frame)
    base = Setup("", grammar, source, tuple(lexicon or ()), tuple(start or ()), options, encoder)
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
