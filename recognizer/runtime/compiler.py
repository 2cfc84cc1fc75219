"""Turns a kernel into an object file: numba makes a C function of it, and LLVM its machine code.

Only the processes that `compilers` starts import this module, and with it numba.
"""

from typing import Any, get_args

import llvmlite.binding as llvm
import numba
from numba import types
from numba.extending import overload

from recognizer.runtime import kernels
from recognizer.runtime.machine_code import ENTRY, target_machine
from recognizer.runtime.marshalling import reader

# numba has no public name for the first, which turns off allocation and reference counting.
_OPTIONS: Any = {
    "_nrt": False,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "no_rewrites": True,
}
_SIGNATURE = types.void(types.CPointer(types.int64), types.CPointer(types.float64))
_known: set[Any] = set()


def compile_kernel(kernel: Any, layout: kernels.Layout, version: str) -> bytes:
    if version != kernels.fingerprint(kernel.__module__):
        raise ValueError("its source has changed since this program began; start it again")
    for each in set(kernels.declared) - _known:
        _make_callable(each)
    function = numba.cfunc(_SIGNATURE, **_OPTIONS)(_entry(kernel, layout))
    module = llvm.parse_assembly(function.inspect_llvm())
    for part in (*module.functions, *module.global_variables):
        if part.name == function.native_name:
            part.name = ENTRY
        elif not part.is_declaration:
            part.linkage = "internal"
    machine = target_machine()
    builder = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=3))
    builder.getModulePassManager().run(module, builder)
    needed = [f.name for f in module.functions if f.name.startswith(("numba", "NRT", "Py"))]
    if needed:
        raise TypeError(f"the kernel {kernel.__name__} may allocate or raise: it calls {needed}")
    return machine.emit_object(module)


def _make_callable(kernel: Any) -> None:
    """Let other kernels call this one."""
    overload(kernel, jit_options=_OPTIONS, strict=False)(lambda *_: kernel.__wrapped__)
    _known.add(kernel)


def _entry(kernel: Any, layout: kernels.Layout) -> Any:
    """Return the function that reads the kernel's arguments from words, and stores its results."""
    read = reader(layout)

    def returning_nothing(words: Any, results: Any) -> None:
        kernel(*read(words))

    def returning_a_number(words: Any, results: Any) -> None:
        results[0] = kernel(*read(words))

    def returning_a_pair(words: Any, results: Any) -> None:
        results[0], results[1] = kernel(*read(words))

    if (returned := kernel.__annotations__["return"]) is None:
        return returning_nothing
    return returning_a_pair if get_args(returned) else returning_a_number
