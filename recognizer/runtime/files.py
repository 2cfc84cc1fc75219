"""Writing files so that a slip, an interruption or a full disk leaves the old ones as they were."""

# ruff: noqa: PTH110, PTH112, PTH113 (Path's tests raise for a name that is too long)

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TextIO

from recognizer.errors import RecognizerError

Source = str | os.PathLike[str]

HTML = (".html", ".htm")
# Pages and plots carry this near their start. They hold nothing that can't be made again.
GENERATOR = "Made by interpausal-recognizer, which may replace this file."
_DRAFT = ".draft-"
_ARRIVING = "newer-files"  # a folder of whole files, which have yet to move up into their places


def as_paths(files: Source | Sequence[Source]) -> list[Path]:
    """Take one file, or several."""
    return [Path(files)] if isinstance(files, str | os.PathLike) else list(map(Path, files))


def check_replaceable(path: Path | None, overwrite: bool, *suffixes: str) -> None:
    """Refuse to replace a file, unless `overwrite` is set or it is one of this program's pages.

    If there are `suffixes`, a file with another is never replaced: that is a slip on the command
    line, which would cost a recording, a manifest or a rule file.
    """
    if path is None:
        return
    if os.path.isdir(path):
        raise RecognizerError(f"{path}: this is a folder; name a file")
    if not os.path.isfile(path):
        return
    if suffixes and path.suffix.lower() not in map(str.lower, suffixes):
        raise RecognizerError(
            f"{path}: this would replace a file that doesn't end in {suffixes[0]}"
        )
    if not overwrite and not (suffixes and _is_generated(path)):
        raise RecognizerError(f"{path}: this file exists; add --overwrite to replace it")


def _is_generated(path: Path) -> bool:
    with writing(path, "over it"), path.open("rb") as file:
        return GENERATOR.encode() in file.read(256)


def check_folder_of(path: Path) -> None:
    """Fail before a long run whose result could not be saved."""
    if not os.path.isdir(path.parent):
        raise RecognizerError(f"{path}: there is no folder {path.parent}")
    if not os.access(path.parent, os.W_OK):
        raise RecognizerError(f"{path}: its folder can't be written to")


def check_page(page: Path | None, run: Path | None, overwrite: bool) -> None:
    """Fail before a run whose report could not be saved. The run's own folder is yet to be made."""
    check_replaceable(page, overwrite, *HTML)
    if page and page.parent != run:
        check_folder_of(page)


@contextlib.contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """Yield a file to write, which takes the place of `path` if all goes well."""
    if os.path.exists(path) and not os.path.isfile(path):  # such as /dev/stdout
        yield path
        return
    target = Path(os.path.realpath(path))
    with tempfile.TemporaryDirectory(prefix=_DRAFT, dir=target.parent) as scratch:
        draft = Path(scratch, target.name)
        if target.exists():
            draft.touch()
            shutil.copymode(target, draft)
        yield draft
        draft.replace(target)


@contextlib.contextmanager
def drafts_in(folder: Path) -> Iterator[Path]:
    """Yield a scratch folder, whose files move into `folder` if all goes well.

    A folder that is new appears whole, or not at all.
    """
    if not os.path.exists(folder):
        folder.parent.mkdir(parents=True, exist_ok=True)
        with draft_of(folder) as draft:
            draft.mkdir()
            yield draft
        return
    with tempfile.TemporaryDirectory(prefix=_DRAFT, dir=folder) as scratch:
        yield Path(scratch)
        for draft in sorted(Path(scratch).rglob("*")):
            target = folder / draft.relative_to(scratch)
            if draft.is_dir():
                target.mkdir(exist_ok=True)
            else:
                draft.replace(target)


def replace_together(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write files into a folder so that `current` finds all of them or none, even after a kill.

    One rename brings them in, as a folder of their own. Then they move up one by one.
    """
    arriving, is_new = folder / _ARRIVING, not os.path.exists(folder)
    _move_up(arriving)
    with drafts_in(folder if is_new else arriving) as draft:
        for name, content in files.items():
            save_durably(draft / name, [content])
    _move_up(arriving)


def current(path: Path) -> Path:
    """Return where a file of `replace_together` is."""
    arriving = path.parent / _ARRIVING / path.name
    return arriving if os.path.isfile(arriving) else path


def _move_up(folder: Path) -> None:
    if os.path.isdir(folder):
        for file in list(folder.iterdir()):
            file.replace(folder.parent / file.name)
        folder.rmdir()


def stamp(path: Path) -> object:
    """Return what changes whenever a file does, or None while it is missing."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def is_draft(path: Path) -> bool:
    """Tell whether this is a scratch folder, such as a killed process leaves behind."""
    return path.name.startswith(_DRAFT) and path.is_dir()


@contextlib.contextmanager
def writing(
    path: Path, what: str, error: type[RecognizerError] = RecognizerError
) -> Iterator[None]:
    """Turn the system's refusal into a message about `path`, and not about its draft."""
    try:
        yield
    except OSError as cause:
        raise error(f"{path}: can't write {what}: {cause.strerror}") from None


def create(path: Path, encoding: str = "utf-8") -> TextIO:
    # A file name that is not UTF-8 holds lone surrogates.
    return path.open("w", encoding=encoding, errors="backslashreplace", newline="")


def save_durably(path: Path, pieces: Iterable[bytes]) -> None:
    """Replace a file with one that has reached the disk, and so outlasts a loss of power."""
    with draft_of(path) as draft, draft.open("wb") as file:
        file.writelines(pieces)
        file.flush()
        os.fsync(file.fileno())


def save_text(path: Path, text: str, what: str) -> None:
    with writing(path, what), draft_of(path) as draft, create(draft) as file:
        file.write(text)
