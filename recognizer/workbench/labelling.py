"""Sentences labelled with phrase boundaries from a grammar's marks, as in Batliner et al."""

from collections.abc import Iterator
from typing import NamedTuple

from recognizer.errors import GrammarError
from recognizer.grammar import Grammar, Tree, trim
from recognizer.grammar.generation import random_trees
from recognizer.grammar.tree import NO_BOUNDARY, Marking, markings
from recognizer.runtime.text import fold

CLITIC_WORDS = 2  # a constituent as short as this leans on its neighbour
MOST_REPEATS = 2_000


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
