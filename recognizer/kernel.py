"""How kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit
from numba.core import event

from recognizer.progress import messages

F = TypeVar("F", bound=Callable[..., Any])


class _Announcer(event.Listener):
    """Explains the wait, once, to someone at a terminal."""

    announced = False

    def on_start(self, _: event.Event) -> None:
        if messages.is_terminal and not self.announced:
            messages.print("Compiling the search for this machine. This happens once.")
        self.announced = True

    def on_end(self, _: event.Event) -> None:
        pass


event.register("numba:compile", _Announcer())


def kernel(function: F) -> F:
    """Compile on first use, keep the result on disk, and release the GIL while running."""
    return cast(F, njit(cache=True, nogil=True)(function))


def inner_kernel(function: F) -> F:
    """Compile a kernel that allocates nothing, without reference counting.

    Counting references to every array of a named tuple, on every call, costs several times more
    than the work of a small function. So does passing them, unless the call is inlined.
    """
    return njit(cache=True, nogil=True, _nrt=False, forceinline=True)(function)  # type: ignore[call-overload]
