"""`recognizer parse`."""

from typing import Annotated

import typer

from recognizer.cli.options import GRAMMAR_HELP, Json, Lexicons, Start
from recognizer.cli.output import ANSWER_IS_NO, print_json, to_json

_MOST_LISTED = 12


def parse(
    grammar: Annotated[str, typer.Argument(help=GRAMMAR_HELP)],
    text: Annotated[list[str], typer.Argument(help="A sentence. Pauses may be left out.")],
    lexicon: Lexicons = None,
    start: Start = None,
    json: Json = False,
) -> None:
    """Tell whether a text is a sentence of the grammar, and print its tree and slots."""
    from recognizer.grammar import load_grammar
    from recognizer.predictor.parser import TextParser

    result = TextParser(load_grammar(grammar, start), lexicon or ()).parse(" ".join(text))
    if json and result.accepted:
        print_json({"accepted": True, "parse": str(result.tree), "slots": result.slots})
    elif json:
        print_json({"accepted": False, "read": result.read, "expected": result.expected})
    elif result.accepted:
        print(result.tree)
        if result.slots:
            print(f"slots: {to_json(result.slots)}")
    else:
        problem = f'can\'t go on with "{result.rest}"' if result.rest else "is not finished"
        print(f'rejected: "{result.read}" {problem}')
        more = len(result.expected) - _MOST_LISTED
        listed = ", ".join(result.expected[:_MOST_LISTED]) or "the end"
        print(f"expected: {listed}" + (f" and {more} more" if more > 0 else ""))
    raise typer.Exit(0 if result.accepted else ANSWER_IS_NO)
