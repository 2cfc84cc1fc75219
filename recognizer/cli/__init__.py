"""The `recognizer` command. To start quickly, it imports NumPy and the rest only where needed."""

import importlib.metadata
import io
import os
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from recognizer.cli import experiments, grammars, recognition, runs, sentences, timing, training
from recognizer.cli.options import with_groups
from recognizer.cli.output import UNUSABLE_INPUT, report
from recognizer.cli.shell import PlainCommand, PlainGroup, ending_cleanly
from recognizer.errors import RecognizerError
from recognizer.runtime.collector import collect_rarely

app = typer.Typer(
    cls=PlainGroup,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_COMMANDS: dict[str, dict[str, Callable[..., None]]] = {
    "For grammar authors": {
        "check": grammars.check,
        "parse": sentences.parse,
        "next": sentences.predict,
        "generate": sentences.generate,
        "draw": grammars.draw,
        "convert": grammars.convert,
        "learn": grammars.learn,
        "lsp": grammars.lsp,
        "decode": recognition.decode,
        "listen": recognition.listen,
        "serve": recognition.serve,
    },
    "For evaluators": {
        "eval": experiments.evaluate,
        "compare": runs.compare,
        "sweep": experiments.sweep,
        "score": runs.score,
        "report": runs.write_page,
        "export": runs.export,
    },
    "For researchers": {
        "align": timing.align,
        "prosody": timing.prosody,
        "table": grammars.table,
        "tune": experiments.tune,
        "train": training.train,
        "train-pauses": training.train_pauses,
    },
}
for _users, _commands in _COMMANDS.items():
    for _name, _function in _commands.items():
        app.command(_name, cls=PlainCommand, rich_help_panel=_users)(with_groups(_function))


def _print_version(asked: bool) -> None:
    if asked:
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
    # If this process is killed, the one that clears up after its jobs need not warn that it did.
    filters = os.environ.get("PYTHONWARNINGS"), "ignore:resource_tracker"
    os.environ["PYTHONWARNINGS"] = ",".join(filter(None, filters))
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        with ending_cleanly():
            app(prog_name="recognizer")
    except RecognizerError as error:
        report(error)
        sys.exit(UNUSABLE_INPUT)
