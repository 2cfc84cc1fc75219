"""Productive and reachable rules, and trimming a grammar to them, in linear time."""

from collections import defaultdict, deque
from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import replace
from typing import TypeVar

import networkx as nx

from recognizer.grammar.model import Grammar, Rule
from recognizer.grammar.symbols import Alternative, Reference, Word
from recognizer.grammar.word_list import Run

N = TypeVar("N", bound=Hashable)


def trim(grammar: Grammar) -> Grammar:
    """Drop the alternatives that match nothing, and the rules that no start leads to.

    The remaining weights are unchanged. A start that matches nothing stays, with no alternatives.
    """
    rules = grammar.rules
    if dead := rules.keys() - productive(rules):
        rules = {n: r.keeping(lambda a: dead.isdisjoint(references(a))) for n, r in rules.items()}
    return replace(grammar, rules=reachable(rules, grammar.starts))


def without_words(grammar: Grammar, texts: Collection[str]) -> Grammar:
    """Return a trimmed grammar without the alternatives that hold any of these words."""
    if not texts:
        return grammar
    barred, words = set(texts), set(map(Word, texts))

    def kept(rule: Rule) -> Rule:
        runs = (a.without(barred) if isinstance(a, Run) else a for a in rule.alternatives)
        rule = replace(rule, alternatives=tuple(runs))
        return rule.keeping(lambda each: words.isdisjoint(each.symbols))

    return trim(replace(grammar, rules={name: kept(rule) for name, rule in grammar.rules.items()}))


def productive(rules: Mapping[str, Rule]) -> dict[str, int]:
    """Return the rules that match any text, even the empty one, with their heights.

    That is the height of the lowest derivation, and 0 for one that needs no other rule.
    """
    waiting_for: defaultdict[str, list[tuple[str, set[str]]]] = defaultdict(list)
    found = {}
    for rule in rules.values():
        for alternative in (Alternative(()),) if rule.listed else rule.unlisted:
            if not (unproven := references(alternative)):
                found[rule.name] = 0
                break
            for name in unproven:
                waiting_for[name].append((rule.name, unproven))
    queue = deque(found)
    while queue:
        name = queue.popleft()
        for owner, unproven in waiting_for.pop(name, ()):
            unproven.remove(name)
            if not unproven and owner not in found:
                found[owner] = found[name] + 1
                queue.append(owner)
    return found


def reachable(rules: Mapping[str, Rule], starts: Iterable[str]) -> dict[str, Rule]:
    """Return the starts and all the rules that they lead to, in their old order."""
    uses = {name: references(*rule.unlisted) for name, rule in rules.items()}
    # Most rules use no other. They stay out of the graph, which is slow to build.
    edges = ((name, used) for name in uses for used in uses[name] if uses.get(used))
    found = reached(nx.from_edgelist(edges, nx.DiGraph), starts)
    found = found.union(*(uses[name] for name in found))
    return {name: rule for name, rule in rules.items() if name in found}


def reached(graph: nx.DiGraph, sources: Iterable[N]) -> set[N]:
    """Return the sources, which need not be in the graph, and all nodes that they lead to."""
    found = set(sources)
    return found.union(*nx.bfs_layers(graph, [source for source in found if source in graph]))


def references(*alternatives: Alternative) -> set[str]:
    """Return the names of the rules that these alternatives use."""
    return {s.name for each in alternatives for s in each.symbols if isinstance(s, Reference)}
