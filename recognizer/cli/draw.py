"""`recognizer draw`."""

from pathlib import Path
from typing import Annotated

import typer

from recognizer.cli.options import GrammarArgument, Overwrite, Start
from recognizer.runtime.files import HTML, check_replaceable, save_text


def draw(
    grammar: GrammarArgument,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="An HTML file.", show_default="standard output"),
    ] = None,
    overwrite: Overwrite = False,
    start: Start = None,
) -> None:
    """Draw the rules as railroad diagrams, on one HTML page."""
    from recognizer.grammar import load_grammar
    from recognizer.report.railroad import railroad_page

    check_replaceable(output, overwrite, *HTML)
    page = railroad_page(load_grammar(grammar, start), grammar)
    if output is None:
        print(page)
    else:
        save_text(output, page, "the page")
