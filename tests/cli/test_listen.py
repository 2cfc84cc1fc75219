"""`recognizer listen` and the voice application, on pipes, a terminal and a virtual microphone."""

import itertools
import json
import os
import pty
import re
import select
import signal
import subprocess
import sys
from subprocess import PIPE

import pytest

from recognizer.audio.live import microphone, standard_input
from recognizer.cli import reloading
from recognizer.errors import AudioError
from tests.live_audio import GRAMMAR, SLOTS, TEXT, raw, said, spliced, with_microphone

LISTEN = [sys.executable, "-m", "recognizer", "listen", "-g", GRAMMAR, "-m", "en-gmm"]


def test_ctrl_c_finishes_the_turn_of_a_stalled_pipe():
    with subprocess.Popen([*LISTEN, "--json", "--partial", "-"], stdin=PIPE, stdout=PIPE) as child:
        child.stdin.write(raw(spliced(1, said(), 0.2)) + b"\0")
        child.stdin.flush()
        assert TEXT.startswith(json.loads(child.stdout.readline())["partial"][:3])
        child.send_signal(signal.SIGINT)
        last = json.loads(child.stdout.readlines()[-1])
        assert child.wait() == 0
    assert last["hypotheses"][0]["slots"] == SLOTS
    assert last["decided"] > last["hypotheses"][0]["words"][-1]["start"]


def test_a_microphone_is_shown_at_a_terminal(tmp_path):
    environment = with_microphone(tmp_path, spliced(1, said(), 5)) | {"TERM": "xterm"}
    ours, theirs = pty.openpty()
    with subprocess.Popen(LISTEN, stdout=theirs, stderr=theirs, env=environment) as child:
        shown = b""
        while b"confidence" not in shown and select.select([ours], [], [], 60)[0]:
            shown += os.read(ours, 4096)
        child.kill()
    os.close(ours)
    os.close(theirs)
    shown = shown.decode(errors="replace")
    assert re.search("█+·+ can i have", shown)
    assert f"slots: {json.dumps(SLOTS)}" in shown


def test_a_missing_microphone_is_explained(tmp_path):
    done = subprocess.run(LISTEN, capture_output=True, text=True, env=with_microphone(tmp_path))
    assert done.returncode == 2
    assert "there is no microphone; connect one" in done.stderr


def test_an_input_that_fails_is_not_waited_for(tmp_path, monkeypatch):
    with (tmp_path / "unreadable").open("w") as file:
        monkeypatch.setattr(sys, "stdin", file)
        with standard_input(16000) as audio, pytest.raises(AudioError, match="input stopped"):
            list(itertools.islice(audio, 50))


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "sounddevice", None)
    with pytest.raises(AudioError, match=r"pip install 'interpausal-recognizer\[live\]'"):
        microphone()


def test_an_edit_is_reloaded_and_a_faulty_one_is_not(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(reloading, "CHECK_SECONDS", 0)
    grammar = tmp_path / "coffee.gram"
    grammar.write_text(GRAMMAR.read_text())
    os.utime(grammar, (0, 0))
    reloader = reloading.Reloader(str(grammar), "en-gmm", lexicon=())
    stream = reloader.recognizer.stream()
    assert reloader.changed() is None
    grammar.write_text("#JSGF V1.0; grammar coffee; public <a> = <b>;")
    assert reloader.changed() is None
    assert "stays as it was" in capsys.readouterr().err
    grammar.unlink()
    assert reloader.changed() is None
    grammar.write_text(GRAMMAR.read_text().replace("{size}", "{cup}"))
    stream.use(reloader.changed().decoder)
    assert stream.feed(spliced(1, said(), 1))[0].best.slots["cup"] == "large"
    assert reloader.changed() is None
