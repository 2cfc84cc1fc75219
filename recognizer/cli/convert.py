"""`recognizer convert`."""

from pathlib import Path
from typing import Annotated

import typer

from recognizer.cli.options import GrammarArgument, Overwrite, Start
from recognizer.cli.output import report
from recognizer.runtime.files import check_replaceable, save_text


def convert(
    grammar: GrammarArgument,
    to: Annotated[str, typer.Option(metavar="rules|jsgf", help="The notation to write.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="The file to write.", show_default="standard output"),
    ] = None,
    overwrite: Overwrite = False,
    start: Start = None,
) -> None:
    """Write a grammar, with all that it includes, as one file of .rules or JSGF."""
    from recognizer.grammar import FaultyGrammarError, check_grammar
    from recognizer.grammar.writing import Notation, jsgf_extensions, write_grammar

    if to.lower() not in list(Notation):
        raise typer.BadParameter("choose rules or jsgf", param_hint="--to")
    notation = Notation(to.lower())
    loaded, faults = check_grammar(grammar, start)
    if loaded is None:
        raise FaultyGrammarError(faults)
    text = write_grammar(loaded, notation, output)
    if output:
        check_replaceable(output, overwrite)
        save_text(output, text, "the grammar")
    else:
        print(text, end="")
    for warning in faults:
        report(warning)
    if notation is Notation.JSGF and (extensions := jsgf_extensions(loaded)):
        report(f"note: other programs won't understand this JSGF's {', '.join(extensions)}")
