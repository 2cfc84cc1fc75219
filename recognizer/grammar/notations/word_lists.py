"""Rules that are lists of words or phrases: read from a text file, or replaced at run time."""

import re
from collections.abc import Iterable
from dataclasses import replace

from recognizer.errors import GrammarError
from recognizer.grammar.analysis import reachable
from recognizer.grammar.document import Choice, Definition, Document, Name, Phrase
from recognizer.grammar.faults import Faults, nearest
from recognizer.grammar.model import Alternative, Grammar, Position, Reference, Rule, Word
from recognizer.runtime.text import fold

# A spreadsheet may quote a cell, and put separators round it for the empty cells of its row.
_ENTRY = re.compile(r'[\s,;]*+(?:"(?P<quoted>(?:[^"]|"")*+)"|(?P<bare>[^\t,;"][^\t,;]*+))?[\s,;]*+')


class WordListReader:
    """Reads a file with an entry on each line as one rule, which has the file's name."""

    def __init__(self, document: Document, faults: Faults) -> None:
        self._document = document
        self._faults = faults

    def read(self, text: str) -> None:
        document, top = self._document, Position(self._document.path, 1, 1)
        entries: dict[str, Phrase] = {}
        for number, line in enumerate(text.split("\n"), 1):
            position = Position(document.path, number, 1)
            if line.lstrip().startswith("#"):
                continue
            if not (found := _ENTRY.fullmatch(line)):
                fix = "write one entry a line, in quotes if it holds a comma or a semicolon"
                self._faults.error(position, "this line has several entries or columns", fix)
            elif entry := _tidy(found["bare"] or (found["quoted"] or "").replace('""', '"')):
                entries.setdefault(fold(entry), Phrase(entry, position))
        if not entries:
            self._faults.error(top, "this word list is empty", "write one entry on each line")
        name = document.root = "_".join(document.name.split())
        options = tuple(entries.values()) or (Phrase("", top),)
        document.definitions[name] = Definition(name, Choice(options, top), top)
        document.starts = [Name(name, top)]


def replace_words(grammar: Grammar, rule: str, words: Iterable[str]) -> Grammar:
    """Return a grammar in which a rule matches just these words or phrases, all equally likely.

    A slot round the whole of the rule stays. Blank and repeated entries are passed over.
    """
    target = _list_rule(grammar, rule)
    if isinstance(words, str):
        raise GrammarError(f"the words for <{rule}> must be a list, not the one string {words!r}")
    entries: dict[str, str] = {}
    for entry in filter(None, map(_tidy, words)):
        entries.setdefault(fold(entry), entry)
    if not entries:
        raise GrammarError(f"the word list for <{rule.strip('<>')}> is empty")
    alternatives = (Alternative(tuple(map(Word, entry.split()))) for entry in entries.values())
    rules = {**grammar.rules, target.name: replace(target, alternatives=tuple(alternatives))}
    # The old words may have had helpers, and would still be looked up in the dictionary.
    used = reachable(rules, (name for name, each in rules.items() if not each.helper))
    return replace(grammar, rules={name: each for name, each in rules.items() if name in used})


def _list_rule(grammar: Grammar, written: str) -> Rule:
    """Return the rule that holds a list's words: the one named, or the slot that is all of it."""
    name = written.removeprefix("<").removesuffix(">")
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


def _tidy(entry: str) -> str:
    return " ".join(entry.split())
