"""Another recogniser's N-best lists, scored as the decoder's own are.

They come as tables, JSON Lines, NIST's trn or Kaldi's text.
"""

import contextlib
import copy
import functools
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from recognizer.errors import ManifestError
from recognizer.evaluation.exports.tables import unguarded
from recognizer.evaluation.exports.transcripts import identities
from recognizer.evaluation.matching import has_transcript
from recognizer.evaluation.measures import RANKS
from recognizer.evaluation.normalising import spoken
from recognizer.evaluation.outcome import Entry, judge_texts
from recognizer.evaluation.stored import Run, Settings, write_run
from recognizer.grammar import Grammar
from recognizer.manifest import Utterance, read_references
from recognizer.manifest.rows import convert_all, find_header, json_or_text, read_lines, read_rows
from recognizer.options import MOST_HYPOTHESES
from recognizer.pronunciation import Lexicon, language_of
from recognizer.pronunciation.vocabulary import lexicon_of
from recognizer.runtime.progress import messages, track
from recognizer.runtime.text import fold
from recognizer.text.parser import TextParser

_DEEPEST = 12  # folders that a name is compared over

_COLUMNS = ("text", "rank", "hypotheses", "accepted")
# Beside one of these, `text` is probably the reference, and would score 100%.
_OTHER_ANSWERS = ("hypothesis", "hyp", "prediction", "pred_text", "answer")
_RANKED = re.compile(r"(.+)-(\d{1,4})")  # as Kaldi's lattice-to-nbest names entries
_TRN = re.compile(r"(.*)\(([^(]*?)(?: -?\d++)?\)")  # PocketSphinx puts a score after the id

NBest = tuple[list[Entry], bool]  # a list, and whether it was accepted


class Recordings:
    """An index by id, and by every ending of a file's path, with or without its extension."""

    def __init__(self, utterances: Sequence[Utterance]) -> None:
        first: dict[tuple[object, ...], int] = {}
        # A recording that is listed twice goes by its first number.
        self.numbers = [first.setdefault((u.source, u.id), n) for n, u in enumerate(utterances)]
        self._named: defaultdict[str, set[int]] = defaultdict(set)
        self._folded: defaultdict[str, set[int]] = defaultdict(set)
        self._exported: dict[tuple[str, str], int] = {}
        named = zip(self.numbers, utterances, map(identities(), utterances), strict=True)
        for number, utterance, (own, speaker) in named:
            self._exported[f"{speaker}-{own}", ""] = number
            self._exported[utterance.name, own] = number
            self._named[_plain(utterance.name)].add(number)
            for alias in _aliases(utterance):
                self._folded[fold(alias)].add(number)

    def count_known(self, names: Iterable[str]) -> int:
        return sum((name, "") in self._exported or bool(self._candidates(name)) for name in names)

    def find(self, name: str, own: str) -> int | None:
        """Where names alone don't tell recordings apart, an export's table has an id as `own`."""
        if (name, own) in self._exported and (own or name not in self._named):
            return self._exported[name, own]
        numbers = self._candidates(name)
        if len(numbers) > 1:
            raise ManifestError(
                f"'{name}' fits {len(numbers)} recordings; name it as the manifest does"
            )
        return next(iter(numbers), None)

    def _candidates(self, name: str) -> set[int]:
        """Last, try a path from another machine, which ends as the manifest's does."""
        name = _plain(name)
        found = self._named.get(name) or self._folded.get(fold(name))
        longest_first = (self._named.get(ending) for ending in _endings(name))
        return found or next(filter(None, longest_first), set())


def _aliases(utterance: Utterance) -> Iterator[str]:
    path = _plain(utterance.audio.absolute().as_posix())
    yield _plain(utterance.name)
    if not utterance.stretch:
        yield from _endings(path)
        yield from _endings(posixpath.splitext(path)[0])
    # A trn file puts the speaker before the id.
    yield f"{utterance.speaker or 'all'}-{utterance.id or utterance.audio.stem}"


def _plain(name: str) -> str:
    return posixpath.normpath(name.replace("\\", "/"))


def _endings(path: str) -> list[str]:
    parts = path.rsplit("/", _DEEPEST)
    return ["/".join(parts[first:]) for first in range(len(parts))]


