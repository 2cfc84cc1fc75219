"""Users' dictionary files: a word and its phonemes on each line."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from recognizer.errors import PronunciationError
from recognizer.text import fold, read_text

_COMMENT = re.compile(r"^\s*(?:#|;|//).*|\s(?:#|;|//)\s.*")
_HTK_OUTPUT = re.compile(r"(?<=\s)\[[^\[\]]*\](?!\S)")
# Only quotes or a tab can set off a word with spaces in it. The comma in 1,000 separates nothing.
_ENTRY = re.compile(
    r"""(?: "(?P<quoted>[^"]+)" | (?P<tabbed>[^\t]+)\t | (?P<plain>(?:[^\s,;]|,(?=[0-9]))+) )
        [\s,;]* (?P<rest>.*)""",
    re.VERBOSE,
)
_VARIANT_NUMBER = re.compile(r"(?<=.)\s?\([0-9]+\)$")
_PROBABILITY = re.compile(r"[01]?\.[0-9]+")
_HEADER = re.compile(r"word (?:phones|phonemes|pronunciation|reading)")


@dataclass(frozen=True, slots=True)
class Entry:
    """One pronunciation as it was written, and where."""

    fields: tuple[str, ...]
    origin: str


def read_dictionaries(paths: Iterable[Path]) -> dict[str, list[Entry]]:
    """Return each folded word's entries in the last file that has it, or report every fault."""
    entries: dict[str, list[Entry]] = {}
    faults = []
    for path in paths:
        try:
            entries |= _read_dictionary(path)
        except PronunciationError as fault:
            faults.append(str(fault))
    if faults:
        raise PronunciationError("\n".join(faults))
    return entries


def _read_dictionary(path: Path) -> dict[str, list[Entry]]:
    entries: dict[str, list[Entry]] = {}
    faults = []
    for number, line in enumerate(read_text(path, PronunciationError).split("\n"), 1):
        content = _HTK_OUTPUT.sub("", _COMMENT.sub("", line)).strip().strip(",;")
        match = _ENTRY.fullmatch(content)
        if not match:
            continue
        word = (match["quoted"] or match["tabbed"] or match["plain"]).strip().strip('"')
        fields = _fields(match["rest"])
        if not fields:
            faults.append(f"{path}:{number}: '{word}' has no phonemes; write them after a space")
        elif not _HEADER.fullmatch(fold(f"{word} {fields[0]}")):
            key = fold(_VARIANT_NUMBER.sub("", word))
            entries.setdefault(key, []).append(Entry(fields, f"{path}:{number}"))
    if faults:
        raise PronunciationError("\n".join(faults))
    return entries


def _fields(rest: str) -> tuple[str, ...]:
    quoted = rest.startswith('"') and rest.endswith('"')
    fields = (rest[1:-1] if quoted else rest).split()
    # HTK and Kaldi may put a probability first.
    return tuple(fields[1:] if fields and _PROBABILITY.fullmatch(fields[0]) else fields)
