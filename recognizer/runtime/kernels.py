"""Kernels: loops that numba compiles once, keeps on disk, and runs without the GIL.

A kernel takes numbers, arrays and named tuples of those, and may write into those arrays. Kernels
may call each other. One that Python calls returns no view of an argument, which it only borrows.
"""

import functools
import hashlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np

F = TypeVar("F", bound=Callable[..., Any])

# numba gives a variable one type, and compiles a function for each, so kernels widen integers.
wide: Any = np.int64
declared: list[Any] = []
_fingerprints: dict[str, str] = {}  # of each module that has kernels


def kernel(function: F) -> F:
    """Compile a function when it is first called. Until then, numba is not even imported."""

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        from recognizer.runtime.compiler import run

        return run(call, arguments)

    fingerprint(function.__module__)
    declared.append(call)
    return cast(F, call)


def fingerprint(module: str) -> str:
    """Hash what goes into a module's kernels: its source, and what it imports from others."""
    if module not in _fingerprints:
        names = vars(sys.modules[module])
        digest = hashlib.sha256(Path(names["__file__"]).read_bytes())
        for value in names.values():
            is_constant = isinstance(value, int | float | tuple | np.generic | np.dtype)
            origin = _fingerprints.get(getattr(value, "__module__", getattr(value, "__name__", "")))
            if is_constant or origin or hasattr(value, "_fields"):
                parts = value if is_constant else None, origin, getattr(value, "_fields", None)
                digest.update(repr(parts).encode())
        _fingerprints[module] = digest.hexdigest()[:16]
    return _fingerprints[module]
