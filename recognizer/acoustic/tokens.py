"""The list of a CTC model's tokens, as toolkits save it."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from recognizer.errors import ModelError
from recognizer.pronunciation.lexicon import WORD_START
from recognizer.runtime.text import read_text

MOST_TOKENS = 10_000
LONGEST_TOKEN = 50
GAP_TOKENS = ("|", " ", "<space>")

_MOST_MEGABYTES = 4
_COLUMNS = re.compile(r".[ \t,;]+\S")
_NUMBERED = re.compile(
    r'(.{1,99}?|(?=[ \t]))[ \t,;]++"?(?:([0-9]{1,9})(?:\.0)?|-[0-9][0-9.,e+-]*)"?[\s,;]*'
)
_BLANK = re.compile(r"[<\[](blank|blk|b|ctc_blank)[>\]]", re.IGNORECASE)
_PADDING = re.compile(r"[<\[](pad|eps|epsilon)[>\]]|", re.IGNORECASE)
_BARE_BLANKS = ("blank", "_", "ε")
_END_MARKS = "@@", "</w>"
_RESERVED = re.compile(r"<.+>|\[.+\]|#[0-9]+|")
_FRAMES_TO_JUDGE = 20  # before a token that fills most of them is taken for a misplaced blank


class _Added(msgspec.Struct):
    id: int
    content: str


class _Pieces(msgspec.Struct):
    vocab: dict[str, int] | list[tuple[str, float]]


class _Tokenizer(msgspec.Struct):
    """Hugging Face's `tokenizer.json`."""

    model: _Pieces
    added_tokens: list[_Added] = []


def read_tokens(path: Path) -> list[str]:
    """Read a token a line, alone or with its number or score, or one of Hugging Face's files."""
    if path.suffix.lower() == ".json":
        return _from_json(path)
    text = read_text(path, ModelError, _MOST_MEGABYTES)
    lines = text.split("\n")
    rows = [line for line in lines if line.strip()]
    if 2 * sum(bool(_COLUMNS.search(row, 0, 2 * LONGEST_TOKEN)) for row in rows) > len(rows):
        return _in_order(_table(lines, path), path)
    # A line of one space is the gap between words, unless there is another.
    spaced = not any(row.strip() in GAP_TOKENS for row in rows)
    tokens = [line.strip() or line for line in lines if line.strip() or (spaced and line == " ")]
    is_named = any(is_reserved(t) or t.lower() in _BARE_BLANKS for t in tokens[:1] + tokens[-1:])
    return [""] * (lines[0] == "" and not is_named) + tokens


def check_tokens(tokens: Sequence[str]) -> None:
    """Raise a ValueError that says why these can't be a model's tokens."""
    if not 2 <= len(tokens) <= MOST_TOKENS:
        raise ValueError(f"there must be 2 to {MOST_TOKENS:,} tokens, not {len(tokens):,}")
    for token, count in Counter(tokens).items():
        if not isinstance(token, str) or len(token) > LONGEST_TOKEN or len(token.split()) > 1:
            raise ValueError(f"{token!r:.60} is no token; list one on each line")
        if count > 1 and not is_reserved(token):
            raise ValueError(f"the token '{token}' is listed {count} times")
    blank = _blank_of(tokens)
    if all(n == blank or is_reserved(t) or t in GAP_TOKENS for n, t in enumerate(tokens)):
        raise ValueError("no token is a letter or a phoneme")


def _blank_of(tokens: Sequence[str]) -> int | None:
    """Return the token whose name is most like a blank's, if any is."""
    ends, first = (0, len(tokens) - 1), tokens[0]
    bare = ends if word_marks(tokens) else range(len(tokens))  # A word piece may be "blank".
    is_sign = not (any(map(str.isalnum, first)) or first in (*GAP_TOKENS, "'", WORD_START))
    named = [
        *(n for n, token in enumerate(tokens) if _BLANK.fullmatch(token)),
        *[0] * (first.lower() in _BARE_BLANKS),
        *(n for n, token in enumerate(tokens) if _PADDING.fullmatch(token)),
        *[0] * is_sign,
        *(n for n in bare if tokens[n].lower() in _BARE_BLANKS),
    ]
    return named[0] if named else None


