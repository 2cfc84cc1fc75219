"""A sentence's best derivation, by the grammar's weights and by how well its marks fit the speech.

Marks match no words, and several may follow one word. So the chart gets a position for each
marking that a word could have, and a mark is a token wherever it changes the marking.
"""

import functools
import itertools
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from recognizer.grammar import Pause, Tree, Word
from recognizer.grammar.tree import NO_BOUNDARY, Marking, markings
from recognizer.predictor.chart import ChartParser, Token, tokens_of
from recognizer.predictor.productions import Productions

Terminals = Sequence[Word | Pause]


class Derivation(NamedTuple):
    tree: Tree
    weight: float  # the grammar's alone


class MarkEvidence(NamedTuple):
    """How each marking of one word would score, and the marks that can't follow it."""

    scores: Mapping[Marking, float]
    barred: Collection[str] = ()


class Derivations:
    """Parses the sentences that a search finds. `markings` lists all that a word could have."""

    def __init__(self, productions: Productions) -> None:
        self._chart = ChartParser(productions)
        self._tokens = functools.partial(tokens_of, productions)
        rules = enumerate(productions.rules)
        self._marks = {rule.mark: (n, Tree(rule, ())) for n, rule in rules if rule.mark}
        self.marks = set(self._marks)
        possible = {Marking()}
        for mark in self.marks:
            possible |= {marking.plus(mark) for marking in possible}
        self.markings = sorted(possible)  # so that a mark always leads to a later position
        self.marks_boundaries = any(m.boundary != NO_BOUNDARY for m in possible)
        self.marks_emphasis = any(m.emphasis for m in possible)

    def best(self, leaves: Terminals) -> Derivation:
        """Return the best derivation by the grammar's weights alone."""
        tokens = [t for at, leaf in enumerate(leaves) for t in self._tokens(leaf, at, at + 1)]
        parsed = self._chart.parse(tokens, len(leaves))
        assert parsed is not None, "the predictor accepted these words"
        return Derivation(*parsed)

    def best_fitting(
        self, leaves: Terminals, evidence: Sequence[MarkEvidence]
    ) -> Derivation | None:
        """Return the best derivation with the markings' scores, or None if each is barred."""
        positions = itertools.product(range(len(leaves) + 1), self.markings)
        at = {place: number for number, place in enumerate(positions)}
        words_read = itertools.accumulate((isinstance(leaf, Word) for leaf in leaves), initial=0)
        # Marks before the first word say nothing.
        before = [MarkEvidence(dict.fromkeys(self.markings, 0.0)), *map(_relative, evidence)]
        stops = [before[count] for count in words_read]
        tokens: list[Token] = []
        not_empty = {}
        for (stop, marking), start in at.items():
            scores, barred = stops[stop]
            not_empty[start] = self._audible(marking, barred)
            for mark, (rule, tree) in self._marks.items():
                if marking.plus(mark) != marking and mark not in barred:
                    tokens.append(Token(start, at[stop, marking.plus(mark)], tree, ~rule))
            for leaf in leaves[stop : stop + 1]:
                if isinstance(leaf, Word):
                    tokens += self._tokens(leaf, start, at[stop + 1, Marking()], scores[marking])
                else:
                    tokens += self._tokens(leaf, start, at[stop + 1, marking])
        parsed = self._chart.sentences(tokens, not_empty)
        ends = [
            (parsed[end][1] + score, parsed[end][0])
            for marking, score in stops[-1].scores.items()
            if (end := at[len(leaves), marking]) in parsed
        ]
        if not ends:
            return None
        total, node = max(ends, key=lambda each: each[0])
        tree = self._chart.tree(node)
        fit = sum(e.scores[marking] for e, marking in zip(before[1:], markings(tree), strict=True))
        return Derivation(tree, total - fit)

    def _audible(self, marking: Marking, barred: Collection[str]) -> frozenset[int]:
        """Return the marks' rules that the chart must not pass over as empty."""
        changing = (mark for mark in self.marks if marking.plus(mark) != marking)
        return frozenset(self._marks[mark][0] for mark in (*changing, *barred))


def _relative(evidence: MarkEvidence) -> MarkEvidence:
    """Make the best score zero: the chart works best first, so no weight may be positive."""
    best = max(evidence.scores.values())
    return evidence._replace(scores={m: score - best for m, score in evidence.scores.items()})
