"""How a grammar's rules lead back to themselves."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from recognizer.predictor.productions import Production, Productions


def is_self_embedding(productions: Productions) -> bool:
    """Tell whether some group of rules recurses with symbols both to its left and its right."""
    left, right = set(), set()
    for group, (_, rhs, _), index in _recursive_uses(productions.all):
        if index > 0:
            left.add(group)
        if index < len(rhs) - 1:
            right.add(group)
    return bool(left & right)


def is_finite(productions: Productions) -> bool:
    """Tell whether no rule can derive itself together with a word."""
    heard = [
        Production(lhs, tuple(s for s in rhs if s < 0 or s in productions.audible), weight)
        for lhs, rhs, weight in productions.all
    ]
    return all(len(production.rhs) == 1 for _, production, _ in _recursive_uses(heard))


def _recursive_uses(productions: list[Production]) -> Iterator[tuple[int, Production, int]]:
    """Yield each place where a production uses a rule of its own group, with that group."""
    uses = [(p, index, s) for p in productions for index, s in enumerate(p.rhs) if s >= 0]
    groups = _strong_components({(production.lhs, used) for production, _, used in uses})
    for production, index, used in uses:
        if groups[used] == groups[production.lhs]:
            yield groups[used], production, index


def _strong_components(edges: Iterable[tuple[int, int]]) -> dict[int, int]:
    """Map each node to one of its component, after Kosaraju. networkx is too slow to import."""
    forward, backward = defaultdict(list), defaultdict(list)
    for source, target in edges:
        forward[source].append(target)
        backward[target].append(source)
    seen: set[int] = set()
    order = [node for root in list(forward) for node in _postorder(root, forward, seen)]
    seen.clear()
    return {node: root for root in reversed(order) for node in _postorder(root, backward, seen)}


def _postorder(root: int, edges: Mapping[int, list[int]], seen: set[int]) -> Iterator[int]:
    pending = [(root, False)]
    while pending:
        node, finished = pending.pop()
        if finished:
            yield node
        elif node not in seen:
            seen.add(node)
            pending += [(node, True), *((target, False) for target in edges[node])]
