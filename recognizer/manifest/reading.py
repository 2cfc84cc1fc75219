"""From a manifest's rows to utterances."""

import functools
from pathlib import Path
from typing import Any

from recognizer.errors import ManifestError
from recognizer.manifest.kaldi import is_kaldi, read_kaldi
from recognizer.manifest.rows import parse_json, read_rows
from recognizer.manifest.utterance import Stretch, Utterance, locate, seconds

_COLUMNS = ("audio", "text", "phones", "slots", "speaker")
_STRAIGHT_QUOTES = str.maketrans("“”„\u00a0", '""" ')


def read_manifest(path: Path) -> list[Utterance]:
    """Return a manifest's rows in order, or raise a ManifestError that lists every bad one."""
    if is_kaldi(path):
        return read_kaldi(path)
    return read_rows(path, _COLUMNS, functools.partial(_utterance, path.parent))


def _utterance(folder: Path, line: int, columns: dict[str, str]) -> Utterance:
    stretch = None
    if "audio" not in columns and "audio_filepath" in columns:
        columns["audio"], stretch = columns["audio_filepath"], _nemo_stretch(columns)
    if not columns.get("audio"):
        raise ManifestError(f"the 'audio' cell is {'empty' if 'audio' in columns else 'missing'}")
    return Utterance(
        audio=locate(columns["audio"], folder),
        text=" ".join(items(columns["text"])) if "text" in columns else None,
        phones=tuple(items(columns.get("phones", ""))) or None,
        slots=read_slots(columns["slots"]) if columns.get("slots") else None,
        speaker=columns.get("speaker") or None,
        line=line,
        columns=columns,
        stretch=stretch,
    )


def _nemo_stretch(columns: dict[str, str]) -> Stretch | None:
    """Without an `offset`, NeMo's `duration` only describes the file."""
    if "offset" not in columns:
        return None
    start, duration = seconds(columns["offset"]), seconds(columns.get("duration", "0"))
    return start, start + duration if duration else None


def items(cell: str) -> list[str]:
    """Return the words or phonemes of a cell, which has spaces between them or is a JSON list."""
    try:
        listed = parse_json(cell) if cell.startswith("[") else None
    except ValueError:
        listed = None
    return (cell if listed is None else " ".join(map(str, listed))).split()


def read_slots(cell: str) -> dict[str, Any]:
    # A spreadsheet curls the quotes that are typed into it.
    straight = cell if '"' in cell else cell.translate(_STRAIGHT_QUOTES)
    try:
        slots = parse_json(straight)
    except ValueError:
        slots = None
    if not isinstance(slots, dict):
        raise ManifestError(
            f"""'slots' must be a JSON object such as {{"size": "large"}}, not {cell[:60]}"""
        )
    return slots
