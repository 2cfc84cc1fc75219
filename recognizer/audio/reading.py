"""A recording as tracks: one channel at 16 kHz for each speaker who has a channel of their own."""

import contextlib
import itertools
import math
import numbers
import os
import stat
import sys
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import ArrayLike

from recognizer.audio.channels import Mixer
from recognizer.audio.resampling import RATE, Block, array_source, as_floats, check_length
from recognizer.errors import AudioError
from recognizer.runtime.files import Source

Recording = Source | ArrayLike | tuple[ArrayLike, float]

MAX_SECONDS = 4 * 3600
_HELD_SAMPLES = 1 << 22  # A longer file is decoded anew for each pass, to save memory.
_OVERSHOOT_SECONDS = 0.5  # that a stretch may reach past the end, as in Kaldi's extract-segments

_Blocks = Callable[[], Iterator[Block]]  # each call begins at the start

_MOST_PIPED_BYTES = 1 << 32


@dataclass(frozen=True)
class Track:
    """Each call of `blocks` yields the mono float32 samples at `RATE`, from the start."""

    channel: int | None  # counted from 1; None if the channels were mixed, or there is one
    seconds: float
    blocks: Callable[[], Iterator[np.ndarray]]

    def samples(self) -> np.ndarray:
        return np.concatenate(list(self.blocks()))


def open_tracks(
    audio: Recording,
    rate: float = RATE,
    channel: int | None = None,
    most_seconds: float | None = None,
) -> list[Track]:
    """Check a whole recording. Return one track, or one for each channel with its own speech."""
    most = min(most_seconds or MAX_SECONDS, MAX_SECONDS)
    with naming(audio):
        if isinstance(audio, str | os.PathLike):
            return _tracks(_file_source(audio, most), channel, most, audio)
        return _tracks(array_source(audio, rate, most), channel, most, None)


def read_audio(
    path: Source, channel: int | None = None, most_seconds: float | None = None
) -> np.ndarray:
    """Return a recording as mono float32 samples at `RATE`, with full scale 1."""
    return conform(path, RATE, channel, most_seconds)


def conform(
    samples: Recording,
    rate: float = RATE,
    channel: int | None = None,
    most_seconds: float | None = None,
) -> np.ndarray:
    """Return an array of samples, or any other recording, in the form that `read_audio` gives."""
    return _only(open_tracks(samples, rate, channel, most_seconds), samples)


def read_stretch(
    path: Source,
    start: float,
    end: float | None,
    channel: int | None = None,
    most_seconds: float | None = None,
) -> np.ndarray:
    """Return the samples from `start` to `end` seconds, or to the end of the file."""
    most = min(most_seconds or MAX_SECONDS, MAX_SECONDS)
    with naming(path):
        check_length((end or start) - start, most)
        source = _file_source(path, math.inf, start)
        tracks = _tracks(lambda: _between(source(), start, end), channel, most, path)
    return _only(tracks, path)


def _only(tracks: list[Track], audio: object) -> np.ndarray:
    if len(tracks) == 1:
        return tracks[0].samples()
    *others, last = (str(track.channel) for track in tracks)
    with naming(audio):
        raise AudioError(
            f"channels {', '.join(others)} and {last} hold different speech; "
            "choose one with --channel (or a manifest's `channel` column, or channel=)"
        )


def _between(blocks: Iterable[Block], start: float, end: float | None) -> Iterator[Block]:
    reached = 0.0
    for block in blocks:
        samples, rate, time = block
        first = max(0, round((start - time) * rate))
        last = None if end is None else max(0, round((end - time) * rate))
        yield Block(samples[:, first:last], rate, time + first / rate)
        reached = block.end
        if end is not None and reached >= end:
            return
    if reached <= start or (end or 0) > reached + _OVERSHOOT_SECONDS:
        until = "the end" if end is None else f"{end:g} s"
        raise AudioError(f"it lasts {reached:.2f} s, so not from {start:g} s to {until}")


