"""The `recognizer` command. Each command imports what it needs when it runs, to start quickly."""

import functools
import io
import sys
from typing import Annotated, Any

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
    learn,
    listen,
    lsp,
    parse,
    prosody,
    score,
    serve,
    sweep,
    table,
    train,
    train_pauses,
    tune,
)
from recognizer.cli.endings import ending_cleanly
from recognizer.cli.help import PlainCommand, PlainGroup
from recognizer.cli.output import UNUSABLE_INPUT, report
from recognizer.errors import RecognizerError
from recognizer.runtime.collector import collect_rarely


class _Command(PlainCommand):
    """Refuses a second input where one is taken. The parser alone would drop the first."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        given = self.make_parser(ctx).parse_args(list(args))[2]
        for option in given:
            is_input = option.name in (
                "model",
                "grammar",
                "lists",
                "text",
                "weights",
                "pause_model",
            )
            if is_input and not option.multiple and given.count(option) > 1:
                raise typer.BadParameter("this command takes only one", param_hint=option.opts[0])
        return super().parse_args(ctx, args)


app = typer.Typer(
    cls=PlainGroup,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_command = functools.partial(app.command, cls=_Command)
_command()(decode.decode)
_command()(listen.listen)
_command()(serve.serve)
_command("eval")(evaluate.evaluate)
_command()(compare.compare)
_command()(sweep.sweep)
_command()(score.score)
_command()(export.report)
_command()(export.export)
_command()(align.align)
_command()(prosody.prosody)
_command()(tune.tune)
_command()(train.train)
_command()(train_pauses.train_pauses)
_command()(check.check)
_command()(parse.parse)
_command("next")(parse.predict)
_command()(generate.generate)
_command()(table.table)
_command()(draw.draw)
_command()(convert.convert)
_command()(learn.learn)
_command()(lsp.lsp)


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
