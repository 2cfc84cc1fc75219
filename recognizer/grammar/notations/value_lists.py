"""Word lists with values, as spreadsheets save them: what is said, and what it stands for."""

import csv
import io
import re
from collections.abc import Iterator

from recognizer.errors import GrammarError
from recognizer.grammar.notations.word_lists import Entry, WordListReader, is_comment, tidy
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
        rows = self._rows(text)
        at = next((at for at, (_, cells) in enumerate(rows) if self._columns(cells)), None)
        # Only titles may stand above a header.
        if at is not None and (at == _first_full(rows) or len(rows[at][1]) > 2):
            header = rows[at][1]
            columns, rows = self._columns(header), [r for r in rows[at:] if r[1] != header]
        else:
            header, columns = ["", ""], [0, 1]
            self._check_unknown_header(rows)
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
            yield from (Entry(each, cells[value] or phrases[0], line) for each in phrases)

    def _rows(self, text: str) -> list[_Row]:
        """Split by the suffix's separator, or by another that divides more, and most, rows."""
        text = re.sub(r"\Asep=.$", "", text, flags=re.MULTILINE)
        usual = "\t" if self._document.path.suffix.lower() == ".tsv" else ","
        present = (each for each in _SEPARATORS if each == usual or each in text)
        tables = {separator: list(self._split(text, separator)) for separator in present}

        def divided(separator: str) -> float:
            count = sum(len(cells) > 1 for _, cells in tables[separator])
            return count + 0.5 if separator == usual else count * (2 * count >= len(tables[usual]))

        rows = tables[separator := max(tables, key=divided)]
        # A sheet may begin in its second column.
        margin = min((next(i for i, c in enumerate(cells) if c) for _, cells in rows), default=0)
        for line, cells in rows:
            if any("\n" in cell and separator in cell for cell in cells):
                self._faults.error(
                    self._at(line), "a quotation here takes in other rows", "close it"
                )
            cells[:] = map(tidy, cells[margin:])
        return rows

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

    def _check_unknown_header(self, rows: list[_Row]) -> None:
        """Warn of what may be a title or a header: a row at the top without a likely value."""
        first = _first_full(rows)
        for at, (line, cells) in enumerate(rows[: first + 1] if first is not None else ()):
            if at != first or any(_VALUE.fullmatch(fold(cell)) for cell in cells[1:]):
                fix = "put a header above the entries, with the names 'said' and 'value'"
                self._faults.warn(self._at(line), "this row is read as an entry", fix)


def _first_full(rows: list[_Row]) -> int | None:
    return next((at for at, (_, cells) in enumerate(rows) if sum(map(bool, cells)) > 1), None)
