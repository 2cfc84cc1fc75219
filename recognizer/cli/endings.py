"""How a command ends on Ctrl-C, a closed pipe or a full disk."""

import atexit
import contextlib
import errno
import functools
import os
import signal
import sys
import threading
from collections.abc import Iterator
from typing import NoReturn

from recognizer.cli.output import CLOSED_PIPE, INTERRUPTED, UNUSABLE_INPUT, report

_GRACE_SECONDS = 2.0  # for removing drafts and stopping workers
_FULL_DISK = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextlib.contextmanager
def ending_cleanly() -> Iterator[None]:
    """Give each of these endings its own status, and a line in place of a traceback."""
    with _interruptible():
        try:
            try:
                yield
            finally:
                if sys.stdout:
                    sys.stdout.flush()
        except (OSError, SystemExit) as stop:
            # typer and rich turn a closed pipe into status 1, which here means "no".
            if isinstance(stop, BrokenPipeError) or isinstance(stop.__context__, BrokenPipeError):
                _leave(CLOSED_PIPE)
            if isinstance(stop, OSError) and stop.errno in _FULL_DISK:
                place = stop.filename or "the output"
                _leave(UNUSABLE_INPUT, f"can't write {place}: {stop.strerror}")
            raise


@contextlib.contextmanager
def _interruptible() -> Iterator[None]:
    """End after Ctrl-C, even where a library swallows the exception or turns it into another."""
    pressed = threading.Event()
    leave = functools.partial(_leave, INTERRUPTED, "Interrupted.")

    def interrupt(*_: object) -> NoReturn:
        pressed.set()
        threading.Timer(_GRACE_SECONDS, leave).start()
        raise KeyboardInterrupt

    before = signal.getsignal(signal.SIGINT)
    if before is not signal.SIG_IGN:  # as it is in a shell's background job
        signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    finally:
        if pressed.is_set():
            leave()
        signal.signal(signal.SIGINT, before)


def _leave(status: int, message: str | None = None) -> NoReturn:
    """Exit at once. Python's own shutdown would crash threads that are inside the encoder."""
    try:
        if message:
            report(message)
        atexit._run_exitfuncs()
    finally:
        os._exit(status)
