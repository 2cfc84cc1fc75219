"""Files that are slow to make, kept in the user's cache folder."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path

import platformdirs


def cached(name: str, make: Callable[[], bytes]) -> Path | bytes:
    """Return the file of this name, made if need be; or its content, if it can't be stored."""
    folder = os.environ.get("RECOGNIZER_CACHE") or platformdirs.user_cache_path("recognizer")
    path = Path(folder, name)
    if os.access(path, os.R_OK):
        return path
    content = make()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        replace_file(path, content)
    except OSError:
        return content
    return path


def replace_file(path: Path, content: bytes) -> None:
    """Write a file so that an interruption leaves the old one as it was."""
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        draft = Path(scratch, path.name)
        draft.write_bytes(content)
        draft.replace(path)
