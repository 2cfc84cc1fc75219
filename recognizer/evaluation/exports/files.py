"""Writing files that are whole or absent."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from recognizer.errors import RecognizerError


@contextlib.contextmanager
def drafting(folder: Path) -> Iterator[Path]:
    """Yield a scratch folder, whose files move into `folder` if all goes well."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".draft-", dir=folder) as scratch:
            yield Path(scratch)
            for draft in sorted(Path(scratch).rglob("*")):
                target = folder / draft.relative_to(scratch)
                if draft.is_dir():
                    target.mkdir(exist_ok=True)
                else:
                    draft.replace(target)
    except OSError as cause:
        raise RecognizerError(f"{folder}: can't write there: {cause.strerror}") from None


def create(path: Path, encoding: str = "utf-8") -> TextIO:
    # A file name that is not UTF-8 holds lone surrogates.
    return path.open("w", encoding=encoding, errors="backslashreplace", newline="")
