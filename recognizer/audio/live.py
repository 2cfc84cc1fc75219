"""Live samples, from a microphone or from standard input."""

import queue
import sys
import threading
from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from recognizer.errors import AudioError

_CHUNK_SECONDS = 0.05
_WAITING_CHUNKS = 1200  # a minute of a microphone's
_PIPE_BYTES = 6400
_EXTRA = "an extra: pip install 'interpausal-recognizer[live]'"
_PORTAUDIO = "PortAudio: apt install libportaudio2"
_INSTEAD = "or pipe raw samples to `recognizer listen -`"


class LiveInput:
    """Chunks of one channel at `rate`. They are read on a thread, so none is lost to slow work.

    Reading goes on within a `with` block. An empty chunk comes whenever the input stalls, so that
    the caller can attend to other things.
    """

    def __init__(self, rate: int, chunks: Iterator[np.ndarray]) -> None:
        self.rate, self._chunks = rate, chunks
        self._queue: queue.Queue[np.ndarray | AudioError | None] = queue.Queue(_WAITING_CHUNKS)
        self._closed, self._thread = False, threading.Thread(target=self._read, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        """Let the thread close its device before the program ends."""
        self.close()
        while self._thread.is_alive() and self._next() is not None:
            pass

    def __iter__(self) -> Iterator[np.ndarray]:
        while (item := self._next()) is not None:
            if isinstance(item, AudioError):
                raise item
            yield item

    def close(self) -> None:
        """Stop reading. The chunks that are already read still come."""
        self._closed = True

    def _next(self) -> np.ndarray | AudioError | None:
        try:
            return self._queue.get(timeout=4 * _CHUNK_SECONDS)
        except queue.Empty:
            return None if self._closed else np.empty(0, np.int16)

    def _read(self) -> None:
        try:
            while not self._closed and (chunk := next(self._chunks, None)) is not None:
                self._queue.put(chunk)
        except AudioError as error:
            self._queue.put(error)
        except OSError as error:
            self._queue.put(AudioError(f"the input stopped: {error.strerror}"))
        del self._chunks  # This closes a device.
        self._queue.put(None)


def standard_input(rate: int) -> LiveInput:
    """Return the raw 16-bit little-endian samples of standard input."""
    if sys.stdin is None or sys.stdin.isatty():
        raise AudioError("pipe raw samples to standard input, or leave out - for the microphone")

    def chunks() -> Iterator[np.ndarray]:
        # Unbuffered, as Python can't exit while a thread waits in a buffered read.
        with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as pipe:
            rest = b""
            while read := pipe.read(_PIPE_BYTES):
                data = rest + read
                rest = data[len(data) // 2 * 2 :]
                yield np.frombuffer(data, "<i2", len(data) // 2)

    return LiveInput(rate, chunks())


def microphone(device: str | None = None, rate: int | None = None) -> LiveInput:
    """Return a device's samples. It is named by its number, or by a part of its name."""
    try:
        import sounddevice
    except (ModuleNotFoundError, OSError) as error:
        lacking = _PORTAUDIO if isinstance(error, OSError) else _EXTRA
        raise AudioError(f"the microphone needs {lacking}, {_INSTEAD}") from None
    name = int(device) if device and device.isdecimal() else device
    try:
        rate = rate or round(sounddevice.query_devices(name, "input")["default_samplerate"])
        stream = sounddevice.InputStream(rate, device=name, channels=1, dtype="int16")
    except (sounddevice.PortAudioError, ValueError) as error:
        raise AudioError(_why_not(sounddevice.query_devices(), error)) from None

    def chunks() -> Iterator[np.ndarray]:
        try:
            with stream:
                while True:
                    yield stream.read(round(_CHUNK_SECONDS * stream.samplerate))[0][:, 0]
        except sounddevice.PortAudioError as error:
            raise AudioError(f"the microphone stopped: {error.args[0]}") from None

    return LiveInput(rate, chunks())


def _why_not(devices: list[dict[str, Any]], error: Exception) -> str:
    inputs = [
        f"  {each['index']}: {each['name']}" for each in devices if each["max_input_channels"]
    ]
    if not inputs:
        return f"there is no microphone; connect one, {_INSTEAD}"
    cause = str(error.args[0]).splitlines()[0].rstrip(":")
    return "\n".join([f"can't open the microphone ({cause}). Give --device one of these:", *inputs])
