"""A Grammar in numbers: productions over nonterminals and word classes, with log weights."""

import heapq
import math
from collections import defaultdict
from typing import NamedTuple

from recognizer.grammar.analysis import trim
from recognizer.grammar.model import Grammar, Pause, Rule, Symbol, Word

# Nonterminals count up from 0. The terminal for word class `c` is `~c`, a negative number.
START = 0
PAUSE_CLASS = 0

WordClass = tuple[tuple[str, float], ...]


class Production(NamedTuple):
    lhs: int
    rhs: tuple[int, ...]
    weight: float


def quantise(weight: float) -> float:
    """Round a log weight so that sums are exact, and equal stacks compare equal."""
    return round(weight * 2**20) / 2**20


class Productions:
    """The useful part of a grammar, with each rule's single words gathered into one terminal.

    `classes` holds each class's words, weighted relative to its likeliest. `rules` has the Rule
    behind each nonterminal. `empty` has the best weight with which a nonterminal derives
    nothing, and the production that does it.
    """

    def __init__(self, grammar: Grammar) -> None:
        grammar = trim(grammar)
        self.rules = [Rule("", (), helper=True), *grammar.rules.values()]
        self._nonterminals = {name: number for number, name in enumerate(grammar.rules, 1)}
        self._classes: dict[WordClass, int] = {(): PAUSE_CLASS}
        starts = [
            self._nonterminals[name] for name in grammar.starts if grammar.rules[name].alternatives
        ]
        self.all = [Production(START, (s,), quantise(-math.log(len(starts)))) for s in starts]
        for name, rule in grammar.rules.items():
            self._add_rule(self._nonterminals[name], rule)
        self.classes = list(self._classes)
        self.empty = _empty_derivations(self.all)
        self.has_pause = any(~PAUSE_CLASS in production.rhs for production in self.all)

    def _add_rule(self, lhs: int, rule: Rule) -> None:
        total = sum(alternative.weight for alternative in rule.alternatives)
        words: dict[str, float] = {}
        for alternative in rule.alternatives:
            weight = quantise(math.log(alternative.weight) - math.log(total))
            match alternative.symbols:
                case (Word(text),):
                    words[text] = max(weight, words.get(text, weight))
                case symbols:
                    self.all.append(Production(lhs, tuple(map(self._number, symbols)), weight))
        if words:
            best = max(words.values())
            terminal = self._terminal(tuple((text, w - best) for text, w in words.items()))
            self.all.append(Production(lhs, (terminal,), best))

    def _number(self, symbol: Symbol) -> int:
        if isinstance(symbol, Word):
            return self._terminal(((symbol.text, 0.0),))
        return ~PAUSE_CLASS if isinstance(symbol, Pause) else self._nonterminals[symbol.name]

    def _terminal(self, words: WordClass) -> int:
        return ~self._classes.setdefault(words, len(self._classes))


def _empty_derivations(productions: list[Production]) -> dict[int, tuple[float, Production]]:
    """Find the best empty derivations, best first (Knuth's generalisation of Dijkstra)."""
    waiting = [len(production.rhs) for production in productions]
    uses = defaultdict(list)
    for number, production in enumerate(productions):
        for symbol in production.rhs:
            uses[symbol].append(number)
    agenda = sorted((-p.weight, number) for number, p in enumerate(productions) if not p.rhs)
    empty: dict[int, tuple[float, Production]] = {}
    while agenda:
        cost, number = heapq.heappop(agenda)
        lhs = productions[number].lhs
        if lhs in empty:
            continue
        empty[lhs] = (-cost, productions[number])
        for user in uses[lhs]:
            waiting[user] -= 1
            if not waiting[user]:
                _, rhs, weight = productions[user]
                heapq.heappush(agenda, (-weight - sum(empty[s][0] for s in rhs), user))
    return empty
