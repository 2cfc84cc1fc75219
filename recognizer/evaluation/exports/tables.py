"""Results for spreadsheets and scripts: CSV and JSON Lines."""

import csv
import functools
import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from recognizer.evaluation.exports.transcripts import Identified
from recognizer.runtime.files import save_text

_ENTRY_COLUMNS = ("id", "audio", "accepted", "rank", "text", "right")
_SCORE_COLUMNS = ("score", "acoustic", "grammar", "pause", "prosody", "confidence", "match")
_LATER_COLUMNS = ("skipped", "spans", "rescoring", "second_pass")
_DECODED_COLUMNS = ("phones", "slots", *_SCORE_COLUMNS, *_LATER_COLUMNS)
# Where commas are decimal marks, a spreadsheet begins a new cell at a semicolon, quoted or not.
_OPERATOR = re.compile(r"[=+\-@＝＋－＠]")
_CELL_START, _SIGN = r"(^|[;\t\r\n])", rf"(?=[\s\"]{{0,99}}{_OPERATOR.pattern})"
_FORMULA = re.compile(_CELL_START + _SIGN)
_GUARDED = re.compile(f"{_CELL_START}'{_SIGN}")

Row = dict[str, Any]
_json = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


def csv_texts(each: Identified) -> Iterator[str]:
    """Yield a recording's row, and its list's. An empty list has a row with no rank."""
    recording, listed = _rows(each)
    yield _table(list(recording), [recording], has_header=not each.number)
    columns = *_ENTRY_COLUMNS, *(_DECODED_COLUMNS if each.run.settings.decoding else ()), "also"
    own = {name: recording[name] for name in ("id", "audio", "accepted")}
    rows = [{**own, **h, **h.get("scores", {}), "rank": n} for n, h in enumerate(listed, 1)]
    yield _table(columns, rows or [own], has_header=not each.number)


def jsonl_texts(each: Identified) -> Iterator[str]:
    recording, listed = _rows(each)
    yield _json(recording | {"hypotheses": listed}) + "\n"


@functools.lru_cache(1)
def _rows(each: Identified) -> tuple[Row, list[Row]]:
    """Return the recording's row, and one for each hypothesis."""
    outcome, utterance, errors = each.outcome, each.outcome.utterance, each.outcome.word_errors()
    decoded = outcome.result if each.run.settings.decoding else None
    listed = [
        (h.to_json() if decoded else {"text": h.text, "also": list(h.also)}) | {"right": right}
        for h, right in zip(outcome.hypotheses, outcome.right, strict=True)
    ]
    return {
        "id": each.id,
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
    }, listed


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Row]) -> None:
    save_text(path, _table(columns, rows), "the table")


def _table(columns: Sequence[str], rows: Iterable[Row], has_header: bool = True) -> str:
    table = csv.writer(text := io.StringIO())
    table.writerows([columns] * has_header + [map(_cell, map(row.get, columns)) for row in rows])
    # Without a byte-order mark, Excel reads UTF-8 in the system's own encoding.
    return "\ufeff" * has_header + text.getvalue()


def _cell(value: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would take for a formula."""
    if value and isinstance(value, (dict, list)):
        value = _json(value)
    is_suspect = isinstance(value, str) and _OPERATOR.search(value)
    return _FORMULA.sub(r"\1'", value) if is_suspect else value


def unguarded(cell: str) -> str:
    """Return the text that a cell of `write_table` stands for."""
    return _GUARDED.sub(r"\1", cell)
