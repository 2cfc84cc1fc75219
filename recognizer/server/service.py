"""The speech-to-text service: what it says of itself, its transcripts, and where it listens."""

import asyncio
import contextlib
import functools
import importlib.metadata
from collections.abc import AsyncIterator
from pathlib import Path

import numpy as np
from wyoming.asr import Transcript
from wyoming.info import AsrModel, AsrProgram, Attribution, Info
from wyoming.server import AsyncServer, AsyncStdioServer, AsyncUnixServer

from recognizer.api import Recognizer
from recognizer.decoding.stream import warm_up
from recognizer.errors import RecognizerError
from recognizer.server.connection import Connection

MOST_CLIENTS = 32
_NAME = "interpausal-recognizer"


@contextlib.asynccontextmanager
async def serving(recognizer: Recognizer, uri: str) -> AsyncIterator[None]:
    """Answer clients at `tcp://HOST:PORT` or `unix://PATH`, for as long as the block runs."""
    server, places = _server(uri), asyncio.Semaphore(MOST_CLIENTS)
    warm_up(recognizer.decoder)
    transcribe = functools.partial(transcript, recognizer)
    try:
        await server.start(functools.partial(Connection, info(recognizer), transcribe, places))
    except OSError as error:
        raise RecognizerError(f"can't listen at {uri}: {error.strerror or error}") from None
    try:
        yield
    finally:
        await server.stop()


def info(recognizer: Recognizer) -> Info:
    version, maker = importlib.metadata.version(_NAME), Attribution(_NAME, "")
    files, language = recognizer.grammar.files, recognizer.model.language
    name, languages = files[0].stem if files else "grammar", [language] if language else []
    model = AsrModel(name, maker, True, f"The sentences of {name}", version, languages)
    about = "Recognises spontaneous speech with a grammar"
    return Info(asr=[AsrProgram(_NAME, maker, True, about, version, [model])])


def transcript(recognizer: Recognizer, samples: np.ndarray) -> Transcript:
    """Return the accepted sentences of a request. The text is empty if there is none."""
    turns = recognizer.decode_turns(samples) if len(samples) else ()
    accepted = [turn.best for turn in turns if turn.best]
    meanings = [
        {"intent": each.intent, "slots": each.slots, "error": each.error} for each in accepted
    ]
    text = " ".join(each.text for each in accepted)
    return Transcript(text, {"sentences": meanings}, recognizer.model.language)


def _server(uri: str) -> AsyncServer:
    server = None
    with contextlib.suppress(ValueError):
        server = AsyncServer.from_uri(uri)
    if server is None or isinstance(server, AsyncStdioServer):
        raise RecognizerError(f"{uri}: write tcp://HOST:PORT or unix://PATH")
    if isinstance(server, AsyncUnixServer):
        # The library takes a relative path's first part for a host, and deletes what is there.
        path = server.socket_path = Path(uri.partition("://")[2])
        if path.exists() and not path.is_socket():
            raise RecognizerError(f"can't listen at {uri}: that exists, and is no socket")
    return server
