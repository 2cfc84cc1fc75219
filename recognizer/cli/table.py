"""`recognizer table`."""

from typing import Annotated

import typer

from recognizer.cli.options import GrammarArgument, Start


def table(
    grammar: GrammarArgument,
    conflicts: Annotated[bool, typer.Option("--conflicts", help="Print only those.")] = False,
    limit: Annotated[
        int, typer.Option(min=1, help="Stop at the state that brings this many actions.")
    ] = 100_000,
    start: Start = None,
) -> None:
    """Print the LR table, and its conflicts."""
    from recognizer.grammar import load_grammar
    from recognizer.predictor.conflicts import FullTable
    from recognizer.predictor.productions import Productions
    from recognizer.workbench.table_listing import Listing
    from recognizer.workbench.wording import counted

    full = FullTable(Productions(load_grammar(grammar, start)), limit)
    listing, found = Listing(full), list(full.conflicts())
    for state in range(0 if conflicts else full.size):
        print("\n".join(listing.state(state)))
    for conflict in found:
        print(listing.conflict(conflict))
    print(f"{counted(full.size, 'state')}, {counted(len(found), 'conflict')}")
    if not full.complete:
        print("The table goes on, and may have more lookaheads and conflicts; raise --limit.")
