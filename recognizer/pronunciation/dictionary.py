"""Users' dictionary files: a word and its phonemes on each line."""

import csv
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from recognizer.errors import PronunciationError
from recognizer.pronunciation import cmu, japanese
from recognizer.pronunciation.dictionary_rows import Row, read_rows
from recognizer.runtime.text import fold, read_text

MOST_MEGABYTES = 32

_VARIANT_NUMBER = re.compile(r"(?<=.)\s?\([0-9]+\)$")
_LONE_PHONEME = re.compile(r"[^\sぁ-ヿ]{1,3}")
# A model may have phonemes of its own, so these match only what can't be one.
_NO_PHONEME: dict[str | None, re.Pattern[str]] = {
    "en": re.compile(r"[^\W\d_]{4,}|[0-9.]+"),
    "ja": re.compile(r".*[一-鿿].*|[0-9.]+"),
}
_NAME_COLUMNS = "name the columns in a header (word, phones), with tabs or commas between them"


@dataclass(frozen=True, slots=True)
class Entry:
    """One pronunciation as it was written, and where."""

    fields: tuple[str, ...]
    origin: str


def read_dictionaries(paths: Iterable[Path], language: str | None) -> dict[str, list[Entry]]:
    """Return each folded word's entries in the last file that has it, or report every fault."""
    entries: dict[str, list[Entry]] = {}
    faults = []
    for path in paths:
        try:
            entries |= _read_dictionary(path, language)
        except PronunciationError as fault:
            faults.append(str(fault))
    if faults:
        raise PronunciationError("\n".join(faults))
    return entries


def _read_dictionary(path: Path, language: str | None) -> dict[str, list[Entry]]:
    try:
        rows = read_rows(read_text(path, PronunciationError, MOST_MEGABYTES))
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


def _has_phonemes_first(row: Row, language: str | None) -> bool:
    tokens = (*row.word.split(), *row.fields)
    if language not in _NO_PHONEME:
        return " " in row.word and len(row.fields) == 1
    return (
        len(tokens) > 2
        and _are_phonemes(tokens[:-1], language)
        and not _are_phonemes(tokens[-1:], language)
    )


def _are_phonemes(fields: Sequence[str], language: str | None) -> bool:
    if language == "en":
        return cmu.PHONEMES.issuperset(cmu.plain_arpabet(fields))
    return japanese.PHONEMES.issuperset(fields)


def _fault(row: Row, language: str | None) -> str | None:
    if not row.word:
        return f"'{' '.join(row.fields)}' has no word"
    if not row.cells:
        return f"'{row.word}' has no phonemes; write them after a space"
    if len(row.cells) > 1 and not all(map(_LONE_PHONEME.fullmatch, row.cells)):
        return (
            f"'{row.word}' is followed by {len(row.cells)} columns; "
            f"keep only the word and its phonemes, or {_NAME_COLUMNS}"
        )
    misfit = _NO_PHONEME.get(language)
    if stray := misfit and next(filter(misfit.fullmatch, row.fields), None):
        return (
            f"'{stray}' is not a phoneme; "
            f"write only the word and then its phonemes, or {_NAME_COLUMNS}"
        )
    return None
