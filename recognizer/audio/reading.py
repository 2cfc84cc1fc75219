"""Recordings of any format, rate and channel count, as one channel at 16 kHz."""

import contextlib
import os
import re
import stat
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np
import soundfile
import soxr
from numpy.typing import ArrayLike

from recognizer.errors import AudioError

RATE = 16000
MIN_RATE = 4000
MAX_RATE = 768_000
MAX_CHANNELS = 64
MAX_HOURS = 4

Stream = Callable[[], Iterable[np.ndarray]]  # each call gives a recording's blocks from the start

_BLOCK_SAMPLES = 1 << 20
_HELD_SAMPLES = 1 << 22  # A longer file is decoded anew for each pass, to save memory.
_SILENT_POWER = 1e-3  # of the loudest channel's
_FAINTEST_POWER = 1e-12  # Floats may be so much fainter that their squares vanish.
_LARGEST_SAMPLE = 2.0**31
_OVERSHOOT = 2.0  # Lossy codecs and resampling pass full scale, though not by this much.
_UNKNOWN_FRAMES = 2**63 - 1
_UNKNOWN_BYTES = 0x7F00_0000  # A WAV written to a pipe claims 2 or 4 GB, less a little.

# libsndfile reads what there is of a truncated file; at most its log mentions the loss.
_MISSING_BYTES = re.compile(r"^ *(?:data|SSND) : (\d+) \(should be \d+\)", re.MULTILINE)
_OGG_HEADER_BYTES = 27
_OGG_PAGE_BYTES = 65307
_MP3_LENGTH_TAG = re.compile(rb"\0{9}(?:Xing|Info)\0{3}")
_MP3_TAG_BYTES = 1 << 20
_CUT_SHORT = "the file is cut short; copy or export it again"


class _Unseekable(soundfile.SoundFile):
    """A file read front to back. SoundFile seeks after each read, which upsets the MP3 decoder."""

    def seekable(self) -> bool:
        return False


def library_name(path: Path) -> bytes | Path:
    """Name a file for soundfile, which can't encode a POSIX name that is not UTF-8."""
    return os.fsencode(path) if os.name == "posix" else path


def read_audio(path: Path) -> np.ndarray:
    """Return a recording as mono float32 samples at `RATE`, with full scale 1."""
    return join(stream_audio(path)())


def stream_audio(path: Path) -> Stream:
    """Check a whole file, and return its sound as blocks that `join` makes into samples."""
    with _naming(path):
        _check_file(path)
        with _Unseekable(library_name(path)) as file:
            _check_header(file, path)
        held = list(_read_blocks(path)) if file.frames * file.channels <= _HELD_SAMPLES else []
        converted = _convert(lambda: held or _read_blocks(path), file.channels, file.samplerate)

    def blocks() -> Iterator[np.ndarray]:
        with _naming(path):
            yield from converted()

    return blocks


def conform(samples: ArrayLike, rate: float) -> np.ndarray:
    """Return samples (frames, or frames by channels) in the form that `read_audio` gives."""
    array = np.asarray(samples)
    if array.dtype.kind not in "iuf" or array.ndim not in (1, 2):
        raise AudioError(
            "samples must be numbers, as frames or frames by channels, "
            f"not {array.dtype} of shape {array.shape}"
        )
    frames = array[:, None] if array.ndim == 1 else array
    length, channels = frames.shape
    _check_limits(length, channels, rate)
    step = _BLOCK_SAMPLES // channels
    scale = _full_scale(frames.dtype)

    def blocks() -> Iterator[np.ndarray]:
        for start in range(0, length, step):
            yield frames[start : start + step].astype(np.float64) / scale

    return join(_convert(blocks, channels, rate)())


def join(blocks: Iterable[np.ndarray]) -> np.ndarray:
    """Return a stream's blocks as one array, with full scale 1."""
    samples = np.concatenate(list(blocks))
    # Some programs save floats on the scale of 16-bit integers.
    if (peak := max(samples.max(), -samples.min())) > _OVERSHOOT:
        samples /= peak
    return samples


@contextlib.contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except soundfile.LibsndfileError as error:
        cause = error.error_string.removeprefix("Error : ").rstrip(".")
        raise AudioError(
            f"{path}: the file is damaged, or is not WAV, FLAC, MP3 or Ogg audio ({cause})"
        ) from None
    except AudioError as error:
        raise AudioError(f"{path}: {error}") from None


def _full_scale(dtype: np.dtype) -> float:
    # No audio has 64-bit integers: those are Python's, and tell nothing about the scale.
    return 1.0 if dtype.kind == "f" or dtype.itemsize == 8 else 2.0 ** (8 * dtype.itemsize - 1)


def _check_file(path: Path) -> None:
    try:
        status = path.stat()
        if stat.S_ISDIR(status.st_mode):
            raise AudioError("this is a folder, not a recording")
        if not stat.S_ISREG(status.st_mode):
            raise AudioError("this is a pipe or a device; save the recording to a file")
        path.open("rb").close()
    except OSError as error:
        raise AudioError(error.strerror) from None
    except ValueError:
        raise AudioError("no file can have this name") from None
    if status.st_size == 0:
        raise AudioError("the file is empty")
    if path.suffix.lower() == ".raw":
        raise AudioError("raw samples don't state their rate or format; convert them to WAV")


