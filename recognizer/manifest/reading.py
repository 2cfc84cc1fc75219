"""From a manifest's rows to utterances, or to sentences without audio.

A Kaldi data folder is a manifest too: `wav.scp`, and any of `segments`, `text` and `utt2spk`.
"""

import functools
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from recognizer.errors import ManifestError
from recognizer.manifest.rows import (
    Item,
    OnFault,
    convert_all,
    is_json,
    json_or_text,
    read_lines,
    read_rows,
)
from recognizer.manifest.utterance import (
    Stretch,
    Utterance,
    channel_number,
    locate,
    seconds,
    stretch_between,
)
from recognizer.runtime.text import fold, read_text

# Each column's names, ours first and then those of NeMo, Common Voice, Hugging Face, DeepSpeech
# and SpeechBrain. Where a manifest has several, the first counts.
AUDIO_COLUMNS = (
    *("audio", "audio_filepath", "audio_path", "audio_file", "wav_filename", "wav_path", "wav"),
    *("path", "file_path", "filepath", "file_name", "filename", "file", "scores"),
)
TEXT_COLUMNS = ("text", "sentence", "transcription", "transcript", "wrd")
_SPEAKER = ("speaker", "speaker_id", "spk_id", "client_id")
_START = ("start", "offset", "start_time", "begin", "begin_time")
_END = ("end", "end_time", "stop")
_OTHERS = (*TEXT_COLUMNS, *_SPEAKER, *_START, *_END, "duration", "channel", "phones", "slots")
_STRAIGHT_QUOTES = str.maketrans("“”„\u00a0", '""" ')

_OWN_COLUMNS = {"audio", "text", "phones", "slots", "speaker"}

KALDI_FILES = ("wav.scp", "segments", "text", "utt2spk")
_IN_ARCHIVE = re.compile(r":\d+$")


def read_manifest(path: str | os.PathLike[str], on_fault: OnFault | None = None) -> list[Utterance]:
    """Return a manifest's rows in order, or raise a ManifestError that lists every bad one.

    With `on_fault`, the bad rows of a table or of JSON go there, and the rest are returned.
    """
    path = Path(path)
    if is_kaldi(path):
        return read_kaldi(path)
    # Common Voice keeps read speech in `clips`, and spontaneous speech in `audios`.
    beside = (path.parent / name for name in ("clips", "audios"))
    folders = [path.parent, *filter(os.path.isdir, beside)]
    return read_rows(path, AUDIO_COLUMNS, _OTHERS, functools.partial(_utterance, folders), on_fault)


def read_references(path: str | os.PathLike[str]) -> list[Utterance]:
    """Read a manifest that has something to compare with, if only empty texts."""
    utterances = read_manifest(path)
    if not any(u.text is not None or u.phones or u.slots is not None for u in utterances):
        raise ManifestError(f"{path}: evaluation needs a `text`, `phones` or `slots` column")
    return utterances


def _utterance(folders: list[Path], line: int, columns: dict[str, str]) -> Utterance:
    audio, text = _cell(columns, AUDIO_COLUMNS), _cell(columns, TEXT_COLUMNS)
    if not audio:
        raise ManifestError(f"the 'audio' cell is {'missing' if audio is None else 'empty'}")
    return Utterance(
        audio=locate(audio, *folders),
        text=None if text is None else " ".join(items(text)),
        phones=tuple(items(columns.get("phones", ""))) or None,
        slots=read_slots(columns["slots"]) if columns.get("slots") else None,
        speaker=_cell(columns, _SPEAKER) or None,
        line=line,
        columns=columns | {"audio": audio},
        stretch=_stretch(columns),
        channel=channel_number(columns["channel"]) if columns.get("channel") else None,
    )


def _cell(columns: dict[str, str], names: tuple[str, ...]) -> str | None:
    return next((columns[name] for name in names if name in columns), None)


def _stretch(columns: dict[str, str]) -> Stretch | None:
    """Return the part of the file that a row names. A `duration` alone only describes the file."""
    start, end = _cell(columns, _START), _cell(columns, _END)
    if end:
        return stretch_between(start or "0", end)
    if not start:
        return None
    first, duration = seconds(start), seconds(columns.get("duration") or "0")
    return first, first + duration if duration else None


def items(cell: str) -> list[str]:
    """Return the words or phonemes of a cell, which has spaces between them or is a JSON list."""
    listed = json_or_text(cell) if cell.startswith("[") else cell
    return (" ".join(map(str, listed)) if isinstance(listed, list) else cell).split()


def read_slots(cell: str) -> dict[str, Any]:
    # A spreadsheet curls the quotes that are typed into it.
    slots = json_or_text(cell if '"' in cell else cell.translate(_STRAIGHT_QUOTES))
    if not isinstance(slots, dict):
        raise ManifestError(
            f"""'slots' must be a JSON object such as {{"size": "large"}}, not {cell[:60]}"""
        )
    return slots


