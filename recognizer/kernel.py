"""How kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar

from numba import njit

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile on first use, keep the result on disk, and release the GIL while running."""
    return njit(cache=True, nogil=True)(function)


def inner_kernel(function: F) -> F:
    """Compile a kernel that allocates nothing, without reference counting.

    Counting references to every array of a named tuple, on every call, costs several times more
    than the work of a small function.
    """
    return njit(cache=True, nogil=True, _nrt=False)(function)  # type: ignore[call-overload]
