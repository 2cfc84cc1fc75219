"""`recognizer convert`."""

from pathlib import Path
from typing import Annotated

import typer

from recognizer.cli.options import GRAMMAR_HELP, Start
from recognizer.cli.output import report
from recognizer.drafts import draft_of
from recognizer.errors import GrammarError


def convert(
    grammar: Annotated[str, typer.Argument(help=GRAMMAR_HELP)],
    to: Annotated[str, typer.Option(metavar="rules|jsgf", help="The notation to write.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="The file to write.", show_default="standard output"),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")] = False,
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
        _save(text, output, force)
    else:
        print(text, end="")
    for warning in faults:
        report(warning)
    if notation is Notation.JSGF and (extensions := jsgf_extensions(loaded)):
        report(f"note: other programs won't understand this JSGF's {', '.join(extensions)}")


def _save(text: str, path: Path, force: bool) -> None:
    try:
        if path.exists() and not force:
            raise GrammarError(f"{path}: this file exists; add --force to replace it")
        with draft_of(path) as draft:
            draft.write_text(text, encoding="utf-8", newline="\n")
    except OSError as cause:
        raise GrammarError(f"{path}: {cause.strerror}") from None
