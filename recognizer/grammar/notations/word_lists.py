"""Rules that are lists of words or phrases: read from a text file, or replaced at run time."""

import itertools
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import NamedTuple

from recognizer.errors import GrammarError
from recognizer.grammar.analysis import reachable
from recognizer.grammar.document import Choice, Definition, Document, Name, Phrase
from recognizer.grammar.faults import Faults, nearest
from recognizer.grammar.list_values import ListValues
from recognizer.grammar.lists import LONGEST_RUN, PLAIN_PHRASE, Run, alternatives_of
from recognizer.grammar.meaning.tags import list_key
from recognizer.grammar.model import Alternative, Grammar, Position, Reference, Rule, Value, Word
from recognizer.grammar.punctuation import with_signs_attached

# A spreadsheet may quote a cell, and put separators round it for the empty cells of its row.
_ENTRY = re.compile(r'[\s,;]*+(?:"(?P<quoted>(?:[^"]|"")*+)"|(?P<bare>[^\t,;"][^\t,;]*+))?[\s,;]*+')
_COMMENT = re.compile(r"\s*(#(?!\d)|```)")  # or the fence round text copied from a README
_PLAIN = re.compile(PLAIN_PHRASE)

WordList = Iterable[str] | Mapping[str, Value]


class Entry(NamedTuple):
    said: str
    value: str | None
    line: int


class WordListReader:
    """Reads a file with an entry on each line as one rule, which has the file's name."""

    def __init__(self, document: Document, faults: Faults) -> None:
        self._document = document
        self._faults = faults

    def read(self, text: str) -> None:
        document, top = self._document, self._at(1)
        name = document.root = "_".join(document.name.split())
        options = (
            part if isinstance(part, Run) else Phrase(part.said, self._at(part.line))
            for part in _in_runs(self._distinct(self._entries(text)), document.path)
        )
        document.definitions[name] = Definition(name, Choice(tuple(options), top), top)
        document.starts = [Name(name, top)]

    def _at(self, line: int) -> Position:
        return Position(self._document.path, line, 1)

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
                self._faults.error(
                    self._at(entry.line), message, "give each value words of its own"
                )
        self._document.values = ListValues.of(values)

    def _entries(self, text: str) -> Iterator[Entry]:
        for number, line in enumerate(text.split("\n"), 1):
            if is_comment(line):
                continue
            if not (found := _ENTRY.fullmatch(line)):
                fix = "write one entry a line, in quotes if it holds a comma or a semicolon; "
                fix += "save a list with values as .csv"
                self._faults.error(
                    self._at(number), "this line has several entries or columns", fix
                )
            elif said := tidy(found["bare"] or (found["quoted"] or "").replace('""', '"')):
                yield Entry(said, None, number)


def _in_runs(entries: Iterable[Entry], path: Path | None) -> Iterator[Run | Entry]:
    """Join the entries that are plain phrases into runs, each on its own line."""
    for is_plain, group in itertools.groupby(entries, lambda e: bool(_PLAIN.fullmatch(e.said))):
        while is_plain and (run := list(itertools.islice(group, LONGEST_RUN))):
            pairs = itertools.pairwise([run[0], *run])
            text = "".join("\n" * (each.line - last.line) + "|" + each.said for last, each in pairs)
            yield Run(text, Position(path, run[0].line, 1) if path else None, "words")
        yield from group


def is_comment(line: str) -> bool:
    """Tell a comment from an entry, such as "#1 combo"."""
    return bool(_COMMENT.match(line))


def replace_words(grammar: Grammar, rule: str, words: WordList) -> Grammar:
    """Return a grammar in which a rule matches just these words or phrases, all equally likely.

    A dict gives each phrase the value that a slot round the rule takes. A slot round the whole of
    the rule stays. Blank and repeated entries are passed over, and an empty list matches nothing.
    """
    target = _list_rule(grammar, rule)
    phrases, values = read_words(rule, words)
    parts = [
        part if isinstance(part, Run) else _alternative(part.said)
        for part in _in_runs((Entry(phrase, None, 0) for phrase in phrases), None)
    ]
    replaced = replace(target, alternatives=alternatives_of(parts), values=values or None)
    rules = {**grammar.rules, target.name: replaced}
    # The old words may have had helpers, and would still be looked up in the dictionary.
    used = reachable(rules, (name for name, each in rules.items() if not each.helper))
    return replace(grammar, rules={name: each for name, each in rules.items() if name in used})


def _alternative(phrase: str) -> Alternative:
    return Alternative(with_signs_attached([Word(w, is_listed=True) for w in phrase.split()]))


def read_words(rule: str, words: WordList) -> tuple[list[str], dict[str, Value]]:
    """Check a caller's list, and return its phrases and their values."""
    whose = f"the words for <{rule.strip('<>')}>"
    if isinstance(words, str | bytes) or not isinstance(words, Iterable):
        raise GrammarError(f"{whose} must be a list or a dict, not {words!r:.60}")
    phrases: dict[str, str] = {}
    values: dict[str, Value] = {}
    for entry in words:
        if not isinstance(entry, str | Integral):
            raise GrammarError(f"{whose} must be strings, and {entry!r:.60} is none")
        if key := list_key([phrase := tidy(str(entry))]):
            phrases.setdefault(key, phrase)
            if isinstance(words, Mapping):
                value = _as_json(words[entry], f"{whose} give {phrase!r}")
                if values.setdefault(key, value) != value:
                    raise GrammarError(f"{whose} give {phrase!r} two values")
    return list(phrases.values()), values


def _as_json(value: object, owner: str) -> Value:
    if isinstance(value, str):
        return value
    try:
        return json.loads(json.dumps(value, allow_nan=False))
    except (TypeError, ValueError, RecursionError):
        raise GrammarError(f"{owner} a value that JSON can't hold: {value!r:.60}") from None


def _list_rule(grammar: Grammar, written: str) -> Rule:
    """Return the rule that holds a list's words: the one named, or the slot that is all of it."""
    name = str(written).removeprefix("<").removesuffix(">")
    rule = grammar.rules.get(name)
    if rule is None or rule.helper:
        close = nearest(name, (key for key, each in grammar.rules.items() if not each.helper))
        hint = f"; did you mean <{close}>?" if close else ""
        raise GrammarError(f"there is no rule <{name}> to put words in{hint}")
    while True:
        match rule.alternatives:
            case [Alternative([Reference(inner)])] if grammar.rules[inner].tag:
                rule = grammar.rules[inner]
            case _:
                return rule


def tidy(entry: str) -> str:
    return " ".join(entry.split())
