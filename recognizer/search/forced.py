"""A grammar cut down to one sentence, so that a search can score just that."""

import math
from collections.abc import Iterator, Sequence

from recognizer.grammar import Rule
from recognizer.predictor.phonemes import Predictor
from recognizer.predictor.productions import PAUSE_CLASS, Production, Productions
from recognizer.predictor.stacks import Interned

_MOST_PLACES = 2000  # Past this no pause is followed: nested ones could lead to new states forever.


class SentenceProductions(Productions):
    """Every way in which a predictor reads these words, with its pauses and its weights.

    A nonterminal is a number of words read, and the predictor's state after them.
    """

    def __init__(self, predictor: Predictor, words: Sequence[str]) -> None:
        import networkx as nx  # slow to load

        self.classes = [(), *(((word, 0.0),) for word in words)]
        self.has_pause = predictor.productions.has_pause
        productions, self.empty = [], {}
        places: Interned[tuple[int, int]] = Interned()
        places.number((0, 0))
        for lhs, (read, state) in enumerate(places):  # it grows on the way
            next_word = words[read] if read < len(words) else None
            for is_word, target, weight in _steps(predictor, state, next_word):
                if not is_word and len(places) > _MOST_PLACES:
                    continue
                terminal = ~(read + 1) if is_word else ~PAUSE_CLASS
                rest = places.number((read + is_word, target))
                productions.append(Production(lhs, (terminal, rest), weight))
            final = float(predictor.arcs.final[state])
            if next_word is None and final > -math.inf:
                self.empty[lhs] = (final, Production(lhs, (), final))
        backwards = nx.DiGraph((rhs[1], lhs) for lhs, rhs, _ in productions)
        backwards.add_edges_from(("end", lhs) for lhs in self.empty)
        live = nx.descendants(backwards, "end") if self.empty else set()
        self.all = [p for p in productions if p.rhs[1] in live]
        self.all += [production for _, production in self.empty.values()]
        self.rules = [Rule("", (), helper=True)] * len(places)


def _steps(predictor: Predictor, state: int, word: str | None) -> Iterator[tuple[bool, int, float]]:
    """Yield the arcs that read this word or a `<pause>`: which it is, the target, the weight."""
    arcs = predictor.expand([state])
    for arc in range(arcs.first[state], arcs.last[state]):
        word_class, target, weight = arcs.word_class[arc], int(arcs.target[arc]), arcs.weight[arc]
        if word_class == PAUSE_CLASS:
            yield False, target, float(weight)
        elif word_class != predictor.gap_class:
            members = predictor.productions.classes[word_class]
            yield from ((True, target, float(weight + w)) for text, w in members if text == word)
