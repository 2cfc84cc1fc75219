"""Random derivations and sentences, which may be labelled with boundaries as in Batliner et al."""

import bisect
import functools
import itertools
import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from recognizer.errors import GrammarError
from recognizer.grammar.analysis import productive, references, trim
from recognizer.grammar.model import Grammar, Rule
from recognizer.grammar.symbols import Alternative, Pause, Reference, Symbols, Word
from recognizer.grammar.tree import NO_BOUNDARY, Marking, Tree, markings
from recognizer.grammar.word_list import Run
from recognizer.runtime.text import fold

Sentence = tuple[Word | Pause, ...]

FREE_EXPANSIONS = 1_000
MOST_EXPANSIONS = 200_000
CLITIC_WORDS = 2  # a constituent as short as this leans on its neighbour
MOST_REPEATS = 2_000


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


class LabelledWord(NamedTuple):
    word: str
    boundary: str  # after it


def labelled_sentences(grammar: Grammar, seed: int = 0) -> Iterator[list[LabelledWord]]:
    """Yield different random sentences, until `MOST_REPEATS` draws in a row bring nothing new."""
    check_marked(grammar)
    seen: set[tuple[str, ...]] = {()}
    repeats = 0
    for drawn in random_trees(grammar, seed):
        if (words := tuple(map(fold, drawn.words()))) not in seen:
            seen.add(words)
            repeats = 0
            yield labelled_parse(drawn)
        elif (repeats := repeats + 1) == MOST_REPEATS:
            return


def check_marked(grammar: Grammar) -> None:
    """Refuse a grammar whose sentences would all be without boundaries."""
    rules = trim(grammar).rules.values()
    if all(Marking().plus(rule.mark).boundary == NO_BOUNDARY for rule in rules if rule.mark):
        name = f"{grammar.files[0]}: " if grammar.files else ""
        raise GrammarError(
            f"{name}the grammar has no boundary marks; write them as (:mark B2), or {{@B2}} in JSGF"
        )


def labelled_parse(tree: Tree) -> list[LabelledWord]:
    """End the sentence with B3, and weaken each B2 that is near a B3 or the start to B1."""
    boundaries = [*(marking.boundary for marking in markings(tree)[:-1]), "B3"]
    strong = {-1, *(at for at, boundary in enumerate(boundaries) if boundary == "B3")}
    weak = {at + step for at in strong for step in range(-CLITIC_WORDS, CLITIC_WORDS + 1)}
    return [
        LabelledWord(word, "B1" if boundary == "B2" and at in weak else boundary)
        for at, (word, boundary) in enumerate(zip(tree.words(), boundaries, strict=True))
    ]
