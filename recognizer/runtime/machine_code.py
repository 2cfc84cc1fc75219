"""Compiled kernels as object files: where they are kept, and how they are loaded."""

import contextlib
import ctypes
import functools
import gzip
import hashlib
import os
import threading
import zlib
from collections.abc import Callable
from pathlib import Path

import llvmlite.binding as llvm

from recognizer.runtime.cache import cache_folder
from recognizer.runtime.files import replace_file

ENTRY = "kernel"  # the one function of an object file
_Entry = ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_void_p)  # the arguments, and the results
_PATIENCE_SECONDS = 1.0
_engines: list[llvm.ExecutionEngine] = []  # which own the loaded code


def load(name: str, version: str, home: Path, build: Callable[[], bytes]) -> Callable[..., None]:
    """Return the function of an object file, which is built unless it is stored and whole.

    `version` stands for all that the code is made from, and `home` is its source's folder.
    """
    key = hashlib.sha256(f"{version} {_processor()}".encode()).hexdigest()[:24]
    paths = [folder / f"{name}-{key}.o.gz" for folder in _folders(home)]
    code = next(filter(None, map(_read, paths)), None) or _store(_announced(build), paths)
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine())
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    _engines.append(engine)
    return _Entry(engine.get_function_address(ENTRY))


def target_machine() -> llvm.TargetMachine:
    """Return a new one each time, since an engine takes it over."""
    triple, cpu, features = _processor()
    return llvm.Target.from_triple(triple).create_target_machine(cpu, features, jit=True)


@functools.cache
def _processor() -> tuple[str, str, str]:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    features = ""
    with contextlib.suppress(RuntimeError):  # LLVM lists none on some ARM systems.
        features = llvm.get_host_cpu_features().flatten()
    return llvm.get_process_triple(), llvm.get_host_cpu_name(), features


def _folders(home: Path) -> list[Path]:
    """Like bytecode, the code lies beside its source if it can."""
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen)]
    return [home / "__pycache__", cache_folder() / "kernels"]


def _read(path: Path) -> bytes | None:
    """gzip's checksum keeps damaged code from being run."""
    try:
        return gzip.decompress(path.read_bytes())
    except (OSError, EOFError, zlib.error):
        return None


def _store(code: bytes, paths: list[Path]) -> bytes:
    for path in paths:
        with contextlib.suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            replace_file(path, gzip.compress(code))
            return code
    _say("The compiled search can't be kept. Set NUMBA_CACHE_DIR to a writable folder.")
    return code


def _announced(build: Callable[[], bytes]) -> bytes:
    notice = "Compiling the search for this machine. This happens once."
    timer = threading.Timer(_PATIENCE_SECONDS, _say, [notice])
    timer.start()
    try:
        return build()
    finally:
        timer.cancel()


@functools.cache
def _say(message: str) -> None:
    """Print a message, unless it has been printed."""
    from recognizer.runtime.progress import messages

    messages.print(message)
