"""`recognizer serve`, once it has started, as the Wyoming library's client keeps it busy."""

import asyncio
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import soundfile
from wyoming.asr import Transcribe, Transcript
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.client import AsyncClient

from eval.speed import inputs as sizes
from eval.speed.growth import Timing
from eval.speed.inputs import AN4, Inputs
from eval.speed.process import RECOGNIZER, Cost, cost_of
from recognizer.audio import RATE

_CHUNK = 1024  # samples, as Home Assistant sends them
_MOST_CLIENTS = 13


def timings(inputs: Inputs, wanted: Callable[[str], object]) -> Iterator[Timing]:
    recordings = [each.audio for each in inputs.utterances]
    for name, size, grammar, files, clients in (
        ("One client", sizes.RECORDINGS, AN4, recordings, 1),
        (f"{_MOST_CLIENTS} clients at once", sizes.RECORDINGS, AN4, recordings, _MOST_CLIENTS),
        ("One request", sizes.SENTENCE, inputs.orders_grammar, [inputs.orders], 1),
    ):
        if wanted(name):
            yield Timing(name, size, _cost(inputs.folder, grammar, files, clients))


def _cost(folder: Path, grammar: str | Path, files: Sequence[Path], clients: int) -> Cost:
    uri = f"unix://{folder / 'server.socket'}"
    requests = [soundfile.read(file, dtype="int16")[0] for file in files]
    command = [sys.executable, *RECOGNIZER, "serve", "-g", grammar, "--uri", uri]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            next(line for line in server.stderr if "Listening" in line)
            asyncio.run(ask(uri, [requests[0][: 2 * RATE]]))  # loads the network
            return cost_of(lambda: asyncio.run(_ask_at_once(uri, requests, clients)), server.pid)
        finally:
            server.terminate()


async def _ask_at_once(uri: str, requests: Sequence[np.ndarray], clients: int) -> None:
    await asyncio.gather(*(ask(uri, requests[first::clients]) for first in range(clients)))


async def ask(
    uri: str, requests: Sequence[np.ndarray], paced: bool = False
) -> list[tuple[str, float]]:
    """Return each transcript, and the wait for it from the audio's end.

    Audio that is not `paced`, as a microphone gives it, ends when its first chunk is sent.
    """
    answers = []
    for samples in requests:
        async with AsyncClient.from_uri(uri) as client:
            for message in (Transcribe(), AudioStart(RATE, 2, 1)):
                await client.write_event(message.event())
            due = time.monotonic()
            for part in np.split(samples, range(_CHUNK, len(samples), _CHUNK)):
                due += paced * len(part) / RATE
                await asyncio.sleep(due - time.monotonic())
                await client.write_event(AudioChunk(RATE, 2, 1, part.tobytes()).event())
            await client.write_event(AudioStop().event())
            answer = await client.read_event()
        answers.append((Transcript.from_event(answer).text, time.monotonic() - due))
    return answers