class _Row(NamedTuple):
    """A `whole` list, or one entry of a list."""

    line: int
    name: str
    entries: list[Entry]
    rank: int | None = None
    accepted: bool = True
    whole: bool = False
    id: str = ""


def _read_lists(path: Path, utterances: list[Utterance], allow_missing: bool) -> list[NBest]:
    """Return each utterance's list."""
    recordings, strangers = Recordings(utterances), set()
    rows: defaultdict[int, list[_Row]] = defaultdict(list)

    def enter(_: int, row: _Row) -> None:
        if (number := recordings.find(row.name, row.id)) is None:
            strangers.add(row.name)
        else:
            _add(rows[number], row)

    convert_all(path, ((row.line, row) for row in _read_rows(path, recordings)), enter)
    missing = [u.name for u, n in zip(utterances, recordings.numbers, strict=True) if n not in rows]
    if not rows:
        raise ManifestError(
            f"{path}: no list is for a recording of the manifest, whose first is '{missing[0]}'"
        )
    if strangers:
        messages.print(
            f"{path}: the manifest lacks {len(strangers)} of these, such as '{min(strangers)}'"
        )
    if missing and not allow_missing:
        raise ManifestError(
            f"{path}: there is no list for {len(missing)} of the recordings, such as "
            f"'{missing[0]}'; --allow-missing counts them as rejected"
        )
    return [_joined(rows[number]) for number in recordings.numbers]


def _add(earlier: list[_Row], row: _Row) -> None:
    """Add a row to a list's, unless it comes again, as for a recording that is listed twice."""
    placed = row.whole or row.rank is not None
    if placed and any((row.rank, row.entries) == (each.rank, each.entries) for each in earlier):
        return
    if len(earlier) + len(row.entries) > MOST_HYPOTHESES:
        raise ManifestError(f"the list for '{row.name}' has over {MOST_HYPOTHESES} entries")
    if earlier and (row.whole or earlier[0].whole):
        raise ManifestError(f"'{row.name}' has another list on line {earlier[0].line}")
    if earlier and (row.rank is None) != (earlier[0].rank is None):
        raise ManifestError(f"give a rank for every entry of '{row.name}', or for none")
    if row.rank is not None and any(other.rank == row.rank for other in earlier):
        raise ManifestError(f"'{row.name}' has two entries of rank {row.rank}")
    earlier.append(row)


def _joined(rows: list[_Row]) -> NBest:
    entries = [each for row in sorted(rows, key=lambda row: row.rank or 0) for each in row.entries]
    said = any(each.text.strip() for each in entries)
    return entries if said else [], all(row.accepted for row in rows)


def _read_rows(path: Path, recordings: Recordings) -> list[_Row]:
    if path.suffix.lower() in (".ctm", ".stm"):
        raise ManifestError(f"{path}: timed transcripts are not read; give whole texts, as in .trn")
    lines = [(number, line.strip()) for number, line in enumerate(read_lines(path), 1)]
    lines = [(number, line) for number, line in lines if line and not line.startswith(";;")]
    ids = (match[2].strip() for _, line in lines if (match := _TRN.fullmatch(line)))
    if path.suffix.lower() == ".trn" or recordings.count_known(ids) > len(lines) / 2:
        return convert_all(path, lines, _trn_row)
    names = [line.split()[0] for _, line in lines]
    unranked = [match[1] if (match := _RANKED.fullmatch(name)) else "" for name in names]
    plain, ranked = recordings.count_known(names), recordings.count_known(unranked)
    # A table's rows begin with names too, but below a header.
    if not plain + ranked or find_header([line for _, line in lines], ["audio"]):
        return read_rows(path, ["audio"], _COLUMNS, _table_row)
    return convert_all(path, lines, functools.partial(_kaldi_row, ranked > plain))


def _trn_row(line: int, text: str) -> _Row:
    if not (match := _TRN.fullmatch(text)):
        raise ManifestError("a line of a trn file ends with its recording's id, in parentheses")
    return _Row(line, match[2].strip(), [Entry(match[1])])


def _kaldi_row(ranked: bool, line: int, text: str) -> _Row:
    if text.count("\t") > 1:
        raise ManifestError("a table needs a header that names its 'audio' and 'text' columns")
    name, *words = text.split()
    if ranked and (match := _RANKED.fullmatch(name)):
        return _Row(line, match[1], [Entry(" ".join(words))], int(match[2]))
    return _Row(line, name, [Entry(" ".join(words))])


