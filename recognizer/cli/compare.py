"""`recognizer compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from recognizer.cli.options import Json
from recognizer.cli.output import print_json
from recognizer.cli.tables import print_table
from recognizer.evaluation.rates import percent

if TYPE_CHECKING:
    from recognizer.evaluation.comparison import Comparison, Difference, Side

_HEADINGS = {"fixed": "Right in B only", "broken": "Right in A only", "changed": "Other changes"}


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
    _print_tests(compared)
    _print_changes(compared, most)


def _print_tests(compared: "Comparison") -> None:
    size = len(compared.pairs)
    print(f"{size} recordings are compared.")
    if compared.unpaired:
        print(f"{compared.unpaired} more are in one run only, and are left out.")
    if compared.other_audio:
        print(f"{compared.other_audio} have different audio in the two runs.")
    rows = [_row(f"Rank {compared.rank}", compared.accuracy, higher="B", lower="A")]
    for label, rate in ("Word error rate", compared.wer), ("Character error rate", compared.cer):
        if rate:
            rows.append(_row(label, rate, higher="A", lower="B"))
    print()
    print_table(["%", "A", "B", "B − A", "p", "p by speaker", "Better"], rows)


def _row(label: str, difference: "Difference", higher: str, lower: str) -> list[str]:
    a, b, p, by_speaker = vars(difference).values()
    better = (higher if b > a else lower) if difference.significant else "not shown"
    chances = ("" if x is None else f"{x:.2g}" for x in (p, by_speaker))
    return [label, percent(a), percent(b), f"{b.exact - a.exact:+.1f}", *chances, better]


def _print_changes(compared: "Comparison", most: int) -> None:
    for change, heading in _HEADINGS.items():
        pairs = compared.changed(change)
        print(f"\n{heading}: {len(pairs)}")
        for pair in pairs[:most]:
            print(f"  {pair.name}: {pair.reference}" if pair.reference else f"  {pair.name}")
            print(f"    A: {_answer(pair.a)}\n    B: {_answer(pair.b)}")
        if len(pairs) > most > 0:
            print(f"  and {len(pairs) - most} more; --most {len(pairs)} lists all")


def _answer(side: "Side") -> str:
    return (side.answer or "no answer") + (f"  [{side.cause}]" if side.cause else "")
