"""Word lists with values, as spreadsheets save them: what is said, and what it stands for."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import takewhile

from recognizer.errors import GrammarError
from recognizer.grammar.notations.word_lists import Entry, WordListReader, is_comment, tidy
from recognizer.grammar.ranges import read_range
from recognizer.runtime.text import fold

_SEPARATORS = ",\t;|"
_SAID = re.compile(
    r"(what is )?said|say|spoken( form)?|(phrase|word|synonym|name|utterance)s?|alias(es)?|text"
    r"|in|label|entry|読み|発話|単語|名前"
)
_VALUE = re.compile(r"(\w+[ _-])?(values?|id|code)|out|meaning|canonical|値|コード")

_Row = tuple[int, list[str]]  # a line's number, and its cells


class ValueListReader(WordListReader):
    """Reads a table of two columns, or of more if a header names those two."""

    def _entries(self, text: str) -> Iterator[Entry]:
        text = re.sub(r"\Asep=.$", "", text, flags=re.MULTILINE)
        # The text is split anew for each pass, since its rows would take ten times the memory.
        every_row = partial(self._rows, text, *self._layout(text))
        first_full = next((line for line, cells in every_row() if sum(map(bool, cells)) > 1), 0)
        top, header = next((row for row in every_row() if self._columns(row[1])), (0, []))
        rows = every_row()
        # Only titles may stand above a header.
        if top and (top == first_full or len(header) > 2):
            columns, rows = (
                self._columns(header),
                (r for r in rows if r[0] > top and r[1] != header),
            )
        else:
            header, columns = ["", ""], [0, 1]
            self._check_unknown_header(every_row(), first_full)
        *said, value = columns
        for line, cells in rows:
            if any(cells[len(header) :]):
                fix = (
                    "quote a cell that holds the separator, or head two columns 'said' and 'value'"
                )
                self._faults.error(self._at(line), f"this row has over {len(header)} columns", fix)
                continue
            cells = cells + [""] * len(header)
            phrases = [cells[column] for column in said if cells[column]]
            if cells[value] and not phrases:
                self._faults.warn(self._at(line), "nothing is said for this value", "add the words")
            if cells[value] and any(map(_has_range, phrases)):
                fix = "list each number with its own value, or leave the value out"
                self._faults.error(self._at(line), "a range takes its number as its value", fix)
            yield from (Entry(each, cells[value] or phrases[0], line) for each in phrases)

    def _layout(self, text: str) -> tuple[str, int]:
        """Return the separator, and the number of empty columns on the left.

        The separator is the suffix's, or another that divides more, and most, rows.
        """
        usual = "\t" if self._document.path.suffix.lower() == ".tsv" else ","
        present = [each for each in _SEPARATORS if each == usual or each in text]
        separator = usual
        if len(present) > 1:
            tally = {s: Counter(len(c) > 1 for _, c in self._split(text, s)) for s in present}

            def divided(each: str) -> float:
                count = tally[each][True]
                return count + 0.5 if each == usual else count * (2 * count >= tally[usual].total())

            separator = max(present, key=divided)
        margins = set()
        for _, cells in self._split(text, separator):
            margins.add(next(at for at, cell in enumerate(cells) if cell))
            if 0 in margins:
                break
        return separator, min(margins, default=0)

    def _rows(self, text: str, separator: str, margin: int) -> Iterator[_Row]:
        for line, cells in self._split(text, separator):
            if any("\n" in cell and separator in cell for cell in cells):
                message = "a quotation here takes in other rows"
                self._faults.error(self._at(line), message, "close it")
            yield line, list(map(tidy, cells[margin:]))

    def _split(self, text: str, separator: str) -> Iterator[_Row]:
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        line = 1
        try:
            for row in reader:
                cells = [cell.strip() for cell in row]
                if any(cells) and not is_comment(cells[0]):
                    yield line, cells
                line = reader.line_num + 1
        except csv.Error as cause:
            raise GrammarError(f"{self._document.path}:{line}: {cause}") from None

    def _columns(self, cells: list[str]) -> list[int]:
        """Return the columns of what is said and then that of the value, if this is a header."""
        names, own = list(map(fold, cells)), fold(self._document.name)
        values = [at for at, name in enumerate(names) if _VALUE.fullmatch(name)]
        said = [at for at, n in enumerate(names) if _SAID.fullmatch(n) or own in (n, n + "s")]
        # Beside a column of values, one of ids is just the rows' numbers.
        value = min(values, key=lambda at: "value" not in names[at], default=None)
        return [*said, value] if said and value is not None and value not in said else []

    def _check_unknown_header(self, rows: Iterator[_Row], first_full: int) -> None:
        """Warn of what may be a title or a header: a row at the top without a likely value."""
        for line, cells in takewhile(lambda row: row[0] <= first_full, rows):
            if line != first_full or any(_VALUE.fullmatch(fold(cell)) for cell in cells[1:]):
                fix = "put a header above the entries, with the names 'said' and 'value'"
                self._faults.warn(self._at(line), "this row is read as an entry", fix)


def _has_range(phrase: str) -> bool:
    return ".." in phrase and any(read_range(word) for word in phrase.split())
