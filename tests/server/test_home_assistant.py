"""`serve --home-assistant`, against a mock on loopback."""

import asyncio
import http
import logging
import os
import socket
import subprocess
import sys
import threading

import pytest
from websockets.sync.server import serve
from wyoming.asr import Transcript

from eval.home.instance import TOKEN, Mock
from recognizer import RecognizerError, TextParser
from recognizer.cli import reloading
from recognizer.grammar.meaning.slots import written
from recognizer.home_assistant import Instance
from tests.live_audio import said, spliced
from tests.server.test_wyoming import ask, request

CUSTOM = """\
language: en
intents:
  Order:
    data:
      - sentences: ["can i have a large {name} with {kind} milk"]
lists:
  kind: {wildcard: true}
"""


@pytest.fixture
def mock():
    entities = {
        "light.a": "Mr. Glow (left)",
        "light.b": "Old Name",
        "light.c": "Secret Lamp",
        "switch.latte": "",
        "fan.d": "风扇",
    }
    aliases = {"light.a": [None, "Reading Light"], "light.b": ["New Name"], "light.c": [None]}
    places = {"Lounge": ["Den"]}, {"Upper Level": ["Upstairs"]}
    return Mock("en-GB", entities, *places, aliases, {"light.c"}, ["beam {who} up"])


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def test_the_grammar_has_what_is_exposed(mock, caplog):
    caplog.set_level(logging.DEBUG, "websockets.client")
    with mock.running() as url:
        parse = TextParser(Instance(url).home(TOKEN).grammar()).parse
    assert not caplog.records
    assert written(parse("turn on mr glow left").tree) == "turn on Mr. Glow (left)"
    assert parse("turn on the reading light").slots == {"name": "Reading Light"}
    assert parse("turn on new name").slots == {"name": "New Name"}
    assert parse("turn on latte").slots == {"name": "latte"}
    assert parse("turn on the den lights").slots == {"area": "Den", "domain": "light"}
    assert parse("turn on the upstairs lights").slots["floor"] == "Upper Level"
    assert parse("beam us all up").slots == {"who": "us all"}
    for text in ("turn on old name", "turn on the secret lamp", "lock the reading light"):
        assert not parse(text).accepted


def test_an_older_instance_has_aliases_beside_the_name(mock):
    mock.aliases = {"light.b": ["New Name"]}
    with mock.running() as url:
        names = [each["out"] for each in Instance(url).home(TOKEN).lists["name"]["values"]]
    assert {"Old Name", "New Name"} <= set(names)


def test_changes_are_followed_and_failures_change_nothing(
    mock, port, tmp_path, monkeypatch, capsys
):
    for name in ("CHECK_SECONDS", "ASK_SECONDS"):
        monkeypatch.setattr(reloading, name, 0)
    (token := tmp_path / "token").write_text(f"{TOKEN}\r\n")
    (folder := tmp_path / "custom_sentences" / "en").mkdir(parents=True)
    with mock.running(port) as url:
        reloader = reloading.HomeReloader(url, token, None, str(folder.parent), None, lexicon=())
        assert reloader.changed() is None
        mock.entities["light.e"] = "Lava Lamp"
        assert reloader.changed().parse("turn on the lava lamp").accepted
        (folder / "order.yaml").write_text(CUSTOM)
        assert reloader.changed().parse("can i have a large latte with no milk").intent == "Order"
        (folder / "order.yaml").write_text(CUSTOM.replace("{kind}", "{kind"))
        assert reloader.changed() is None
        mock.token = "another"
        assert reloader.changed() is reloader.changed() is None
    assert reloader.changed() is None
    mock.token, mock.hidden = TOKEN, set()
    (folder / "order.yaml").unlink()
    with mock.running(port):
        assert reloader.changed().parse("turn on the secret lamp").accepted
    log = capsys.readouterr().err
    for line in ("order.yaml:5:21: error", "refuses the token", "can't be reached", "answers."):
        assert log.count(line) == 1
    assert TOKEN not in log


def test_a_redirection_gets_no_token(mock):
    with mock.running() as url:

        def redirect(connection, _):
            response = connection.respond(http.HTTPStatus.FOUND, "")
            response.headers["Location"] = url.replace("http", "ws") + "/api/websocket"
            return response

        with serve(print, "127.0.0.1", 0, process_request=redirect) as other:
            threading.Thread(target=other.serve_forever, daemon=True).start()
            with pytest.raises(RecognizerError, match="Home Assistant at"):
                Instance(f"http://127.0.0.1:{other.socket.getsockname()[1]}").home(TOKEN)


@pytest.mark.parametrize("reply", [None, 5, [5], {"language": 5}, [{"name": None}]])
@pytest.mark.parametrize("command", Mock("en", {}).results([]))
def test_a_strange_reply_is_an_error(mock, monkeypatch, command, reply):
    results = mock.results
    monkeypatch.setattr(mock, "results", lambda ids: results(ids) | {command: reply})
    with mock.running() as url, pytest.raises(RecognizerError, match="as its API says"):
        Instance(url).home(TOKEN)


@pytest.mark.parametrize("url", ["homeassistant.local:8123", "http://", "http://a:b", "ftp://a"])
def test_an_address_is_checked(url):
    with pytest.raises(RecognizerError, match="write the address as in"):
        Instance(url)


@pytest.mark.parametrize("words", [[], ["--log-words"]])
def test_the_command_waits_for_the_instance_and_logs_each_verdict(mock, port, tmp_path, words):
    (custom := tmp_path / "order.yaml").write_text(CUSTOM)
    uri, url = f"unix://{tmp_path}/s", f"http://127.0.0.1:{port}"
    program = "from recognizer.cli import main, reloading; reloading.ASK_SECONDS = 0.1; main()"
    command = [sys.executable, "-c", program, "serve", "--home-assistant", url, "-g", custom]
    environment = os.environ | {"HOME_ASSISTANT_TOKEN": TOKEN}
    order = spliced(0.5, said("can i have a large latte with oat milk"), 0.5)
    with subprocess.Popen(
        [*command, "--uri", uri, *words], stderr=subprocess.PIPE, text=True, env=environment
    ) as server:
        try:
            assert "can't be reached" in server.stderr.readline()
            with mock.running(port):
                next(line for line in server.stderr if "Listening" in line)
                answers = [asyncio.run(ask(uri, *request(each))) for each in (order, order[::-1])]
        finally:
            server.terminate()
        log = [line for line in server.stderr if "of audio" in line]
    texts = [Transcript.from_event(each).text for each in answers]
    assert texts == ["can i have a large latte with oat milk", ""]
    assert [line.split(":")[0] for line in log] == ["accepted", "rejected"]
    assert ("oat milk" in log[0]) == bool(words)
