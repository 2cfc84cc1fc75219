import os
import sys
from pathlib import Path

import pytest

from recognizer import RecognizerError, Weights
from recognizer.cli import main
from recognizer.runtime.files import draft_of
from tests.disk import full_disk

SAMPLE = Path(__file__).parents[2] / "samples" / "coffee.flac"
HEARD = ["-m", "en-gmm", "--text", "a large latte", str(SAMPLE)]


@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        (["convert", "en/digits", "--to", "jsgf", "-o"], "a.gram"),
        (["draw", "en/digits", "-o"], "a.html"),
        (["align", *HEARD, "--textgrid"], "a.TextGrid"),
        (["prosody", *HEARD, "--plot"], "a.svg"),
    ],
)
def test_a_full_disk_leaves_the_old_file(tmp_path, monkeypatch, capsys, arguments, name):
    (path := tmp_path / name).write_text("old")
    monkeypatch.setattr(sys, "argv", ["recognizer", *arguments, str(path), "--overwrite"])
    with full_disk(20), pytest.raises(SystemExit) as stop:
        main()
    assert stop.value.code == 2 and f"{path}: " in capsys.readouterr().err
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_a_full_disk_leaves_no_weights(tmp_path):
    with full_disk(20), pytest.raises(RecognizerError, match="can't write"):
        Weights().save(tmp_path / "weights.json")
    assert not list(tmp_path.iterdir())


def test_links_modes_and_pipes_are_kept(tmp_path):
    real, link, pipe = (tmp_path / name for name in ("real", "link", "pipe"))
    real.touch(0o600)
    link.symlink_to(real)
    with draft_of(link) as draft:
        draft.write_text("new")
    assert (link.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (
        True,
        "new",
        0o600,
    )
    os.mkfifo(pipe)
    with draft_of(pipe) as draft:
        assert draft == pipe
