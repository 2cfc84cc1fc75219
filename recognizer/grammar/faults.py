"""Faults in rule files: gathered while reading, and reported together."""

import difflib
import logging
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from recognizer.errors import GrammarError
from recognizer.grammar.symbols import Position

_CONTEXT = 80  # characters shown on each side of the caret
_LONGEST_SLIP = 200  # characters; comparing names takes quadratic time


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"


@dataclass(frozen=True, slots=True)
class Edit:
    """A fix that a program can make: `new` for the text `old` in the token at a position.

    With no `old`, `new` goes in before that token.
    """

    position: Position
    old: str
    new: str

    def __str__(self) -> str:
        if self.old and self.new:
            return f"Change {self.old} to {self.new}"
        return f"Add {self.new.strip()}" if self.new else f"Remove {self.old}"


@dataclass(frozen=True, slots=True)
class Fault:
    """What is wrong at one place, and its likely fix. It prints with the line and a caret."""

    severity: Severity
    position: Position
    message: str
    fix: str
    source_line: str = field(default="", repr=False)
    edit: Edit | None = field(default=None, repr=False)

    def __str__(self) -> str:
        heading = f"{self.position}: {self.severity}: {self.message}"
        return "\n    ".join([heading, *self._excerpt(), f"fix: {self.fix}"])

    def _excerpt(self) -> list[str]:
        from rich.cells import cell_len

        index = self.position.column - 1
        first, last = max(0, index - _CONTEXT), index + _CONTEXT
        before = ("..." if first else "") + _printable(self.source_line[first:index])
        after = _printable(self.source_line[index:last])
        if len(self.source_line) > last:
            after += "..."
        return [before + after, " " * cell_len(before) + "^"]


class FaultyGrammarError(GrammarError):
    """Every error of a grammar's files, in `faults`."""

    def __init__(self, faults: Iterable[Fault]) -> None:
        self.faults = list(faults)
        super().__init__(self.faults)

    def __str__(self) -> str:
        return "\n".join(map(str, self.faults))


class Faults:
    """The faults found so far, and the text of the files that they point into.

    Unless it `warns`, nobody will read the warnings, so checks that find no errors may be left out.
    """

    def __init__(self, warns: bool = True) -> None:
        self.warns = warns
        self._texts: dict[Path, str] = {}
        self._lines: dict[Path, list[str]] = {}
        self._found: list[Fault] = []

    def __len__(self) -> int:
        return len(self._found)

    def add_file(self, path: Path, text: str) -> None:
        self._texts[path] = text

    def lines(self, path: Path) -> list[str]:
        if path not in self._lines:
            self._lines[path] = self._texts[path].split("\n")
        return self._lines[path]

    def line(self, at: Position) -> str:
        return self.lines(at.file)[at.line - 1]

    def error(self, at: Position, message: str, fix: str, edit: Edit | None = None) -> None:
        self._found.append(Fault(Severity.ERROR, at, message, fix, self.line(at), edit))

    def warn(self, at: Position, message: str, fix: str, edit: Edit | None = None) -> None:
        self._found.append(Fault(Severity.WARNING, at, message, fix, self.line(at), edit))

    def doubt(self, position: Position, message: str, fix: str) -> None:
        """Warn that a file may mean something else. That is logged if nobody reads warnings."""
        self.warn(position, message, fix)
        if not self.warns:
            logging.getLogger("recognizer").warning("%s", self._found[-1])

    def has_errors(self) -> bool:
        return any(fault.severity is Severity.ERROR for fault in self._found)

    def in_order(self) -> list[Fault]:
        """Return each fault once, file by file and from the top."""
        rank = {path: index for index, path in enumerate(self._texts)}
        return sorted(
            dict.fromkeys(self._found),
            key=lambda f: (rank[f.position.file], f.position.line, f.position.column),
        )


def nearest(name: str, known: Iterable[str]) -> str | None:
    """Return the known name that `name` is most likely a misspelling of, if any is close."""
    if len(name) > _LONGEST_SLIP:
        return None
    spellings = {each.casefold(): each for each in known}
    close = difflib.get_close_matches(name.casefold(), spellings, n=1)
    return spellings[close[0]] if close else None


def _printable(text: str) -> str:
    return "".join(" " if unicodedata.category(c) == "Cc" else c for c in text)
