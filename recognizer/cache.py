"""Files that are slow to make, kept in the user's cache folder."""

import contextlib
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    return Path(os.environ.get("RECOGNIZER_CACHE") or platformdirs.user_cache_path("recognizer"))


def cached(name: str, make: Callable[[], bytes]) -> bytes:
    """Return the file of this name, making it if need be. It is stored whole, or not at all."""
    path = cache_folder() / name
    with contextlib.suppress(OSError):
        return path.read_bytes()
    content = make()
    # A cache that can't be written costs only time.
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        replace_file(path, content)
    return content


def replace_file(path: Path, content: bytes) -> None:
    """Write a file so that an interruption leaves the old one as it was."""
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        draft = Path(scratch, path.name)
        draft.write_bytes(content)
        draft.replace(path)