def _table_row(line: int, cells: dict[str, str]) -> _Row:
    if "also" in cells:  # an export's own table
        cells = {column: unguarded(cell) for column, cell in cells.items()}
    if not (name := cells.get("audio")):
        raise ManifestError("the 'audio' cell is empty or missing")
    accepted = cells.get("accepted", "").lower() not in ("false", "no", "0")
    own = cells.get("id", "")
    if "hypotheses" in cells:
        return _Row(line, name, _entries(cells["hypotheses"]), None, accepted, True, own)
    if "text" not in cells:
        raise ManifestError("there is neither a 'text' nor a list of 'hypotheses'")
    if other := next((column for column in _OTHER_ANSWERS if column in cells), None):
        raise ManifestError(
            f"there is both a 'text' and a '{other}'; keep only what was recognised, as 'text'"
        )
    rank = _rank(cells["rank"]) if cells.get("rank") else None
    return _Row(line, name, [_entry(cells)], rank, accepted, id=own)


def _rank(cell: str) -> int:
    with contextlib.suppress(ValueError):
        if (number := float(cell.replace(",", "."))).is_integer():
            return int(number)
    raise ManifestError(f"the rank must be a whole number, not {cell[:30]!r}")


def _entries(cell: str) -> list[Entry]:
    if isinstance(listed := json_or_text(cell), list):
        entries = [each if isinstance(each, dict) else {"text": each} for each in listed]
        if all(isinstance(each.get("text"), str) for each in entries):
            return list(map(_entry, entries))
    raise ManifestError("'hypotheses' must be a list of texts, or of objects that have a 'text'")


def _entry(fields: dict[str, Any]) -> Entry:
    """Only an export has `also`. Elsewhere, `phones` and `slots` may be the reference's."""
    if "also" not in fields:
        return Entry(fields["text"])
    also, slots = (json_or_text(fields.get(name)) for name in ("also", "slots"))
    also, phones = also or [], fields.get("phones")
    if not isinstance(also, list) or not all(isinstance(text, str) for text in also):
        raise ManifestError("""'also' must be a list of texts, such as ["eye", "aye"]""")
    sound = tuple(phones.split()) if isinstance(phones, str) else ()
    return Entry(fields["text"], tuple(also), sound, slots if isinstance(slots, dict) else None)


def score_lists(
    lists: Path,
    manifest: Path,
    folder: Path,
    *,
    grammar: Grammar | None = None,
    lexicons: Sequence[Path] = (),
    allow_missing: bool = False,
    overwrite: bool = False,
) -> Run:
    """Judge the lists, and store them as a run. A `grammar` fills their slots anew."""
    utterances = read_references(manifest.absolute())
    listed = _read_lists(lists, utterances, allow_missing)
    with_slots: Callable[[Entry], Entry] | None = None
    if grammar:
        lexicon = lexicon_of(grammar, lexicons)
        with_slots = functools.partial(_parsed, TextParser(grammar, lexicons))
    else:
        firsts = [first for entries, _ in listed for first in entries[:1]]
        lexicon = Lexicon(language_of(w for first in firsts for w in first.text.split()), lexicons)
        if any(first.slots is not None for first in firsts):
            with_slots = copy.copy
        elif not all(has_transcript(u) or u.phones for u in utterances):
            raise ManifestError(
                f"{manifest}: its references are slots; name a grammar to fill them, "
                "or give the nbest.csv or recordings.jsonl of a run's export"
            )
    depth = max(RANKS, *(len(entries) for entries, _ in listed))
    settings = Settings(lists.stem, manifest.absolute(), depth, lexicon.language)
    outcomes = (
        judge_texts(utterance, entries, lexicon, accepted, with_slots)
        for utterance, (entries, accepted) in zip(utterances, listed, strict=True)
    )
    return write_run(folder, settings, track(outcomes, "Scoring", len(listed)), overwrite)


def _parsed(parser: TextParser, entry: Entry) -> Entry:
    """Parse the text as it is written, or else without its marks and punctuation."""
    parses = map(parser.parse, (entry.text, " ".join(spoken(entry.text))))
    return entry._replace(slots=next((parse.slots for parse in parses if parse.tree), {}))
