"""Named cells, from a table as spreadsheets save it or from JSON Lines or a JSON array."""

import csv
import io
import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

from recognizer.errors import ManifestError
from recognizer.runtime.text import fold, is_readable, read_text

_SEPARATORS = "\t,;|"
_TOTALS = ("total", "totals", "grand total", "sum", "合計")

_Row = tuple[int, list[str]]  # a line number and the cells that start on it

MOST_FAULTS = 50  # that one message lists
Entry = TypeVar("Entry")
Item = TypeVar("Item")
OnFault = Callable[[int, str], None]  # takes a bad row's line and what is wrong with it

MOST_MEGABYTES = 256
HEADER_LINES = 50
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods", ".numbers")

_JSON = (".jsonl", ".ndjson", ".json")
SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".gz", *_JSON, *_WORKBOOKS)
_JSON_VALUE = re.compile(r"[^\s,]")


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
    if not (found := find_header(lines, audio, others)):
        raise ManifestError(
            f"{path}: no header with an '{audio[0]}' column, set off by tabs, commas or "
            f"semicolons; the file begins {first_line(lines)[:60]!r}"
        )
    (line, header), *rows = _split_table(path, lines, *found)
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


def find_header(
    lines: Sequence[str], audio: Sequence[str], others: Sequence[str] = ()
) -> tuple[int, str] | None:
    """Return the index and separator of the first line that names the most known columns."""
    known = {
        (index, separator): len(names & {*audio, *others})
        for index, line in enumerate(lines[:HEADER_LINES])
        for separator in _SEPARATORS
        if (names := set(column_names(line.split(separator)))).intersection(audio)
    }
    return max(known, key=known.__getitem__, default=None)


def _split_table(path: Path, lines: Sequence[str], start: int, separator: str) -> list[_Row]:
    """Split by a spreadsheet's quoting rules, unless this is TSV in which quotes are just text."""
    table = io.StringIO("\n".join(lines[start:]))
    reader = csv.reader(table, delimiter=separator, skipinitialspace=True, strict=True)
    rows, line = [], start + 1
    try:
        for cells in reader:
            rows.append((line, [cell.strip() for cell in cells]))
            line = start + reader.line_num + 1
        # Two stray quotes pair up into one cell that holds the rows between them.
        if separator != "\t" or not any("\t" in c and "\n" in c for _, row in rows for c in row):
            return rows
    except csv.Error as cause:
        if separator != "\t":
            raise ManifestError(
                f"{path}:{line}: a quoted cell doesn't end properly ({cause}); "
                'write a quote inside one as ""'
            ) from None
    numbered = enumerate(lines[start:], start + 1)
    return [(number, [cell.strip() for cell in text.split("\t")]) for number, text in numbered]


def _named(names: Sequence[str], cells: list[str]) -> dict[str, str]:
    if any(cells[len(names) :]):
        raise ManifestError(
            f"the row has {len(cells)} cells and the header {len(names)}; "
            "put quotes round a cell that holds the separator"
        )
    # Editors strip the tabs before empty last cells.
    cells = cells + [""] * (len(names) - len(cells))
    return {name: cell for name, cell in zip(names, cells, strict=False) if name}


def convert_all(
    path: Path,
    entries: Iterable[tuple[int, Entry]],
    convert: Callable[[int, Entry], Item],
    on_fault: OnFault | None = None,
) -> list[Item]:
    """Convert numbered entries, or raise a ManifestError that lists the bad ones.

    With `on_fault`, the bad ones go there instead, unless all are bad.
    """
    items, faults = [], []
    for line, entry in entries:
        try:
            items.append(convert(line, entry))
        except ManifestError as fault:
            faults.append((line, str(fault)))
    if on_fault and items:
        for each in faults:
            on_fault(*each)
    elif faults:
        listed = [f"{path}:{line}: {fault}" for line, fault in faults[:MOST_FAULTS]]
        if not items and len(faults) > 1 and len({fault for _, fault in faults}) == 1:
            listed[1:] = [f"{path}: all the rows after it have the same fault"]
        elif len(faults) > MOST_FAULTS:
            listed.append(f"{path}: and {len(faults) - MOST_FAULTS} more faults")
        raise ManifestError("\n".join(listed))
    return items


