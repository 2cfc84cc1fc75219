"""A speech-to-text server for Home Assistant and other clients of the Wyoming protocol."""

import asyncio
import contextlib
import importlib.metadata
import time
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import cast
from urllib.parse import urlsplit

import numpy as np
from wyoming.asr import Transcribe, Transcript
from wyoming.audio import AudioChunk, AudioChunkConverter, AudioStart, AudioStop
from wyoming.error import Error
from wyoming.event import Event, async_read_event
from wyoming.info import AsrModel, AsrProgram, Attribution, Describe, Info
from wyoming.ping import Ping, Pong
from wyoming.server import AsyncEventHandler

from recognizer.api import Recognizer
from recognizer.audio import RATE, Resampler, conform
from recognizer.audio.resampling import check_rate
from recognizer.decoding.hearing import Hearing
from recognizer.decoding.phrases import PhraseDetector, phrases_of
from recognizer.errors import RecognizerError
from recognizer.grammar.meaning.slots import written
from recognizer.results import Reason, Result
from recognizer.turns.endpointer import request_result
from recognizer.turns.stream import warm_up

MOST_CLIENTS = 32
_NAME = "interpausal-recognizer"
_LAST_CALL = 0.1  # seconds, to read the requests that were sent just before the server stops

LONGEST_AUDIO = 120  # seconds, in one request
PATIENCE = 60.0  # seconds, for a client to send an event, or to read one
LARGEST_EVENT = 1 << 22  # bytes, of its data or its payload
_LINGER = 1.0  # seconds, for a client to stop sending after an error

# The library checks no event, so any JSON gets as far as it can.
_MALFORMED = AttributeError, KeyError, OverflowError, RecursionError, TypeError, ValueError
_NO_EVENT = "this is no well-formed Wyoming event"
_EARLY = 15.0  # seconds of a request, in which it is decoded at each pause in case that is its end

Answers = dict[object, list[Result]]  # by the recognizer and the phrases, on which alone they rest


