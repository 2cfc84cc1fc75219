"""Sentences labelled with phrase boundaries from a grammar's marks, as in Batliner et al."""

import itertools
from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from recognizer.errors import GrammarError
from recognizer.grammar import Grammar, Tree, trim
from recognizer.grammar.generation import random_trees
from recognizer.grammar.tree import NO_BOUNDARY, Marking, markings
from recognizer.predictor.language import Language
from recognizer.runtime.text import fold
from recognizer.text.parser import TextParser

CLITIC_WORDS = 2  # a constituent as short as this leans on its neighbour
MOST_REPEATS = 200


class LabelledWord(NamedTuple):
    word: str
    boundary: str  # after it


def labelled_sentences(grammar: Grammar, seed: int = 0) -> Iterator[list[LabelledWord]]:
    """Yield different sentences for as long as the grammar has any.

    They follow the weights until `MOST_REPEATS` draws in a row bring nothing new. The rest come
    shortest first, with the marks of their best parse.
    """
    check_marked(grammar)
    seen: set[tuple[str, ...]] = set()

    def is_new(words: Sequence[str]) -> bool:
        before = len(seen)
        seen.add(tuple(map(fold, words)))
        return bool(words) and len(seen) > before

    repeats = 0
    for drawn in random_trees(grammar, seed):
        repeats = 0 if is_new(drawn.words()) else repeats + 1
        if not repeats:
            yield labelled_parse(drawn)
        elif repeats == MOST_REPEATS:
            break
    parser = TextParser(grammar)
    for words in filter(is_new, _shortest_first(Language(grammar))):
        if tree := parser.parse(" ".join(words)).tree:
            yield labelled_parse(tree)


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


def _shortest_first(automaton: Language) -> Iterator[Sequence[str]]:
    pending: deque[tuple[tuple[list[str], ...], int]] = deque([((), 0)])
    while pending:
        choices, state = pending.popleft()
        if automaton.is_final(state):
            yield from itertools.product(*choices)
        for group in automaton.readable(state):
            pending.append(((*choices, automaton.groups[group]), automaton.target(state, group)))
