import gc

from recognizer import Recognizer
from recognizer.workbench.check import check


def test_the_library_leaves_the_garbage_collector_alone(tmp_path, monkeypatch):
    calls = []
    for name in ("disable", "enable", "freeze", "unfreeze", "set_threshold"):
        monkeypatch.setattr(gc, name, lambda *_, name=name: calls.append(name))
    (tmp_path / "go.gram").write_text("#JSGF V1.0; grammar go; public <go> = go | stop;")
    assert check(tmp_path / "go.gram").errors == 0
    Recognizer(tmp_path / "go.gram", "en-gmm")
    assert calls == []
