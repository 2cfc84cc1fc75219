"""The rows of a dictionary file: plain lines, or a table whose header names its columns."""

import csv
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from recognizer.runtime.text import fold

_COMMENT = re.compile(r"^\s*(?:#|;|//|```).*|\s(?:#|;|//)\s.*")
# HTK and Julius may follow a word with its output. Julius may put a class's probability and member
# before that, and a weight after it, and writes a word that its N-gram skips in braces.
_OUTPUT = re.compile(
    r"""(?P<entry>.*?\S) (?:\s+@\S+\s+(?P<member>\S+))?
        \s+ [\[{](?P<output>[^\[\]{}]*)[\]}] (?:\s+:\S+)? (?P<rest>\s.*|)""",
    re.VERBOSE,
)
_CATEGORY = re.compile(r"[0-9]+|.+\+.*\w.*")  # of a compiled grammar, or a word's part of speech
# Only quotes or a tab can set off a word with spaces in it. The comma in 1,000 separates nothing.
_ENTRY = re.compile(
    r"""(?: "(?P<quoted>[^"]+)" | (?P<tabbed>[^\t]+)\t | (?P<plain>(?:[^\s,;]|,(?=[0-9]))+) )
        (?P<rest>.*)""",
    re.VERBOSE,
)
_SEPARATORS = "\t,;|"
_PROBABILITIES = re.compile(r"^(?:(?:[0-9]*\.[0-9]+|[01]\.?|[0-9.]+[eE][-+]?[0-9]+)(?:\s+|$))+")
_WORD_COLUMNS = {"word", "words", "spelling", "単語", "表記"}
_PHONEME_COLUMNS = {"phones", "phonemes", "pronunciation", "reading", "読み", "発音", "音素"}


class Row(NamedTuple):
    line: int
    word: str
    cells: list[str]  # the columns that may hold phonemes

    @property
    def fields(self) -> tuple[str, ...]:
        return tuple(field for cell in self.cells for field in cell.split())


def read_rows(text: str) -> list[Row]:
    """Return the rows under a file's header or, if it has none, all of them."""
    lines = [(n, _COMMENT.sub("", line)) for n, line in enumerate(text.split("\n"), 1)]
    for number, line in lines:
        for separator in (each for each in _SEPARATORS if each in line):
            names = [fold(name.strip('" ')) for name in line.split(separator)]
            if _WORD_COLUMNS.intersection(names) and _PHONEME_COLUMNS.intersection(names):
                return list(_table_rows(lines[number:], names, separator))
    return list(_plain_rows(lines))


def _table_rows(
    lines: Sequence[tuple[int, str]], names: list[str], separator: str
) -> Iterator[Row]:
    word = next(at for at, name in enumerate(names) if name in _WORD_COLUMNS)
    phonemes = next(at for at, name in enumerate(names) if name in _PHONEME_COLUMNS)
    for number, line in lines:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        cells += [""] * (len(names) - len(cells))
        row = Row(number, cells[word].strip(), _filled([cells[phonemes], *cells[len(names) :]]))
        if (row.word or row.cells) and fold(cells[phonemes]) != names[phonemes]:
            yield row


def _plain_rows(lines: Sequence[tuple[int, str]]) -> Iterator[Row]:
    for number, line in lines:
        if ("[" in line or "{" in line) and (match := _OUTPUT.fullmatch(line.strip())):
            cells = _filled(re.split("[\t,;]", match["rest"]))
            yield from (Row(number, word, cells) for word in _words_with_output(match))
        elif match := _ENTRY.fullmatch(line.strip().strip(",;")):
            word = (match["quoted"] or match["tabbed"] or match["plain"]).strip().strip('"')
            row = Row(number, word, _filled(re.split("[\t,;]", match["rest"])))
            if fold(word) not in _WORD_COLUMNS or fold(" ".join(row.cells)) not in _PHONEME_COLUMNS:
                yield row


def _words_with_output(match: re.Match[str]) -> list[str]:
    """Return the words that a line pronounces. HTK's YEAH [yes] says nothing about "yes"."""
    entry, output = match["entry"].strip('",;'), match["output"].strip()
    if output and (match["member"] or _CATEGORY.fullmatch(entry)):
        return [output]
    return [entry] if output.isascii() else list(dict.fromkeys([entry, output]))


def _filled(cells: Sequence[str]) -> list[str]:
    """Drop quotes, empty cells, and the probabilities that HTK and Kaldi put first."""
    unquoted = (re.sub('^"(.*)"$', r"\1", cell.strip()) for cell in cells)
    return [plain for cell in unquoted if (plain := _PROBABILITIES.sub("", cell).strip())]
