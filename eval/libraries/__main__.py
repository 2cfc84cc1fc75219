"""Print how many answers each library reads, misreads and refuses, and the traps it falls for."""

from enum import StrEnum
from typing import Annotated

import typer

from eval.libraries.scoring import Reading, phrasings, read
from eval.paper.tables import markdown


class Part(StrEnum):
    DEV = "dev"
    TEST = "test"


Show = Annotated[
    list[str] | None,
    typer.Option(help="List what was `wrong` or `refused`. Refusals spend `test` as a test."),
]


def main(part: Part, show: Show = None) -> None:
    """Print a table, in percent."""
    readings = {library: read(library, each) for library, each in phrasings(part).items()}
    for library, each in readings.items():
        for reading in each:
            if reading.outcome in (show or ()) and reading.value != reading.phrasing.value:
                print(library, *reading.phrasing, reading.value, sep="\t")
    readings["All"] = [reading for each in readings.values() for reading in each]
    columns = {name.title(): ("answer", name) for name in ("right", "wrong", "refused")}
    columns["Traps wrong"] = ("trap", "wrong")
    cells = {
        title: {library: _percent(each, *which) for library, each in readings.items()}
        for title, which in columns.items()
    }
    print(markdown(cells))


def _percent(readings: list[Reading], kind: str, outcome: str) -> str:
    outcomes = [each.outcome for each in readings if each.phrasing.kind == kind]
    return f"{100 * outcomes.count(outcome) / len(outcomes):.1f}"


if __name__ == "__main__":
    typer.run(main)