@contextlib.asynccontextmanager
async def serving(service: "Service", uri: str) -> AsyncIterator[None]:
    """Answer clients at `tcp://HOST:PORT` or `unix://PATH`, for as long as the block runs.

    The requests that are under way at its end are finished.
    """
    places = asyncio.Semaphore(MOST_CLIENTS)
    clients: dict[asyncio.Task[None], Connection] = {}

    def connect(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        client = Connection(service, places, reader, writer)
        clients[task := asyncio.create_task(client.run())] = client
        task.add_done_callback(clients.pop)

    try:
        listener, path = await _listen(uri, connect)
    except OSError as error:
        raise RecognizerError(f"can't listen at {uri}: {error.strerror or error}") from None
    try:
        yield
    finally:
        if path:  # Now, as the next server may take the name while this one finishes.
            path.unlink(missing_ok=True)
        listener.close()
        await asyncio.sleep(_LAST_CALL)
        await asyncio.gather(*(client.stop() for client in clients.values()))
        if clients:
            await asyncio.wait(clients, timeout=LONGEST_AUDIO + PATIENCE)


def info(recognizer: Recognizer) -> Info:
    version, maker = importlib.metadata.version(_NAME), Attribution(_NAME, "")
    files, language = recognizer.grammar.files, recognizer.model.language
    name, languages = files[0].stem if files else "grammar", [language] if language else []
    model = AsrModel(name, maker, True, f"The sentences of {name}", version, languages)
    about = "Recognises spontaneous speech with a grammar"
    return Info(asr=[AsrProgram(_NAME, maker, True, about, version, [model])])


class Service:
    """Answers requests with the latest recognizer, and logs a line for each."""

    def __init__(self, recognizer: Recognizer, log: Callable[[str], None], log_words: bool = False):
        self._log, self._log_words = log, log_words
        self.use(recognizer)

    def use(self, recognizer: Recognizer) -> None:
        warm_up(recognizer.decoder)
        self.recognizer = recognizer

    def turns(self, samples: np.ndarray, known: Answers) -> list[Result]:
        """Return the turns that decide a request: one, unless sentences are spotted."""
        recognizer, mixed = self.recognizer, conform(samples)
        key = recognizer, *((p.first, p.samples.tobytes()) for p in phrases_of([mixed]))
        if key not in known:
            hearing, decoder = Hearing.of(mixed, recognizer.model), recognizer.decoder
            spotted = recognizer.decode_turns(hearing)
            known[key] = [*spotted] if decoder.options.spot else [request_result(decoder, hearing)]
        return known[key]

    def transcript(self, samples: np.ndarray, known: Answers | None = None) -> Transcript:
        """Return a request's sentence. It is one turn: if any of it is rejected, there is none."""
        began = time.monotonic()
        turns = self.turns(samples, known or {}) if samples.size else []
        accepted = [turn.best for turn in turns if turn.best]
        verdicts = "; ".join(map(self._verdict, turns)) or f"rejected: {Reason.NO_SPEECH}"
        seconds = samples.shape[-1] / RATE, time.monotonic() - began
        self._log("{} ({:.1f} s of audio, answered in {:.2f} s)".format(verdicts, *seconds))
        meanings = [{"intent": h.intent, "slots": h.slots, "error": h.error} for h in accepted]
        text = " ".join(written(each.tree) for each in accepted if each.tree)
        return Transcript(text, {"sentences": meanings}, self.recognizer.model.language)

    def _verdict(self, turn: Result) -> str:
        verdict = f"accepted: {turn.best.intent}" if turn.best else f"rejected: {turn.reason}"
        for first in turn.hypotheses[:1]:
            verdict += f", confidence {first.confidence:.2f}"
            verdict += f', {"nearest " * (not turn.best)}"{first.text}"' * self._log_words
        return verdict


async def _listen(uri: str, connect: Callable[..., None]) -> tuple[asyncio.Server, Path | None]:
    """Return the listener, and its file. Wyoming's own would delete whatever has that name."""
    scheme, _, name = uri.partition("://")
    if scheme.lower() == "unix":
        if (path := Path(name)).exists() and not path.is_socket():
            raise OSError("that exists, and is no socket")
        try:
            _, writer = await asyncio.open_unix_connection(path)
        except (FileNotFoundError, ConnectionRefusedError):  # A killed server leaves its socket.
            return await asyncio.start_unix_server(connect, path), path
        writer.close()
        raise OSError("another server is listening there")
    with contextlib.suppress(ValueError):
        address = urlsplit(uri)
        if address.scheme == "tcp" and address.hostname and address.port is not None:
            return await asyncio.start_server(connect, address.hostname, address.port), None
    raise RecognizerError(f"{uri}: write tcp://HOST:PORT or unix://PATH")


class _BoundedReader:
    """The library reads as many bytes as an event claims, and takes bad JSON for the end."""

    def __init__(self, reader: asyncio.StreamReader) -> None:
        self._reader, self._has_ended = reader, False

    async def event(self) -> Event | None:
        """Return the next event, or None if the client has left."""
        event = await async_read_event(cast(asyncio.StreamReader, self))
        if not event and not self._has_ended:
            raise RecognizerError(_NO_EVENT)
        return event

    async def readline(self) -> bytes:
        line = await self._reader.readline()
        self._has_ended = not line
        return line

    async def readexactly(self, count: int) -> bytes:
        if count > LARGEST_EVENT:
            raise RecognizerError(f"an event may hold {LARGEST_EVENT >> 20} MB at most")
        return await self._reader.readexactly(count)


class _Request:
    """The audio of one request, at 16 kHz. Its channels stay apart, to be mixed as a file's are."""

    def __init__(self, rate: int) -> None:
        check_rate(rate)
        self._rate, self._converter = rate, AudioChunkConverter(width=2)
        self._channels: list[tuple[Resampler, bytearray]] = []
        self._began, self._detector, self.answers = time.monotonic(), PhraseDetector(), Answers()

    def add(self, chunk: AudioChunk) -> bool:
        """Tell whether a phrase has ended, in audio that comes about as slowly as it is spoken."""
        if chunk.rate != self._rate:
            raise RecognizerError(f"the rate changed from {self._rate} Hz to {chunk.rate} Hz")
        if chunk.width not in (1, 2, 3, 4) or chunk.channels not in (1, 2):
            raise RecognizerError("audio must have 1 to 4 bytes a sample, and 1 or 2 channels")
        if len(chunk.audio) % (chunk.width * chunk.channels):
            raise RecognizerError("an audio chunk ends in the middle of a sample")
        if not self._channels:
            self._channels = [(Resampler(self._rate), bytearray()) for _ in range(chunk.channels)]
        if chunk.channels != len(self._channels):
            raise RecognizerError("the number of channels changed within a request")
        if len(self._channels[0][1]) / 4 / RATE + chunk.seconds > LONGEST_AUDIO:
            raise RecognizerError(f"a request may hold {LONGEST_AUDIO} s of audio at most")
        samples = np.frombuffer(self._converter.convert(chunk).audio, "<i2")
        for first, (resampler, held) in enumerate(self._channels):
            held.extend((new := resampler.feed(samples[first :: chunk.channels])).tobytes())
        if (seconds := self._detector.end / RATE) > _EARLY or not self._detector.feed(new):
            return False
        return time.monotonic() - self._began > seconds / 2

    def samples(self, finished: bool) -> np.ndarray:
        """Return a row for each channel."""
        for resampler, held in self._channels if finished else ():
            held.extend(resampler.finish().tobytes())
        return np.array([np.frombuffer(held, "f") for _, held in self._channels])


class Connection(AsyncEventHandler):
    """Answers a client until it leaves. One that breaks a limit or the protocol gets an error."""

    def __init__(
        self,
        service: Service,
        places: asyncio.Semaphore,
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
    ) -> None:
        super().__init__(reader, writer)
        self._service, self._places = service, places
        self._request: _Request | None = None
        self._owes_transcript = self._is_stopping = False

    async def run(self) -> None:
        with contextlib.closing(self.writer), contextlib.suppress(OSError):
            try:
                await self._serve()
            except RecognizerError as error:
                await self._send(Error(str(error)).event())
                # To close with data unread would reset the connection, and lose the error.
                self.writer.write_eof()
                async with asyncio.timeout(_LINGER):
                    while await self.reader.read(LARGEST_EVENT):
                        pass

    async def stop(self) -> None:
        """Close the connection, once the request that is under way has its transcript."""
        self._is_stopping = True
        if not self._owes_transcript:
            self.writer.close()

    async def handle_event(self, event: Event) -> bool:
        """Events of other types are ignored, as the protocol asks. `transcribe` sets nothing."""
        service = self._service
        if any(kind.is_type(event.type) for kind in (Transcribe, AudioStart, AudioChunk)):
            self._owes_transcript = True
        if Describe.is_type(event.type):
            await self._send(info(service.recognizer).event())
        elif Ping.is_type(event.type):
            await self._send(Pong(Ping.from_event(event).text).event())
        elif AudioStart.is_type(event.type):
            self._request = _Request(AudioStart.from_event(event).rate)
        elif AudioChunk.is_type(event.type):
            chunk = AudioChunk.from_event(event)
            request = self._request = self._request or _Request(chunk.rate)
            if request.add(chunk):
                with contextlib.suppress(RecognizerError):  # The whole may not have that fault.
                    await asyncio.to_thread(service.turns, request.samples(False), request.answers)
        elif AudioStop.is_type(event.type):
            request, self._request = self._request or _Request(RATE), None
            heard = await asyncio.to_thread(
                service.transcript, request.samples(True), request.answers
            )
            await self._send(heard.event())
            self._owes_transcript = False
        return self._owes_transcript or not self._is_stopping

    async def _serve(self) -> None:
        if self._places.locked():
            raise RecognizerError("the server has as many clients as it can take")
        reader = _BoundedReader(self.reader)
        async with self._places:
            try:
                while event := await asyncio.wait_for(reader.event(), PATIENCE):
                    if not await self.handle_event(event):
                        break
            except TimeoutError:
                raise RecognizerError(f"nothing came for {PATIENCE:g} s") from None
            except (EOFError, *_MALFORMED):
                raise RecognizerError(_NO_EVENT) from None

    async def _send(self, event: Event) -> None:
        try:
            await asyncio.wait_for(self.write_event(event), PATIENCE)
        except TimeoutError:  # Closing would wait for the client to read.
            self.writer.transport.abort()
            raise ConnectionAbortedError from None
