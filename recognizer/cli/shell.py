"""Every command's help, and how it ends on Ctrl-C, a closed pipe or a full disk."""

import contextlib
import errno
import functools
import os
import re
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

import typer
from typer.core import TyperCommand, TyperGroup

from recognizer.cli.output import CLOSED_PIPE, INTERRUPTED, UNUSABLE_INPUT, report

_PLAIN = {"bool": "", "str": "TEXT", "path": "PATH", "int": "N", "float": "NUMBER"}

_GRACE_SECONDS = 2.0  # for removing drafts and stopping workers
_FULL_DISK = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class _PlainHelp:
    def format_help(self: Any, ctx: Any, formatter: Any) -> None:
        """Rename Python's types, and state a default of None, of which typer says nothing."""
        for each in self.get_params(ctx):
            # A metavar won't do: an argument's replaces its name, and leaves its type.
            each.display_type = functools.partial(_plain_type, each.display_type)
            if each.default is None and each.show_default is True and not each.required:
                each.show_default = "none"
        super().format_help(ctx, formatter)  # type: ignore[misc]


class PlainGroup(_PlainHelp, TyperGroup):
    pass


class PlainCommand(_PlainHelp, TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Refuse a second name or path where one is taken. The parser would drop the first."""
        given: list[Any] = self.make_parser(ctx).parse_args(list(args))[2]
        for option in given:
            is_input = _plain_type(option.display_type, ctx) in ("TEXT", "PATH")
            if given.count(option) > 1 and is_input and not option.multiple:
                raise typer.BadParameter("this command takes only one", param_hint=option.opts[0])
        return super().parse_args(ctx, args)


def _plain_type(display_type: Callable[[Any], str], ctx: Any) -> str:
    name = re.sub(r"[<>\]]|list\[| range", "", display_type(ctx))
    return _PLAIN.get(name.lower(), name)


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
    finally:
        os._exit(status)