def _tracks(source: _Blocks, channel: int | None, most: float, name: object) -> list[Track]:
    read = _in_passes(source, most)
    if (first := next(rest := read(), None)) is None:
        raise AudioError("the recording has no samples")
    mixer = Mixer(itertools.chain([first], rest))
    if mixer.seconds * RATE < 1:
        raise AudioError("the recording is too short to hold any sound")

    def track(choice: int | None) -> Track:
        def blocks() -> Iterator[np.ndarray]:
            with naming(name):
                yield from filter(len, mixer.track(read(), choice))

        number = None if choice is None or mixer.channels == 1 else choice + 1
        return Track(number, mixer.seconds, blocks)

    if channel is None:
        return list(map(track, mixer.speakers if len(mixer.speakers) > 1 else [None]))
    if not (isinstance(channel, numbers.Integral) and 1 <= channel <= mixer.channels):
        held = "one channel" if mixer.channels == 1 else f"channels 1 to {mixer.channels}"
        raise AudioError(f"the recording has {held}, so no channel {channel!r}")
    return [track(channel - 1)]


def _in_passes(source: _Blocks, most_seconds: float) -> _Blocks:
    """Read a source as floats, and keep a short one for the passes after the first."""
    kept: list[Block] = []

    def read() -> Iterator[Block]:
        held: list[Block] = []
        size, seconds = 0, 0.0
        for block in source():
            if block.samples.size:
                size, seconds = size + block.samples.size, seconds + block.end - block.start
                check_length(seconds, most_seconds)
                block = block._replace(samples=as_floats(block.samples))
                held = [*held, block] if size <= _HELD_SAMPLES else []
                yield block
        kept[:] = held

    return lambda: iter(kept) if kept else read()


def _file_source(name: Source, most_seconds: float, start: float = 0) -> _Blocks:
    """Read a file, a pipe, or standard input if the name is `-`."""
    from recognizer.audio.containers import decode_file  # FFmpeg takes a while to load.

    path, copy = Path(name), None

    def blocks() -> Iterator[Block]:
        with contextlib.nullcontext(copy) if copy else path.open("rb") as file:
            yield from decode_file(file, most_seconds, start)

    if pipe := _pipe_at(path):
        copy = tempfile.TemporaryFile()  # noqa: SIM115 (it lasts as long as the source)
        weakref.finalize(blocks, copy.close)
        with pipe as reader:
            while copy.write(reader.read(1 << 20)):
                if copy.tell() > _MOST_PIPED_BYTES:
                    raise AudioError("more than 4 GB were piped; save the recording to a file")
    return blocks


def _pipe_at(path: Path) -> contextlib.AbstractContextManager[BinaryIO] | None:
    """Open a pipe, or return None for a plain file. Anything else is refused."""
    if path == Path("-"):
        if sys.stdin is None or sys.stdin.isatty():
            raise AudioError("nothing is piped to standard input")
        return contextlib.nullcontext(sys.stdin.buffer)
    try:
        mode = path.stat().st_mode
    except ValueError:
        raise AudioError("no file can have this name") from None
    if not (stat.S_ISREG(mode) or stat.S_ISFIFO(mode)):
        raise AudioError("this is a folder or a device; name a recording, or pipe it")
    if path.suffix.lower() in (".raw", ".pcm"):
        raise AudioError("raw samples don't state their rate or format; convert them to WAV")
    return path.open("rb") if stat.S_ISFIFO(mode) else None


@contextlib.contextmanager
def naming(audio: object) -> Iterator[None]:
    """Put a file's name before the message of any error in reading it."""
    try:
        yield
    except (AudioError, OSError) as error:
        if not isinstance(audio, str | os.PathLike):
            raise
        cause = getattr(error, "strerror", None) or error
        raise AudioError(f"{audio}: {cause}") from None
