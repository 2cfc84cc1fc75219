"""Files that are slow to make, kept in a cache folder that only its user can read."""

import contextlib
import functools
import gzip
import hashlib
import os
import zlib
from pathlib import Path

import platformdirs

from recognizer.runtime.files import draft_of
from recognizer.runtime.shipped import LEXICON

MOST_COMPILED_BYTES = 200_000_000
_EXPOSED = f"grammars/{'[0-9a-f]' * 64}.json.gz"  # Release 0.3.0 left callers' words in these.


class Compiled:
    """The place for one costly part of a grammar or model, named after all that it was made from.

    So an entry is never out of date, only unused. Those unused for longest are removed.
    """

    def __init__(self, *sources: str) -> None:
        key = hashlib.sha256(_release().encode())
        for source in sources:
            key.update(hashlib.sha256(source.encode(errors="surrogatepass")).digest())
        root = os.environ.get("RECOGNIZER_CACHE") or platformdirs.user_cache_path("recognizer")
        self._path = Path(root, "compiled", f"{key.hexdigest()}.gz")
        with contextlib.suppress(OSError):
            for path in Path(root).glob(_EXPOSED):
                path.unlink()

    def load(self) -> bytes | None:
        """Return the entry, unless it is missing or fails gzip's checksum."""
        try:
            content = gzip.decompress(self._path.read_bytes())
        except (OSError, EOFError, zlib.error):
            return None
        with contextlib.suppress(OSError):
            os.utime(self._path)
        return content or None

    def store(self, content: bytes) -> None:
        """Keep the entry, if the disk allows."""
        with contextlib.suppress(OSError):
            for folder in self._path.parents[1], self._path.parent:
                folder.mkdir(0o700, parents=True, exist_ok=True)
            with draft_of(self._path) as draft:
                draft.write_bytes(gzip.compress(content, compresslevel=1))
                draft.chmod(0o600)
            _evict(self._path.parent)


def _evict(folder: Path) -> None:
    room = MOST_COMPILED_BYTES
    # The drafts that killed runs left in subfolders count too.
    files = {path: path.stat() for path in folder.rglob("*.gz")}
    for path in sorted(files, key=lambda path: -files[path].st_mtime_ns):
        room -= files[path].st_size
        if room < 0:
            path.unlink()


@functools.cache
def _release() -> str:
    """Identify the installed code and dictionaries. A version number would miss a git update."""
    package = Path(__file__).parents[1]
    code = (
        path
        for part in ("acoustic", "grammar", "pronunciation", "runtime")
        for path in (package / part).rglob("*.*")
        if path.suffix != ".pyc"
    )
    files = {path: path.stat() for path in (*code, *package.glob("*.py"), *LEXICON.iterdir())}
    return repr(sorted((path.name, s.st_size, s.st_mtime_ns) for path, s in files.items()))
