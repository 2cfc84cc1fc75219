"""A loaded grammar, varied for one call: other start rules, and other words for some rules."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from recognizer.errors import GrammarError
from recognizer.grammar.analysis import trim
from recognizer.grammar.loading import Starts
from recognizer.grammar.model import Grammar
from recognizer.grammar.notations.word_lists import replace_words


def varied(
    grammar: Grammar, start: Starts, lists: Mapping[str, Iterable[str]] | None = None
) -> Grammar:
    for rule, words in (lists or {}).items():
        grammar = replace_words(grammar, rule, words)
    if start:
        grammar = _starting_from(grammar, [start] if isinstance(start, str) else start)
    for rule in lists or ():
        if (name := rule.strip("<>")) not in trim(grammar).rules:
            starts = ", ".join(f"<{each}>" for each in grammar.starts)
            raise GrammarError(f"the words for <{name}> can't be heard: {starts} never uses it")
    return grammar


def _starting_from(grammar: Grammar, starts: Iterable[str]) -> Grammar:
    names = tuple(dict.fromkeys(start.removeprefix("<").removesuffix(">") for start in starts))
    for name in names:
        if name not in grammar.rules or grammar.rules[name].helper:
            raise GrammarError(f"there is no rule <{name}> to start from")
    grammar = replace(grammar, starts=names)
    rules = trim(grammar).rules
    if empty := [name for name in names if not rules[name].alternatives]:
        raise GrammarError(f"the rule <{empty[0]}> matches nothing, so no sentence starts from it")
    return grammar
