"""`recognizer check`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from recognizer.cli.options import AsidesFile, GrammarArgument, Json, Lexicons, Repairs, Start
from recognizer.cli.output import ANSWER_IS_NO, print_json, report
from recognizer.errors import RecognizerError
from recognizer.options import Options

if TYPE_CHECKING:
    from recognizer.workbench.check import Report


def check(
    grammar: GrammarArgument,
    sentences: Annotated[
        Path | None, typer.Argument(help="A manifest, or a text file with a sentence on each line.")
    ] = None,
    lexicon: Lexicons = None,
    model: Annotated[
        str | None,
        typer.Option("--model", "-m", help="Load this model, and hold phonemes against its own."),
    ] = None,
    start: Start = None,
    repairs: Repairs = True,
    asides: AsidesFile = None,
    thorough: Annotated[
        bool, typer.Option("--thorough", help="Search and sample further, for some seconds.")
    ] = False,
    watch: Annotated[bool, typer.Option("--watch", help="Check again at each save.")] = False,
    json: Json = False,
) -> None:
    """Report every fault of a grammar, its size and perplexity, and the sentences it misses."""
    from recognizer.workbench import check as checks
    from recognizer.workbench.summary import report_lines, report_to_json

    acoustic = None
    if model:
        from recognizer.acoustic.folder import load_model

        acoustic = load_model(model)

    def run() -> "Report":
        effort = checks.THOROUGH if thorough else checks.QUICK
        found = checks.check(
            grammar,
            sentences,
            start=start,
            lexicons=lexicon or (),
            model=acoustic,
            effort=effort,
            options=Options(repairs=repairs, asides=asides),
        )
        if json:
            print_json(report_to_json(found))
        else:
            print(*report_lines(found, thorough), sep="\n", flush=True)
        return found

    if watch:
        _watch(
            run, {Path(grammar), *(lexicon or ()), *map(Path, filter(None, [sentences, asides]))}
        )
    raise typer.Exit(ANSWER_IS_NO if run().errors else 0)


def _watch(run: Callable[[], "Report"], files: set[Path]) -> None:
    from recognizer.workbench.watching import stamps, wait_for_change

    while True:
        # Stamped before the run, so that a save during it isn't lost.
        before = stamps(files)
        try:
            found = run()
            files |= set(found.files)
            faulty = found.errors > 0
        except RecognizerError as error:
            report(error)
            faulty = True
        # The fix may be to create a file that is missing.
        folders = {file.parent for file in files} if faulty else set()
        watched = stamps(files | folders) | before
        report("Watching for changes; Ctrl-C stops.\n")
        wait_for_change(watched)
