"""The `recognizer` command. Each command imports what it needs when it runs, to start quickly."""

import io
import sys
from typing import Annotated

import typer

from recognizer.cli import (
    align,
    check,
    compare,
    convert,
    decode,
    draw,
    evaluate,
    export,
    generate,
    parse,
    prosody,
    score,
    sweep,
    table,
    train,
    train_pauses,
    tune,
)
from recognizer.cli.endings import ending_cleanly
from recognizer.cli.output import UNUSABLE_INPUT, report
from recognizer.errors import RecognizerError
from recognizer.runtime.collector import collect_rarely

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(decode.decode)
app.command("eval")(evaluate.evaluate)
app.command()(compare.compare)
app.command()(sweep.sweep)
app.command()(score.score)
app.command()(export.report)
app.command()(export.export)
app.command()(align.align)
app.command()(prosody.prosody)
app.command()(tune.tune)
app.command()(train.train)
app.command()(train_pauses.train_pauses)
app.command()(check.check)
app.command()(parse.parse)
app.command("next")(parse.predict)
app.command()(generate.generate)
app.command()(table.table)
app.command()(draw.draw)
app.command()(convert.convert)


def _print_version(asked: bool) -> None:
    if asked:
        import importlib.metadata

        print(importlib.metadata.version("interpausal-recognizer"))
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Recognise spontaneous speech with a grammar."""


def main() -> None:
    collect_rarely()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        with ending_cleanly():
            app(prog_name="recognizer")
    except RecognizerError as error:
        report(error)
        sys.exit(UNUSABLE_INPUT)
