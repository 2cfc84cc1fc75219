"""`recognizer draw`."""

from pathlib import Path
from typing import Annotated

import typer

from recognizer.cli.options import GRAMMAR_HELP, Start
from recognizer.drafts import draft_of
from recognizer.errors import RecognizerError


def draw(
    grammar: Annotated[str, typer.Argument(help=GRAMMAR_HELP)],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="An HTML file.", show_default="standard output"),
    ] = None,
    start: Start = None,
) -> None:
    """Draw the rules as railroad diagrams, on one HTML page."""
    from recognizer.grammar import load_grammar
    from recognizer.report.railroad import railroad_page

    page = railroad_page(load_grammar(grammar, start), grammar)
    if output is None:
        print(page)
        return
    try:
        if output.is_file() and output.suffix.lower() not in (".html", ".htm"):
            raise RecognizerError(f"{output}: this would replace a file that is not an .html page")
        with draft_of(output) as draft:
            draft.write_text(page, encoding="utf-8")
    except OSError as cause:
        raise RecognizerError(f"{output}: can't write the page: {cause.strerror}") from None
