"""Random sentences of a grammar."""

import itertools
import random
from array import array
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from recognizer.errors import GrammarError
from recognizer.grammar.analysis import trim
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
    closing = {name: _Sampler(lowest) for name, lowest in _shallowest_alternatives(rules).items()}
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


def _shallowest_alternatives(rules: Mapping[str, Rule]) -> dict[str, Sequence[Alternative]]:
    """Return, for each rule, the alternatives at the root of its shallowest derivations."""
    waiting = defaultdict(list)
    level = []
    for name, rule in rules.items():
        for alternative in [Alternative(())] if rule.listed else rule.alternatives:
            needed = {s.name for s in alternative.symbols if isinstance(s, Reference)}
            if not needed:
                level.append((name, alternative))
            for reference in needed:
                waiting[reference].append((name, alternative, needed))
    lowest: dict[str, Sequence[Alternative]] = {}
    while level:
        found = defaultdict(list)
        for name, alternative in level:
            if name not in lowest:
                found[name].append(alternative)
        lowest |= found
        level = []
        for reference in found:
            for name, alternative, needed in waiting[reference]:
                needed.remove(reference)
                if not needed:
                    level.append((name, alternative))
    lists = (rule.changed(_if_only_words) for rule in rules.values() if rule.listed)
    return lowest | {rule.name: rule.alternatives for rule in lists}


def _if_only_words(alternative: Alternative) -> Alternative | None:
    return None if any(isinstance(s, Reference) for s in alternative.symbols) else alternative
