"""Time and memory through every interface: `python -m eval.speed [SECTION...] [--only PATTERN]`."""

import os
import re
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from eval.corpora import DATA
from eval.speed import commands, editor, grammars, growth, library, peers, report, server, targets
from eval.speed.grammars import RECORDING
from eval.speed.inputs import SCALES, Inputs
from eval.speed.process import RECOGNIZER, measure

# Yields a header, and then the rows whose names pass a test.
Section = Callable[[Sequence[Inputs], Callable[[str], object]], Iterator[list[str]]]

_USUAL: dict[str, Section] = {
    "targets": lambda inputs, wanted: targets.rows(inputs[0], wanted),
    "command": partial(growth.rows, commands.timings),
    "python": partial(growth.rows, partial(library.timings, "python")),
    "stream": partial(growth.rows, partial(library.timings, "stream")),
    "server": partial(growth.rows, server.timings),
    "editor": partial(growth.rows, editor.timings),
    "report": partial(growth.rows, report.timings),
}
_ON_REQUEST: dict[str, Section] = {
    "peers": lambda inputs, wanted: peers.rows(inputs[0].data, inputs[0].folder, wanted),
    "names": lambda _, wanted: grammars.compiling_rows([*filter(wanted, grammars.CASES)]),
    "names-memory": lambda _, wanted: grammars.memory_rows([*filter(wanted, grammars.OF_NAMES)]),
    "names-command": lambda _, wanted: grammars.command_rows([*filter(wanted, grammars.COMMANDS)]),
    "new-words": lambda _, wanted: grammars.new_word_rows([*filter(wanted, grammars.NEW_WORDS)]),
}
_SECTIONS = _USUAL | _ON_REQUEST


def main(
    sections: Annotated[
        list[str] | None,
        typer.Argument(help=f"Any of {', '.join(_SECTIONS)}.", show_default=", ".join(_USUAL)),
    ] = None,
    only: Annotated[str, typer.Option(help="A regular expression for the rows to measure.")] = "",
    data: Annotated[Path, typer.Option(help="The folder of the corpora.")] = DATA,
) -> None:
    if unknown := set(sections or ()) - _SECTIONS.keys():
        raise typer.BadParameter(f"{', '.join(unknown)}: the sections are {', '.join(_SECTIONS)}")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["RECOGNIZER_CACHE"] = str(Path(scratch, "cache"))
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package has its bytecode.
        _compile_kernels()
        inputs = [Inputs(data, Path(tempfile.mkdtemp(dir=scratch)), scale) for scale in SCALES]
        for name in sections or _USUAL:
            print(f"## {name}\n")
            began = time.perf_counter()
            for number, row in enumerate(_SECTIONS[name](inputs, re.compile(only).search)):
                rule = f"\n|{'---|' * len(row)}" if number == 0 else ""
                print(f"| {' | '.join(row)} |{rule}", flush=True)
            print(f"\nThis took {time.perf_counter() - began:.0f} s.\n")


def _compile_kernels() -> None:
    decode = [*RECOGNIZER, "decode", "-g", RECORDING.with_suffix(".gram"), RECORDING]
    for options in ([], ["-m", "en-gmm", "--search", "phoneme"]):
        measure([*decode, *options])


if __name__ == "__main__":
    typer.run(main)
