"""Kernels: loops that numba compiles once, and that later runs load as plain machine code.

Importing numba takes longer than decoding a sentence, so a run that finds its kernels on disk does
without it. A kernel therefore needs nothing of numba's runtime: it allocates nothing and raises
nothing. It takes numbers, arrays and named tuples of those, and writes into arrays that its caller
made. It reads a named tuple's fields by name, without unpacking it. Kernels may call each other.
One that Python calls returns None, a number or a pair of numbers, as its annotation says, and runs
without the GIL.
"""

import contextlib
import ctypes
import functools
import hashlib
import operator
import os
import struct
import sys
import threading
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from pathlib import Path
from types import NoneType
from typing import Any, TypeVar, cast, get_args

import numpy as np

F = TypeVar("F", bound=Callable[..., Any])

# What a kernel is compiled for: `int`, `float` or `bool`; an array's dtype and its number of
# dimensions; or a named tuple's class, and then the layouts of its fields.
Layout = Any
# numba gives a variable one type, and compiles a function for each, so kernels widen integers.
wide: Any = np.int64

_fingerprints: dict[str, str] = {}  # of each module that has kernels
_TOOLCHAIN = ("kernels.py", "compiler.py", "compilers.py", "machine_code.py", "marshalling.py")
_rehearsals: ContextVar[list[Callable[[], object]]] = ContextVar("rehearsals")
_Results = ctypes.c_double * 2
_FLOAT, _WORD = struct.Struct("d"), struct.Struct("q")
_FLOATS, _BOOLS = (float, np.floating), (bool, np.bool_)
declared: list[Any] = []


def kernel(function: F) -> F:
    """Compile a function for the types that it is first called with, and keep the result."""
    returned: Any = function.__annotations__["return"] or NoneType
    kinds = get_args(returned)
    entries: dict[Layout, Callable[..., None]] = {}
    loading: dict[int, threading.Lock] = {}  # by process, since a fork may find one held

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        words: list[int] = []
        copies: list[np.ndarray] = []
        layout = _flatten(arguments, words, copies)
        if not (entry := entries.get(layout)):
            with loading.setdefault(os.getpid(), threading.Lock()):
                entry = entries[layout] = entries.get(layout) or _entry(call, layout)
        results = _Results()
        entry(struct.pack(f"{len(words)}q", *words), results)
        if kinds:
            return tuple(kind(result) for kind, result in zip(kinds, results, strict=True))
        return None if returned is NoneType else returned(results[0])

    fingerprint(function.__module__)
    declared.append(call)
    return cast(F, call)


class _Flattened:
    def __init__(self, values: tuple[Any, ...]) -> None:
        self.words: list[int] = []
        self.kept: list[Any] = [values]
        self.layout = _flatten(values, self.words, self.kept)


def flattened(values: tuple[Any, ...]) -> Any:
    """Return what a kernel takes in a tuple's place, more quickly. This is for many short calls."""
    return _Flattened(values)


@contextlib.contextmanager
def rehearsing(*tasks: Callable[[], object]) -> Iterator[None]:
    """If this block has to compile a kernel, run each of the tasks on a thread meanwhile.

    They call the kernels that will be needed later, which are so compiled side by side.
    """
    token = _rehearsals.set(list(tasks))
    try:
        yield
    finally:
        _rehearsals.reset(token)


def _flatten(values: tuple[Any, ...], words: list[int], copies: list[np.ndarray]) -> Layout:
    """Turn a tuple into words of 64 bits: an array's address and shape, and a number's bits.

    An array with gaps, or at an odd address, is copied, so a kernel's output must be neither.
    """
    layout: list[Layout] = [type(values)]
    for value in values:
        if isinstance(value, np.ndarray):
            if not ((flags := value.flags).c_contiguous and flags.aligned):
                copies.append(value := value.copy())
            words += (value.ctypes.data, *value.shape)
            layout.append((value.dtype, value.ndim))
        elif isinstance(value, _Flattened):
            words += value.words
            layout.append(value.layout)
        elif isinstance(value, tuple):
            layout.append(_flatten(value, words, copies))
        elif isinstance(value, _FLOATS):
            words += _WORD.unpack(_FLOAT.pack(value))
            layout.append(float)
        elif isinstance(value, _BOOLS):
            words.append(int(value))
            layout.append(bool)
        else:
            words.append(operator.index(value))
            layout.append(int)
    return tuple(layout)


def _entry(call: Any, layout: Layout) -> Callable[..., None]:
    from recognizer.runtime import machine_code

    def build() -> bytes:
        from recognizer.runtime.compilers import compile_apart

        while tasks := _rehearsals.get([]):
            threading.Thread(target=_rehearse, args=[tasks.pop()], daemon=True).start()
        return compile_apart(call, layout, _fingerprints[call.__module__])

    home = Path(sys.modules[call.__module__].__file__ or "").parent
    name = f"{call.__module__}.{call.__name__}"
    version = f"{_fingerprints[call.__module__]} {_spelled_out(layout)}"
    return machine_code.load(name, version, home, build)


def _spelled_out(layout: Layout) -> Any:
    """Name the fields of each tuple, since code that reads them depends on their order."""
    if isinstance(layout, tuple):
        return [_spelled_out(part) for part in layout]
    return getattr(layout, "_fields", layout)


def _rehearse(task: Callable[[], object]) -> None:
    with contextlib.suppress(Exception):  # The real call will meet the same fault, and report it.
        task()


def fingerprint(module: str) -> str:
    """Hash what goes into a module's kernels: its source, and what it imports from others."""
    if module not in _fingerprints:
        names = vars(sys.modules[module])
        digest = hashlib.sha256(_toolchain() + Path(names["__file__"]).read_bytes())
        for value in names.values():
            is_constant = isinstance(value, int | float | tuple | np.generic | np.dtype)
            origin = _fingerprints.get(getattr(value, "__module__", getattr(value, "__name__", "")))
            if is_constant or origin or hasattr(value, "_fields"):
                parts = value if is_constant else None, origin, getattr(value, "_fields", None)
                digest.update(repr(parts).encode())
        _fingerprints[module] = digest.hexdigest()
    return _fingerprints[module]


@functools.cache
def _toolchain() -> bytes:
    sources = (Path(__file__).with_name(name).read_bytes() for name in _TOOLCHAIN)
    return hashlib.sha256(b"".join(sources)).digest()
