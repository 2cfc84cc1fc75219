"""A manifest's alignments, as TextGrids, CTM files and a table of each recording's fit."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from recognizer.errors import ManifestError
from recognizer.evaluation.exports.formats import exporting
from recognizer.evaluation.exports.tables import write_table
from recognizer.evaluation.exports.textgrids import write_timing
from recognizer.manifest import Utterance
from recognizer.results import Aligned
from recognizer.runtime.files import create

_TABLE, _TEXTGRIDS = "fit.csv", "textgrids"
_CTM_TIERS = ("words", "phones")
_COLUMNS = ("id", "line", "audio", "speaker", "text", "fit", "misfits", "guessed", "failure")


@dataclass(frozen=True)
class AlignedRow:
    """A manifest's row, with its `timing` or else its `failure`. A malformed one has no utterance.

    `guessed` has the words that no dictionary knows. `seconds` is the recording's length.
    """

    line: int
    id: str | None = None
    utterance: Utterance | None = None
    timing: Aligned | None = None
    failure: str | None = None
    guessed: tuple[str, ...] = ()
    seconds: float = 0.0

    def to_json(self) -> dict[str, Any]:
        said, timing = self.utterance, self.timing
        return {
            "id": self.id,
            "line": self.line,
            "audio": said and said.name,
            "speaker": said and said.speaker,
            "text": timing.text if timing else said and said.text,
            **(timing.to_json() if timing else {"misfits": [], "fit": None}),
            "guessed": list(self.guessed),
            "failure": self.failure,
        }


def export_alignments(rows: Iterable[AlignedRow], folder: Path, overwrite: bool) -> None:
    """Write all of the files or none. A folder that is taken is refused before a row is drawn."""
    names = [_TABLE, _TEXTGRIDS, *(f"{tier}.ctm" for tier in _CTM_TIERS)]
    with exporting(folder, [folder / name for name in names], None, overwrite) as scratch:
        write_table(scratch / _TABLE, _COLUMNS, map(_cells, _with_times_written(rows, scratch)))


def _with_times_written(rows: Iterable[AlignedRow], folder: Path) -> Iterator[AlignedRow]:
    (folder / _TEXTGRIDS).mkdir()
    with create(folder / "words.ctm") as words, create(folder / "phones.ctm") as phones:
        for row in rows:
            if row.utterance and (timing := row.timing):
                misfits = [(m.start, m.end, m.word or f"heard {m.heard}") for m in timing.misfits]
                path, more = folder / _TEXTGRIDS / f"{row.id}.TextGrid", {"misfits": misfits}
                write_timing(path, row.utterance, row.seconds, timing, more if misfits else {})
                tiers = timing.tiers()
                for tier, file in zip(_CTM_TIERS, (words, phones), strict=True):
                    for start, end, label in tiers[tier]:
                        times = f"{start:.3f} {end - start:.3f}"
                        print(row.id, 1, times, "_".join(label.split()), file=file)
            yield row
    if not any((folder / _TEXTGRIDS).iterdir()):
        raise ManifestError("no row could be aligned, so nothing is written")


def _cells(row: AlignedRow) -> dict[str, Any]:
    misfits = ", ".join(map(str, row.timing.misfits if row.timing else ()))
    return row.to_json() | {"misfits": misfits, "guessed": " ".join(row.guessed)}
