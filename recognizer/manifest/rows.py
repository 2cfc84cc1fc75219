"""Named cells, from a table as spreadsheets save it or from JSON Lines or a JSON array."""

import csv
import io
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from recognizer.errors import ManifestError
from recognizer.manifest.faults import Item, OnFault, convert_all
from recognizer.manifest.json_rows import cells_of_object, is_json, json_objects
from recognizer.manifest.lines import HEADER_LINES, column_names, first_line, read_lines
from recognizer.runtime.text import fold

_SEPARATORS = "\t,;|"
_TOTALS = ("total", "totals", "grand total", "sum", "合計")

_Row = tuple[int, list[str]]  # a line number and the cells that start on it


def read_rows(
    path: Path,
    audio: Sequence[str],
    others: Sequence[str],
    convert: Callable[[int, dict[str, str]], Item],
    on_fault: OnFault | None = None,
) -> list[Item]:
    """Convert each row, given its line and its cells by folded name. Report all faults at once.

    A table's header must have one of the names in `audio`. `others` are the other columns that the
    caller knows. In JSON, a value that is not a string comes as JSON, and a null not at all.
    """
    lines = read_lines(path)
    if is_json(path, lines):
        objects = json_objects(path, lines)
        return convert_all(
            path, objects, lambda n, text: convert(n, cells_of_object(text)), on_fault
        )
    start, separator = _find_header(path, lines, audio, others)
    (line, header), *rows = _split_table(path, lines, start, separator)
    names = column_names(header)
    for name in (*audio, *others):
        if names.count(name) > 1:
            raise ManifestError(f"{path}:{line}: there are two '{name}' columns; rename one")
    # Tables joined end to end repeat their header.
    filled = [row for row in rows if any(row[1]) and not _repeats(row[1], names)]
    if filled and _is_total(filled[-1][1]):
        del filled[-1]
    if not filled:
        raise ManifestError(f"{path}: there are no recordings below the header")
    return convert_all(path, filled, lambda n, cells: convert(n, _named(names, cells)), on_fault)


def _repeats(cells: list[str], names: list[str]) -> bool:
    return column_names(cells[:1]) == names[:1] and column_names(cells) == names


def _is_total(cells: list[str]) -> bool:
    """Tell whether a row is the sum that a spreadsheet puts last: a label, and only numbers."""
    label, *rest = filter(None, cells)
    return fold(label).rstrip(":") in _TOTALS and not any(map(str.isalpha, "".join(rest)))


def has_header(lines: Sequence[str], audio: Sequence[str]) -> bool:
    return bool(_headers(lines, audio, ()))


def _headers(
    lines: Sequence[str], audio: Sequence[str], others: Sequence[str]
) -> dict[tuple[int, str], int]:
    """Count the known columns for each index and separator that could be the header's."""
    return {
        (index, separator): len(names & {*audio, *others})
        for index, line in enumerate(lines[:HEADER_LINES])
        for separator in _SEPARATORS
        if (names := set(column_names(line.split(separator)))).intersection(audio)
    }


def _find_header(
    path: Path, lines: Sequence[str], audio: Sequence[str], others: Sequence[str]
) -> tuple[int, str]:
    """Return the index and separator of the first line that names the most known columns."""
    known = _headers(lines, audio, others)
    if not known:
        raise ManifestError(
            f"{path}: no header with an '{audio[0]}' column, set off by tabs, commas or "
            f"semicolons; the file begins {first_line(lines)[:60]!r}"
        )
    return max(known, key=known.__getitem__)


def _split_table(path: Path, lines: Sequence[str], start: int, separator: str) -> list[_Row]:
    """Split by a spreadsheet's quoting rules, unless this is TSV in which quotes are just text."""
    if separator != "\t":
        return list(_quoted_rows(path, lines, start, separator))
    plain = [
        (number, [cell.strip() for cell in line.split("\t")])
        for number, line in enumerate(lines[start:], start + 1)
    ]
    try:
        quoted = list(_quoted_rows(path, lines, start, separator))
    except ManifestError:
        return plain
    # Two stray quotes pair up into one cell that holds the rows between them.
    swallowed = any("\t" in cell and "\n" in cell for _, cells in quoted for cell in cells)
    return plain if swallowed else quoted


def _quoted_rows(path: Path, lines: Sequence[str], start: int, separator: str) -> Iterator[_Row]:
    table = io.StringIO("\n".join(lines[start:]))
    reader = csv.reader(table, delimiter=separator, skipinitialspace=True, strict=True)
    line = start + 1
    try:
        for cells in reader:
            yield line, [cell.strip() for cell in cells]
            line = start + reader.line_num + 1
    except csv.Error as cause:
        raise ManifestError(
            f"{path}:{line}: a quoted cell doesn't end properly ({cause}); "
            'write a quote inside one as ""'
        ) from None


def _named(names: Sequence[str], cells: list[str]) -> dict[str, str]:
    if any(cells[len(names) :]):
        raise ManifestError(
            f"the row has {len(cells)} cells and the header {len(names)}; "
            "put quotes round a cell that holds the separator"
        )
    # Editors strip the tabs before empty last cells.
    cells = cells + [""] * (len(names) - len(cells))
    return {name: cell for name, cell in zip(names, cells, strict=False) if name}
