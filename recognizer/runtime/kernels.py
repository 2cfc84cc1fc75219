"""How kernels are compiled with numba, and kept on disk."""

import contextlib
import functools
import hashlib
import pickle
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.extending import overload

from recognizer.runtime.progress import messages

F = TypeVar("F", bound=Callable[..., Any])

_PATIENCE_SECONDS = 1.0
_fingerprints: dict[str, str] = {}  # of each module that has kernels


def kernel(function: F) -> F:
    """Compile on first use, keep the result on disk, and release the GIL while running."""
    return _compile(function)


def inner_kernel(function: F) -> F:
    """Compile a kernel that allocates nothing, inlined and without reference counting.

    numba has no public option for the latter. Counting references to every array of a named
    tuple, on every call, nearly doubles the time of a decode with `en-gmm`.
    """
    return _compile(function, _nrt=False, forceinline=True)


def _compile(function: F, **options: Any) -> F:
    """Return a function that both Python and other kernels can call."""

    @functools.wraps(function)
    def call(*arguments: Any, **named: Any) -> Any:
        try:
            return compiled(*arguments, **named)
        except (OSError, EOFError, pickle.UnpicklingError):  # a full disk, or a damaged cache
            with contextlib.suppress(OSError):
                for path in Path(str(compiled.stats.cache_path)).glob(
                    f"*.{function.__qualname__}-*"
                ):
                    path.unlink()
        with contextlib.suppress(OSError):  # numba keeps in memory what it fails to save.
            return compiled(*arguments, **named)
        return compiled(*arguments, **named)

    # numba names cache files after the function, and watches only the function's own source file.
    function.__qualname__ += f"_{_fingerprint(function.__module__)}"
    try:
        compiled = numba.njit(function, nogil=True, cache=True, **options)
    except RuntimeError:  # No folder can be written to.
        compiled = numba.njit(function, nogil=True, **options)
        _announcer.advice = "To keep the result, set NUMBA_CACHE_DIR to a writable folder."
    overload(call, jit_options=cast(Any, options), strict=False)(lambda *_, **__: function)
    return cast(F, call)


def _fingerprint(module: str) -> str:
    """Hash what goes into a module's kernels: its source, and what it imports from others."""
    if module not in _fingerprints:
        names = vars(sys.modules[module])
        parts: list[Any] = [numba.__version__]
        parts += [Path(file).read_bytes() for file in (__file__, names["__file__"])]
        for value in names.values():
            if isinstance(value, int | float | tuple | np.generic | np.dtype):
                parts.append(value)
            origin = getattr(value, "__module__", getattr(value, "__name__", ""))
            parts += [_fingerprints.get(origin), getattr(value, "_fields", None)]
        _fingerprints[module] = hashlib.sha256(repr(parts).encode()).hexdigest()[:12]
    return _fingerprints[module]


class _Announcer(event.Listener):
    """Explains the wait, once, when a kernel is slow to compile. numba compiles one at a time."""

    def __init__(self) -> None:
        self.advice = "This happens once."
        self._timers: list[threading.Timer] = []
        self._once = threading.Lock()

    def on_start(self, compiling: event.Event) -> None:
        self._timers.append(threading.Timer(_PATIENCE_SECONDS, self._announce))
        if compiling.data["dispatcher"].py_func.__module__ in _fingerprints:
            self._timers[-1].start()

    def on_end(self, _: event.Event) -> None:
        self._timers.pop().cancel()

    def _announce(self) -> None:
        if self._once.acquire(blocking=False):
            messages.print("Compiling the search for this machine.", self.advice)


_announcer = _Announcer()
event.register("numba:compile", _announcer)
