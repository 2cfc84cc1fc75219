"""The server, with the Wyoming library's own client."""

import asyncio
import re
import socket
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
import soxr
from wyoming.asr import Transcribe, Transcript
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.client import AsyncClient
from wyoming.error import Error
from wyoming.event import Event, async_read_event
from wyoming.info import Describe, Info

from recognizer import Recognizer, RecognizerError, server
from recognizer.audio import RATE
from recognizer.server import Service, serving
from tests.live_audio import GRAMMAR, SLOTS, TEXT, raw, said, spliced


@pytest.fixture(scope="module")
def coffee():
    return Recognizer(GRAMMAR, "en-gmm")


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@pytest.fixture
def served(coffee, port, caplog):
    """Run a client against a new server, which must then still answer, and have logged nothing."""

    async def run(client):
        async with serving(Service(coffee, [].append), uri := f"tcp://127.0.0.1:{port}"):
            answer = await asyncio.wait_for(client(uri), 60)
            assert Info.is_type((await ask(uri, Describe().event())).type)
        assert not caplog.records
        return answer

    return lambda client: asyncio.run(run(client))


async def ask(uri, *events):
    async with AsyncClient.from_uri(uri) as client:
        for event in events:
            await client.write_event(event)
        return await client.read_event()


def request(samples, rate=RATE, gains=(1,)):
    audio = raw(np.outer(soxr.resample(samples, RATE, rate), gains).ravel())
    form = rate, 2, len(gains)
    chunks = (AudioChunk(*form, audio[at : at + 2048]) for at in range(0, len(audio), 2048))
    events = Transcribe(language="en"), AudioStart(*form), *chunks, AudioStop()
    return [each.event() for each in events]


def test_it_describes_itself(served):
    (program,) = Info.from_event(served(lambda uri: ask(uri, Describe().event()))).asr
    assert program.installed
    assert [(model.name, model.languages) for model in program.models] == [("coffee", ["en"])]


def test_clients_are_served_at_once_and_a_rejection_is_empty(served):
    order = spliced(0.5, said(), 0.5)
    requests = (
        request(order),
        request(order, 44100, (1, 1)),
        request(order[::-1]),
        request(order[:0]),
    )
    answers = served(lambda uri: asyncio.gather(*(ask(uri, *each) for each in requests)))
    transcripts = list(map(Transcript.from_event, answers))
    assert [each.text for each in transcripts] == [TEXT, TEXT, "", ""]
    assert transcripts[0].context == {
        "sentences": [{"intent": "order", "slots": SLOTS, "error": None}]
    }


@pytest.mark.parametrize("pause", [1.2, 6])
def test_a_request_is_one_turn(pause):
    recognizer, other = Recognizer(GRAMMAR), said()[::-1]
    scenes = (
        (said(), pause, other),
        (other, pause, said()),
        (said(), pause, said()),
        (said(), pause),
    )
    texts = [
        Service(recognizer, [].append).transcript(spliced(0.5, *each, 0.5)).text for each in scenes
    ]
    assert texts == ["", "", "", TEXT]


@pytest.mark.parametrize("more", [(), (1.0, said()[::-1], 0.1)], ids=["ended", "going on"])
@pytest.mark.parametrize("pace", [0, 2], ids=["at once", "as spoken"])
def test_audio_that_comes_as_it_is_spoken_is_decoded_in_its_pauses(served, monkeypatch, pace, more):
    decoded, decode, add, clock = [], server.request_result, server._Request.add, [0.0]

    def adding(self, chunk):
        clock[0] += pace * chunk.seconds
        return add(self, chunk)

    def decoding(decoder, hearing):
        decoded.append(hearing.end)
        return decode(decoder, hearing)

    monkeypatch.setattr(server, "time", SimpleNamespace(monotonic=lambda: clock[0]))
    monkeypatch.setattr(server._Request, "add", adding)
    monkeypatch.setattr(server, "request_result", decoding)
    events = request(samples := spliced(0.5, said(), *(more or [1.0])))
    answer = Transcript.from_event(served(lambda uri: ask(uri, *events)))
    assert answer.text == ("" if more else TEXT)
    assert (decoded[0] < len(samples)) == bool(pace)
    assert (decoded[-1] == len(samples)) == bool(more or not pace)


@pytest.mark.parametrize("gains", [(1, -1), (0, 1), (-0.5, 0.5)])
def test_channels_are_mixed_as_those_of_a_file(served, gains):
    events = request(spliced(0.5, said(), 0.5), 48000, gains)
    assert Transcript.from_event(served(lambda uri: ask(uri, *events))).text == TEXT


def test_the_channels_of_a_request_may_not_change(served):
    events = [AudioChunk(RATE, 2, channels, bytes(8)).event() for channels in (1, 2)]
    assert "channels changed" in Error.from_event(served(lambda uri: ask(uri, *events))).text


@pytest.mark.parametrize(
    ("event", "complaint"),
    [
        (AudioStart(0, 2, 1).event(), "sample rate"),
        (AudioChunk(RATE, 0, 1, b"ab").event(), "bytes a sample"),
        (AudioChunk(RATE, 2, 1, b"abc").event(), "middle of a sample"),
        (AudioChunk(4000, 1, 1, bytes(4000 * 121)).event(), "120 s"),
        (Event("audio-chunk", {"rate": RATE}), "well-formed"),
    ],
)
def test_unusable_audio_gets_an_error(served, event, complaint):
    assert complaint in Error.from_event(served(lambda uri: ask(uri, event))).text


