"""Users' dictionary files: a word and its phonemes on each line, or a table with a header."""

import csv
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from recognizer.errors import PronunciationError
from recognizer.pronunciation import cmu, ipa, japanese
from recognizer.runtime.text import fold, read_text

_COMMENT = re.compile(r"^\s*(?:#|;|//|```).*|\s(?:#|;|//)\s.*")
# HTK and Julius may follow a word with its output. Julius may put a class's probability and member
# before that, and a weight after it, and writes a word that its N-gram skips in braces.
_OUTPUT = re.compile(
    r"""(?P<entry>.*?\S) (?:\s+@\S+\s+(?P<member>\S+))?
        \s+ [\[{](?P<output>[^\[\]{}]*)[\]}] (?:\s+:\S+)? (?P<rest>\s.*|)""",
    re.VERBOSE,
)
_BRACKETED = re.compile(r"\[([^\[\]]+)\]\s*$")  # as IPA may be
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
_PHONEME_COLUMNS = {"phones", "phonemes", "pronunciation", "ipa", "reading", "読み", "発音", "音素"}

MOST_MEGABYTES = 32
Entries = Mapping[str, Sequence[Sequence[str]]]  # a rule file's own pronunciations
NO_ENTRIES: Entries = MappingProxyType({})

_VARIANT_NUMBER = re.compile(r"(?<=.)\s?\([0-9]+\)$")
_LONE_PHONEME = re.compile(r"[^\sぁ-ヿ]{1,3}")
# A model may have phonemes of its own, so these match only what can't be one.
_NO_PHONEME: dict[str | None, re.Pattern[str]] = {
    "en": re.compile(r"[^\W\d_]{4,}|[0-9.]+"),
    "ja": re.compile(r".*[一-鿿].*|[0-9.]+"),
}
_NAME_COLUMNS = "name the columns in a header (word, phones), with tabs or commas between them"


class Entry(NamedTuple):
    """One pronunciation as it was written, and where."""

    fields: tuple[str, ...]
    origin: str


class _Row(NamedTuple):
    line: int
    word: str
    cells: list[str]  # the columns that may hold phonemes

    @property
    def fields(self) -> tuple[str, ...]:
        return tuple(field for cell in self.cells for field in cell.split())


def _read_rows(text: str) -> list[_Row]:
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
) -> Iterator[_Row]:
    word = next(at for at, name in enumerate(names) if name in _WORD_COLUMNS)
    phonemes = next(at for at, name in enumerate(names) if name in _PHONEME_COLUMNS)
    for number, line in lines:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        cells += [""] * (len(names) - len(cells))
        row = _Row(number, cells[word].strip(), _filled([cells[phonemes], *cells[len(names) :]]))
        if (row.word or row.cells) and fold(cells[phonemes]) != names[phonemes]:
            yield row


def _plain_rows(lines: Sequence[tuple[int, str]]) -> Iterator[_Row]:
    for number, line in lines:
        line = _BRACKETED.sub(lambda m: f"/{m[1]}/" if ipa.is_meant(m[1]) else m[0], line)
        if ("[" in line or "{" in line) and (match := _OUTPUT.fullmatch(line.strip())):
            cells = _filled(re.split("[\t,;]", match["rest"]))
            yield from (_Row(number, word, cells) for word in _words_with_output(match))
        elif match := _ENTRY.fullmatch(line.strip().strip(",;")):
            word = (match["quoted"] or match["tabbed"] or match["plain"]).strip().strip('"')
            row = _Row(number, word, _filled(re.split("[\t,;]", match["rest"])))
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


def read_dictionary(path: Path, language: str | None) -> dict[str, list[Entry]]:
    """Return each folded word's entries, or report every fault."""
    try:
        rows = _read_rows(read_text(path, PronunciationError, MOST_MEGABYTES))
    except csv.Error as cause:
        raise PronunciationError(f"{path}: {cause}") from None
    backwards = [row for row in rows if _has_phonemes_first(row, language)]
    if backwards and 2 * len(backwards) >= len(rows):
        raise PronunciationError(
            f"{path}:{backwards[0].line}: the phonemes seem to stand before the word; "
            f"put the word first, or {_NAME_COLUMNS}"
        )
    if faults := [f"{path}:{row.line}: {f}" for row in rows if (f := _fault(row, language))]:
        raise PronunciationError("\n".join(faults))
    entries: dict[str, list[Entry]] = {}
    for row in rows:
        key = fold(_VARIANT_NUMBER.sub("", row.word))
        entries.setdefault(key, []).append(Entry(row.fields, f"{path}:{row.line}"))
    return entries


def _has_phonemes_first(row: _Row, language: str | None) -> bool:
    tokens = (*row.word.split(), *row.fields)
    if language not in _NO_PHONEME:
        return " " in row.word and len(row.fields) == 1 and not ipa.is_meant(row.fields[0])
    return (
        len(tokens) > 2
        and _are_phonemes(tokens[:-1], language)
        and not _are_phonemes(tokens[-1:], language)
    )


def _are_phonemes(fields: Sequence[str], language: str | None) -> bool:
    if language == "en":
        return cmu.PHONEMES.issuperset(cmu.plain_arpabet(fields))
    return japanese.PHONEMES.issuperset(fields)


def _fault(row: _Row, language: str | None) -> str | None:
    if not row.word:
        return f"'{' '.join(row.fields)}' has no word"
    if not row.cells:
        return f"'{row.word}' has no phonemes; write them after a space, or IPA between slashes"
    if len(row.cells) > 1 and not all(map(_LONE_PHONEME.fullmatch, row.cells)):
        return (
            f"'{row.word}' is followed by {len(row.cells)} columns; "
            f"keep only the word and its phonemes, or {_NAME_COLUMNS}"
        )
    misfit = None if ipa.is_meant(" ".join(row.fields)) else _NO_PHONEME.get(language)
    if stray := misfit and next(filter(misfit.fullmatch, row.fields), None):
        return (
            f"'{stray}' is not a phoneme; "
            f"write only the word and then its phonemes, or {_NAME_COLUMNS}"
        )
    return None
