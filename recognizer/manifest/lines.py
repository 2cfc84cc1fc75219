"""A manifest's lines and its columns' names, whichever format it has."""

from collections.abc import Collection, Sequence
from pathlib import Path

from recognizer.errors import ManifestError
from recognizer.runtime.text import fold, read_text

MOST_MEGABYTES = 256
HEADER_LINES = 50
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods", ".numbers")


def read_lines(path: Path) -> list[str]:
    if path.suffix.lower() in _WORKBOOKS:
        raise ManifestError(f"{path}: this is a workbook; save its sheet as CSV")
    try:
        too_large = path.stat().st_size > MOST_MEGABYTES * 1_000_000
    except OSError as cause:
        raise ManifestError(f"{path}: {cause.strerror}") from None
    if too_large:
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
