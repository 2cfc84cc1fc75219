"""Which rules can take part in a sentence. Everything here takes linear time."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace

from recognizer.grammar.model import Alternative, Grammar, Reference, Rule


def trim(grammar: Grammar) -> Grammar:
    """Drop the alternatives that match nothing, and the rules that no start leads to.

    The remaining weights are unchanged. A start that matches nothing stays, with no alternatives.
    """
    alive = productive(grammar.rules)
    rules = {name: _keep_within(alive, rule) for name, rule in grammar.rules.items()}
    used = reachable(rules, grammar.starts)
    return replace(grammar, rules={name: rule for name, rule in rules.items() if name in used})


def productive(rules: Mapping[str, Rule]) -> set[str]:
    """Return the names of the rules that match at least one text, the empty one included."""
    waiting_for: defaultdict[str, list[tuple[str, set[str]]]] = defaultdict(list)
    pending = []
    for rule in rules.values():
        for alternative in rule.alternatives:
            unproven = _references(alternative)
            if not unproven:
                pending.append(rule.name)
                break
            for name in unproven:
                waiting_for[name].append((rule.name, unproven))
    proven = set()
    while pending:
        name = pending.pop()
        proven.add(name)
        for owner, unproven in waiting_for.pop(name, ()):
            unproven.remove(name)
            if not unproven:
                pending.append(owner)
    return proven


def reachable(rules: Mapping[str, Rule], starts: Iterable[str]) -> set[str]:
    """Return the starts and the names of all the rules that they lead to."""
    found = set(starts)
    pending = list(found)
    while pending:
        new = _references(*rules[pending.pop()].alternatives) - found
        found |= new
        pending.extend(new)
    return found


def _keep_within(names: set[str], rule: Rule) -> Rule:
    if _references(*rule.alternatives) <= names:
        return rule
    kept = tuple(each for each in rule.alternatives if _references(each) <= names)
    return replace(rule, alternatives=kept)


def _references(*alternatives: Alternative) -> set[str]:
    return {s.name for each in alternatives for s in each.symbols if isinstance(s, Reference)}
