"""One entry of a manifest, and where it lies: its file, its times and its channel."""

import os
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from recognizer.errors import AudioError, ManifestError

if TYPE_CHECKING:
    import numpy as np

PAUSE_MARKS = frozenset({"<pause>", "pau", "sp", "sil", "silB", "silE"})  # in `phones`

Stretch = tuple[float, float | None]  # start and end in seconds; None is the end of the file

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
