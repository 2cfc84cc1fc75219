"""A child process that calls functions for this one. Run as a program, this is that child.

The pools of multiprocessing and loky add processes that track resources, of 50 MB together, and a
worker of the former may start no process of its own.
"""

import contextlib
import os
import pickle
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable
from typing import Any, TypeVar

import cloudpickle

R = TypeVar("R")


class Child:
    """It serves one thread at a time. Ctrl-C is left to the parent, which it doesn't outlive."""

    def __init__(self, errors: int | None = None, **environment: str) -> None:
        path = os.pathsep.join(map(str, sys.path))
        self._process: Any = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            env=os.environ | environment | {"PYTHONPATH": path},
            start_new_session=True,
        )

    def begin(self, function: Callable[..., object], *arguments: object) -> None:
        """Have a function called, and wait for nothing. A failure is ignored."""
        self._send(function, arguments, answered=False)

    def call(self, function: Callable[..., R], *arguments: object) -> R:
        """Return or raise what the function does. If the child dies, raise ChildProcessError."""
        self._send(function, arguments, answered=True)
        try:
            answer = pickle.load(self._process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            raise ChildProcessError("its process was killed; did memory run out?") from None
        result, failure = pickle.loads(answer)
        if failure:
            raise failure
        return result

    def close(self) -> None:
        with contextlib.suppress(OSError), self._process:
            self._process.kill()

    def _send(self, function: Callable[..., object], arguments: object, answered: bool) -> None:
        """The call is pickled twice, so that one which can't be loaded is still read whole."""
        call = cloudpickle.dumps((function, arguments))
        with contextlib.suppress(OSError):  # A child that has died gives no answer.
            pickle.dump((call, answered), self._process.stdin)
            self._process.stdin.flush()


def _serve() -> None:
    threading.Thread(target=_end_with, args=[os.getppid()], daemon=True).start()
    calls, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # What a function reads or prints must not mix with those.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    with contextlib.suppress(EOFError, BrokenPipeError):
        while True:
            call, answered = pickle.load(calls)
            answer = _answer(call)
            if answered:
                pickle.dump(answer, answers)
                answers.flush()
    os._exit(0)


def _answer(call: bytes) -> bytes:
    try:
        function, arguments = pickle.loads(call)
        return cloudpickle.dumps((function(*arguments), None))
    except Exception as failure:
        failure.add_note(traceback.format_exc())
        return cloudpickle.dumps((None, failure))


def _end_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


if __name__ == "__main__":
    _serve()
