"""Blocks of samples, their limits, and their conversion to float32 at 16 kHz."""

import numbers
from array import array as typed_array
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import soxr
from numpy.typing import ArrayLike

from recognizer.errors import AudioError

RATE = 16000
MIN_RATE = 4000
MAX_RATE = 768_000

Chunk = ArrayLike | bytes | bytearray | memoryview

_LARGEST_SAMPLE = 2.0**31
_FILE_HEADERS = b"RIFF", b"fLaC", b"OggS", b"\x1aE\xdf\xa3"

MAX_CHANNELS = 64
BLOCK_SAMPLES = 1 << 20


class Resampler:
    """Converts one channel. The output, joined, doesn't depend on how the input was cut."""

    def __init__(self, rate: float) -> None:
        check_rate(rate)
        self._stream = None if rate == RATE else soxr.ResampleStream(rate, RATE, num_channels=1)
        self._half_sample, self._has_begun = b"", False

    def feed(self, chunk: Chunk) -> np.ndarray:
        """Return the samples that this chunk completes, which may be none.

        Bytes are 16-bit little-endian samples, cut anywhere. Python's integers have that scale too.
        """
        raw = _raw_bytes(chunk)
        given = as_array(chunk) if raw is None else self._whole_samples(raw.tobytes())
        if given.shape[1:] not in ((), (1,)):
            raise AudioError(f"a chunk must be one channel, not an array of shape {given.shape}")
        samples = as_floats(given.reshape(-1))
        if given.dtype == np.int64:
            samples /= 2**15
        return self._stream.resample_chunk(samples) if self._stream else samples

    def finish(self) -> np.ndarray:
        """Return the samples that the filter still holds."""
        nothing = np.empty(0, np.float32)
        return self._stream.resample_chunk(nothing, last=True) if self._stream else nothing

    def _whole_samples(self, raw: bytes) -> np.ndarray:
        if not self._has_begun and raw.startswith(_FILE_HEADERS):
            raise AudioError("these bytes begin with a file's header; give its samples alone")
        raw, self._has_begun = self._half_sample + raw, True
        self._half_sample = raw[len(raw) // 2 * 2 :]
        return np.frombuffer(raw, "<i2", len(raw) // 2)


def check_rate(rate: float) -> None:
    plain = rate.item() if isinstance(rate, np.generic) else rate  # A narrow type would overflow.
    if not (isinstance(rate, numbers.Real) and MIN_RATE <= plain <= MAX_RATE):
        raise AudioError(f"the sample rate is {rate} Hz; it must be {MIN_RATE} to {MAX_RATE} Hz")


def _raw_bytes(samples: Any) -> memoryview | None:
    """Return a buffer that doesn't say what its samples are, which NumPy would take for 8 bits."""
    if isinstance(samples, np.ndarray | typed_array):
        return None
    try:
        view = memoryview(samples)
    except TypeError:
        return None
    return view if view.itemsize == 1 else None


def as_array(samples: Chunk) -> np.ndarray:
    """Return samples as an array of numbers, of one or two dimensions."""
    if _raw_bytes(samples) is not None:
        raise AudioError("samples must be numbers, not bytes; use numpy.frombuffer(bytes, 'int16')")
    try:
        array = np.asarray(samples)
    except ValueError:
        raise AudioError("samples must be numbers, in rows of one length") from None
    if array.dtype.kind not in "iuf" or array.ndim not in (1, 2):
        raise AudioError(
            "samples must be numbers, in one row or in a row or column for each channel, "
            f"not {array.dtype} of shape {array.shape}"
        )
    return array


def as_floats(samples: np.ndarray) -> np.ndarray:
    """Return a float32 copy, in which an integer type's full scale is 1."""
    kind, size = samples.dtype.kind, samples.dtype.itemsize
    # No audio has 64-bit integers: those are Python's, and tell nothing about the scale.
    if kind == "f" or size == 8:
        if not float(np.abs(samples).max(initial=0)) <= _LARGEST_SAMPLE:
            raise AudioError("some samples are NaN, infinite or far past full scale")
        return samples.astype(np.float32, order="C")
    floats = samples.astype(np.float32, order="C") / 2.0 ** (8 * size - 1)
    return floats - 1 if kind == "u" else floats


class Block(NamedTuple):
    samples: np.ndarray  # channels by frames
    rate: float
    start: float  # in seconds

    @property
    def end(self) -> float:
        return self.start + self.samples.shape[1] / self.rate


def block_frames(channels: int) -> int:
    """Return how many frames a block may hold, unless there are too many channels."""
    if channels > MAX_CHANNELS:
        raise AudioError(f"the recording has {channels} channels; the limit is {MAX_CHANNELS}")
    return BLOCK_SAMPLES // channels


def array_source(samples: Any, rate: float, most_seconds: float) -> Callable[[], Iterator[Block]]:
    """Read samples, alone or paired with their rate. The shorter axis holds the channels."""
    is_pair = isinstance(samples, tuple | list) and len(samples) == 2
    if is_pair and [isinstance(item, numbers.Real) for item in samples] == [False, True]:
        samples, rate = samples
    array = as_array(samples)
    check_rate(rate)
    if array.size == 0:
        raise AudioError("the recording has no samples")
    array = array.reshape(len(array), -1)
    array = array if array.shape[0] < array.shape[1] else array.T
    step, frames = block_frames(len(array)), array.shape[1]
    check_length(frames / rate, most_seconds)
    return lambda: (Block(array[:, i : i + step], rate, i / rate) for i in range(0, frames, step))


def check_length(seconds: float, most: float) -> None:
    if seconds > most + 1e-6:
        limit = f"{most / 3600:g} hours" if most > 3600 else f"{most:g} s"
        raise AudioError(f"the recording lasts over {limit}; split it into parts")
