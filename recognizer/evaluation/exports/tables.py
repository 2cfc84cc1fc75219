"""Results for spreadsheets and scripts: CSV and JSON Lines."""

import csv
import itertools
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from recognizer.evaluation.exports.transcripts import identified
from recognizer.evaluation.outcome import Outcome
from recognizer.evaluation.stored import Run
from recognizer.runtime.files import create

_ENTRY_COLUMNS = ("id", "audio", "accepted", "rank", "text", "right")
_SCORE_COLUMNS = ("score", "acoustic", "grammar", "pause", "prosody", "confidence", "match")
_LATER_COLUMNS = ("skipped", "spans", "rescoring", "second_pass")
_DECODED_COLUMNS = ("phones", "slots", *_SCORE_COLUMNS, *_LATER_COLUMNS)
# Where commas are decimal marks, a spreadsheet begins a new cell at a semicolon, quoted or not.
_CELL_START, _SIGN = r"(^|[;\t\r\n])", r"(?=[\s\"]{0,99}[=+\-@＝＋－＠])"
_FORMULA = re.compile(_CELL_START + _SIGN)
_GUARDED = re.compile(f"{_CELL_START}'{_SIGN}")


def write_csv(run: Run, recordings: Path, nbest: Path) -> None:
    rows = (_recording(run, name, outcome) for name, outcome in identified(run))
    first = next(rows)
    write_table(recordings, list(first), itertools.chain([first], rows))
    decoded = _DECODED_COLUMNS if run.settings.decoding else ()
    write_table(nbest, (*_ENTRY_COLUMNS, *decoded, "also"), _entries(run))


def write_json_lines(run: Run, path: Path) -> None:
    with create(path) as file:
        for name, outcome in identified(run):
            row = _recording(run, name, outcome) | {"hypotheses": _hypotheses(run, outcome)}
            print(json.dumps(row, ensure_ascii=False), file=file)


def _recording(run: Run, name: str, outcome: Outcome) -> dict[str, Any]:
    utterance, errors = outcome.utterance, outcome.word_errors()
    decoded = outcome.result if run.settings.decoding else None
    return {
        "id": name,
        "audio": utterance.name,
        "speaker": utterance.speaker,
        "reference": utterance.text,
        "answer": outcome.answer,
        "correct": outcome.correct,
        "accepted": outcome.accepted,
        "rank": outcome.rank,
        "cause": outcome.cause,
        "words": errors.length,
        "substitutions": errors.substitutions,
        "deletions": errors.deletions,
        "insertions": errors.insertions,
        "expected_slots": utterance.slots,
        "slots_right": outcome.slots_right,
        "confidence": decoded.hypotheses[0].confidence if decoded and decoded.hypotheses else None,
        "seconds": decoded and decoded.end,
        "failure": outcome.failure and str(outcome.failure),
        "meant": outcome.meant,
        "reason": decoded and decoded.reason,
        "doubt": vars(decoded.doubt) if decoded and decoded.doubt else None,
        "verbatim": outcome.verbatim,
    }


def _hypotheses(run: Run, outcome: Outcome) -> list[dict[str, Any]]:
    return [
        (each.to_json() if run.settings.decoding else {"text": each.text, "also": list(each.also)})
        | {"right": right}
        for each, right in zip(outcome.hypotheses, outcome.right, strict=True)
    ]


def _entries(run: Run) -> Iterator[dict[str, Any]]:
    """A recording whose list is empty has a row with no rank."""
    for name, outcome in identified(run):
        recording = {"id": name, "audio": outcome.utterance.name, "accepted": outcome.accepted}
        if not outcome.hypotheses:
            yield recording
        for rank, entry in enumerate(_hypotheses(run, outcome), 1):
            yield recording | entry | entry.get("scores", {}) | {"rank": rank}


def write_table(path: Path, columns: Sequence[str], rows: Iterable[dict[str, Any]]) -> None:
    # Without a byte-order mark, Excel reads UTF-8 in the system's own encoding.
    with create(path, "utf-8-sig") as file:
        table = csv.writer(file)
        table.writerow(columns)
        table.writerows([_cell(row.get(column)) for column in columns] for row in rows)


def _cell(value: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would take for a formula."""
    if isinstance(value, dict | list):
        value = json.dumps(value, ensure_ascii=False)
    return _FORMULA.sub(r"\1'", value) if isinstance(value, str) else value


def unguarded(cell: str) -> str:
    """Return the text that a cell of `write_table` stands for."""
    return _GUARDED.sub(r"\1", cell)
