"""The list of a CTC model's tokens, as toolkits save it."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import msgspec

from recognizer.errors import ModelError
from recognizer.runtime.text import read_text

MOST_TOKENS = 10_000
LONGEST_TOKEN = 50
GAP_TOKENS = ("|", " ", "<space>")

_MOST_MEGABYTES = 1
_COLUMNS = re.compile(r".[ \t,;]+\S")
_NUMBERED = re.compile(r'(.{1,99}?)[ \t,;]++"?([0-9]{1,9})(?:\.0)?"?[\s,;]*')
_BLANK = re.compile(r"[<\[](blank|blk|b|pad|eps|epsilon|ctc_blank)[>\]]|blank|[_ε]?", re.IGNORECASE)
_RESERVED = re.compile(r"<.+>|\[.+\]|#[0-9]+")


def read_tokens(path: Path) -> list[str]:
    """Read a token a line, or a token and its number, or a JSON list or `vocab.json`."""
    text = read_text(path, ModelError, _MOST_MEGABYTES)
    if path.suffix.lower() == ".json":
        try:
            listed = msgspec.json.decode(text, type=list[str] | dict[str, int])
        except msgspec.MsgspecError as cause:
            raise ModelError(f"{path}: this is no list of tokens: {cause}") from None
        return listed if isinstance(listed, list) else _in_order(list(listed.items()), path)
    lines = text.split("\n")
    rows = [line for line in lines if line.strip()]
    if 2 * sum(bool(_COLUMNS.search(row, 0, 2 * LONGEST_TOKEN)) for row in rows) > len(rows):
        return _in_order(_table(lines, path), path)
    # A line of one space is the gap between words, unless there is another.
    spaced = not any(row.strip() in GAP_TOKENS for row in rows)
    tokens = [line.strip() or line for line in lines if line.strip() or (spaced and line == " ")]
    unnamed_blank = lines[0] == "" and not any(map(is_reserved, tokens[:1] + tokens[-1:]))
    return [""] * unnamed_blank + tokens


def check_tokens(tokens: Sequence[str]) -> None:
    """Raise a ValueError that says why these can't be a model's tokens."""
    if not 2 <= len(tokens) <= MOST_TOKENS:
        raise ValueError(f"there must be 2 to {MOST_TOKENS:,} tokens, not {len(tokens):,}")
    for token, count in Counter(tokens).items():
        if not isinstance(token, str) or len(token) > LONGEST_TOKEN or len(token.split()) > 1:
            raise ValueError(f"{token!r:.60} is no token; list one on each line")
        if count > 1 and not is_reserved(token):
            raise ValueError(f"the token '{token}' is listed {count} times")
    blank = blank_of(tokens)
    if all(n == blank or is_reserved(t) or t in GAP_TOKENS for n, t in enumerate(tokens)):
        raise ValueError("no token is a letter or a phoneme")


def blank_of(tokens: Sequence[str]) -> int:
    """Return the blank's column: the first, unless that is a letter and another is named so."""
    first = tokens[0]
    if first in GAP_TOKENS or (first.isalnum() and not is_reserved(first)) or first == "'":
        if named := [n for n, token in enumerate(tokens) if _BLANK.fullmatch(token)]:
            return named[-1]
        raise ValueError(f"the first token must be the blank, such as <blank>, and not '{first}'")
    return 0


def is_reserved(token: str) -> bool:
    """Tell a token that spells nothing, such as `<unk>`."""
    return token not in GAP_TOKENS and bool(_RESERVED.fullmatch(token) or _BLANK.fullmatch(token))


def _table(lines: list[str], path: Path) -> list[tuple[str, int]]:
    """Return each row's token and number. Titles and a header may stand above the first."""
    numbered, advice = [], "write a token on each line, alone or followed by its column's number"
    for number, line in enumerate(lines, 1):
        if found := _NUMBERED.fullmatch(line):
            token = re.sub('^"(.+)"$', r"\1", found[1].strip()).replace('""', '"')
            numbered.append((token or " ", int(found[2])))
        elif numbered and line.strip(" \t,;"):
            raise ModelError(f"{path}:{number}: {advice}, not {line!r:.60}")
    if not numbered:
        raise ModelError(f"{path}: {advice}")
    return numbered


def _in_order(numbered: list[tuple[str, int]], path: Path) -> list[str]:
    numbered.sort(key=lambda pair: pair[1])
    if [number for _, number in numbered] != list(range(len(numbered))):
        raise ModelError(f"{path}: the numbers must be the tokens' columns, each once, from 0 up")
    return [token for token, _ in numbered]
