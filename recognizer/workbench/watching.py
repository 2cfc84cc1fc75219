"""Polling files for changes, for `--watch`."""

import time
from collections.abc import Iterable
from pathlib import Path

_POLL_SECONDS = 0.2

Stamps = dict[Path, tuple[int, int] | None]


def stamps(files: Iterable[Path]) -> Stamps:
    """Return each file's time and size, or None while it is missing."""
    return {file: _stamp(file) for file in files}


def wait_for_change(before: Stamps) -> None:
    """Return once a file has changed, and then rested: an editor may save in several steps."""
    latest = before
    while True:
        time.sleep(_POLL_SECONDS)
        previous, latest = latest, stamps(before)
        if before != latest == previous:
            return


def _stamp(file: Path) -> tuple[int, int] | None:
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size
