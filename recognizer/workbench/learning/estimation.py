"""Expectation maximisation of rule weights, smoothed towards the weights that were written.

An alternative that was written with probability p, and is used c times out of its rule's n, gets
(c + t p) / (n + t), where t counts the rule's alternatives that were used (Witten and Bell's
method). So none gets nothing, and a rule that no sentence uses stays as it is.

New weights may change an ambiguous sentence's best parse, and so its slots. That is found here too.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from operator import attrgetter

import numpy as np

from recognizer.grammar import Alternative, Grammar, Tree, Word
from recognizer.grammar.meaning.slots import meaning
from recognizer.text.parser import TextParser
from recognizer.workbench.learning.forest import START, Corpus

Names = set[str]

_MOST_ROUNDS = 50
_LEAST_GAIN = 1e-4  # in log likelihood, for each sentence
_DIGITS = 4
_TINY = 1e-300
_MEANT = attrgetter("slots", "intent")


class Estimator:
    """Weights for a grammar's numbered alternatives, as log probabilities, such as `written`."""

    def __init__(self, grammar: Grammar, alternatives: Sequence[tuple[str, Alternative]]) -> None:
        self._grammar, self._alternatives = grammar, alternatives
        self._names, self._rule = np.unique([name for name, _ in alternatives], return_inverse=True)
        weights = np.array([alternative.weight for _, alternative in alternatives])
        absolute = {name for name, rule in grammar.rules.items() if rule.is_absolute}
        self.is_absolute = np.array([name in absolute for name, _ in alternatives])
        self._totals = np.where(self.is_absolute, 1, self._by_rule(weights))
        self.written = np.log(weights) - np.log(self._totals)
        # No notation can weight these.
        self._fixed = {START, *(name for name, rule in grammar.rules.items() if rule.is_garbage)}

    def fit(self, corpus: Corpus, times: np.ndarray, trees: list[Tree]) -> tuple[np.ndarray, Names]:
        """Return weights, and the rules that had to keep theirs for the trees' meanings to stay."""
        kept: Names = set()
        while True:
            weights = self._estimate(corpus, times, kept)
            changed = _rules_behind_changes(trees, self.grammar_with(weights)) if trees else kept
            if changed <= kept:
                return weights, kept
            kept |= changed

    def _estimate(self, corpus: Corpus, times: np.ndarray, kept: Names) -> np.ndarray:
        """Return weights for sentences with the counts `times`. Rules in `kept` stay as written."""
        is_free = ~np.isin(self._names, [*self._fixed, *kept])[self._rule]
        weights, previous = self.written, -np.inf
        for _ in range(_MOST_ROUNDS):
            counts, likelihood = corpus.expected_counts(weights, times)
            weights = self._smoothed(counts * is_free)
            if abs(likelihood - previous) < _LEAST_GAIN * times.sum():
                break
            previous = likelihood
        return weights

    def grammar_with(self, weights: np.ndarray) -> Grammar:
        """Return the grammar with these weights, scaled so that each rule keeps its total."""
        changed = self._by_rule(np.abs(weights - self.written) > 10.0**-_DIGITS) > 0
        scaled = np.maximum(np.exp(weights) * self._totals, _TINY)
        new = {
            self._alternatives[number]: float(f"{scaled[number]:.{_DIGITS}g}")
            for number in np.flatnonzero(changed).tolist()
        }
        rules = dict(self._grammar.rules)
        for name in {name for name, _ in new}:
            old = rules[name].spelled_out()
            weighted = (replace(each, weight=new.get((name, each), each.weight)) for each in old)
            rules[name] = replace(rules[name], alternatives=tuple(weighted))
        return replace(self._grammar, rules=rules)

    def _smoothed(self, counts: np.ndarray) -> np.ndarray:
        used = np.maximum(self._by_rule(np.minimum(counts, 1)), 1)
        with np.errstate(divide="ignore"):
            shares = np.logaddexp(np.log(counts), np.log(used) + self.written)
        return shares - np.log(self._by_rule(counts) + used)

    def _by_rule(self, values: np.ndarray) -> np.ndarray:
        """Return, for each alternative, the sum of its rule's values."""
        return np.bincount(self._rule, values)[self._rule]


def _rules_behind_changes(trees: Sequence[Tree], grammar: Grammar) -> set[str]:
    """Return the rules whose new weights give the words of some tree another meaning."""
    parser, rules = TextParser(grammar), set[str]()
    for old in trees:
        new = parser.parse_words([leaf for leaf in old.walk() if isinstance(leaf, Word)]).tree
        before, after = _choices(old), _choices(new or old)
        if new and before != after and _MEANT(meaning(old)) != _MEANT(meaning(new)):
            rules |= {name for name, _ in (before - after) + (after - before)}
    weighted = (r.name for r in grammar.rules.values() if r.listed or len(r.alternatives) > 1)
    return rules.intersection(weighted)


def _choices(tree: Tree) -> Counter[tuple[str, tuple[object, ...]]]:
    """Count a tree's uses of each alternative."""
    return Counter(
        (node.rule.name, tuple(c.rule.name if isinstance(c, Tree) else c for c in node.children))
        for node in tree.walk()
        if isinstance(node, Tree)
    )
