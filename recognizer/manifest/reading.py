"""From a manifest's rows to utterances, or to sentences without audio.

A Kaldi data folder is a manifest too: `wav.scp`, and any of `segments`, `text` and `utt2spk`.
"""

import functools
import os
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from recognizer.errors import AudioError, ManifestError
from recognizer.manifest import rows
from recognizer.runtime.files import Source
from recognizer.runtime.text import fold, read_text

if TYPE_CHECKING:
    import numpy as np

PAUSE_MARKS = frozenset({"<pause>", "pau", "sp", "sil", "silB", "silE"})  # in `phones`

Stretch = tuple[float, float | None]  # start and end in seconds; None is the end of the file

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
_SEGMENT = re.compile(r"\S+\s+(?P<start>\S+)\s+(?P<end>\S+)(?:\s+(?P<channel>[0-9]{1,3}))?")

_LATEST_SECONDS = 1e6
_CLOCK = re.compile(r"(?:(\d{1,3}):)?(\d{1,3}):([0-5]\d(?:\.\d*)?)")
_THOUSANDS_OR_DECIMAL = re.compile(r"[1-9]\d{0,2},\d{3}")
# A mark that can only separate thousands: a space, or one that the other kind of mark follows.
_THOUSANDS = re.compile(r"(?<=\d)(?:[\s'](?=\d{3})|,(?=\d{3}\.)|\.(?=\d{3},))")
_FILE_END = re.compile(r"-1([.,]0*)?")
_CHANNEL = re.compile(r"([1-9]\d{0,3})(?:[.,]0*)?")
_NAMED_CHANNELS = {"a": 1, "b": 2, "l": 1, "r": 2, "left": 1, "right": 2}


@dataclass(frozen=True, slots=True)
class Utterance:
    """One row of a manifest. `columns` holds all of it, under the folded column names.

    It has a `stretch` if it is only a part of the file `audio`, and an `id` if Kaldi gave it one.
    """

    audio: Path
    text: str | None
    phones: tuple[str, ...] | None
    slots: dict[str, Any] | None
    speaker: str | None
    line: int
    columns: Mapping[str, str]
    stretch: Stretch | None = None
    id: str | None = None
    channel: int | None = None  # from 1

    @property
    def name(self) -> str:
        """What the manifest calls it."""
        written = self.columns.get("audio", self.audio.name)
        start = f"@{self.stretch[0]:g}" if self.stretch else ""
        return self.id or written + start + (f"#{self.channel}" if self.channel else "")

    @property
    def source(self) -> tuple[Path, Stretch | None, int | None]:
        """What two utterances share if they are the same sound."""
        return self.audio, self.stretch, self.channel

    def samples(self, most_seconds: float | None = None) -> "np.ndarray":
        """Return the sound in the form that `read_audio` gives, or raise an AudioError."""
        # Text-only commands read manifests too, and need no audio libraries.
        from recognizer.audio import read_audio, read_stretch

        if self.audio.suffix.lower() == ".npy":
            raise AudioError(f"{self.audio}: scores have no sound, and no start, end or channel")
        if self.stretch:
            return read_stretch(self.audio, *self.stretch, self.channel, most_seconds)
        return read_audio(self.audio, self.channel, most_seconds)


def read_manifest(path: Source, on_fault: rows.OnFault | None = None) -> list[Utterance]:
    """Return a manifest's rows in order, or raise a ManifestError that lists every bad one.

    With `on_fault`, the bad rows of a table or of JSON go there, and the rest are returned.
    """
    path = Path(path)
    if is_kaldi(path):
        return read_kaldi(path)
    # Common Voice keeps read speech in `clips`, and spontaneous speech in `audios`.
    beside = (path.parent / name for name in ("clips", "audios"))
    folders = [path.parent, *filter(os.path.isdir, beside)]
    convert = functools.partial(_utterance, folders)
    return rows.read_rows(path, AUDIO_COLUMNS, _OTHERS, convert, on_fault)


def read_references(path: Source) -> list[Utterance]:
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
        stretch=stretch_of(_cell(columns, _START), _cell(columns, _END), columns.get("duration")),
        channel=channel_number(columns["channel"]) if columns.get("channel") else None,
    )


def _cell(columns: dict[str, str], names: tuple[str, ...]) -> str | None:
    return next((columns[name] for name in names if name in columns), None)


def items(cell: str) -> list[str]:
    """Return the words or phonemes of a cell, which has spaces between them or is a JSON list."""
    listed = rows.json_or_text(cell) if cell.startswith("[") else cell
    return (" ".join(map(str, listed)) if isinstance(listed, list) else cell).split()


def read_slots(cell: str) -> dict[str, Any]:
    # A spreadsheet curls the quotes that are typed into it.
    slots = rows.json_or_text(cell if '"' in cell else cell.translate(_STRAIGHT_QUOTES))
    if not isinstance(slots, dict):
        raise ManifestError(
            f"""'slots' must be a JSON object such as {{"size": "large"}}, not {cell[:60]}"""
        )
    return slots


