"""The processes in which kernels are compiled.

A process of its own keeps numba's settings and memory apart from the program's, and lets kernels
be compiled side by side. Each serves one thread at a time, and ends when it has been idle a while.
"""

import atexit
import contextlib
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Iterator
from typing import Any

from recognizer.errors import RecognizerError

_IDLE_SECONDS = 5.0
# numba would optimise each function anew for every caller. The compiler does it once, at the end.
_SETTINGS = {"NUMBA_OPT": "0", "NUMBA_DISABLE_JIT": "0", "NUMBA_BOUNDSCHECK": "0"}


class _Compiler:
    def __init__(self) -> None:
        # Not multiprocessing, whose own workers may start no processes.
        self._process: Any = subprocess.Popen(
            [sys.executable, "-P", "-m", "recognizer.runtime.compiler"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=os.environ | _SETTINGS | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        )
        self._timer = threading.Timer(0, self._retire)

    def ask(self, request: tuple[Any, ...]) -> bytes | str:
        self._timer.cancel()
        try:
            pickle.dump(pickle.dumps(request), self._process.stdin)
            self._process.stdin.flush()
            answer = pickle.load(self._process.stdout)
        except (OSError, EOFError):
            said = self._process.stderr.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise OSError(said or "the compiler was killed; did memory run out?") from None
        self._timer = threading.Timer(_IDLE_SECONDS, self._retire)
        self._timer.daemon = True
        self._timer.start()
        return answer

    def close(self) -> None:
        _started.discard(self)
        with contextlib.suppress(OSError), self._process:
            self._process.kill()

    def _retire(self) -> None:
        with contextlib.suppress(ValueError):  # A thread has just taken it.
            _idle.remove(self)
            self.close()


_started: set[_Compiler] = set()
_idle: list[_Compiler] = []


def compile_apart(*request: Any) -> bytes:
    """Return what `compiler.compile_kernel` returns for these arguments."""
    try:
        with _compiler() as compiler:
            answer = compiler.ask(request)
    except OSError as cause:
        answer = str(cause)
    if isinstance(answer, str):
        raise RecognizerError(f"the search can't be compiled: {answer}")
    return answer


@contextlib.contextmanager
def _compiler() -> Iterator[_Compiler]:
    try:
        compiler = _idle.pop()
    except IndexError:
        _started.add(compiler := _Compiler())
    try:
        yield compiler
    except BaseException:
        compiler.close()
        raise
    _idle.append(compiler)


def _forget() -> None:
    _started.clear()
    _idle.clear()


@atexit.register
def close_all() -> None:
    for compiler in list(_started):
        compiler.close()
    _forget()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_forget)
