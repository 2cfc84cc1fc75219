"""`recognizer compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from recognizer.cli.options import Json
from recognizer.cli.output import print_json
from recognizer.cli.tables import print_table

if TYPE_CHECKING:
    from recognizer.evaluation.comparison import Paired, Side


def compare(
    a: Annotated[Path, typer.Argument(help="A folder from `eval --run`.")],
    b: Annotated[Path, typer.Argument(help="Another, of the same recordings.")],
    rank: Annotated[int, typer.Option(min=1, help="Count a recording as right down to here.")] = 1,
    most: Annotated[int, typer.Option(min=0, help="How many changes of a kind to list.")] = 20,
    json: Json = False,
) -> None:
    """Test whether two runs really differ, and list the recordings that changed."""
    from recognizer.evaluation import comparison
    from recognizer.evaluation.stored import open_run

    first, second = open_run(a), open_run(b)
    compared = comparison.compare(first, second, rank)
    differences = first.settings.differences(second.settings)
    if json:
        print_json({"a": str(a), "b": str(b), "differences": differences, **compared.to_json()})
        return
    print(f"A: {a}\nB: {b}")
    if differences and first.settings.decoding and second.settings.decoding:
        print(f"A has {'; '.join(differences)}.")
    print(*compared.remarks(), "", sep="\n")
    print_table(comparison.HEADINGS, compared.table())
    for change, heading in comparison.CHANGES.items():
        _print_changes(heading, compared.changed(change), most)


def _print_changes(heading: str, pairs: list["Paired"], most: int) -> None:
    print(f"\n{heading}: {len(pairs)}")
    for pair in pairs[:most]:
        print(f"  {pair.name}: {pair.reference}" if pair.reference else f"  {pair.name}")
        print(f"    A: {_answer(pair.a)}\n    B: {_answer(pair.b)}")
    if len(pairs) > most > 0:
        print(f"  and {len(pairs) - most} more; --most {len(pairs)} lists all")


def _answer(side: "Side") -> str:
    cause = side.model_cause or side.cause
    return (side.answer or "no answer") + (f"  [{cause}]" if cause else "")