def locate(written: str, *folders: Path) -> Path:
    """Return the first place where a file exists, or else its path from the first folder."""
    name = written.replace("\\", "/")
    # Files that came from a Mac often have their accents decomposed.
    forms = dict.fromkeys([name, *(unicodedata.normalize(form, name) for form in ("NFC", "NFD"))])
    places = [folder / form for folder in folders for form in forms]
    return next(filter(os.path.exists, places), places[0]) if len(places) > 1 else places[0]


def seconds(written: str) -> float:
    """Read a time within a recording: `12.5`, `12,5`, `0:12.5` or `00:00:12,500`."""
    number = _THOUSANDS.sub("", written).replace(",", ".")
    if _THOUSANDS_OR_DECIMAL.fullmatch(written):
        whole = written.replace(",", "")
        raise ManifestError(f"{written!r} may be {number} or {whole} seconds; write one of those")
    try:
        clock = _CLOCK.fullmatch(number)
        hours, minutes, rest = map(float, clock.groups("0") if clock else ("0", "0", number))
        time = 3600 * hours + 60 * minutes + rest
    except ValueError:
        time = -1
    if not 0 <= time < _LATEST_SECONDS:
        raise ManifestError(f"{written[:30]!r} is not a time in seconds, such as 12.5")
    return time


def stretch_of(first: str | None, last: str | None, duration: str | None = None) -> Stretch | None:
    """Return the part of a file that a row names. A `duration` alone only describes the file.

    As in Kaldi, an end of -1 is the end of the file.
    """
    start = seconds(first or "0")
    if not last:
        length = seconds(duration) if first and duration else 0
        return (start, start + length if length else None) if first else None
    end = None if _FILE_END.fullmatch(last) else seconds(last)
    if end is not None and end <= start:
        raise ManifestError(f"the segment starts at {first or 0} s, and ends at {last} s")
    return start, end


def channel_number(written: str) -> int:
    """Read a channel's number, from 1; or NIST's A or B; or left or right."""
    if number := _CHANNEL.fullmatch(written):
        return int(number[1])
    if written.lower() not in _NAMED_CHANNELS:
        raise ManifestError(f"{written[:30]!r} is not a channel; they are counted from 1")
    return _NAMED_CHANNELS[written.lower()]


def read_sentences(path: Path, most_megabytes: int = 256) -> dict[int, str]:
    """Return a manifest's texts, or a text file's lines but its # comments, by line number."""
    text = "" if is_kaldi(path) else read_text(path, ManifestError, most_megabytes)
    lines = [line.strip() for line in text.split("\n")]
    if not text or rows.is_json(path, lines) or any(map(_is_header, lines)):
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


def is_manifest(path: Path) -> bool:
    """Tell by its name, where a command also takes a recording."""
    return is_kaldi(path) or path.suffix.lower() in rows.SUFFIXES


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
    utterances = rows.read_keyed(listing, functools.partial(_recording, roots))
    if os.path.lexists(segments):
        utterances = rows.read_keyed(listing := segments, functools.partial(_segment, utterances))

    def about_utterance(_: int, name: str, value: str) -> str:
        if name not in utterances:
            raise ManifestError(f"{listing.name} has no utterance '{name}'")
        return " ".join(value.split())

    texts, speakers = (
        rows.read_keyed(file, about_utterance) if os.path.lexists(file) else {}
        for file in (text, utt2spk)
    )

    def completed(_: int, name: str) -> Utterance:
        if texts and name not in texts:
            raise ManifestError(f"the file 'text' has no line for '{name}'")
        return replace(utterances[name], text=texts.get(name), speaker=speakers.get(name) or None)

    return rows.convert_all(listing, ((u.line, name) for name, u in utterances.items()), completed)


def _recording(roots: tuple[Path, ...], line: int, key: str, name: str) -> Utterance:
    if name.endswith("|") or name.startswith("|"):
        raise ManifestError(
            "this is a command, and commands are never run; "
            "give the path of a WAV, FLAC, MP3, Ogg or uncompressed SPHERE file"
        )
    if name in ("", "-") or _IN_ARCHIVE.search(name):
        raise ManifestError("give the path of a sound file after the id, and not an archive's")
    columns = {"audio": name, "id": key}
    return Utterance(locate(name, *roots), None, None, None, None, line, columns, id=key)


def _segment(recordings: dict[str, Utterance], line: int, key: str, fields: str) -> Utterance:
    if (name := "".join(fields.split()[:1])) and name not in recordings:
        raise ManifestError(f"wav.scp has no recording '{name}'")
    if not (found := _SEGMENT.fullmatch(fields)):
        raise ManifestError(
            "a segment is an utterance id, a recording id, a start, an end and perhaps "
            "a channel's number"
        )
    whole, stretch = recordings[name], stretch_of(found["start"], found["end"])
    channel = int(found["channel"]) + 1 if found["channel"] else None  # Kaldi counts from 0.
    columns = {**whole.columns, "id": key}
    return replace(whole, line=line, columns=columns, stretch=stretch, id=key, channel=channel)
