"""The list of what was exported into a folder, which tells those files from the user's own."""

import contextlib
from collections.abc import Container
from dataclasses import dataclass
from pathlib import Path

from recognizer.evaluation.fingerprints import file_checksum
from recognizer.evaluation.stored import RunError
from recognizer.runtime.files import create
from recognizer.runtime.records import read_record, record_text

FORMAT = 1
_FILE = ".export.json"


@dataclass(frozen=True)
class Inventory:
    """The checksum of the run's results, and that of each file, by its path within the folder."""

    run: str | None
    files: dict[str, str]

    def save(self, folder: Path) -> None:
        with create(folder / _FILE) as file:
            file.write(record_text(vars(self), FORMAT))

    def remove_all_but(self, wanted: Container[str], folder: Path) -> None:
        """Delete the other files, unless they have been edited, and folders that this empties."""
        for name, checksum in self.files.items():
            path = folder / name
            inside = path.resolve().is_relative_to(folder.resolve())
            if name not in wanted and inside and file_checksum(path) == checksum:
                path.unlink()
                with contextlib.suppress(OSError):
                    path.parent.rmdir()


def read_inventory(folder: Path) -> Inventory:
    if file_checksum(folder / _FILE) is None:
        return Inventory(None, {})
    return read_record(folder / _FILE, Inventory, FORMAT, RunError, "damaged; delete it")


def checksums_in(folder: Path) -> dict[str, str]:
    checksums = {
        path.relative_to(folder).as_posix(): file_checksum(path) for path in folder.rglob("*")
    }
    return {name: checksum for name, checksum in sorted(checksums.items()) if checksum}
