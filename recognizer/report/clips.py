"""The audio that a report carries.

It is MP3: every browser plays it, and it encodes seven times as fast as Opus, for half as many
bytes again. The spectrogram is not stored, but computed from it in the browser.
"""

import base64
import io
from collections.abc import Iterator
from typing import NamedTuple

import soundfile

from recognizer.audio import RATE
from recognizer.errors import AudioError
from recognizer.evaluation.fingerprints import file_checksum
from recognizer.evaluation.outcome import Outcome
from recognizer.manifest import Utterance
from recognizer.runtime.progress import track

AUDIO_MEGABYTES = 12  # which leaves a page small enough to mail
MOST_FAILURE_MEGABYTES = 150  # past which a browser is slow to open it
_LONGEST_MINUTES = 5
_COMPRESSION = 0.9  # about 27 kbit/s, and faithful up to 7 kHz


class Clip(NamedTuple):
    """A recording in base64, or why it can't be had."""

    number: int
    content: str
    problem: str = ""


class Clips:
    """The recordings of some runs. One that several runs share is there once."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[object, str | None], int] = {}
        self._sources: dict[int, tuple[Utterance, str | None]] = {}
        self._failed: set[int] = set()

    def number(self, outcome: Outcome) -> int:
        utterance = outcome.utterance
        key = utterance.source, outcome.checksum
        number = self._numbers.setdefault(key, len(self._numbers))
        self._sources[number] = utterance, outcome.checksum
        if not outcome.correct:
            self._failed.add(number)
        return number

    def encoded(self, megabytes: float) -> Iterator[Clip]:
        """Yield the failures' clips, and then the others while there is room."""
        size = 0
        order = sorted(self._sources, key=lambda number: number not in self._failed)
        for number in track(order, "Embedding audio", len(order)):
            room = max(megabytes, MOST_FAILURE_MEGABYTES * (number in self._failed))
            if size < room * 1e6:
                clip = _clip(number, *self._sources[number])
                size += len(clip.content)
                yield clip


def _clip(number: int, utterance: Utterance, checksum: str | None) -> Clip:
    try:
        samples = utterance.samples(_LONGEST_MINUTES * 60)
    except AudioError:
        return Clip(
            number,
            "",
            f"The file couldn't be read as sound, or lasts over {_LONGEST_MINUTES} minutes.",
        )
    if checksum and checksum != file_checksum(utterance.audio):
        return Clip(number, "", "The file was changed after the run.")
    # A faint recording should be audible too.
    louder = samples * (0.9 / max(float(abs(samples).max()), 1e-3))
    encoded = io.BytesIO()
    soundfile.write(
        encoded, louder, RATE, format="MP3", compression_level=_COMPRESSION, bitrate_mode="VARIABLE"
    )
    return Clip(number, base64.b64encode(encoded.getvalue()).decode())
