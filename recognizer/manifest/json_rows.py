"""Named cells from JSON Lines or a JSON array."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from recognizer.errors import ManifestError
from recognizer.manifest.lines import HEADER_LINES, column_names, first_line

_JSON = (".jsonl", ".ndjson", ".json")
_JSON_VALUE = re.compile(r"[^\s,]")


def parse_json(text: str) -> Any:
    """Return a JSON value that can be stored again, or raise a ValueError that says why not."""
    try:
        # Python writes a missing number as NaN.
        value = json.loads(text, parse_constant=lambda _: None)
        json.dumps(value, ensure_ascii=False, allow_nan=False).encode()
    except json.JSONDecodeError as cause:
        raise ValueError(f"{cause.msg}, column {cause.colno}") from None
    except UnicodeError:
        raise ValueError("a \\u escape is only half of a character") from None
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    return value


def is_json(path: Path, lines: Sequence[str]) -> bool:
    opening = "".join("".join(lines[:HEADER_LINES]).split())
    return opening.startswith(('{"', '[{"')) or path.suffix.lower() in _JSON


def json_objects(path: Path, lines: Sequence[str]) -> Iterator[tuple[int, str]]:
    """Yield the line and the text of each object: an array's items, or else each line."""
    if not first_line(lines).lstrip().startswith("["):
        yield from ((number, line) for number, line in enumerate(lines, 1) if line.strip())
        return
    text, decoder = "\n".join(lines), json.JSONDecoder()
    try:
        count = len(json.loads(text))
    except (ValueError, RecursionError) as cause:
        raise ManifestError(f"{path}: this is not one whole JSON array ({cause})") from None
    if not count:
        raise ManifestError(f"{path}: there are no recordings in the array")
    line, start, end = 1, 0, text.index("[") + 1
    for _ in range(count):
        previous, start = start, next(_JSON_VALUE.finditer(text, end)).start()
        line, end = line + text.count("\n", previous, start), decoder.raw_decode(text, start)[1]
        yield line, text[start:end]


def cells_of_object(line: str) -> dict[str, str]:
    try:
        members = parse_json(line.lstrip("\ufeff"))
    except ValueError as cause:
        raise ManifestError(f"each line must be a whole JSON object ({cause})") from None
    if not isinstance(members, dict):
        raise ManifestError("each recording must be one JSON object, in braces")
    # Hugging Face's `Audio` feature is an object round the path.
    if isinstance(audio := members.get("audio"), dict):
        members["audio"] = audio.get("path")
    return {
        name: value.strip() if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        for name, value in zip(column_names(members), members.values(), strict=True)
        if value is not None
    }