@pytest.mark.parametrize(
    ("sent", "complaint"),
    [
        (b"hello\n", "well-formed"),
        (b'{"type": "describe"\n', "well-formed"),
        (b"\xff\xfe\xfd\n", "well-formed"),
        (b'{"type": "describe", "data_length": 3}\n{{{', "well-formed"),
        pytest.param(b"x" * 3_000_000, "well-formed", id="endless line"),
        (b"[1, 2]\n", "well-formed"),
        (b'{"type": "audio-chunk", "payload_length": "many"}\n', "well-formed"),
        (b'{"type": "audio-chunk", "payload_length": 99999999999}\n', "4 MB"),
        (b'{"type": "audio-chunk", "payload_length": 10}\nabc', "nothing came"),
        (b'{"type": "ping", "data": {"text": "\\ud800"}}\n', "well-formed"),
        (b'{"type": "unheard-of"}\n', "nothing came"),
    ],
)
def test_nonsense_and_stalls_end_only_that_connection(served, port, monkeypatch, sent, complaint):
    monkeypatch.setattr("recognizer.server.PATIENCE", 0.3)

    async def client(_):
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        writer.write(sent)
        answer = await async_read_event(reader)
        assert await reader.read() == b""
        writer.close()
        return answer

    assert complaint in Error.from_event(served(client)).text


def test_a_client_that_vanishes_frees_its_place(served, port, monkeypatch):
    monkeypatch.setattr("recognizer.server.MOST_CLIENTS", 1)

    async def client(uri):
        _, writer = await asyncio.open_connection("127.0.0.1", port)
        writer.write(b'{"type": "audio-chunk", "payload_length": 10}\nabc')
        refusal = await ask(uri)
        writer.transport.abort()
        await asyncio.sleep(0.1)
        return refusal

    assert "as many clients" in Error.from_event(served(client)).text


def test_an_unusable_address_is_refused_and_no_file_is_lost(coffee, tmp_path):
    async def serve(uri):
        async with serving(Service(coffee, [].append), uri):
            pass

    (notes := tmp_path / "notes").write_text("mine")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        busy = f"tcp://127.0.0.1:{taken.getsockname()[1]}"
        for uri in (f"unix://{notes}", f"unix://{notes}/below", busy, "tcp://127.0.0.1", "10300"):
            with pytest.raises(RecognizerError, match=r"can't listen|write tcp"):
                asyncio.run(serve(uri))
    assert notes.read_text() == "mine"


def test_a_dead_servers_socket_is_reused_and_a_live_ones_is_left(coffee, tmp_path):
    async def serve_twice(uri):
        async with serving(Service(coffee, [].append), uri):
            with pytest.raises(RecognizerError, match="another server is listening"):
                async with serving(Service(coffee, [].append), uri):
                    pass
            return await ask(uri, Describe().event())

    with socket.socket(socket.AF_UNIX) as dead:
        dead.bind(f"{tmp_path}/s")
    assert Info.is_type(asyncio.run(serve_twice(f"unix://{tmp_path}/s")).type)


@pytest.mark.parametrize("sent", [1, 20, None])
def test_a_stopping_server_finishes_requests_and_leaves_its_successor_alone(coffee, tmp_path, sent):
    uri, events = f"unix://{tmp_path}/s", request(spliced(0.5, said(), 0.5))

    async def restart():
        first = serving(Service(coffee, [].append), uri)
        await first.__aenter__()
        async with AsyncClient.from_uri(uri) as busy, AsyncClient.from_uri(uri) as idle:
            await idle.write_event(Describe().event())
            await idle.read_event()
            for event in events[:sent]:
                await busy.write_event(event)
            stopped = asyncio.create_task(first.__aexit__(None, None, None))
            assert await idle.read_event() is None
            async with serving(Service(coffee, [].append), uri):
                for event in events[sent or len(events) :]:
                    await busy.write_event(event)
                assert Transcript.from_event(await busy.read_event()).text == TEXT
                await stopped
                assert Info.is_type((await ask(uri, Describe().event())).type)

    asyncio.run(asyncio.wait_for(restart(), 60))


def test_the_command_keeps_its_socket_and_finishes_a_request_when_it_is_stopped(tmp_path):
    uri, events = f"unix://{tmp_path}/s", request(spliced(0.5, said(), 0.5))
    command = [sys.executable, "-m", "recognizer", "serve", "-g", GRAMMAR, "-m", "en-gmm"]
    command += ["--uri", uri]

    async def interrupted(child):
        async with AsyncClient.from_uri(uri) as client:
            for event in [*events[:20], Describe().event()]:
                await client.write_event(event)
            await client.read_event()
            child.terminate()
            while (tmp_path / "s").exists():
                await asyncio.sleep(0.01)
            for event in events[20:]:
                await client.write_event(event)
            return await client.read_event()

    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as child:
        try:
            assert f"Listening at {uri}\n" in child.stderr
            second = subprocess.run(command, capture_output=True, text=True, timeout=120)
            answer = asyncio.run(asyncio.wait_for(interrupted(child), 60))
            assert child.wait(60) == 0
            assert re.fullmatch(r"accepted: order, confidence [^\n]*\n", child.stderr.read())
        finally:
            child.kill()
    assert (second.returncode, "another server" in second.stderr) == (2, True)
    assert Transcript.from_event(answer).text == TEXT
