"""Files that are slow to make, kept in the user's cache folder."""

import contextlib
import functools
import gzip
import hashlib
import os
import zlib
from collections.abc import Callable
from pathlib import Path

import platformdirs

from recognizer.runtime.files import replace_file
from recognizer.runtime.shipped import LEXICON

MOST_COMPILED_BYTES = 200_000_000


def cached(name: str, make: Callable[[], bytes]) -> Path | bytes:
    """Return the file of this name, made if need be; or its content, if it can't be stored."""
    path = cache_folder() / name
    if os.access(path, os.R_OK):
        return path
    content = make()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        replace_file(path, content)
    except OSError:
        return content
    return path


class Compiled:
    """The place for one costly part of a grammar, named after all that it was made from.

    So an entry is never out of date, only unused. Those unused for longest are removed.
    """

    def __init__(self, *sources: str) -> None:
        key = hashlib.sha256(_release().encode())
        for source in sources:
            key.update(hashlib.sha256(source.encode(errors="surrogatepass")).digest())
        self._path = cache_folder() / "grammars" / f"{key.hexdigest()}.json.gz"

    def load(self) -> str | None:
        """Return the entry, unless it is missing or fails gzip's checksum."""
        try:
            text = gzip.decompress(self._path.read_bytes()).decode()
        except (OSError, EOFError, zlib.error):
            return None
        with contextlib.suppress(OSError):
            os.utime(self._path)
        return text or None

    def store(self, text: str) -> None:
        """Keep the entry, if the disk allows."""
        with contextlib.suppress(OSError):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            replace_file(self._path, gzip.compress(text.encode(), compresslevel=1))
            _evict(self._path.parent)


def _evict(folder: Path) -> None:
    room = MOST_COMPILED_BYTES
    # The drafts that killed runs left in subfolders count too.
    files = {path: path.stat() for path in folder.rglob("*.json.gz")}
    for path in sorted(files, key=lambda path: -files[path].st_mtime_ns):
        room -= files[path].st_size
        if room < 0:
            path.unlink()


def cache_folder() -> Path:
    return Path(os.environ.get("RECOGNIZER_CACHE") or platformdirs.user_cache_path("recognizer"))


@functools.cache
def _release() -> str:
    """Identify the installed code and dictionaries. A version number would miss a git update."""
    package = Path(__file__).parents[1]
    code = (
        path
        for part in ("acoustic", "grammar", "pronunciation", "runtime")
        for path in (package / part).rglob("*.py")
    )
    files = {path: path.stat() for path in (*code, *package.glob("*.py"), *LEXICON.iterdir())}
    return repr(sorted((path.name, s.st_size, s.st_mtime_ns) for path, s in files.items()))
