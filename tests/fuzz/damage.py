"""Seeded damage to text and to JSON values."""

import random
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

PIECES = [
    *"\t\n\r\0 ,;|\"'\\/{}[]()<>*+=$#%&:-.0^!@\ufeff\u200b\u2028\u3000\u0301\x1c\x85“”’éß²٣ーっ",
    *("<pause>", "<-->", "()", "../", "%00", "&#0;", "nan", "1e308", "1e-320", "999", "9" * 5000),
    *("x" * 300, "(" * 200, "[" * 200, "main", "sil", "when:date", "when:time", "hour=1e9"),
    *("-inf", "-99", "<s>", "</s>", "<unk>", "▁", "null", "throw ", "this", "__proto__"),
]
VALUES: list[Any] = [
    *(None, True, -1, 0, 1.5, 2**31, 10**400, float("nan"), float("inf")),
    *("", "1", "\0", "\ud800", "x" * 5000, [], [[]], {}, {"": None}),
]
_TOKEN = re.compile(r"<[^\s<>]*>|\w+|\s+|.")


def damage(text: str, rng: random.Random) -> bytes:
    tokens = _TOKEN.findall(text)
    for _ in range(rng.choice([1, 1, 2, 3])):
        at, other = rng.randrange(len(tokens)), rng.randrange(len(tokens))
        # A token of the same kind mostly keeps the syntax, and so reaches the later stages.
        kind = tokens[at][:1] if not tokens[at].isalnum() else None
        alike = [t for t in tokens if (t[:1] == kind if kind else t.isalnum())] or [""]
        copied = "".join(tokens[other : other + rng.choice([1, 5, 20])])
        piece = rng.choice([rng.choice(PIECES), rng.choice(alike), copied, ""])
        tokens[at] = rng.choice([piece, piece, tokens[at] + piece])
    data = "".join(tokens).encode(rng.choice(["utf-8"] * 18 + ["utf-16", "cp932"]), "replace")
    cut = rng.randrange(len(data) + 1)
    return data[:cut] + rng.randbytes(2) if rng.random() < 0.05 else data


def write_damaged(files: Mapping[str, str], folder: Path, rng: random.Random) -> None:
    """Write some files, and damage one of them."""
    victim = rng.choice(list(files))
    for name, text in files.items():
        (folder / name).write_bytes(damage(text, rng) if name == victim else text.encode())


def damage_value(value: Any, rng: random.Random) -> Any:
    """Return a JSON value in which one part is replaced or missing."""
    if isinstance(value, list) and value and rng.random() < 0.9:
        at = rng.randrange(len(value))
        return [*value[:at], damage_value(value[at], rng), *value[at + 1 :]]
    if not (isinstance(value, dict) and value) or rng.random() < 0.1:
        return rng.choice(VALUES)
    key = rng.choice(list(value))
    rest = {name: each for name, each in value.items() if name != key}
    return rest if rng.random() < 0.2 else rest | {key: damage_value(value[key], rng)}
