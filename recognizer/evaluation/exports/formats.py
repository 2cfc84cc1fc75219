"""Which files each format writes, and the export of several at once.

An inventory of what was exported into a folder tells those files from the user's own.
"""

import contextlib
import itertools
import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from recognizer.evaluation.exports import tables, transcripts
from recognizer.evaluation.exports.transcripts import Identified, identified
from recognizer.evaluation.stored import RESULTS, Run, RunError, encoded, file_checksum
from recognizer.runtime.files import drafts_in, writing
from recognizer.runtime.progress import messages
from recognizer.runtime.records import read_record, record_text

# Each format's files, in which * is a recording's id, and what makes a recording's text for each.
_FORMATS: dict[str, tuple[list[str], Callable[[Identified], Iterable[str]]]] = {
    "trn": (["ref.trn", "hyp.trn", "verbatim.trn"], transcripts.trn_texts),
    "ctm": (["ref.stm", "hyp.ctm", "verbatim.ctm"], transcripts.ctm_texts),
    "csv": (["recordings.csv", "nbest.csv"], tables.csv_texts),
    "jsonl": (["recordings.jsonl"], tables.jsonl_texts),
    "textgrid": (["textgrids/*.TextGrid"], transcripts.textgrid_texts),
    "lattice": (["lattices/*.lat"], lambda _: ()),  # These need the model and the search.
}
_WITH_TIMES = ("ctm", "textgrid", "lattice")
_BATCH = 500  # texts that are gathered before they are written

FORMAT = 1
_INVENTORY = ".export.json"


@dataclass(frozen=True)
class Inventory:
    """The checksum of the run's results, and that of each file, by its path within the folder."""

    run: str | None
    files: dict[str, str]


def export(
    run: Run,
    folder: str | os.PathLike[str],
    formats: Collection[str] = (),
    *,
    overwrite: bool = False,
    lattice_beam: float | None = None,
    jobs: int = 1,
) -> list[Path]:
    """Write all of the formats or none, and return what was written.

    The default is every format that the run allows, but lattices, which are slow to make.
    `overwrite` also removes what another run exported here, unless it has been edited since.
    """
    possible = [name for name in _FORMATS if run.settings.decoding or name not in _WITH_TIMES]
    formats = dict.fromkeys(formats or (name for name in possible if name != "lattice"))
    if refused := [name for name in formats if name not in possible]:
        why = "" if run.settings.decoding else "has texts without times, so it "
        raise RunError(f"{run.folder}: this run {why}gives {', '.join(possible)}, not {refused[0]}")
    folder = Path(folder)
    chosen = [_FORMATS[name] for name in formats]
    patterns = [file for files, _ in chosen for file in files]
    paths = [folder / file.partition("/")[0] for file in patterns]
    with exporting(folder, paths, file_checksum(run.folder / RESULTS), overwrite) as scratch:
        for file in patterns:
            (scratch / file).parent.mkdir(exist_ok=True)
        texts = (
            (file.replace("*", each.id), text)
            for each in identified(run)
            for files, make in chosen
            for file, text in zip(files, make(each), strict=False)
        )
        _append(scratch, texts)
        if "lattice" in formats:
            from recognizer.evaluation.exports.lattices import lattice_texts, word_graphs

            _append(scratch / "lattices", lattice_texts(word_graphs(run, lattice_beam, jobs)))
    return paths


def _append(folder: Path, texts: Iterator[tuple[str, str]]) -> None:
    """Add each text to the file that it names."""
    while batch := list(itertools.islice(texts, _BATCH)):
        files = defaultdict(list)
        for name, text in batch:
            files[name].append(text)
        for name, parts in files.items():
            with (folder / name).open("ab") as file:
                file.write(encoded("".join(parts)))


@contextlib.contextmanager
def exporting(folder: Path, paths: list[Path], run: str | None, overwrite: bool) -> Iterator[Path]:
    """Yield a scratch folder, whose files become `paths` in `folder` if all goes well.

    They join an earlier export of the run with this checksum, and replace any other.
    """
    earlier = Inventory(None, {})
    if file_checksum(folder / _INVENTORY):
        earlier = read_record(
            folder / _INVENTORY, Inventory, FORMAT, RunError, "damaged; delete it"
        )
    same_run = run is not None and earlier.run == run
    others = [] if same_run else [folder / name for name in earlier.files]
    if not overwrite and (taken := next(filter(os.path.lexists, paths + others), None)):
        raise RunError(f"{taken}: this exists already; name another folder, or use --overwrite")
    with writing(folder, "the export"):
        with drafts_in(folder) as scratch:
            yield scratch
            files = dict(earlier.files) if same_run else {}
            for path in sorted(scratch.rglob("*")):
                if checksum := file_checksum(path):
                    files[path.relative_to(scratch).as_posix()] = checksum
            inventory = record_text(vars(Inventory(run, files)), FORMAT)
            (scratch / _INVENTORY).write_bytes(encoded(inventory))
        for name in earlier.files.keys() - files.keys():
            _remove_unless_edited(folder / name, earlier.files[name], folder)
    _name_strangers(folder, files)


def _remove_unless_edited(path: Path, checksum: str, folder: Path) -> None:
    if path.resolve().is_relative_to(folder.resolve()) and file_checksum(path) == checksum:
        path.unlink()
        with contextlib.suppress(OSError):
            path.parent.rmdir()


def _name_strangers(folder: Path, exported: Collection[str]) -> None:
    """Tell of files that could be taken for a part of this export."""
    found = (path for files, _ in _FORMATS.values() for file in files for path in folder.glob(file))
    if kept := sorted(p for p in found if p.relative_to(folder).as_posix() not in exported):
        messages.print(
            f"{kept[0]}: kept, but edited or not of this run; there are {len(kept)} such files"
        )
