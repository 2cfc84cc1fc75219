"""Which files each format writes, and the export of several at once."""

import os
from collections.abc import Collection
from pathlib import Path

from recognizer.evaluation.exports.nist import write_ctm, write_trn
from recognizer.evaluation.exports.tables import write_csv, write_json_lines
from recognizer.evaluation.exports.textgrids import write_textgrids
from recognizer.evaluation.stored import Run, RunError
from recognizer.runtime.files import drafts_in, writing

FILES = {
    "trn": ("ref.trn", "hyp.trn"),
    "ctm": ("ref.stm", "hyp.ctm"),
    "csv": ("recordings.csv", "nbest.csv"),
    "jsonl": ("recordings.jsonl",),
    "textgrid": ("textgrids",),
    "lattice": ("lattices",),
}
_WITH_TIMES = ("ctm", "textgrid", "lattice")
_WRITERS = {
    "trn": write_trn,
    "ctm": write_ctm,
    "csv": write_csv,
    "jsonl": write_json_lines,
    "textgrid": write_textgrids,
}


def export(
    run: Run,
    folder: Path,
    formats: Collection[str] = (),
    *,
    overwrite: bool = False,
    lattice_beam: float | None = None,
    jobs: int = 1,
) -> list[Path]:
    """Write all of the formats or none, and return what was written.

    The default is every format that the run allows, but lattices, which are slow to make.
    """
    possible = [name for name in FILES if run.settings.decoding or name not in _WITH_TIMES]
    formats = dict.fromkeys(formats or (name for name in possible if name != "lattice"))
    if refused := [name for name in formats if name not in possible]:
        why = "" if run.settings.decoding else "has texts without times, so it "
        raise RunError(f"{run.folder}: this run {why}gives {', '.join(possible)}, not {refused[0]}")
    paths = [folder / file for name in formats for file in FILES[name]]
    if not overwrite and (taken := next(filter(os.path.lexists, paths), None)):
        raise RunError(f"{taken}: this exists already; name another folder, or use --overwrite")
    with writing(folder, "the export"), drafts_in(folder) as scratch:
        for name in formats:
            if name == "lattice":
                # This alone needs the model and the search.
                from recognizer.evaluation.exports.lattices import write_lattices

                write_lattices(run, scratch, lattice_beam, jobs)
            else:
                _WRITERS[name](run, scratch)
    return paths