class Columns:
    """Which column of the scores is the blank's.

    Toolkits disagree on which token that is, and NeMo lists none. So a name that leaves a doubt is
    held against the scores, in which the blank wins many frames.
    """

    def __init__(self, tokens: Sequence[str], are_own: bool = False) -> None:
        self._are_own = are_own  # A network's own tokens are in the right order.
        self._tokens, self._listed = tokens, _blank_of(tokens)
        self._is_sure = any(map(_BLANK.fullmatch, tokens))
        self.blank = len(tokens) if self._listed is None else self._listed
        self.width = max(len(tokens), self.blank + 1)
        # Signs after the last letter may have no column, and NeMo's vocab.txt lacks <unk> too.
        used = [n for n, token in enumerate(tokens) if n == self.blank or not is_reserved(token)]
        lacks_unknown = word_marks(tokens) == "##" and not any(map(is_reserved, tokens))
        most = len(tokens) + (0 if self._is_sure else 1 + lacks_unknown)
        self.widths = range(len(tokens) if self._listed is None else used[-1] + 1, most + 1)

    def arranged(self, scores: np.ndarray) -> np.ndarray:
        """Return scores of `width` columns, or raise a ValueError that says why they don't fit."""
        count = len(self._tokens)
        if scores.shape[1] not in self.widths:
            raise ValueError(f"has {scores.shape[1]} columns, but there are {count} tokens")
        scores = scores[:, -count - 1 :]
        found = self._blank_in(scores)
        if found == self.blank and scores.shape[1] == self.width:
            return scores
        arranged = np.full((len(scores), self.width), -np.inf, np.float32)
        arranged[:, : min(scores.shape[1], count)] = scores[:, :count]
        arranged[:, found : found + 1] = -np.inf
        arranged[:, self.blank] = scores[:, found]
        return arranged

    def _blank_in(self, scores: np.ndarray) -> int:
        tokens, found, best = self._tokens, self._listed, scores.argmax(axis=1)
        wins = np.bincount(best, minlength=scores.shape[1])
        top = int(wins.argmax())
        if scores.shape[1] > len(tokens):
            found, rival = len(tokens), found or 0
            if wins[rival] > (len(best) / 2 if tokens[rival] in GAP_TOKENS else wins[found]):
                raise ValueError(
                    f"has more columns than there are tokens, and the blank seems to be column "
                    f"{rival}, not the last; list every token, and the blank as <blank>"
                )
        elif found is None or not (self._is_sure or wins[found]):
            found = top if is_reserved(tokens[top]) else found
        if found is None:
            raise ValueError("has no column for the blank; list that as <blank>, in its place")
        fills = best[0] == best[-1] == top and wins[top] > max(_FRAMES_TO_JUDGE, len(best) / 2)
        if fills and not self._are_own and top != found and tokens[top] not in GAP_TOKENS:
            raise ValueError(
                f"seems to have its blank in column {top}, where the tokens have '{tokens[top]}'; "
                "list them in the order of the columns, with the blank as <blank>"
            )
        return found


def is_reserved(token: str) -> bool:
    """Tell a token that spells nothing, such as `<unk>`."""
    return token not in GAP_TOKENS and bool(_RESERVED.fullmatch(token))


def word_marks(tokens: Sequence[str]) -> str:
    """Return the sign by which word pieces show a word's edge, or "" if they have none."""
    signs = (WORD_START, "##", "Ġ", *_END_MARKS)
    counts = {sign: sum(_unmarked(t, sign) not in (t, "") for t in tokens) for sign in signs}
    sign = max(signs, key=counts.__getitem__)
    return sign if counts[sign] else WORD_START * (WORD_START in tokens)


def as_sentencepiece(token: str, sign: str) -> str:
    """Put SentencePiece's sign on a word's first piece, or on its last where ends are marked.

    `##` and `@@` mark the pieces at which a word goes on, and the other signs those at its edge.
    """
    if not sign or token == WORD_START:
        return token
    text = token if token in ("##", "@@") else _unmarked(token, sign)
    edge = WORD_START * ((text != token) != (sign in ("##", "@@")))
    # Punctuation belongs to the pause after a word.
    return text + edge * any(map(str.isalnum, text)) if sign in _END_MARKS else edge + text


def _unmarked(token: str, sign: str) -> str:
    return token.removesuffix(sign) if sign in _END_MARKS else token.removeprefix(sign)


def _from_json(path: Path) -> list[str]:
    """Tokens that were added to a `vocab.json` lie in a file beside it."""

    def read(file: Path, kind: Any) -> Any:
        try:
            return msgspec.json.decode(read_text(file, ModelError, _MOST_MEGABYTES), type=kind)
        except msgspec.MsgspecError as cause:
            raise ModelError(f"{file}: this is no list of tokens: {cause}") from None

    listed = read(path, list[str] | dict[str, Any])
    if isinstance(listed, list):
        return listed
    if isinstance(listed.get("model"), dict):
        whole = read(path, _Tokenizer)
        own, added = whole.model.vocab, {each.content: each.id for each in whole.added_tokens}
        own = own if isinstance(own, dict) else {piece: n for n, (piece, _) in enumerate(own)}
    else:
        own, beside = read(path, dict[str, int]), path.with_name("added_tokens.json")
        added = read(beside, dict[str, int]) if path.stem == "vocab" and beside.is_file() else {}
    return _in_order(list((own | added).items()), path)


def _table(lines: list[str], path: Path) -> list[tuple[str, int]]:
    """Return each row's token and number. Titles and a header may stand above the first.

    The rows of SentencePiece's `.vocab` have scores of zero or less, and are in order.
    """
    numbered, advice = [], "write a token on each line, alone or followed by its column's number"
    for number, line in enumerate(lines, 1):
        if found := _NUMBERED.fullmatch(line):
            token = re.sub('^"(.+)"$', r"\1", found[1].strip()).replace('""', '"')
            numbered.append((token or " ", int(found[2] or -1)))
        elif numbered and line.strip(" \t,;"):
            raise ModelError(f"{path}:{number}: {advice}, not {line!r:.60}")
    if not numbered:
        raise ModelError(f"{path}: {advice}")
    has_scores = max(number for _, number in numbered) <= 0
    return [(token, n) for n, (token, _) in enumerate(numbered)] if has_scores else numbered


def _in_order(numbered: list[tuple[str, int]], path: Path) -> list[str]:
    numbered.sort(key=lambda pair: pair[1])
    if [number for _, number in numbered] != list(range(len(numbered))):
        raise ModelError(f"{path}: the numbers must be the tokens' columns, each once, from 0 up")
    return [token for token, _ in numbered]
