"""How compiled code reads the words that `kernels` makes of a call's arguments.

This extends numba with one type, a reference to a tuple. numba itself passes a tuple as all the
fields of all its arrays, and for the searches' tuples that code takes most of the time to compile.
"""

import itertools
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core.typing.templates import AttributeTemplate
from numba.extending import infer_getattr, intrinsic, lower_getattr_generic, models, register_model

from recognizer.runtime.kernels import Layout

_NUMBERS = {int: types.int64, float: types.float64, bool: types.boolean}
_WORD = ir.IntType(64)


class _Reference(types.Type):
    """The address of a named tuple's words."""

    def __init__(self, layout: Layout) -> None:
        super().__init__(f"{layout[0].__name__}#{hash(layout):x}")
        self.layout = layout


@register_model(_Reference)
class _ReferenceModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Reference) -> None:
        super().__init__(manager, kind, _WORD.as_pointer())


@infer_getattr
class _Fields(AttributeTemplate):
    key = _Reference

    def generic_resolve(self, reference: _Reference, name: str) -> Any:  # type: ignore[override]
        kind, *fields = reference.layout
        return _type(fields[kind._fields.index(name)]) if name in kind._fields else None


@lower_getattr_generic(_Reference)
def _read_field(context: Any, builder: Any, reference: _Reference, words: Any, name: str) -> Any:
    return _field(
        context, builder, reference.layout, words, reference.layout[0]._fields.index(name)
    )


def reader(layout: Layout) -> Any:
    """Return a function for compiled code, which reads a call's arguments from their words."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return _value(context, builder, layout, values[0])

    return intrinsic(lambda _, words: (_type(layout)(words), generate))


def _type(layout: Layout) -> Any:
    """A tuple of just two fields is passed by value, so that it mixes with those kernels make."""
    if layout in _NUMBERS:
        return _NUMBERS[layout]
    kind, *parts = layout
    if isinstance(kind, np.dtype):
        return types.Array(numba.from_dtype(kind), parts[0], "C")
    if kind is tuple or len(parts) <= 2:
        return types.BaseTuple.from_types([_type(part) for part in parts], kind)
    return _Reference(layout)


def _size(layout: Layout) -> int:
    if layout in _NUMBERS:
        return 1
    return 1 + layout[1] if isinstance(layout[0], np.dtype) else sum(map(_size, layout[1:]))


def _field(context: Any, builder: Any, layout: Layout, words: Any, index: int) -> Any:
    start = sum(map(_size, layout[1 : 1 + index]))
    return _value(context, builder, layout[1 + index], builder.gep(words, [_WORD(start)]))


def _value(context: Any, builder: Any, layout: Layout, words: Any) -> Any:
    kind = _type(layout)
    if isinstance(kind, _Reference):
        return words
    if isinstance(kind, types.BaseTuple):
        fields = [_field(context, builder, layout, words, n) for n in range(len(layout) - 1)]
        return context.make_tuple(builder, kind, fields)
    first, *shape = (_word(builder, words, n) for n in range(_size(layout)))
    if not isinstance(kind, types.Array):
        convert = builder.trunc if layout is bool else builder.bitcast
        return convert(first, context.get_value_type(kind))
    array, size = context.make_array(kind)(context, builder), _WORD(layout[0].itemsize)
    strides = [*itertools.accumulate(shape[:0:-1], builder.mul, initial=size)][::-1]
    data = builder.inttoptr(first, array.data.type)
    context.populate_array(
        array, data=data, shape=shape, strides=strides, itemsize=size, meminfo=None
    )
    return array._getvalue()


def _word(builder: Any, words: Any, index: int) -> Any:
    """The words never change during a call, so LLVM may move their loads out of loops."""
    word = builder.load(builder.gep(words, [_WORD(index)]))
    word.set_metadata("invariant.load", builder.module.add_metadata([]))
    return word
