import importlib
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

from recognizer import Recognizer, RecognizerError
from recognizer.decoding import rehearsals
from recognizer.runtime import compiler, compilers, kernels, machine_code
from recognizer.runtime.kernels import kernel
from tests.disk import full_disk

SAMPLE = Path(__file__).parents[2] / "samples" / "coffee.flac"
HEAD = "from recognizer.runtime.kernels import kernel\n"


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Call a kernel as a new process would. It calls one in another file."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    monkeypatch.setenv("RECOGNIZER_CACHE", str(tmp_path / "home"))
    compiled = []

    def compile_here(*request):
        compiled.append(request)
        return compiler.compile_kernel(*request)

    monkeypatch.setattr(compilers, "compile_apart", compile_here)  # which is quicker
    machine_code._say.cache_clear()

    def run(value=1):
        (tmp_path / "lower.py").write_text(f"{HEAD}@kernel\ndef low() -> int: return {value}")
        (tmp_path / "upper.py").write_text(
            f"{HEAD}from lower import low\n@kernel\ndef up() -> int: return low()"
        )
        for name in ("lower", "upper"):
            sys.modules.pop(name, None)
            kernels._fingerprints.pop(name, None)
        importlib.invalidate_caches()
        compiled.clear()
        return importlib.import_module("upper").up(), "compiled" if compiled else "loaded"

    return run


def test_a_kernel_is_kept_until_one_that_it_calls_changes(run):
    assert [run(value) for value in (1, 1, 2)] == [(1, "compiled"), (1, "loaded"), (2, "compiled")]


def test_a_full_disk_never_brings_back_old_code(run, capsys):
    run(1)
    with full_disk(200):
        assert run(2) == (2, "compiled")
    assert "NUMBA_CACHE_DIR" in capsys.readouterr().err
    assert run(2) == (2, "compiled")


@pytest.mark.parametrize("kept", [0, 40, -3])
def test_damaged_files_are_replaced(run, tmp_path, kept):
    run()
    (path,) = tmp_path.rglob("*.o.gz")
    path.write_bytes(path.read_bytes()[:kept])
    assert [run() for _ in range(2)] == [(1, "compiled"), (1, "loaded")]


def test_the_home_folder_stands_in_for_the_install_and_neither_is_needed(
    run, tmp_path, monkeypatch
):
    # Modes don't hold root back, but a file in a folder's place does.
    (tmp_path / "__pycache__").touch()
    assert [run()[1] for _ in range(2)] == ["compiled", "loaded"]
    monkeypatch.setenv("RECOGNIZER_CACHE", str(tmp_path / "__pycache__"))
    assert run() == (1, "compiled")


@pytest.mark.parametrize(("patience", "lines"), [(0, 1), (60, 0)])
def test_only_a_real_wait_is_announced_and_once(run, monkeypatch, capsys, patience, lines):
    monkeypatch.setattr(machine_code, "_PATIENCE_SECONDS", patience)
    run(1), run(2)
    assert capsys.readouterr().err.count("Compiling the search") == lines


def test_a_later_run_does_without_numba(tmp_path):
    (tmp_path / "loops.py").write_text(f"{HEAD}@kernel\ndef twice(n: int) -> int: return 2 * n")
    program = "import sys, loops; print(loops.twice(21), 'numba' in sys.modules)"
    start = f"import sys; sys.path.append({str(tmp_path)!r}); {program}"
    without_compilers = f"import subprocess; subprocess.Popen = None; {start}"
    for code in (start, without_compilers):
        assert subprocess.check_output([sys.executable, "-c", code], text=True) == "42 False\n"


def test_code_is_never_stored_under_an_older_source(run, tmp_path):
    run()
    upper = sys.modules["upper"]
    with pytest.raises(ValueError, match="source has changed"):
        compiler.compile_kernel(upper.up, (tuple,), "older")


def test_rehearsals_run_only_while_something_is_compiled(run):
    threads = []
    for expected in ("compiled", "loaded"):
        with kernels.rehearsing(lambda: threads.append(threading.current_thread())):
            assert run() == (1, expected)
    assert len(threads) == 1 and threads[0] is not threading.current_thread()


