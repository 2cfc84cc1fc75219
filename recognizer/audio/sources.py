"""Files, pipes and arrays as sources of blocks, which can be read more than once."""

import contextlib
import numbers
import os
import stat
import sys
import tempfile
import weakref
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

from recognizer.audio.limits import BLOCK_SAMPLES, Block, check_channels, check_length
from recognizer.audio.resampling import as_array, check_rate
from recognizer.errors import AudioError

Source = Callable[[], Iterator[Block]]  # each call begins at the start

_MOST_PIPED_BYTES = 1 << 32


def array_source(samples: Any, rate: float, most_seconds: float) -> Source:
    """Read samples, alone or paired with their rate. The shorter axis holds the channels."""
    if isinstance(samples, tuple | list) and len(samples) == 2:
        match [isinstance(item, numbers.Real) for item in samples]:
            case [False, True]:
                samples, rate = samples
            case [True, False]:
                rate, samples = samples
    array = as_array(samples)
    check_rate(rate)
    if array.size == 0:
        raise AudioError("the recording has no samples")
    array = array.reshape(len(array), -1)
    array = array if array.shape[0] < array.shape[1] else array.T
    channels, frames = array.shape
    check_channels(channels)
    check_length(frames / rate, most_seconds)
    step = BLOCK_SAMPLES // channels
    return lambda: (Block(array[:, i : i + step], rate, i / rate) for i in range(0, frames, step))


def file_source(name: str | os.PathLike[str], most_seconds: float, start: float = 0) -> Source:
    """Read a file, a pipe, or standard input if the name is `-`."""
    from recognizer.audio.containers import decode_file  # FFmpeg takes a while to load.

    path = Path(name)
    if path == Path("-"):
        if sys.stdin is None or sys.stdin.isatty():
            raise AudioError("nothing is piped to standard input")
        return _piped_source(sys.stdin.buffer, lambda copy: decode_file(copy, most_seconds, start))
    if stat.S_ISFIFO(_file_mode(path)):
        with path.open("rb") as pipe:
            return _piped_source(pipe, lambda copy: decode_file(copy, most_seconds, start))

    def blocks() -> Iterator[Block]:
        with path.open("rb") as file:
            yield from decode_file(file, most_seconds, start)

    return blocks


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


def _file_mode(path: Path) -> int:
    try:
        mode = path.stat().st_mode
    except ValueError:
        raise AudioError("no file can have this name") from None
    if stat.S_ISDIR(mode):
        raise AudioError("this is a folder, not a recording")
    if not (stat.S_ISREG(mode) or stat.S_ISFIFO(mode)):
        raise AudioError("this is a device; save the recording to a file, or pipe it")
    if path.suffix.lower() in (".raw", ".pcm"):
        raise AudioError("raw samples don't state their rate or format; convert them to WAV")
    return mode


def _piped_source(pipe: BinaryIO, decode: Callable[[Any], Iterator[Block]]) -> Source:
    """Copy a pipe to a temporary file, which lasts as long as the source."""
    copy = tempfile.TemporaryFile()  # noqa: SIM115

    def blocks() -> Iterator[Block]:
        return decode(copy)

    weakref.finalize(blocks, copy.close)
    while content := pipe.read(1 << 20):
        if copy.write(content) and copy.tell() > _MOST_PIPED_BYTES:
            raise AudioError("more than 4 GB were piped; save the recording to a file")
    return blocks
