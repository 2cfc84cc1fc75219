"""Damaged events, sent to a Wyoming server of our own on a socket in the scratch folder.

The server must log no exception, and must answer the next client.
"""

import asyncio
import contextlib
import json
import random
from pathlib import Path
from typing import Any

from wyoming.event import async_read_event

from recognizer import RecognizerError
from recognizer.server import Service, serving
from tests.fuzz.damage import damage, damage_value
from tests.fuzz.samples import coffee, speech

_FORM = {"rate": 16000, "width": 2, "channels": 1, "timestamp": 0}
_DESCRIBE = b'{"type": "describe"}\n'


def attempt(seed: int, folder: Path) -> None:
    send(_request(random.Random(seed)), folder)


def send(sent: bytes, folder: Path) -> None:
    """Start a server and send it some bytes. Raise its refusal, if that is how it ends."""
    answers = asyncio.run(_answers_to(sent, folder))
    if not answers or answers[-1].type == "error":
        raise RecognizerError(answers[-1].data["text"] if answers else "the client was dropped")


async def _answers_to(sent: bytes, folder: Path) -> list[Any]:
    logged, path = [], folder / "socket"
    asyncio.get_running_loop().set_exception_handler(lambda _, context: logged.append(context))
    async with serving(Service(coffee(), [].append), f"unix://{path}"):
        answers = await _exchange(sent, path)
        assert [each.type for each in await _exchange(_DESCRIBE, path)] == ["info"]
    assert not logged, logged
    return answers


async def _exchange(sent: bytes, path: Path) -> list[Any]:
    reader, writer = await asyncio.open_unix_connection(path)
    answers = []
    with contextlib.closing(writer), contextlib.suppress(ConnectionError):
        writer.write(sent)
        writer.write_eof()
        while event := await async_read_event(reader):
            answers.append(event)
    return answers


def _request(rng: random.Random) -> bytes:
    audio = (speech()[4000:12_000] * 32767).astype("<i2").tobytes()
    events = [
        ({"type": "ping", "data": {"text": "hello"}}, b""),
        ({"type": "transcribe", "data": {"language": "en"}}, b""),
        ({"type": "audio-start", "data": _FORM}, b""),
        *[({"type": "audio-chunk", "data": _FORM, "payload_length": len(audio)}, audio)] * 2,
        ({"type": "audio-stop", "data": {}, "data_length": 2}, b"{}"),
    ]
    lines = [json.dumps(header).encode() + b"\n" + payload for header, payload in events]
    header, payload = events[at := rng.randrange(len(events))]
    if rng.random() < 0.7:
        lines[at] = json.dumps(damage_value(header, rng)).encode() + b"\n" + payload
    else:
        lines[at] = rng.choice([damage(json.dumps(header), rng) + b"\n" + payload, lines[at][:-1]])
    return b"".join(rng.sample(lines, len(lines)) if rng.random() < 0.1 else lines)
