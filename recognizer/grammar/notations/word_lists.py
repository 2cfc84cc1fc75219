"""Rules that are lists of words or phrases: read from a text file, or replaced at run time."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from numbers import Integral
from typing import NamedTuple

from recognizer.errors import GrammarError
from recognizer.grammar.analysis import reachable
from recognizer.grammar.document import Choice, Definition, Document, Name, Phrase
from recognizer.grammar.faults import Faults, nearest
from recognizer.grammar.meaning.tags import list_key
from recognizer.grammar.model import Alternative, Grammar, Position, Reference, Rule, Value, Word
from recognizer.grammar.punctuation import with_signs_attached

# A spreadsheet may quote a cell, and put separators round it for the empty cells of its row.
_ENTRY = re.compile(r'[\s,;]*+(?:"(?P<quoted>(?:[^"]|"")*+)"|(?P<bare>[^\t,;"][^\t,;]*+))?[\s,;]*+')
_COMMENT = re.compile(r"\s*(#(?!\d)|```)")  # or the fence round text copied from a README

WordList = Iterable[str] | Mapping[str, Value]


class Entry(NamedTuple):
    said: str
    value: str | None
    position: Position


class WordListReader:
    """Reads a file with an entry on each line as one rule, which has the file's name."""

    def __init__(self, document: Document, faults: Faults) -> None:
        self._document = document
        self._faults = faults

    def read(self, text: str) -> None:
        document, top = self._document, Position(self._document.path, 1, 1)
        entries: dict[str, Entry] = {}
        for entry in self._entries(text):
            first = entries.setdefault(list_key([entry.said]), entry)
            if first.value != entry.value:
                message = (
                    f"'{entry.said}' has the value '{first.value}' on line {first.position.line}"
                )
                self._faults.error(entry.position, message, "give each value words of its own")
        name = document.root = "_".join(document.name.split())
        options = tuple(Phrase(each.said, each.position) for each in entries.values())
        document.definitions[name] = Definition(name, Choice(options, top), top)
        document.values = {key: e.value for key, e in entries.items() if e.value is not None}
        document.starts = [Name(name, top)]

    def _entries(self, text: str) -> Iterator[Entry]:
        for number, line in enumerate(text.split("\n"), 1):
            position = Position(self._document.path, number, 1)
            if is_comment(line):
                continue
            if not (found := _ENTRY.fullmatch(line)):
                fix = "write one entry a line, in quotes if it holds a comma or a semicolon; "
                fix += "save a list with values as .csv"
                self._faults.error(position, "this line has several entries or columns", fix)
            elif said := tidy(found["bare"] or (found["quoted"] or "").replace('""', '"')):
                yield Entry(said, None, position)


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
    alternatives = tuple(
        Alternative(with_signs_attached([Word(w, is_listed=True) for w in phrase.split()]))
        for phrase in phrases
    )
    replaced = replace(target, alternatives=alternatives, values=values or None)
    rules = {**grammar.rules, target.name: replaced}
    # The old words may have had helpers, and would still be looked up in the dictionary.
    used = reachable(rules, (name for name, each in rules.items() if not each.helper))
    return replace(grammar, rules={name: each for name, each in rules.items() if name in used})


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
