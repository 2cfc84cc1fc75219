"""One client's events, and the limits on them."""

import asyncio
import contextlib
from collections.abc import Callable
from typing import cast

import numpy as np
from wyoming.asr import Transcript
from wyoming.audio import AudioChunk, AudioChunkConverter, AudioStart, AudioStop
from wyoming.error import Error
from wyoming.event import Event, async_read_event
from wyoming.info import Describe, Info
from wyoming.ping import Ping, Pong
from wyoming.server import AsyncEventHandler

from recognizer.audio import RATE, Resampler
from recognizer.errors import RecognizerError

LONGEST_AUDIO = 120  # seconds, in one request
PATIENCE = 60.0  # seconds, for a client to send an event, or to read one
LARGEST_EVENT = 1 << 22  # bytes, of its data or its payload

# The library checks no event, so any JSON gets as far as it can.
_MALFORMED = (AttributeError, KeyError, OverflowError, RecursionError, TypeError, UnicodeError)


class _BoundedReader:
    """The library reads as many bytes as an event claims to have."""

    def __init__(self, reader: asyncio.StreamReader) -> None:
        self._reader, self.readline = reader, reader.readline

    async def readexactly(self, count: int) -> bytes:
        if count > LARGEST_EVENT:
            raise RecognizerError(f"an event may hold {LARGEST_EVENT >> 20} MB at most")
        return await self._reader.readexactly(count)


class _Request:
    """The audio of one request, at 16 kHz."""

    def __init__(self, rate: int) -> None:
        self._rate, self._resampler = rate, Resampler(rate)
        self._converter, self._samples = AudioChunkConverter(width=2, channels=1), bytearray()

    def add(self, chunk: AudioChunk) -> None:
        if chunk.rate != self._rate:
            raise RecognizerError(f"the rate changed from {self._rate} Hz to {chunk.rate} Hz")
        if chunk.width not in (1, 2, 3, 4) or chunk.channels not in (1, 2):
            raise RecognizerError("audio must have 1 to 4 bytes a sample, and 1 or 2 channels")
        if len(chunk.audio) % (chunk.width * chunk.channels):
            raise RecognizerError("an audio chunk ends in the middle of a sample")
        if len(self._samples) / 4 / RATE + chunk.seconds > LONGEST_AUDIO:
            raise RecognizerError(f"a request may hold {LONGEST_AUDIO} s of audio at most")
        mono = np.frombuffer(self._converter.convert(chunk).audio, "<i2")
        self._samples += self._resampler.feed(mono).tobytes()

    def samples(self) -> np.ndarray:
        return np.append(np.frombuffer(self._samples, np.float32), self._resampler.finish())


class Connection(AsyncEventHandler):
    """Answers a client until it leaves. One that breaks a limit or the protocol gets an error."""

    def __init__(
        self,
        info: Info,
        transcribe: Callable[[np.ndarray], Transcript],
        places: asyncio.Semaphore,
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
    ) -> None:
        super().__init__(reader, writer)
        self._info, self._transcribe, self._places = info, transcribe, places
        self._request: _Request | None = None

    async def run(self) -> None:
        with contextlib.closing(self.writer), contextlib.suppress(OSError, EOFError):
            try:
                await self._serve()
            except RecognizerError as error:
                await self._send(Error(str(error)).event())

    async def handle_event(self, event: Event) -> bool:
        """Events of other types are ignored, as the protocol asks. `transcribe` sets nothing."""
        if Describe.is_type(event.type):
            await self._send(self._info.event())
        elif Ping.is_type(event.type):
            await self._send(Pong(Ping.from_event(event).text).event())
        elif AudioStart.is_type(event.type):
            self._request = _Request(AudioStart.from_event(event).rate)
        elif AudioChunk.is_type(event.type):
            chunk = AudioChunk.from_event(event)
            self._request = self._request or _Request(chunk.rate)
            self._request.add(chunk)
        elif AudioStop.is_type(event.type):
            request, self._request = self._request or _Request(RATE), None
            await self._send((await asyncio.to_thread(self._transcribe, request.samples())).event())
        return True

    async def _serve(self) -> None:
        if self._places.locked():
            raise RecognizerError("the server has as many clients as it can take")
        reader = cast(asyncio.StreamReader, _BoundedReader(self.reader))
        async with self._places:
            try:
                while event := await asyncio.wait_for(async_read_event(reader), PATIENCE):
                    await self.handle_event(event)
            except TimeoutError:
                raise RecognizerError(f"nothing came for {PATIENCE:g} s") from None
            except _MALFORMED:
                raise RecognizerError("this is no well-formed Wyoming event") from None

    async def _send(self, event: Event) -> None:
        try:
            await asyncio.wait_for(self.write_event(event), PATIENCE)
        except TimeoutError:  # Closing would wait for the client to read.
            self.writer.transport.abort()
            raise ConnectionAbortedError from None
