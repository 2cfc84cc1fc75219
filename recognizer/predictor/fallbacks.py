"""Fallbacks: one shared state for a large rule that many others lead into.

In a back-off n-gram every word's rule leads into the rule of all words. Each state would repeat
that rule's actions, so the table would be quadratic. Here the large rule first reads a terminal
that nobody says, and all those states share the one state after it.
"""

import copy
import itertools
from collections import Counter

import networkx as nx

from recognizer.predictor.productions import Production, Productions

LARGE = 100  # productions of a rule
MANY_USES = 20


def with_fallbacks(productions: Productions) -> Productions:
    """Return productions of the same language and weights, in which `fallback` may be a class."""
    sizes = Counter(production.lhs for production in productions.all)
    large = {lhs for lhs, size in sizes.items() if size >= LARGE}
    uses = Counter(s for p in productions.all for s in p.rhs if s in large) if large else {}
    shared = {lhs for lhs, count in uses.items() if count >= MANY_USES}
    if not shared or not (shared := shared - _left_recursive(productions)):
        return productions
    changed = copy.copy(productions)
    changed.fallback = fallback = len(productions.classes)
    # What may be empty stays behind, so that no chain of fallbacks is endless.
    moved = {
        production: len(productions.rules) + production.lhs
        for production in productions.all
        if production.lhs in shared and not all(s in productions.empty for s in production.rhs)
    }
    inner = {production.lhs: lhs for production, lhs in moved.items()}
    changed.all = [p._replace(lhs=moved.get(p, p.lhs)) for p in productions.all]
    changed.all += [Production(lhs, (~fallback, own), 0.0) for lhs, own in inner.items()]
    changed.audible = productions.audible | set(inner.values())
    return changed


def _left_recursive(productions: Productions) -> set[int]:
    corners = nx.DiGraph()
    for lhs, rhs, _ in productions.all:
        empty = sum(1 for _ in itertools.takewhile(productions.empty.__contains__, rhs))
        corners.add_edges_from((lhs, symbol) for symbol in rhs[: empty + 1] if symbol >= 0)
    cycles = (group for group in nx.strongly_connected_components(corners) if len(group) > 1)
    return set(nx.nodes_with_selfloops(corners)).union(*cycles)
