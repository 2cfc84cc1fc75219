"""`recognizer eval`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from recognizer.cli.options import (
    GRAMMAR_HELP,
    EncoderFolder,
    Jobs,
    Json,
    Lexicons,
    ModelName,
    Start,
    with_search_options,
)
from recognizer.cli.output import UNUSABLE_INPUT, print_json, report
from recognizer.search.options import Options

if TYPE_CHECKING:
    from recognizer.evaluation.run import Evaluation


@with_search_options
def evaluate(
    options: Options,
    manifest: Annotated[Path, typer.Argument(help="A table of audio, and text, phones or slots.")],
    grammars: Annotated[
        list[str], typer.Option("--grammar", "-g", help=f"{GRAMMAR_HELP} May be repeated.")
    ],
    model: ModelName = None,
    lexicon: Lexicons = None,
    encoder: EncoderFolder = None,
    start: Start = None,
    jobs: Jobs = 1,
    json: Json = False,
) -> None:
    """Print sentence accuracy at ranks 1 to 5 and word error rate, for each grammar."""
    from recognizer.api import Recognizer
    from recognizer.evaluation.run import RANKS, Evaluation, outcomes, read_references
    from recognizer.progress import track

    options = replace(options, n_best=max(options.n_best, RANKS))
    utterances = read_references(manifest)
    recognizers = [
        Recognizer(
            grammar, model, lexicon=lexicon or (), start=start, options=options, encoder=encoder
        )
        for grammar in grammars
    ]
    for guess in dict.fromkeys(str(g) for recognizer in recognizers for g in recognizer.guesses):
        report(guess)
    evaluations = []
    for grammar, recognizer in zip(grammars, recognizers, strict=True):
        running = track(outcomes(recognizer, utterances, jobs), "Decoding", len(utterances))
        evaluations.append(Evaluation(list(running)))
        if json:
            print_json({"grammar": grammar, **evaluations[-1].to_json()})
    if not json:
        _print_table(grammars, evaluations)
    for failure in evaluations[0].failures:
        report(failure)
    raise typer.Exit(UNUSABLE_INPUT if evaluations[0].failures else 0)


def _print_table(grammars: list[str], evaluations: list["Evaluation"]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table("Rank", box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    stems = [Path(grammar).stem for grammar in grammars]
    for name in stems if len(set(stems)) == len(stems) else grammars:
        table.add_column(name, justify="right", overflow="fold")
    for rank, rates in enumerate(zip(*(e.ranks() for e in evaluations), strict=True), 1):
        table.add_row(str(rank), *(f"{rate:.1f}" for rate in rates))
    table.add_section()
    if evaluations[0].wer is not None:
        table.add_row("Word error rate", *(f"{e.wer:.1f}" for e in evaluations))
    table.add_row("Rejected", *(str(e.rejected) for e in evaluations))
    if any(e.rejected for e in evaluations):
        unrejected = (f"{e.ranks(rejection=False)[0]:.1f}" for e in evaluations)
        table.add_row("Rank 1 without rejection", *unrejected)
    if evaluations[0].failures:
        table.add_row("Unreadable", *(str(len(e.failures)) for e in evaluations))
    print(f"Recognition rate (%) on {len(evaluations[0].outcomes)} recordings")
    Console(markup=False, highlight=False, emoji=False).print(table)
