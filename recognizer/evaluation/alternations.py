"""References with NIST's alternations, such as `we { can / may / @ } go`. `@` is no word."""

import itertools
import re
from collections.abc import Callable, Iterator

from recognizer.evaluation.edits import GAP, SUBSTITUTION
from recognizer.evaluation.normalising import characters, needs_no_spaces, spoken

_DEEPEST = 20  # levels of braces

Parts = list["str | list[Parts]"]  # stretches of text, and lists of alternatives
# For each beginning of the hypothesis: the least cost of aligning it, and the text that gives that.
_Row = list[tuple[int, str]]


def closest_reading(reference: str, hypothesis: str) -> str:
    """Return the reference with the alternatives that align best with a hypothesis."""
    parts = parse_alternations(reference)
    if parts == [reference]:
        return reference
    split = characters if needs_no_spaces(reference) else spoken
    heard = split(hypothesis)
    start = [(GAP * count, "") for count in range(len(heard) + 1)]
    return " ".join(_align(start, parts, heard, split)[-1][1].split())


def parse_alternations(reference: str) -> Parts:
    """Divide a reference. Where its braces don't pair up round a slash, all of it is plain text."""
    braces = (1 if brace == "{" else -1 for brace in re.findall("[{}]", reference))
    depths = list(itertools.accumulate(braces))
    if (
        "/" not in reference
        or not depths
        or depths[-1]
        or min(depths) < 0
        or max(depths) > _DEEPEST
    ):
        return [reference]
    return _alternatives(iter(re.split("([{}/])", reference)), inside=False)[0]


def _alternatives(tokens: Iterator[str], inside: bool) -> list[Parts]:
    """Read up to the closing brace, or to the end."""
    found: list[Parts] = [[]]
    for token in tokens:
        if token == "}":
            break
        if token == "{":
            found[-1].append(_alternatives(tokens, inside=True))
        elif token == "/" and inside:
            found.append([])
        elif not (inside and token.strip() == "@"):
            found[-1].append(token)
    return found


def _align(row: _Row, parts: Parts, heard: list[str], split: Callable[[str], list[str]]) -> _Row:
    """Extend a row of the edit table by some parts. Of equal alternatives, the first is taken."""
    for part in parts:
        if isinstance(part, str):
            for said in split(part):
                row = _next_row(row, said, heard)
            row = [(cost, text + part) for cost, text in row]
        else:
            rows = [_align(row, [" ", *alternative, " "], heard, split) for alternative in part]
            row = [min(cells, key=_cost) for cells in zip(*rows, strict=True)]
    return row


def _next_row(above: _Row, said: str, heard: list[str]) -> _Row:
    row = [(above[0][0] + GAP, above[0][1])]
    for j, word in enumerate(heard):
        steps = (above[j], SUBSTITUTION * (said != word)), (row[j], GAP), (above[j + 1], GAP)
        row.append(min(((cost + step, text) for (cost, text), step in steps), key=_cost))
    return row


def _cost(cell: tuple[int, str]) -> int:
    return cell[0]