def _check_header(file: soundfile.SoundFile, path: Path) -> None:
    claim = _MISSING_BYTES.search(file.extra_info)
    if claim and int(claim[1]) < _UNKNOWN_BYTES:
        raise AudioError(_CUT_SHORT)
    if file.format == "OGG" and _ends_within_a_page(path):
        raise AudioError(_CUT_SHORT)
    if file.frames != _UNKNOWN_FRAMES:
        _check_limits(file.frames, file.channels, file.samplerate)


def _ends_within_a_page(path: Path) -> bool:
    """An Ogg page's header ends with a count of segments, and their sizes follow (RFC 3533)."""
    with path.open("rb") as content:
        content.seek(max(0, path.stat().st_size - _OGG_PAGE_BYTES))
        tail = content.read()
    page = tail[tail.rfind(b"OggS\0") :]
    if len(page) < _OGG_HEADER_BYTES:
        return True
    body = _OGG_HEADER_BYTES + page[_OGG_HEADER_BYTES - 1]
    return len(page) < body + sum(page[_OGG_HEADER_BYTES:body])


def _check_limits(frames: int, channels: int, rate: float) -> None:
    if not MIN_RATE <= rate <= MAX_RATE:
        raise AudioError(f"the sample rate is {rate} Hz; it must be {MIN_RATE} to {MAX_RATE} Hz")
    if frames == 0 or channels == 0:
        raise AudioError("the recording has no samples")
    if channels > MAX_CHANNELS:
        raise AudioError(
            f"the recording has {frames} frames by {channels} channels; "
            f"the limit is {MAX_CHANNELS} channels"
        )
    if frames > MAX_HOURS * 3600 * rate:
        raise AudioError(f"the recording lasts over {MAX_HOURS} hours; split it into parts")


def _read_blocks(path: Path) -> Iterator[np.ndarray]:
    with _Unseekable(library_name(path)) as file:
        step, frames = min(_BLOCK_SAMPLES // file.channels, file.frames), 0
        while len(block := file.read(step, always_2d=True)):
            frames += len(block)
            _check_limits(frames, file.channels, file.samplerate)
            yield block
        if frames < file.frames and _states_its_length(file, path):
            raise AudioError(_CUT_SHORT)


def _states_its_length(file: soundfile.SoundFile, path: Path) -> bool:
    """Tell a stated length from one that is missing, or estimated from an MP3's size."""
    if file.format != "MP3":
        return file.format == "FLAC" and file.frames != _UNKNOWN_FRAMES
    with path.open("rb") as content:
        return bool(_MP3_LENGTH_TAG.search(content.read(_MP3_TAG_BYTES)))


def _convert(source: Stream, channels: int, rate: float) -> Stream:
    """Measure the channels in one pass, and return a stream that mixes and resamples them."""
    frames, offsets, covariance = _moments(source(), channels)
    if frames * RATE < rate:
        raise AudioError("the recording is too short to hold any sound")
    weights = _mixing_weights(covariance)
    if 0 < (power := (covariance.diagonal() + offsets**2).max()) < _FAINTEST_POWER:
        weights *= np.sqrt(_FAINTEST_POWER / power)

    def blocks() -> Iterator[np.ndarray]:
        mixed = (np.einsum("fc,c", b - offsets, weights).astype(np.float32) for b in source())
        return mixed if rate == RATE else _resample(mixed, rate)

    return blocks


def _moments(blocks: Iterable[np.ndarray], channels: int) -> tuple[int, np.ndarray, np.ndarray]:
    """Return the number of frames, and the channels' means and covariance."""
    frames, sums, products = 0, np.zeros(channels), np.zeros((channels, channels))
    for block in blocks:
        if not np.abs(block).max() <= _LARGEST_SAMPLE:
            raise AudioError("some samples are NaN, infinite or far past full scale")
        frames += len(block)
        sums += block.sum(axis=0)
        # Not `@`: BLAS leaves its threads spinning, which costs more than decoding the file.
        products += np.einsum("fi,fj->ij", block, block)
    if frames == 0:
        raise AudioError("the recording has no samples")
    means = sums / frames
    return frames, means, products / frames - np.outer(means, means)


def _mixing_weights(covariance: np.ndarray) -> np.ndarray:
    """Average the channels that hold sound, each in phase with the loudest."""
    powers = covariance.diagonal().clip(min=0)
    loudest = powers.argmax()
    sounding = powers >= _SILENT_POWER * powers[loudest]
    signs = np.where(covariance[loudest] < 0, -1.0, 1.0)
    return signs * sounding / sounding.sum()


def _resample(blocks: Iterable[np.ndarray], rate: float) -> Iterator[np.ndarray]:
    stream = soxr.ResampleStream(rate, RATE, num_channels=1)
    for block in blocks:
        yield stream.resample_chunk(block)
    yield stream.resample_chunk(np.empty(0, np.float32), last=True)
