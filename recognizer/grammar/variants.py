"""A loaded grammar, varied for one call: other start rules, and other words for some rules."""

import json
import threading
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from numbers import Integral
from typing import Generic, TypeVar

from recognizer.errors import GrammarError
from recognizer.grammar.analysis import productive, reachable, trim
from recognizer.grammar.linker import unbracketed
from recognizer.grammar.loading import Starts, no_rule, start_names
from recognizer.grammar.meaning.tags import list_key
from recognizer.grammar.model import Grammar, Rule, Value
from recognizer.grammar.notations.word_lists import Entry, in_runs, tidy
from recognizer.grammar.orthography import with_signs_attached
from recognizer.grammar.symbols import Alternative, Reference, Word
from recognizer.grammar.word_list import Run

Entries = Iterable[str] | Mapping[str, Value]
WordLists = Mapping[str, Entries]

FEWEST_KEPT, MOST_KEPT = 2, 16
MOST_PHRASES = 350_000  # in the long lists of all kept variants, of which each has its own trees

T = TypeVar("T")


def varied(grammar: Grammar, start: Starts, lists: WordLists | None = None) -> Grammar:
    """Return the variant. An empty list may rule out some starts, but not all of them."""
    for rule, words in (lists or {}).items():
        grammar = replace_words(grammar, rule, words)
    if start:
        starts = (_named_rule(grammar, each, "to start from").name for each in start_names(start))
        grammar = replace(grammar, starts=tuple(dict.fromkeys(starts)))
    for rule in lists or ():
        if (name := unbracketed(rule)) not in reachable(grammar.rules, grammar.starts):
            users = ", ".join(f"<{each}>" for each in grammar.starts)
            raise GrammarError(f"the words for <{name}> can't be heard: {users} never uses it")
    if productive(grammar.rules).keys().isdisjoint(grammar.starts):
        raise GrammarError(
            f"the rule <{grammar.starts[0]}> matches nothing, so no sentence is left"
        )
    return grammar


def _named_rule(grammar: Grammar, written: str, purpose: str) -> Rule:
    name = unbracketed(str(written))
    if name in grammar.rules and not grammar.rules[name].helper:
        return grammar.rules[name]
    named = (key for key, each in grammar.rules.items() if not each.helper)
    raise GrammarError(no_rule(name, purpose, named))


def replace_words(grammar: Grammar, rule: str, words: Entries) -> Grammar:
    """Return a grammar in which a rule matches just these words or phrases, all equally likely.

    A dict gives each phrase the value that a slot round the rule takes. A slot round the whole of
    the rule stays. Blank and repeated entries are passed over, and an empty list matches nothing.
    """
    target = _list_rule(grammar, rule)
    phrases = read_words(rule, words)
    values = {list_key([p]): v for p, v in phrases.items()} if isinstance(phrases, dict) else None
    parts = [
        part
        if isinstance(part, Run)
        else Alternative(with_signs_attached([Word(w, is_listed=True) for w in part.said.split()]))
        for part in in_runs((Entry(phrase, None, 0) for phrase in phrases), None)
    ]
    replaced = replace(target, alternatives=tuple(parts), values=values or None)
    rules = {**grammar.rules, target.name: replaced}
    # The old words may have had helpers, and would still be looked up in the dictionary.
    named = (name for name, each in rules.items() if not each.helper)
    return replace(grammar, rules=reachable(rules, named))


def read_words(rule: str, words: Entries) -> list[str] | dict[str, Value]:
    """Check a caller's list, and return it with each phrase once."""
    whose = f"the words for <{unbracketed(rule)}>"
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
    return {phrases[key]: value for key, value in values.items()} or list(phrases.values())


def _as_json(value: object, owner: str) -> Value:
    if isinstance(value, str):
        return value
    try:
        return json.loads(json.dumps(value, allow_nan=False))
    except (TypeError, ValueError, RecursionError):
        raise GrammarError(f"{owner} a value that JSON can't hold: {value!r:.60}") from None


def _list_rule(grammar: Grammar, written: str) -> Rule:
    """Return the rule that holds a list's words: the one named, or the slot that is all of it."""
    rule = _named_rule(grammar, written, "to put words in")
    while True:
        match rule.alternatives:
            case [Alternative([Reference(inner)])] if grammar.rules[inner].tag:
                rule = grammar.rules[inner]
            case _:
                return rule


class VariantCache(Generic[T]):
    """Keeps the variants that were used last. Threads may share one."""

    def __init__(self, grammar: Grammar, compile_grammar: Callable[[Grammar, Grammar], T]) -> None:
        """`compile_grammar` takes a variant, and the same trimmed."""
        self._grammar, self._compile = grammar, compile_grammar
        self._kept: dict[str, tuple[T, int]] = {}  # the oldest first
        self._lock = threading.Lock()

    def get(self, start: Starts, lists: WordLists) -> T:
        """Return the compiled form of the grammar with other starts and other words."""
        starts = start_names(start)
        read = {str(rule): read_words(str(rule), words) for rule, words in lists.items()}
        key = json.dumps([starts, read])
        if not (entry := self._kept.get(key)):
            variant = varied(self._grammar, starts, read)
            used = trim(variant)
            entry = self._compile(variant, used), sum(map(len, used.lists()))
        with self._lock:
            self._kept[key] = self._kept.pop(key, entry)
            while len(sizes := [size for _, size in self._kept.values()]) > FEWEST_KEPT:
                if len(sizes) <= MOST_KEPT and sum(sizes) <= MOST_PHRASES:
                    break
                del self._kept[next(iter(self._kept))]
        return entry[0]
