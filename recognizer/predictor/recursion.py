"""Kinds of recursion in a grammar, from the strongly connected components of its rules."""

from collections.abc import Iterator

import networkx as nx

from recognizer.predictor.productions import Production, Productions


def is_self_embedding(productions: Productions) -> bool:
    """Tell whether some mutually recursive rules have symbols both left and right of a use."""
    left, right = set(), set()
    for group, (_, rhs, _), index in _recursive_uses(productions.all):
        if index > 0:
            left.add(group)
        if index < len(rhs) - 1:
            right.add(group)
    return bool(left & right)


def is_finite(productions: Productions) -> bool:
    """Tell whether the language is finite: no rule derives itself together with a word."""
    heard = [
        Production(lhs, tuple(s for s in rhs if s < 0 or s in productions.audible), weight)
        for lhs, rhs, weight in productions.all
    ]
    return all(len(production.rhs) == 1 for _, production, _ in _recursive_uses(heard))


def _recursive_uses(productions: list[Production]) -> Iterator[tuple[int, Production, int]]:
    """Yield each recursive use of a rule: its component, the production and the index there."""
    uses = [(p, index, s) for p in productions for index, s in enumerate(p.rhs) if s >= 0]
    # Most rules use no other, so they lie on no cycle and can stay out of the graph.
    users = {production.lhs for production, _, _ in uses}
    uses = [(production, index, used) for production, index, used in uses if used in users]
    graph = nx.from_edgelist(((production.lhs, used) for production, _, used in uses), nx.DiGraph)
    components = enumerate(nx.strongly_connected_components(graph))
    groups = {symbol: group for group, symbols in components for symbol in symbols}
    for production, index, used in uses:
        if groups[used] == groups[production.lhs]:
            yield groups[used], production, index