def read_sentences(path: Path, most_megabytes: int = 256) -> dict[int, str]:
    """Return a manifest's texts, or a text file's lines but its # comments, by line number."""
    text = "" if is_kaldi(path) else read_text(path, ManifestError, most_megabytes)
    lines = [line.strip() for line in text.split("\n")]
    if not text or is_json(path, lines) or any(map(_is_header, lines)):
        texts = {row.line: row.text for row in read_manifest(path) if row.text}
    else:
        texts = {n: line for n, line in enumerate(lines, 1) if line and not line.startswith("#")}
    if not texts:
        raise ManifestError(f"{path}: there are no sentences, on lines or in a 'text' column")
    return texts


def _is_header(line: str) -> bool:
    """Tell a table's header, even one that a manifest can't have, from a sentence."""
    cells = [cell.strip(' "') for cell in re.split(r"[\t,;|]", fold(line))]
    named = _OWN_COLUMNS.intersection(cells)
    is_foreign = all(set(names).intersection(cells) for names in (AUDIO_COLUMNS, TEXT_COLUMNS))
    return len(named) > 1 or (bool(named) and "\t" in line) or is_foreign


class _Source(NamedTuple):
    written: str
    audio: Path
    stretch: Stretch | None = None
    channel: int | None = None


def is_kaldi(path: Path) -> bool:
    return os.path.isdir(path) or path.name == "wav.scp"  # noqa: PTH112 (never raises)


def read_kaldi(path: Path) -> list[Utterance]:
    """Read a data folder, given it or its `wav.scp`."""
    folder = path.parent if path.name == "wav.scp" else path
    listing, segments, text, utt2spk = (folder / name for name in KALDI_FILES)
    if not os.path.lexists(listing):
        raise ManifestError(f"{folder}: a Kaldi data folder needs a wav.scp; or name a manifest")
    # Kaldi's paths start from where it runs, which is usually the recipe's folder above this one.
    roots = folder, *folder.resolve().parents[:3], Path()
    sources = recordings = _read_table(listing, lambda _, name: _recording(name, roots))
    if os.path.lexists(segments):
        sources = _read_table(segments, lambda _, fields: _segment(fields, recordings))
        listing = segments

    def about_utterance(name: str, value: str) -> str:
        if name not in sources:
            raise ManifestError(f"{listing.name} has no utterance '{name}'")
        return " ".join(value.split())

    texts, speakers = (
        _read_table(file, about_utterance) if os.path.lexists(file) else {}
        for file in (text, utt2spk)
    )

    def utterance(line: int, name: str) -> Utterance:
        if texts and name not in texts:
            raise ManifestError(f"the file 'text' has no line for '{name}'")
        written, audio, stretch, channel = sources[name][1]
        said, speaker = (table[name][1] if name in table else None for table in (texts, speakers))
        columns = {"audio": written, "id": name}
        return Utterance(
            audio, said, None, None, speaker or None, line, columns, stretch, name, channel
        )

    return convert_all(listing, ((line, name) for name, (line, _) in sources.items()), utterance)


def _read_table(path: Path, convert: Callable[[str, str], Item]) -> dict[str, tuple[int, Item]]:
    """Read lines of a key and a value. Return each key's line number and converted value."""
    table: dict[str, tuple[int, Item]] = {}

    def enter(number: int, line: str) -> None:
        key, *value = line.strip().split(maxsplit=1)
        if key in table:
            raise ManifestError(f"'{key}' is also on line {table[key][0]}")
        table[key] = number, convert(key, "".join(value))

    lines = enumerate(read_lines(path), 1)
    convert_all(path, ((number, line) for number, line in lines if line.strip()), enter)
    return table


def _recording(name: str, roots: tuple[Path, ...]) -> _Source:
    if name.endswith("|") or name.startswith("|"):
        raise ManifestError(
            "this is a command, and commands are never run; "
            "give the path of a WAV, FLAC, MP3, Ogg or uncompressed SPHERE file"
        )
    if name in ("", "-") or _IN_ARCHIVE.search(name):
        raise ManifestError("give the path of a sound file after the id, and not an archive's")
    return _Source(name, locate(name, *roots))


def _segment(fields: str, recordings: dict[str, tuple[int, _Source]]) -> _Source:
    match fields.split():
        case [recording, *_] if recording not in recordings:
            raise ManifestError(f"wav.scp has no recording '{recording}'")
        case [recording, first, last]:
            return recordings[recording][1]._replace(stretch=stretch_between(first, last))
        case [recording, first, last, channel] if re.fullmatch("[0-9]{1,3}", channel):
            # Kaldi counts channels from 0.
            stretch = stretch_between(first, last)
            return recordings[recording][1]._replace(stretch=stretch, channel=int(channel) + 1)
    raise ManifestError(
        "a segment is an utterance id, a recording id, a start, an end and perhaps "
        "a channel's number"
    )
