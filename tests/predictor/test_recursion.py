import random

import networkx as nx
import pytest

from recognizer.predictor.productions import Productions
from recognizer.predictor.recursion import _strong_components, is_self_embedding
from tests.references import grammar_of


def test_components_are_those_of_networkx():
    rng = random.Random(0)
    for _ in range(100):
        edges = [(rng.randrange(12), rng.randrange(12)) for _ in range(rng.randrange(25))]
        heads = _strong_components(edges)
        found = {frozenset(n for n in heads if heads[n] == head) for head in heads.values()}
        assert found == set(map(frozenset, nx.strongly_connected_components(nx.DiGraph(edges))))


@pytest.mark.parametrize(
    ("inner", "nests"),
    [("S | c", False), ("b S | c", False), ("S b | c", True), ("T b | c", False)],
)
def test_self_embedding(inner, nests):
    assert is_self_embedding(Productions(grammar_of(S="a T", T=inner))) == nests