def read_keyed(path: Path, convert: Callable[[int, str, str], Item]) -> dict[str, Item]:
    """Convert each line of a key and a value, as Kaldi writes them, given its number too."""
    table, numbers = dict[str, Item](), dict[str, int]()

    def enter(number: int, line: str) -> None:
        key, *value = line.strip().split(maxsplit=1)
        if key in table:
            raise ManifestError(f"'{key}' is also on line {numbers[key]}")
        table[key], numbers[key] = convert(number, key, "".join(value)), number

    lines = enumerate(read_lines(path), 1)
    convert_all(path, ((number, line) for number, line in lines if line.strip()), enter)
    return table


def read_lines(path: Path) -> list[str]:
    if path.suffix.lower() in _WORKBOOKS:
        raise ManifestError(f"{path}: this is a workbook; save its sheet as CSV")
    if is_readable(path) and path.stat().st_size > MOST_MEGABYTES * 1_000_000:
        raise ManifestError(f"{path}: the file is over {MOST_MEGABYTES} MB; split it into parts")
    # Text that was copied from a README may still have its code fence.
    lines = ["" if s.startswith("```") else s for s in read_text(path, ManifestError).split("\n")]
    if not first_line(lines):
        raise ManifestError(f"{path}: the file is empty")
    return lines


def first_line(lines: Sequence[str]) -> str:
    return next(filter(str.strip, lines), "")


def column_names(cells: Collection[str]) -> list[str]:
    return [fold(cell).lstrip("\ufeff").strip().strip('"').strip() for cell in cells]


def parse_json(text: str) -> Any:
    """Return a JSON value that can be stored again, or raise a ValueError that says why not."""
    try:
        # Python writes a missing number as NaN.
        value = json.loads(text, parse_constant=lambda _: None)
        json.dumps(value, ensure_ascii=False, allow_nan=False).encode()
    except json.JSONDecodeError as cause:
        raise ValueError(f"{cause.msg}, column {cause.colno}") from None
    except UnicodeError:
        raise ValueError("a \\u escape is only half of a character") from None
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    return value


def json_or_text(cell: Any) -> Any:
    """Return the list or object that a table's cell holds as JSON, or else the cell as it is."""
    try:
        return parse_json(cell) if isinstance(cell, str) else cell
    except ValueError:
        return cell


def is_json(path: Path, lines: Sequence[str]) -> bool:
    opening = "".join("".join(lines[:HEADER_LINES]).split())
    return opening.startswith(('{"', '[{"')) or path.suffix.lower() in _JSON


def json_objects(path: Path, lines: Sequence[str]) -> Iterator[tuple[int, str]]:
    """Yield the line and the text of each object: an array's items, or else each line."""
    if not first_line(lines).lstrip().startswith("["):
        yield from ((number, line) for number, line in enumerate(lines, 1) if line.strip())
        return
    text, decoder = "\n".join(lines), json.JSONDecoder()
    try:
        count = len(json.loads(text))
    except (ValueError, RecursionError) as cause:
        raise ManifestError(f"{path}: this is not one whole JSON array ({cause})") from None
    if not count:
        raise ManifestError(f"{path}: there are no recordings in the array")
    line, start, end = 1, 0, text.index("[") + 1
    for _ in range(count):
        previous, start = start, next(_JSON_VALUE.finditer(text, end)).start()
        line, end = line + text.count("\n", previous, start), decoder.raw_decode(text, start)[1]
        yield line, text[start:end]


def cells_of_object(line: str) -> dict[str, str]:
    try:
        members = parse_json(line.lstrip("\ufeff"))
    except ValueError as cause:
        raise ManifestError(f"each line must be a whole JSON object ({cause})") from None
    if not isinstance(members, dict):
        raise ManifestError("each recording must be one JSON object, in braces")
    # Hugging Face's `Audio` feature is an object round the path.
    if isinstance(audio := members.get("audio"), dict):
        members["audio"] = audio.get("path")
    return {
        name: value.strip() if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        for name, value in zip(column_names(members), members.values(), strict=True)
        if value is not None
    }
