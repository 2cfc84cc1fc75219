"""The phrasings of a part, and the value that a library gives each."""

import csv
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from recognizer.disfluency.typed import SpontaneousParser
from recognizer.grammar import load_grammar
from recognizer.text.parser import TextParser

NO_VALUE = "-"
_FOLDER = Path(__file__).with_name("phrasings")


class Phrasing(NamedTuple):
    kind: str
    text: str
    value: str


class Reading(NamedTuple):
    phrasing: Phrasing
    value: str

    @property
    def outcome(self) -> str:
        if self.value == NO_VALUE:
            return "refused"
        return "right" if self.value == self.phrasing.value else "wrong"


def phrasings(part: str) -> dict[str, list[Phrasing]]:
    """Return each library's phrasings."""
    found = defaultdict(list)
    with (_FOLDER / f"{part}.tsv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            found[row.pop("library")].append(Phrasing(**row))
    return dict(found)


def read(library: str, texts: list[Phrasing]) -> list[Reading]:
    """Parse as `recognizer parse` does."""
    fluent = TextParser(load_grammar(library))
    parser = SpontaneousParser(fluent)
    return [Reading(each, _written(parser.parse(each.text).slots)) for each in texts]


def _written(slots: dict) -> str:
    """Write the values as the phrasings do, where a sum of money is `12.5 USD`."""
    values = slots["money"] if isinstance(slots.get("money"), dict) else slots
    return " ".join(str(each) for each in values.values() if each is not None) or NO_VALUE
