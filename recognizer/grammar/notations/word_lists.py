"""Word lists: text files with a word or a phrase on each line."""

import itertools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from recognizer.grammar.document import Phrase
from recognizer.grammar.meaning.tags import list_key
from recognizer.grammar.notations.detection import THRESHOLD
from recognizer.grammar.notations.reader import Reader
from recognizer.grammar.symbols import Position
from recognizer.grammar.word_list import LONGEST_RUN, PLAIN_PHRASE, ListValues, Run

# A spreadsheet may quote a cell, and put separators round it for the empty cells of its row.
_ENTRY = re.compile(r'[\s,;]*+(?:"(?P<quoted>(?:[^"]|"")*+)"|(?P<bare>[^\t,;"][^\t,;]*+))?[\s,;]*+')
COMMENT = re.compile(r"\s*(#(?!\d)|```)")  # or a README's fence, but not the entry "#1 combo"
_PLAIN = re.compile(PLAIN_PHRASE)


class Entry(NamedTuple):
    said: str
    value: str | None
    line: int


class WordListReader(Reader):
    """Reads a file with an entry on each line as one rule, which has the file's name."""

    def read(self) -> None:
        self._define_as_list(
            part if isinstance(part, Run) else Phrase(part.said, self._line(part.line))
            for part in in_runs(self._distinct(self._entries(self.text)), self.document.path)
        )

    def _error(self, line: int, message: str, fix: str) -> None:
        self.faults.error(self._line(line), message, fix)

    def _distinct(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        """Yield each entry once, and give the document its value."""
        lines: dict[str, int] = {}
        values: dict[str, str] = {}
        for entry in entries:
            if (key := list_key([entry.said])) not in lines:
                lines[key] = entry.line
                if entry.value is not None:
                    values[key] = entry.value
                yield entry
            elif values.get(key) != entry.value:
                message = f"'{entry.said}' has the value '{values[key]}' on line {lines[key]}"
                fix = "give each value words of its own, or write the header value,said "
                fix += "if the columns are the wrong way round"
                self._error(entry.line, message, fix)
        self.document.values = ListValues.of(values)

    def _entries(self, text: str) -> Iterator[Entry]:
        if self.document.notation == "keywords":  # PocketSphinx's thresholds fit no other model.
            text = re.sub(THRESHOLD, "", text, flags=re.MULTILINE)
        # A form feed or a word processor's break ends an entry, though no editor counts a line.
        lines = enumerate(text.split("\n"), 1)
        for number, line in ((at, part) for at, whole in lines for part in whole.splitlines()):
            if COMMENT.match(line):
                continue
            if not (found := _ENTRY.fullmatch(line)):
                fix = "write one entry a line, in quotes if it holds a comma or a semicolon; "
                fix += "save a list with values as .csv"
                self._error(number, "this line has several entries or columns", fix)
            elif said := tidy(found["bare"] or (found["quoted"] or "").replace('""', '"')):
                yield Entry(said, None, number)


def in_runs(entries: Iterable[Entry], path: Path | None) -> Iterator[Run | Entry]:
    """Join the entries that are plain phrases into runs, each on its own line."""
    for is_plain, group in itertools.groupby(entries, lambda e: bool(_PLAIN.fullmatch(e.said))):
        while is_plain and (run := list(itertools.islice(group, LONGEST_RUN))):
            pairs = itertools.pairwise([run[0], *run])
            text = "".join("\n" * (each.line - last.line) + "|" + each.said for last, each in pairs)
            yield Run(text, Position(path, run[0].line, 1) if path else None, "words")
        yield from group


def tidy(entry: str) -> str:
    return " ".join(entry.split())
