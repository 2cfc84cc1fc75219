"""The backward search's bookkeeping, in arrays of fixed size: its agenda, and what it has seen."""

from typing import Any, NamedTuple

import numpy as np

from recognizer.runtime.kernels import kernel, wide
from recognizer.search.verifier import Span, overlay

# A word to put before a tail: its end, its entry's place at its node, and the arc's weight.
_ITEM = np.dtype(
    [("cost", float), *((name, np.int32) for name in ("rest", "end", "choice")), ("weight", float)],
    align=True,
)
# A span whose scores lie in the pool, from `offset` on.
STORED_SPAN = [("offset", np.int64), ("first", np.int32), ("length", np.int32)]
_CELL = np.dtype([("key", np.int64), ("count", np.int64), *STORED_SPAN])
_USED = np.dtype([(name, np.int64) for name in ("items", "cells", "pool")])
_ODD = np.uint64(0x9E3779B97F4A7C15)


class Agenda(NamedTuple):
    """A binary heap. Its first place is for the item on its way in or out."""

    used: np.ndarray
    items: np.ndarray


class Memo(NamedTuple):
    """A hash table of counts and spans, under keys from `key_of`."""

    used: np.ndarray
    cells: np.ndarray
    pool: np.ndarray


def allocate(items: int, cells: int, scores: int) -> tuple[Agenda, Memo]:
    """`cells` must be a power of two."""
    used = np.zeros(1, _USED)
    return Agenda(used, np.empty(items, _ITEM)), Memo(
        used, np.zeros(cells, _CELL), np.empty(scores)
    )


@kernel
def push(agenda: Agenda, cost: float, rest: int, end: int, choice: int, weight: float) -> None:
    items, used = agenda.items, agenda.used[0]
    new = items[0]
    new.cost = np.rint(cost * 1e6) / 1e6
    new.rest, new.end, new.choice, new.weight = rest, end, choice, weight
    place = used.items = used.items + 1
    while place > 1 and _precedes(new, items[place >> 1]):
        items[place], place = items[place >> 1], place >> 1
    items[place] = new


@kernel
def pop(agenda: Agenda) -> tuple[float, int, int, int, float]:
    """Remove the first item, and return its fields."""
    items, used = agenda.items, agenda.used[0]
    items[0], last, place = items[1], items[used.items], 1
    used.items -= 1
    while 2 * place <= used.items:
        child = 2 * place
        child += child < used.items and _precedes(items[child + 1], items[child])
        if not _precedes(items[child], last):
            break
        items[place], place = items[child], child
    items[place], first = last, items[0]
    return first.cost, wide(first.rest), wide(first.end), wide(first.choice), first.weight


@kernel
def _precedes(one: Any, other: Any) -> bool:
    """Among equals the latest tail goes first, which finishes one path before the next."""
    if one.cost != other.cost:
        return one.cost < other.cost
    return one.rest > other.rest if one.rest != other.rest else one.end < other.end


@kernel
def key_of(first: int, second: int) -> int:
    """Hash two numbers into one of 62 bits. Only unsigned numbers may overflow."""
    mixed = np.uint64(first) * _ODD + np.uint64(second)
    mixed = (mixed ^ mixed >> np.uint64(32)) * _ODD + _ODD
    return wide((mixed ^ mixed >> np.uint64(29)) >> np.uint64(2))


@kernel
def _cell(memo: Memo, key: int) -> Any:
    """Find a key's cell, or give it one of zeros."""
    mask = len(memo.cells) - 1
    place = key & mask
    while memo.cells[place].key != 0 and memo.cells[place].key != ~key:
        place = (place + 1) & mask
    cell = memo.cells[place]
    memo.used[0].cells += cell.key == 0
    cell.key = ~key
    return cell


@kernel
def is_new(memo: Memo, key: int) -> bool:
    cell = _cell(memo, key)
    cell.count += 1
    return cell.count == 1


@kernel
def is_among(most: int, memo: Memo, key: int, meaning: int) -> bool:
    """Tell whether a meaning is among the first so many to be seen with a key."""
    counter, pair = _cell(memo, key), _cell(memo, key_of(key, meaning))
    if not pair.count and counter.count < most:
        counter.count, pair.count = counter.count + 1, 1
    return pair.count > 0


@kernel
def improves(memo: Memo, key: int, span: Span) -> bool:
    """Blank the scores that an earlier span with this key has reached. Tell whether any is left."""
    cell = _cell(memo, key)
    if not cell.length:
        cell.first = span.first
    known = stored(memo, cell)
    first = min(known.first, span.first)
    length = max(known.first + len(known.scores), span.first + len(span.scores)) - first
    if length > cell.length:
        reserve(memo, cell, first, length)
    return overlay(known, span, stored(memo, cell))


@kernel
def reserve(memo: Memo, record: Any, first: int, length: int) -> None:
    """Give a record with the fields of `STORED_SPAN` a new part of the pool."""
    record.offset, record.first, record.length = memo.used[0].pool, first, length
    memo.used[0].pool += length


@kernel
def stored(memo: Memo, record: Any) -> Span:
    return Span(wide(record.first), memo.pool[record.offset : record.offset + record.length])
