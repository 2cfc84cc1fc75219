"""Alignments of a hypothesis with its reference, and the errors in them.

A reference may have NIST's alternations, such as `we { can / may / @ } go`. `@` is no word.
"""

import itertools
import re
from array import array
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from recognizer.evaluation.normalising import characters, needs_no_spaces, spoken

Pair = tuple[str, str]  # what was said and what was heard; "" stands for nothing

# sclite's costs. It adds them up in single precision, whose rounding breaks some ties.
_SUBSTITUTION, _GAP, _NO_WORD = array("f", [4, 3, 0.001])

_DEEPEST = 20  # levels of braces

Split = Callable[[str], list[str]]  # into words, or into characters


class Arc(NamedTuple):
    """A word of a reference, or "" for none, and the numbers of the arcs that it may follow.

    Arcs are numbered from 1, and 0 is the start.
    """

    word: str
    after: Sequence[int]


class Errors(NamedTuple):
    """The edits that turn a reference of this `length` into a hypothesis."""

    length: int = 0
    substitutions: int = 0
    deletions: int = 0
    insertions: int = 0

    @classmethod
    def of(cls, pairs: Sequence[Pair]) -> "Errors":
        return cls(
            length=sum(bool(said) for said, _ in pairs),
            substitutions=sum(bool(said and heard) and said != heard for said, heard in pairs),
            deletions=sum(not heard for _, heard in pairs),
            insertions=sum(not said for said, _ in pairs),
        )

    @property
    def total(self) -> int:
        return self.substitutions + self.deletions + self.insertions

    @classmethod
    def sum(cls, errors: Iterable["Errors"]) -> "Errors":
        return cls(*map(sum, zip(*errors, strict=True)))


def aligned(reference: Sequence[str], hypothesis: Sequence[str]) -> list[Pair]:
    """Align two sequences as NIST's sclite does."""
    if reference == hypothesis:
        return list(zip(reference, hypothesis, strict=True))
    arcs = [Arc(word, [number]) for number, word in enumerate(reference)]
    return [pair for _, pair in cheapest_path(arcs, [len(arcs)], hypothesis)]


def cheapest_path(
    arcs: Sequence[Arc], ends: Sequence[int], hypothesis: Sequence[str]
) -> list[tuple[int, Pair]]:
    """Return sclite's alignment with a network: each pair, and its arc, or 0 for an insertion.

    From the end, ties go to a pair, then to an insertion, and to the first of several arcs.
    kaldialign has the same costs, but breaks ties otherwise, which changes the counts.
    """
    costs = _costs(arcs, hypothesis)

    def best(numbers: Sequence[int], column: int) -> int:
        return min(numbers, key=lambda number: costs[number][column])

    def comes_from(row: int, column: int, step: float) -> bool:
        return costs[i][j] == array("f", [costs[row][column] + step])[0]

    path, j = [], len(hypothesis)
    i = best(ends, j)
    while i or j:
        said, after = arcs[i - 1] if i else Arc("", ())
        heard = hypothesis[j - 1] if j else ""
        if i and j and comes_from(best(after, j - 1), j - 1, _SUBSTITUTION * (said != heard)):
            path.append((i, (said, heard)))
            i, j = best(after, j - 1), j - 1
        elif j and comes_from(i, j - 1, _GAP):
            path.append((0, ("", heard)))
            j -= 1
        else:
            path += [(i, (said, ""))] * bool(said)
            i = best(after, j)
    return path[::-1]


def _costs(arcs: Sequence[Arc], hypothesis: Sequence[str]) -> list[Sequence[float]]:
    """Return the least cost of aligning up to each arc with each beginning of the hypothesis."""
    costs: list[Sequence[float]] = [[_GAP * j for j in range(len(hypothesis) + 1)]]
    for said, after in arcs:
        above = list(map(min, *(costs[n] for n in after))) if after[1:] else costs[after[0]]
        deletion = _GAP if said else _NO_WORD
        row = array("f", [above[0] + deletion])
        for heard, diagonal, upper in zip(hypothesis, above, above[1:], strict=False):
            paired = diagonal if said == heard else diagonal + _SUBSTITUTION
            row.append(min(paired, upper + deletion, row[-1] + _GAP))
        costs.append(row)
    return costs


def alignment(reference: str, hypothesis: str, split: Split) -> list[Pair]:
    """Pair a hypothesis with the alternatives of a reference that fit it best."""
    if (parts := parse_alternations(reference)) == [reference]:
        return aligned(split(reference), split(hypothesis))
    return [pair for _, pair in _through(parts, hypothesis, split)]


def character_errors(texts: Iterable[tuple[str | None, str]]) -> list[Errors]:
    """Count them for each reference and answer of a set, if it has a script without spaces."""
    pairs = list(texts)
    counted = any(needs_no_spaces(said or "") for said, _ in pairs)
    return [
        Errors.of(alignment(said, heard, characters)) if counted and said is not None else Errors()
        for said, heard in pairs
    ]


def closest_reading(reference: str, hypothesis: str) -> str:
    """Return the reference with the alternatives that align best with a hypothesis."""
    if (parts := parse_alternations(reference)) == [reference]:
        return reference
    path = _through(parts, hypothesis, characters if needs_no_spaces(reference) else spoken)
    return " ".join(" ".join(text for text, _ in path).split())


def parse_alternations(reference: str) -> list[str]:
    """Divide a reference into stretches of text, and the signs of its alternations.

    Where its braces don't pair up round a slash, all of it is one stretch.
    """
    parts = re.split("([{}/])", reference)
    depths = list(itertools.accumulate((part == "{") - (part == "}") for part in parts))
    if "/" not in reference or not min(depths) == depths[-1] == 0 < max(depths) <= _DEEPEST:
        return [reference]
    return [
        p for p, depth in zip(parts, depths, strict=True) if p.strip() != ("@" if depth else "/")
    ]


def _through(parts: list[str], hypothesis: str, split: Split) -> list[tuple[str, Pair]]:
    """Align with a network of the parts. A stretch comes with its first pair, as it was written."""
    arcs: list[Arc] = []
    groups: list[tuple[list[int], list[int]]] = []  # the arcs before each open one, and its ends
    texts, after = {}, [0]
    for part in parts:
        if part == "{":
            groups.append((after, []))
        elif part in ("/", "}"):
            before, ends = groups[-1]
            if after is before:
                arcs.append(Arc("", before))
            ends += [len(arcs)] if after is before else after
            after = before if part == "/" else groups.pop()[1]
        else:
            texts[len(arcs) + 1] = part
            for word in split(part):
                arcs.append(Arc(word, after))
                after = [len(arcs)]
    return [(texts.get(arc, ""), p) for arc, p in cheapest_path(arcs, after, split(hypothesis))]
