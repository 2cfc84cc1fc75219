import importlib
import sys
import threading

import numba
import pytest
from numba.core import event

from recognizer.runtime import kernels as kernel
from tests.disk import full_disk

HEAD = "from recognizer.runtime.kernels import kernel\n"


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Return a kernel as a new process would find it. It calls one in another file."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")

    def start(value=1):
        (tmp_path / "lower.py").write_text(f"{HEAD}@kernel\ndef low(): return {value}")
        (tmp_path / "upper.py").write_text(
            f"{HEAD}from lower import low\n@kernel\ndef up(): return low()"
        )
        for name in ("lower", "upper"):
            sys.modules.pop(name, None)
            kernel._fingerprints.pop(name, None)
        importlib.invalidate_caches()
        return importlib.import_module("upper").up

    return start


def outcome(up):
    with event.install_recorder("numba:compile") as compilations:
        return up(), "compiled" if compilations.buffer else "loaded"


def test_a_kernel_is_kept_until_one_that_it_calls_changes(start):
    outcomes = [outcome(start(value)) for value in (1, 1, 2)]
    assert outcomes == [(1, "compiled"), (1, "loaded"), (2, "compiled")]


def test_a_disk_that_fills_after_the_index_never_brings_back_old_code(start, tmp_path):
    start(1)()
    changed = start(2)
    with full_disk(max(path.stat().st_size for path in tmp_path.rglob("*.nbi")) + 100):
        assert changed() == 2
    assert outcome(start(2)) == (2, "compiled")


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
def test_damaged_files_are_replaced(start, tmp_path, pattern):
    start()()
    for path in tmp_path.rglob(pattern):
        path.write_bytes(path.read_bytes()[:40])
    assert [outcome(start()) for _ in range(2)] == [(1, "compiled"), (1, "loaded")]


def test_the_home_folder_stands_in_for_the_install_and_neither_is_needed(
    start, tmp_path, monkeypatch
):
    # Modes don't hold root back, but a file in a folder's place does.
    (tmp_path / "__pycache__").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "home"))
    assert [outcome(start())[1] for _ in range(2)] == ["compiled", "loaded"]
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "__pycache__"))
    assert outcome(start()) == (1, "compiled")


@pytest.mark.parametrize(("patience", "lines"), [(0, 1), (60, 0)])
def test_only_a_real_wait_is_announced_and_once(start, monkeypatch, capsys, patience, lines):
    dispatcher = numba.njit(start().__wrapped__)
    monkeypatch.setattr(kernel, "_PATIENCE_SECONDS", patience)
    announcer, running = kernel._Announcer(), set(threading.enumerate())
    compiling = event.Event("numba:compile", event.EventStatus.START, {"dispatcher": dispatcher})
    for _ in range(2):
        announcer.on_start(compiling)
        for timer in set(threading.enumerate()) - running:
            timer.join(0 if patience else None)
        announcer.on_end(compiling)
    assert capsys.readouterr().err.count("Compiling the search") == lines


def test_kernels_leave_the_settings_of_numba_alone(start):
    before = dict(vars(numba.config))
    assert start()() == 1
    assert vars(numba.config) == before
