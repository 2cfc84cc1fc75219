"""Random derivations and sentences of a grammar."""

import bisect
import itertools
import random
from collections.abc import Iterator

from recognizer.errors import GrammarError
from recognizer.grammar.analysis import productive, references, trim
from recognizer.grammar.model import Grammar, Rule
from recognizer.grammar.symbols import Pause, Reference, Symbols, Word
from recognizer.grammar.tree import Tree
from recognizer.grammar.word_list import Run

Sentence = tuple[Word | Pause, ...]

FREE_EXPANSIONS = 1_000
MOST_EXPANSIONS = 200_000


class _Sampler:
    """Samples one of a rule's alternatives, by weight."""

    def __init__(self, rule: Rule) -> None:
        self._alternatives = rule.alternatives
        self._totals = [0.0, *itertools.accumulate(each.weight for each in rule.alternatives)]

    def draw(self, rng: random.Random) -> Symbols:
        point = rng.random() * self._totals[-1]
        at = bisect.bisect(self._totals, point, hi=len(self._alternatives)) - 1
        if isinstance(drawn := self._alternatives[at], Run):
            drawn = next(drawn.alternatives_from(int(point - self._totals[at])))
        return drawn.symbols


def random_sentences(grammar: Grammar, seed: int | None = None) -> Iterator[Sentence]:
    for tree in random_trees(grammar, seed):
        yield tuple(node for node in tree.walk() if not isinstance(node, Tree))


def random_trees(grammar: Grammar, seed: int | None = None) -> Iterator[Tree]:
    """Yield derivations without end, each alternative as often as its weight says.

    Weights can make a derivation grow for ever, as in `S -> S S S | a`. So once a sentence has
    expanded `FREE_EXPANSIONS` rules, it draws only from the alternatives that end soonest.
    """
    rules = trim(grammar).rules
    starts = [name for name in grammar.starts if rules[name].alternatives]
    height, rng = productive(rules), random.Random(seed)
    free = {name: _Sampler(rule) for name, rule in rules.items()}

    def lowest(rule: Rule) -> Rule:
        return rule.keeping(lambda a: all(height[n] < height[rule.name] for n in references(a)))

    closing = {name: _Sampler(lowest(rules[name])) for name in height}
    while starts:
        start = rng.choice(starts)
        pending = [start]
        steps: list[tuple[Rule, Symbols]] = []  # of a leftmost derivation
        while pending:
            if len(steps) == MOST_EXPANSIONS:
                problem = f"needs over {MOST_EXPANSIONS:,} rules for one sentence"
                raise GrammarError(f"<{start}> {problem}")
            name, samplers = pending.pop(), free if len(steps) < FREE_EXPANSIONS else closing
            symbols = samplers[name].draw(rng)
            steps.append((rules[name], symbols))
            pending += (each.name for each in reversed(symbols) if isinstance(each, Reference))
        trees: list[Tree] = []
        for rule, symbols in reversed(steps):
            children = tuple(trees.pop() if isinstance(s, Reference) else s for s in symbols)
            trees.append(Tree(rule, children))
        yield trees[0]
