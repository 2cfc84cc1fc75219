"""How kernels are compiled, and kept on disk."""

import contextlib
import functools
import hashlib
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, event
from numba.core.dispatcher import Dispatcher

from recognizer.runtime.progress import messages

F = TypeVar("F", bound=Callable[..., Any])

_PATIENCE_SECONDS = 1.0


def kernel(function: F) -> F:
    """Compile on first use, keep the result on disk, and release the GIL while running."""
    return _compile(function)


def inner_kernel(function: F) -> F:
    """Compile a kernel that allocates nothing, without reference counting.

    Counting references to every array of a named tuple, on every call, costs several times more
    than the work of a small function. So does passing them, unless the call is inlined.
    """
    return _compile(function, _nrt=False, forceinline=True)


def _compile(function: F, **options: Any) -> F:
    dispatcher = numba.njit(nogil=True, **options)(function)
    # This is what `cache=True` does, which fails where no folder can be written to.
    with contextlib.suppress(RuntimeError):
        dispatcher._cache = _Cache(function)
    return cast(F, dispatcher)


@functools.cache
def _fingerprint(module: str) -> str:
    """Hash what goes into a module's kernels: its source, and what it takes from other modules."""
    parts: list[Any] = [numba.__version__]
    for name in (__name__, module):
        parts.append(Path(str(sys.modules[name].__file__)).read_bytes())
    for value in vars(sys.modules[module]).values():
        if isinstance(value, Dispatcher):
            parts.append(_fingerprint(value.__module__))
        elif isinstance(value, int | float):
            parts.append(value)
        elif isinstance(value, type) and issubclass(value, tuple):
            parts.append(getattr(value, "_fields", ()))
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


class _Files(caching.CompileResultCacheImpl):
    """Names a kernel's files after its sources.

    numba looks at the kernel's own file alone. It also renews its index before the code that the
    index points to, so after a kill or a full disk it would run an earlier release's.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._fingerprint = _fingerprint(function.__module__)
        super().__init__(function)

    def get_filename_base(self, fullname: str, abiflags: str) -> str:
        return super().get_filename_base(f"{fullname}-{self._fingerprint}", abiflags)


class _Cache(caching.FunctionCache):
    """A cache whose damaged files and full disks cost only a compilation."""

    _impl_class = _Files

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # Unpickling may raise anything.
            with contextlib.suppress(OSError):
                for path in Path(self.cache_path).glob(f"{self._impl.filename_base}.*"):
                    path.unlink()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(Exception):  # It reads the index too.
            super().save_overload(sig, data)


class _Announcer(event.Listener):
    """Explains the wait, once, when a kernel is slow to compile. numba compiles one at a time."""

    def __init__(self) -> None:
        self._timers: list[threading.Timer] = []
        self._once = threading.Lock()

    def on_start(self, compiling: event.Event) -> None:
        dispatcher = compiling.data["dispatcher"]
        timer = threading.Timer(_PATIENCE_SECONDS, self._announce, [dispatcher])
        self._timers.append(timer)
        if str(dispatcher.py_func.__module__).startswith("recognizer."):
            timer.start()

    def on_end(self, _: event.Event) -> None:
        self._timers.pop().cancel()

    def _announce(self, dispatcher: Any) -> None:
        if self._once.acquire(blocking=False):
            messages.print(
                "Compiling the search for this machine.",
                "This happens once."
                if isinstance(dispatcher._cache, _Cache)
                else "To keep the result, set NUMBA_CACHE_DIR to a folder that can be written to.",
            )


event.register("numba:compile", _Announcer())
