"""Word lists with values, as spreadsheets save them: what is said, and what it stands for."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from functools import partial
from itertools import islice

from recognizer.errors import GrammarError
from recognizer.grammar.meaning.numbers import to_number, with_decimal_point
from recognizer.grammar.notations import list_headers
from recognizer.grammar.notations.list_headers import evident_columns, named_columns
from recognizer.grammar.notations.word_lists import COMMENT, Entry, WordListReader, tidy
from recognizer.grammar.ranges import read_range
from recognizer.runtime.text import fold

_SEPARATORS = "\t,;|"
_SAMPLE = 100_000  # characters, which tell the separator
_TOP, _MOST_TITLES = 100, 30  # rows, which tell the header; and those that may stand above it
_ADD_HEADER = "write the header said,value"
_STATED_SEPARATOR = re.compile(r'\A"?sep=([\t,;|])"?$', re.MULTILINE)
_COMMA_IN_NUMBER = re.compile(r"(?<=\d),(?=[\d-])")
# latte;3,50 after a spreadsheet has split it at the comma, and saved it again.
_TORN = re.compile(r'^ *"?([^;"\n]+;\d+)(?!,\d)(?:" *[,;\t]| *[,\t]) *"?(\d+)"?', re.MULTILINE)
_CUT_DECIMAL = re.compile(r";\d+,\d+$")
_LAST_COMMAS = re.compile("(?<!,),++$", re.MULTILINE)
_FAILED = re.compile("#(DIV/0!|N/A|NAME[?]|(NULL|NUM|REF|VALUE|SPILL|CALC)!)")  # formula
_NO_COMMENT = re.compile(r"#([0-9A-Fa-f]{6}|[A-Z/0]+[!?]|N/A)")  # a colour, or a failed formula
_EXPONENT = re.compile(r"-?\d([.,]\d+)?E[+-]\d\d")
_THOUSANDS_OR_DECIMALS = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")
_TOTAL = re.compile(r"((grand )?totals?|sum|summe|gesamt|合計|計):?")

_Row = tuple[int, list[str]]  # a line's number, and its cells


class ValueListReader(WordListReader):
    """Reads a table of two columns, or of more if a header names those two."""

    def _entries(self, text: str) -> Iterator[Entry]:
        stated = _STATED_SEPARATOR.match(text)
        text = text[stated.end() :] if stated else text
        text = _TORN.sub(r"\1,\2", text) if _TORN.search(text, 0, _SAMPLE) else text
        separator = self._separator(text, stated[1] if stated else "")
        text = _LAST_COMMAS.sub("", text) if separator == ";" else text
        # The text is split anew for each pass, since its rows would take ten times the memory.
        every_row = partial(self._rows, text, separator, self._margin(text, separator))
        (top, header), (*said, column) = self._header(list(islice(every_row(), _TOP)))
        doubtful = _doubtful_signs(text[:_SAMPLE], separator)
        entry, width = None, len(header) or 2
        for line, cells in every_row():
            if line <= top or cells == header:
                continue
            # An unquoted 3,50 may have pushed only an empty cell past the header's end.
            if len(cells) > width and (
                any(cells[width:])
                or (column + 1 < width and cells[column].isdigit() and cells[column + 1].isdigit())
            ):
                fix = f"quote a cell that holds the separator, or {_ADD_HEADER}"
                self._error(line, f"this row has over {width} columns", fix)
                continue
            cells = cells + [""] * width
            if separator == "," and ";" in cells[0] and _CUT_DECIMAL.search(",".join(cells[:2])):
                message = "this row has ';' and a decimal comma, but others are divided by ','"
                self._error(line, message, "use one separator in all rows")
            phrases = [cells[at] for at in said if cells[at]]
            value = cells[column] and self._value(cells[column], phrases, doubtful, line)
            for each in phrases:
                yield (entry := Entry(each, value or phrases[0], line))
        if entry and _TOTAL.fullmatch(fold(entry.said)):
            above = (cells[column:] for line, cells in every_row() if top < line < entry.line)
            self._check_total(entry, (cells[0] for cells in above if cells))

    def _separator(self, text: str, stated: str) -> str:
        """Return the stated separator or the suffix's, or another that divides more rows."""
        usual = stated or ("\t" if self.document.path.suffix.lower() == ".tsv" else ",")
        first = re.search(f"[{_SEPARATORS}]", text)
        start = text.rfind("\n", 0, max(0, first.start() - _SAMPLE // 2)) + 1 if first else 0
        # Beside another separator, the comma of 3,50 divides nothing.
        sample = "\n".join(
            _COMMA_IN_NUMBER.sub(".", line) if re.search("[\t;|]", line) else line
            for line in _LAST_COMMAS.sub("", text[start : start + _SAMPLE]).split("\n")
        )
        widths = {s: [len(cells) for _, cells in self._split(sample, s)] for s in _SEPARATORS}
        divided = {s: len(each) - each.count(1) for s, each in widths.items()}
        best = max([usual, *_SEPARATORS], key=lambda s: (divided[s], s == "\t", widths[s].count(2)))
        if best == "," and not stated and widths[","] == widths[";"] and divided[","]:
            message = "both ',' and ';' divide the rows"
            self._error(1, message, "put the line sep=; or sep=, at the top")
        # A sign in a few entries of a single column is no separator.
        is_stray = 2 * divided[best] < len(widths[best])
        return usual if is_stray and (usual not in text or divided[usual]) else best

    def _margin(self, text: str, separator: str) -> int:
        """Return the number of empty columns on the left."""
        margins = set()
        for _, cells in self._split(text, separator):
            margins.add(next(at for at, cell in enumerate(cells) if cell))
            if 0 in margins:
                break
        return min(margins, default=0)

    def _rows(self, text: str, separator: str, margin: int) -> Iterator[_Row]:
        for line, cells in self._split(text, separator):
            if any("\n" in cell and separator in cell for cell in cells):
                message = "a quotation here takes in other rows"
                self._error(line, message, "close it")
            yield line, list(map(tidy, cells[margin:]))

    def _split(self, text: str, separator: str) -> Iterator[_Row]:
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        line = 1
        try:
            for row in reader:
                cells = [cell.strip() for cell in row]
                if any(cells) and (not COMMENT.match(cells[0]) or _NO_COMMENT.fullmatch(cells[0])):
                    yield line, cells
                line = reader.line_num + 1
        except csv.Error as cause:
            raise GrammarError(f"{self.document.path}:{line}: {cause}") from None

    def _header(self, rows: list[_Row]) -> tuple[_Row, list[int]]:
        """Return the header if there is one, and the columns of what is said and of the value."""
        full = [row for row in rows if sum(map(bool, row[1])) > 1]
        table, own = [cells for _, cells in full], fold(self.document.name)
        is_wide = [sum(map(bool, cells)) > 2 for cells in table]
        tops = list(enumerate(table[:_MOST_TITLES]))
        found = [
            (at, named_columns(row, "" if at and not is_wide[at] else own)) for at, row in tops
        ]
        found += [(at, evident_columns(row, table[at + 1 :], False)) for at, row in tops]
        found += [(0, evident_columns(row, table[1:], True)) for row in table[:1]]
        for at, columns in found:
            if columns:
                if at and not is_wide[at]:
                    message = "this row looks like a header, but others stand above it"
                    fix = f"begin titles with '#', or {_ADD_HEADER} above all entries"
                    self._error(full[at][0], message, fix)
                return full[at], columns
        if is_wide and is_wide[0] and 2 * sum(is_wide) > len(is_wide):
            message = "this list has over 2 columns, and no header says which two to read"
            fix = "head them 'said' and 'value', or quote the cells that hold the separator"
            self._error(full[0][0], message, fix)
            return (0, [""] * max(map(len, table))), [0, 1]
        if rows and not any(is_wide[:1]):
            first = rows.index(full[0]) + 1 if full else 1
            self._check_first_rows(rows[:first], [cells for _, cells in rows[first:]], own)
        return (0, []), [0, 1]

    def _check_first_rows(self, rows: list[_Row], below: list[list[str]], own: str) -> None:
        """Report what may be a title or an unknown header, up to the first row with a value."""
        *titles, (line, cells) = rows
        cells = list(filter(None, cells))
        header = list_headers.header_evidence(cells, below, own)
        may_be_header = f"'{','.join(cells)}' may be a header, as {header.reason}"
        names = "value,said or said,value" if list_headers.seems_reversed(below) else "said,value"
        replace = f"write the header {names} in place of this row, or above it if it is an entry"
        turn = "write the header value,said, or said,value if the first column is spoken"
        if header.is_likely:
            self._error(line, may_be_header, replace)
        elif list_headers.is_unsayable([cells, *below]):
            self._error(line, "the columns seem to be the wrong way round", turn)
        elif 0 < len(titles) <= 2 and (
            titles[-1][0] + 1 < line
            or list_headers.header_evidence([*filter(None, titles[0][1])], below, "").is_likely
        ):
            fix = f"begin a title with '#', or {_ADD_HEADER} above all entries"
            self._error(titles[0][0], "this may be a title, or an entry", fix)
        elif header.is_possible:
            self.faults.doubt(
                self._line(line), f"this row is read as an entry, but {may_be_header}", replace
            )
        elif list_headers.seems_reversed([cells, *below]):
            message = "the first column is read as what is said, though it has numbers or codes"
            self.faults.doubt(self._line(line), message, turn)
        else:
            for at, _ in titles:
                fix = f"{_ADD_HEADER}, above the entries"
                self.faults.warn(self._line(at), "this row is read as an entry", fix)

    def _value(self, value: str, phrases: list[str], doubtful: str, line: int) -> str:
        """Check a value, and undo a spreadsheet's exponent. 1,250 may have a `doubtful` sign."""
        if not phrases:
            self.faults.warn(self._line(line), "nothing is said for this value", "add the words")
        if any(read_range(word) for each in phrases if ".." in each for word in each.split()):
            fix = "list each number with its own value, or leave the value out"
            self._error(line, "a range takes its number as its value", fix)
        if _FAILED.fullmatch(value):
            self._error(line, f"{value} is a failed formula", "mend the cell")
        if _THOUSANDS_OR_DECIMALS.fullmatch(value) and value[-4] in doubtful:
            message = f"{value} may be thousands or a decimal"
            fix = "write thousands without a sign, or add a 0 to a decimal"
            self._error(line, message, fix)
        if not _EXPONENT.fullmatch(value):
            return value
        number = Decimal(value.replace(",", "."))
        if number.adjusted() >= len(number.as_tuple().digits):
            message = f"a spreadsheet has rounded this value to {value}"
            self._error(line, message, "format the column as text, and save again")
        return f"{number:f}".replace(".", "," if "," in value else ".")

    def _check_total(self, last: Entry, values: Iterable[str]) -> None:
        total = to_number(with_decimal_point(last.value or ""))
        numbers = map(to_number, map(with_decimal_point, values))
        if total and math.isclose(total, sum(filter(None, numbers))):
            fix = "remove it, or move it up if it is an entry"
            self._error(last.line, "this row is the total of the others", fix)


def _doubtful_signs(sample: str, separator: str) -> str:
    """Return the signs that may mark either thousands or decimals in a table."""
    if separator == ",":
        return ",." * bool(re.search(r', *"-?\d+,\d\d?"', sample))
    comma, point = (re.search(rf"\d{sign}\d\d?\b", sample) for sign in (",", r"\."))
    return "" if point and not comma else ",."
