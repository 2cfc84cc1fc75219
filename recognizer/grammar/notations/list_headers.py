"""What the top rows of a word list with values say about its columns."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from recognizer.runtime.shipped import read_table
from recognizer.runtime.text import fold

Cells = Sequence[str]

_HEADINGS = read_table(Path(__file__).with_name("headings.toml"))
_SAID, _VALUE, _THING, _DETAIL, _OTHER = (
    re.compile(_HEADINGS[kind].replace("\n", ""))
    for kind in ("said", "value", "thing", "detail", "other")
)
_KINDS = frozenset(fold(_HEADINGS["kinds"]).split())
_NUMBER = re.compile(r"[\W\d_]*\d[\W\d_]*")
_CODE = re.compile(r"\d|\w[._@/]\w|^@|[A-Z]-[A-Z]{2}")
_INITIALS = re.compile("[A-Z]{1,4}")
_IDENTIFIER = re.compile(r"[^\W\d]{2}[._@][^\W\d]{2}")  # light.hall, unlike a.m. or 3.50
_WORD = re.compile(r"[^\W_]+")

# The points of a sign that a row is a header. Ordinary lists show hints too, so hints refuse none.
_STRONG, _FAIR, _HINT = 4, 3, 2
_FEWEST_ALIKE, _FEWEST_SORTED = 3, 4  # rows, for a pattern to be more than chance


class HeaderEvidence(NamedTuple):
    """How far a row is a header, with the two weightiest reasons."""

    is_possible: bool = False
    is_likely: bool = False
    reason: str = ""


def named_columns(row: Cells, own: str = "") -> list[int]:
    """Return the columns of what is said and then that of the value, if a row names them outright.

    The list's `own` name heads what is said.
    """
    names = list(map(fold, row))
    said = [at for at, n in enumerate(names) if _SAID.fullmatch(n) or (n and own in (n, n + "s"))]
    # Beside a column of values, one of ids is just the rows' numbers.
    value = min(_named(row, _VALUE), key=lambda at: "value" not in names[at], default=None)
    return [*said, value] if said and value is not None and value not in said else []


def evident_columns(row: Cells, below: Sequence[Cells], is_first: bool) -> list[int]:
    """Return the two columns under a header such as `SKU,Product`, if its cells bear it out.

    One name is enough for the first row of a table of two columns.
    """
    filled = [at for at, cell in enumerate(row) if cell]
    pair = filled if is_first and len(filled) == 2 else []
    # A name such as SKU or entity_id would pass for a code itself.
    plain = [fold(cell).replace("_", " ") if _is_heading(cell) else cell for cell in row]
    data = [at for at in filled if _heads_data(plain[at], _column(below, at))]
    said = _named(row, _SAID)
    values = [at for at in data if at in _named(row, _VALUE, _DETAIL)]
    values = values or [at for at in data if said and at in pair and at not in said]
    said = [at for at in said or _named(row, _THING) or pair if at not in values]
    return [*said, *values] if len(said) == len(values) == 1 else []


def header_evidence(row: Cells, below: Sequence[Cells], own: str) -> HeaderEvidence:
    """Weigh how far a row of one or two cells is unlike those below it, in a list named `own`."""
    is_twice = len(set(map(fold, row))) < len(row) or row[-1] in _column(below, 1)
    if is_twice or any(map(_NUMBER.fullmatch, row)):
        return HeaderEvidence()
    signs = [*_row_signs(row, below)]
    for at, cell in enumerate(row):
        signs += _naming_signs(cell, _column(below, at), own)
        signs += _column_signs(cell, _column(below, at), is_value=at > 0)
    signs.sort(key=lambda sign: -sign[0])
    total, firm = (sum(p for p, _ in signs if abs(p) > least) for least in (0, _HINT))
    reasons = [*dict.fromkeys(why for points, why in signs if points > 0)]
    return HeaderEvidence(total >= _STRONG + _HINT, firm >= 2 * _STRONG, ", and ".join(reasons[:2]))


def seems_reversed(rows: Sequence[Cells]) -> bool:
    """Tell whether the first column has numbers or codes, and the second the words for them."""
    pairs = [row for row in rows if any(row[1:2]) and fold(row[0]) != fold(row[1])]
    first, second = _column(pairs, 0), _column(pairs, 1)
    return _mostly(_is_data, first) and _mostly(lambda cell: not _is_data(cell), second)


def is_unsayable(rows: Sequence[Cells]) -> bool:
    """Tell whether the first column has only names like `light.hall`, and the second a phrase."""
    has_phrase = " " in "".join(_column(rows, 1))
    return has_phrase and all(_IDENTIFIER.search(row[0]) for row in rows)


def _row_signs(row: Cells, below: Sequence[Cells]) -> Iterator[tuple[int, str]]:
    if {*map(fold, row)} & {"said", "spoken", "value", "values"} or row[1:] == ["id"]:
        yield 2 * _STRONG, "it has a header's own word"
    if len(row) == 1:
        if below and not row[0].islower() and _is_heading(row[0]):
            yield _STRONG, "it has a capital"
        return
    pairs = [each for each in below if any(each[1:2])]
    if "_" in row[0] and "_" not in "".join(_column(below, 0)):
        yield _STRONG + _HINT, f"nobody says '{row[0]}'"
    is_noun = _is_heading(row[1]) or _is_kind(row[1])
    is_apart = is_noun or _heads_data(row[1], _column(pairs, 1))
    if not is_apart and _is_data(row[1]) and _mostly(_is_data, _column(pairs, 1)):
        yield -_FAIR, "its value is a code like the others"
    elif _echoes(row):
        yield -_HINT, "its value is made from its words"
    elif all(cell[0].isupper() for cell in row):
        # A name and its value may be capitalised too, so this alone only raises a doubt.
        yield from [(_HINT, "both cells have capitals")] * 3
    if any(cell[0].isupper() for cell in row) and any(map(str.islower, row)):
        yield -_FAIR, "its cells differ in case"
    if not _echoes(row) and len(pairs) > 1 and _mostly(_echoes, pairs):
        yield _HINT, "only the other values are made from their words"
    if len(pairs) >= max(_FEWEST_ALIKE, 2 * len({each[1] for each in pairs})):
        yield _HINT, "only the other values recur"


def _naming_signs(cell: str, column: Cells, own: str) -> Iterator[tuple[int, str]]:
    for points, names in (_STRONG, _is_heading), (_FAIR, _is_kind):
        # A list of kinds has such nouns in any row.
        if names(cell) and 3 * sum(map(names, column)) <= len(column):
            yield points, f"'{cell}' can name a column"
            break
    # The column of animals.csv is headed "animal", though coffee.csv may list "coffee".
    if fold(cell) in _singulars(own)[1:]:
        yield _STRONG, f"the list is named after '{cell}'"


def _column_signs(cell: str, column: Cells, is_value: bool) -> Iterator[tuple[int, str]]:
    # Unlike a value, a phrase often has a digit in it.
    is_data = _heads_data(cell, column) and (is_value or _mostly(_is_data, column))
    if is_data:
        yield _STRONG, (reason := f"'{cell}' stands above numbers or codes")
        if not _mostly(_INITIALS.fullmatch, column):
            # A word may be a value among numbers, as "none" is, but seldom with a capital.
            yield _HINT if is_value and not cell[0].isupper() else _STRONG, reason
    elif column and not _IDENTIFIER.search(cell) and _style(cell) not in map(_style, column):
        yield _STRONG, f"'{cell}' differs in case or script from the cells below"
    elif len(column) >= _FEWEST_ALIKE:
        for trait, measure in ("length", len), ("number of words", lambda text: " " in text):
            if len(usual := set(map(measure, column))) == 1 and measure(cell) not in usual:
                yield _HINT, f"'{cell}' differs in {trait} from the cells below"
    keys = list(map(fold, column))
    if is_data or len(set(keys)) < _FEWEST_SORTED or keys != sorted(keys):
        return
    if fold(cell) <= keys[0]:
        yield -_HINT, "it is sorted with the rows below"
    else:  # Chance sorts one list of four in 24, and one of six in 720.
        yield from [(_HINT, "only the rows below are sorted")] * (min(len(set(keys)), 8) // 2 - 1)


def _echoes(row: Cells) -> bool:
    """Tell whether one cell abbreviates the other, or has a word of it."""
    short, long = sorted((_WORD.findall(fold(cell)) for cell in row[:2]), key=lambda w: len(str(w)))
    letters, others = "".join(short), "".join(long)
    is_shortened = letters[:1] == others[:1] and Counter(letters) <= Counter(others)
    return is_shortened or bool({*short} & {*long})


def _is_heading(cell: str) -> bool:
    return bool(_named([cell], _SAID, _VALUE, _THING, _DETAIL, _OTHER))


def _is_kind(cell: str) -> bool:
    """Tell whether a cell ends with a noun for a kind of thing. Japanese has no spaces."""
    last = "".join(_WORD.findall(fold(cell))[-1:])
    endings = [last[-length:] for length in range(1, 5) if last.upper() == last]
    return not _KINDS.isdisjoint([*_singulars(last), *endings])


def _singulars(noun: str) -> list[str]:
    endings = ("", ""), ("s", ""), ("es", ""), ("ies", "y")
    return [noun.removesuffix(end) + own for end, own in endings if noun.endswith(end)]


def _is_data(cell: str) -> bool:
    is_code = " " not in cell and _CODE.search(cell)
    return bool(is_code or _NUMBER.fullmatch(cell) or _INITIALS.fullmatch(cell))


def _heads_data(cell: str, column: Cells) -> bool:
    """Tell whether words stand above a column that has mostly numbers, or mostly codes."""
    forms = _NUMBER.fullmatch, _CODE.search, _INITIALS.fullmatch
    return any(not fits(cell) and _mostly(fits, column) for fits in forms)


def _style(cell: str) -> tuple[bool, bool, bool]:
    """Return what sets a heading apart: capitals, or a script that has none."""
    return cell[0].isupper(), cell.isupper(), cell.upper() == cell.lower()


def _mostly(fits: Callable[[Any], object], column: Sequence[object]) -> bool:
    return 3 * sum(1 for each in column if fits(each)) >= 2 * len(column) > 0


def _named(row: Cells, *names: re.Pattern[str]) -> list[int]:
    return [at for at, cell in enumerate(row) if any(n.fullmatch(fold(cell)) for n in names)]


def _column(rows: Sequence[Cells], at: int) -> list[str]:
    return [row[at] for row in rows if at < len(row) and row[at]]
