"""Random derivations and sentences of a grammar."""

import bisect
import functools
import itertools
import random
from collections.abc import Iterator, Sequence

from recognizer.errors import GrammarError
from recognizer.grammar.analysis import productive, references, trim
from recognizer.grammar.model import Grammar, Rule
from recognizer.grammar.symbols import Alternative, Pause, Reference, Symbols, Word
from recognizer.grammar.tree import Tree
from recognizer.grammar.word_list import Run

Sentence = tuple[Word | Pause, ...]

FREE_EXPANSIONS = 1_000
MOST_EXPANSIONS = 200_000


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

    @functools.cache
    def options(name: str, is_free: bool) -> tuple[Sequence[Alternative | Run], list[float]]:
        """Return the alternatives to draw from, and the sum of the weights before each."""
        rule = rules[name]
        if not is_free:
            rule = rule.keeping(lambda a: all(height[n] < height[name] for n in references(a)))
        return rule.alternatives, [0.0, *itertools.accumulate(a.weight for a in rule.alternatives)]

    while starts:
        start = rng.choice(starts)
        pending = [start]
        steps: list[tuple[Rule, Symbols]] = []  # of a leftmost derivation
        while pending:
            if len(steps) == MOST_EXPANSIONS:
                problem = f"needs over {MOST_EXPANSIONS:,} rules for one sentence"
                raise GrammarError(f"<{start}> {problem}")
            alternatives, totals = options(name := pending.pop(), len(steps) < FREE_EXPANSIONS)
            point = rng.random() * totals[-1]
            at = bisect.bisect(totals, point, hi=len(alternatives)) - 1
            if isinstance(drawn := alternatives[at], Run):
                drawn = next(drawn.alternatives_from(int(point - totals[at])))
            steps.append((rules[name], drawn.symbols))
            pending += (s.name for s in reversed(drawn.symbols) if isinstance(s, Reference))
        trees: list[Tree] = []
        for rule, symbols in reversed(steps):
            children = tuple(trees.pop() if isinstance(s, Reference) else s for s in symbols)
            trees.append(Tree(rule, children))
        yield trees[0]
