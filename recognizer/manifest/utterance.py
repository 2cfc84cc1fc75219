"""One entry of a manifest."""

import os
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from recognizer.errors import AudioError

if TYPE_CHECKING:
    import numpy as np

PAUSE_MARKS = frozenset({"<pause>", "pau", "sp", "sil", "silB", "silE"})  # in `phones`

Stretch = tuple[float, float | None]  # start and end in seconds; None is the end of the file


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
