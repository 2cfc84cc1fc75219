"""The processes in which kernels are compiled.

A process of its own keeps numba's settings and memory apart from the program's, and lets kernels
be compiled side by side. Each serves one thread at a time, and ends when it has been idle a while.
"""

import atexit
import contextlib
import gc
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from typing import Any

from recognizer.errors import RecognizerError
from recognizer.runtime.children import Child

_IDLE_SECONDS = 5.0
# numba would optimise each function anew for every caller. The compiler does it once, at the end.
_SETTINGS = {"NUMBA_OPT": "0", "NUMBA_DISABLE_JIT": "0", "NUMBA_BOUNDSCHECK": "0"}

_started: set[Child] = set()
_idle: list[tuple[Child, object]] = []  # each with a mark of this spell of idleness


def compile_apart(*request: Any) -> bytes:
    """Return what `compiler.compile_kernel` returns for these arguments."""
    try:
        with _compiler() as child:
            answer = child.call(_compile, *request)
    except OSError as cause:
        answer = str(cause)
    if isinstance(answer, str):
        raise RecognizerError(f"the search can't be compiled: {answer}")
    return answer


def _compile(*request: Any) -> bytes | str:
    """Return the reason for a failure as text, since reading numba's errors would import it."""
    gc.disable()
    try:
        from recognizer.runtime.compiler import compile_kernel

        return compile_kernel(*request)
    except Exception as cause:
        return str(cause)


@contextlib.contextmanager
def _compiler() -> Iterator[Child]:
    try:
        child, _ = _idle.pop()
    except IndexError:
        _started.add(child := Child(subprocess.DEVNULL, **_SETTINGS))
    try:
        yield child
    except BaseException:
        _close(child)
        raise
    _idle.append(spell := (child, object()))
    timer = threading.Timer(_IDLE_SECONDS, _retire, [spell])
    timer.daemon = True
    timer.start()


def _retire(spell: tuple[Child, object]) -> None:
    with contextlib.suppress(ValueError):  # A thread has taken it since.
        _idle.remove(spell)
        _close(spell[0])


def _close(child: Child) -> None:
    _started.discard(child)
    child.close()


def _forget() -> None:
    _started.clear()
    _idle.clear()


@atexit.register
def close_all() -> None:
    for child in list(_started):
        child.close()
    _forget()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_forget)
