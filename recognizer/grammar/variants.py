"""A loaded grammar, varied for one call: other start rules, and other words for some rules."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import replace

from recognizer.errors import GrammarError
from recognizer.grammar.analysis import productive, reachable
from recognizer.grammar.loading import Starts
from recognizer.grammar.model import Grammar
from recognizer.grammar.notations.word_lists import WordList, read_words, replace_words

WordLists = Mapping[str, WordList]
FrozenLists = tuple[tuple[str, tuple[str, ...], str], ...]


def frozen(lists: WordLists) -> FrozenLists:
    """Check a caller's lists, and return them as a cache's key: rule, phrases, values in JSON."""
    read = ((str(rule), *read_words(str(rule), words)) for rule, words in lists.items())
    return tuple(
        (rule, (*phrases,), json.dumps([*values.values()])) for rule, phrases, values in read
    )


def thawed(lists: FrozenLists) -> WordLists:
    return {
        rule: dict(zip(phrases, json.loads(values), strict=False)) or phrases
        for rule, phrases, values in lists
    }


def varied(grammar: Grammar, start: Starts, lists: WordLists | None = None) -> Grammar:
    """Return the variant. An empty list may rule out some starts, but not all of them."""
    for rule, words in (lists or {}).items():
        grammar = replace_words(grammar, rule, words)
    if start:
        grammar = _starting_from(grammar, [start] if isinstance(start, str) else start)
    for rule in lists or ():
        if (name := rule.strip("<>")) not in reachable(grammar.rules, grammar.starts):
            starts = ", ".join(f"<{each}>" for each in grammar.starts)
            raise GrammarError(f"the words for <{name}> can't be heard: {starts} never uses it")
    if not productive(grammar.rules).intersection(grammar.starts):
        raise GrammarError(
            f"the rule <{grammar.starts[0]}> matches nothing, so no sentence is left"
        )
    return grammar


def _starting_from(grammar: Grammar, starts: Iterable[str]) -> Grammar:
    names = tuple(dict.fromkeys(start.removeprefix("<").removesuffix(">") for start in starts))
    for name in names:
        if name not in grammar.rules or grammar.rules[name].helper:
            raise GrammarError(f"there is no rule <{name}> to start from")
    return replace(grammar, starts=names)