def test_rehearsals_call_for_the_code_that_decoding_calls_for(monkeypatch):
    recognizer, flatten, layouts = Recognizer(SAMPLE.with_suffix(".gram")), kernels._flatten, set()
    hearing = recognizer.hear(SAMPLE)

    def noting(*arguments):
        if (layout := flatten(*arguments))[0] is tuple:
            layouts.add(layout)
        return layout

    monkeypatch.setattr(kernels, "_flatten", noting)
    recognizer.decode(hearing)
    needed = layouts.copy()
    layouts.clear()
    monkeypatch.setattr(rehearsals, "rehearsing", lambda *tasks: [task() for task in tasks])
    decoder = recognizer.decoder
    rehearsals.compiling_ahead(decoder.searcher, decoder.frames(hearing).emissions)
    assert len(layouts) == 4 and layouts < needed


def test_another_processor_gets_code_of_its_own(run, monkeypatch):
    run()
    triple, *_ = machine_code._processor()
    monkeypatch.setattr(machine_code, "_processor", lambda: (triple, "", ""))
    assert [run() for _ in range(2)] == [(1, "compiled"), (1, "loaded")]


def test_a_tuple_whose_fields_change_places_gets_code_of_its_own(run, monkeypatch, tmp_path):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    for fields in (["left", "middle", "right"], ["right", "middle", "left"]):

        @kernel
        def left_of(triple: tuple) -> int:
            return triple.left

        triple = NamedTuple("Triple", [(name, int) for name in fields])
        assert left_of(triple(left=1, middle=2, right=3)) == 1


def test_threads_that_call_a_new_kernel_compile_it_once(run, monkeypatch, tmp_path):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    stored, store = [], machine_code._store
    monkeypatch.setattr(machine_code, "_store", lambda *each: stored.append(each) or store(*each))

    @kernel
    def squared(number: int) -> int:
        return number * number

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(squared, range(4))) == [0, 1, 4, 9]
    assert len(stored) == 1
    for wrong in ("3", None, [3]):
        with pytest.raises(TypeError):
            squared(wrong)


def test_a_compiler_that_cannot_start_gives_its_reason(tmp_path, monkeypatch):
    compilers.close_all()
    (tmp_path / "numba.py").write_text("raise ImportError('Numba needs an older NumPy')")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(RecognizerError, match=r"can't be compiled: .*needs an older NumPy"):
        compilers.compile_apart()
    compilers.close_all()
    monkeypatch.setattr(sys, "executable", str(tmp_path / "gone"))
    with pytest.raises(RecognizerError, match=r"can't be compiled: .*gone"):
        compilers.compile_apart()


class Part(NamedTuple):
    cube: np.ndarray
    scale: float
    doubled: bool


class Whole(NamedTuple):
    part: Part
    records: np.ndarray


@kernel
def fill(whole: Whole, index: int) -> tuple[int, float]:
    cube, scale, doubled = whole.part.cube, whole.part.scale, whole.part.doubled
    for row in range(len(cube)):
        record = whole.records[row]
        record.row, record.value = row, cube[row, index, -1] * scale * (1 + doubled)
    return cube.size, cube[:, 1][-1, 0]


@pytest.mark.parametrize("dtype", [np.float32, np.int16])
def test_a_kernel_sees_its_arguments_as_python_does(run, dtype):
    cube = np.arange(120, dtype=dtype).reshape(4, 5, 6)
    odd = np.frombuffer(b" " + cube.tobytes(), dtype, offset=1).reshape(cube.shape)
    for view, doubled in ((cube, True), (cube.T, False), (cube[::-2, 1:], np.True_), (odd, True)):
        records = np.zeros(len(view), [("row", np.int32), ("value", float)])
        whole = Whole(Part(view, np.float32(-0.5), doubled), records)
        assert fill(whole, np.int32(-2)) == (view.size, view[-1, 1, 0])
        assert fill(kernels.flattened(whole), -2) == (view.size, view[-1, 1, 0])
        assert records.tolist() == list(enumerate(view[:, -2, -1] * -0.5 * (1 + doubled)))


def test_a_kernel_that_may_raise_is_refused(run):
    @kernel
    def checking(number: int) -> int:
        return len(range(0, 9, number))  # A step of zero raises.

    with pytest.raises(TypeError, match="may allocate or raise"):
        checking(1)
