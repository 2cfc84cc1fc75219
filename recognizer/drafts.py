"""Writing a file so that an interruption or a full disk leaves the old one as it was."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path


@contextlib.contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """Yield a file to write, which takes the place of `path` if all goes well."""
    if path.exists() and not path.is_file():  # such as /dev/stdout
        yield path
        return
    target = Path(os.path.realpath(path))
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=target.parent) as scratch:
        draft = Path(scratch, target.name)
        if target.exists():
            draft.touch()
            shutil.copymode(target, draft)
        yield draft
        draft.replace(target)
