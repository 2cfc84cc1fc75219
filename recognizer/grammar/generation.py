"""Random sentences of a grammar."""

import itertools
import random
from array import array
from collections.abc import Iterator, Mapping, Sequence

from recognizer.errors import GrammarError
from recognizer.grammar.analysis import heights, references, trim
from recognizer.grammar.lists import LongList
from recognizer.grammar.model import Alternative, Grammar, Pause, Reference, Rule, Symbol, Word

Sentence = tuple[Word | Pause, ...]

FREE_EXPANSIONS = 1_000
MOST_EXPANSIONS = 200_000


class _Sampler:
    """Samples one of some alternatives, by weight."""

    def __init__(self, alternatives: Sequence[Alternative]) -> None:
        self._alternatives = alternatives
        if isinstance(alternatives, LongList):
            weights = alternatives.weights()
        else:
            weights = (each.weight for each in alternatives)
        self._totals = array("d", itertools.accumulate(weights))

    def draw(self, rng: random.Random) -> tuple[Symbol, ...]:
        return rng.choices(self._alternatives, cum_weights=self._totals)[0].symbols


def random_sentences(grammar: Grammar, seed: int | None = None) -> Iterator[Sentence]:
    """Yield sentences without end, each alternative as often as its weight says.

    Weights can make a derivation grow for ever, as in `S -> S S S | a`. So once a sentence has
    expanded `FREE_EXPANSIONS` rules, it draws only from the alternatives that end soonest.
    """
    rules = trim(grammar).rules
    starts = [name for name in grammar.starts if rules[name].alternatives]
    if not starts:
        return
    free = {name: _Sampler(rule.alternatives) for name, rule in rules.items()}
    height = heights(rules)
    closing = {name: _Sampler(_lowest_alternatives(rules[name], height)) for name in height}
    rng = random.Random(seed)
    while True:
        yield _derive(rng.choice(starts), free, closing, rng)


def _derive(
    start: str, free: Mapping[str, _Sampler], closing: Mapping[str, _Sampler], rng: random.Random
) -> Sentence:
    sentence: list[Word | Pause] = []
    pending: list[Symbol] = [Reference(start)]
    expansions = 0
    while pending:
        symbol = pending.pop()
        if not isinstance(symbol, Reference):
            sentence.append(symbol)
            continue
        expansions += 1
        if expansions > MOST_EXPANSIONS:
            raise GrammarError(f"<{start}> needs over {MOST_EXPANSIONS:,} rules for one sentence")
        samplers = free if expansions <= FREE_EXPANSIONS else closing
        pending += reversed(samplers[symbol.name].draw(rng))
    return tuple(sentence)


def _lowest_alternatives(rule: Rule, height: Mapping[str, int]) -> Sequence[Alternative]:
    """Return the alternatives at the root of a rule's lowest derivations."""

    def if_lowest(alternative: Alternative) -> Alternative | None:
        is_lowest = all(height[name] < height[rule.name] for name in references(alternative))
        return alternative if is_lowest else None

    return rule.changed(if_lowest).alternatives
