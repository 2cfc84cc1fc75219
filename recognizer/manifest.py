"""Manifests: tables of recordings and what is said in them."""

import csv
import io
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from recognizer.errors import ManifestError
from recognizer.text import fold, read_text

if TYPE_CHECKING:
    import numpy as np

_COLUMNS = ("audio", "text", "phones", "slots", "speaker")
_SEPARATORS = "\t,;|"
_HEADER_LINES = 50

_Row = tuple[int, list[str]]  # a line number and the cells that start on it
PAUSE_MARKS = frozenset({"<pause>", "pau", "sp", "sil", "silB", "silE"})  # in `phones`


@dataclass(frozen=True, slots=True)
class Utterance:
    """One row of a manifest. `columns` holds all of it, under the folded column names.

    `stretch` is its start and end in seconds, if it is only a part of the file `audio`.
    """

    audio: Path
    text: str | None
    phones: tuple[str, ...] | None
    slots: dict[str, Any] | None
    speaker: str | None
    line: int
    columns: Mapping[str, str]
    stretch: tuple[float, float | None] | None = None

    def samples(self) -> "np.ndarray":
        """Return the sound in the form that `read_audio` gives, or raise an AudioError."""
        # Text-only commands read manifests too, and need no audio libraries.
        from recognizer.audio import read_audio
        from recognizer.stretch import read_stretch

        return read_stretch(self.audio, *self.stretch) if self.stretch else read_audio(self.audio)


def read_manifest(path: Path) -> list[Utterance]:
    """Return a manifest's rows in order, or raise a ManifestError that lists every bad one."""
    lines = read_text(path, ManifestError).split("\n")
    start, separator = _find_header(path, lines)
    (line, header), *rows = _split_table(path, lines, start, separator)
    names = _column_names(header)
    for name in _COLUMNS:
        if names.count(name) > 1:
            raise ManifestError(f"{path}:{line}: there are two '{name}' columns; rename one")
    utterances, faults = [], []
    for line, cells in rows:
        # Manifests joined end to end repeat their header.
        if any(cells) and cells != header:
            try:
                utterances.append(_utterance(path, line, names, cells))
            except ManifestError as fault:
                faults.append(f"{path}:{line}: {fault}")
    if faults:
        raise ManifestError("\n".join(faults))
    if not utterances:
        raise ManifestError(f"{path}: there are no recordings below the header")
    return utterances


def _column_names(cells: Sequence[str]) -> list[str]:
    return [fold(cell).strip().strip('"').strip() for cell in cells]


def _find_header(path: Path, lines: Sequence[str]) -> tuple[int, str]:
    """Return the index and separator of the first line that names the most known columns."""
    known = {
        (index, separator): len(set(names) & set(_COLUMNS))
        for index, line in enumerate(lines[:_HEADER_LINES])
        for separator in _SEPARATORS
        if "audio" in (names := _column_names(line.split(separator)))
    }
    if not known:
        first = next(line for line in lines if line.strip())
        raise ManifestError(
            f"{path}: no header with an 'audio' column, set off by tabs, commas or semicolons; "
            f"the file begins {first[:60]!r}"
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
    swallowed = any("\t" in cell for _, cells in quoted for cell in cells)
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


def _utterance(path: Path, line: int, names: Sequence[str], cells: list[str]) -> Utterance:
    if any(cells[len(names) :]):
        raise ManifestError(
            f"the row has {len(cells)} cells and the header {len(names)}; "
            "put quotes round a cell that holds the separator"
        )
    # Editors strip the tabs before empty last cells.
    cells = cells + [""] * (len(names) - len(cells))
    columns = {name: cell for name, cell in zip(names, cells, strict=False) if name}
    if not columns.get("audio"):
        raise ManifestError("the 'audio' cell is empty")
    text = columns.get("text")
    return Utterance(
        audio=path.parent / columns["audio"].replace("\\", "/"),
        text=None if text is None else " ".join(text.split()),
        phones=tuple(columns.get("phones", "").split()) or None,
        slots=_slots(columns["slots"]) if columns.get("slots") else None,
        speaker=columns.get("speaker") or None,
        line=line,
        columns=columns,
    )


def _slots(cell: str) -> dict[str, Any]:
    try:
        slots = json.loads(cell)
    except (ValueError, RecursionError):
        slots = None
    if not isinstance(slots, dict):
        raise ManifestError(
            f"""'slots' must be a JSON object such as {{"size": "large"}}, not {cell[:60]}"""
        )
    return slots
