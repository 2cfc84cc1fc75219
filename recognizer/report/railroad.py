"""A grammar as one page of railroad diagrams, which needs no network and runs no script."""

from collections import defaultdict

from recognizer.grammar import Grammar
from recognizer.predictor.voicing import language_of_grammar
from recognizer.report.diagrams import Drawing, anchor
from recognizer.report.rendering import template


def railroad_page(grammar: Grammar, title: str) -> str:
    """Draw the start rules, and then the rules that they lead to, nearest first."""
    drawings: dict[str, Drawing] = {}
    users = defaultdict(list)
    names = list(grammar.starts)
    for name in names:  # it grows on the way
        if name not in drawings:
            drawings[name] = Drawing(grammar, grammar.rules[name])
            names += drawings[name].references
            for reference in drawings[name].references:
                users[reference].append(name)
    return template("railroad.html").render(
        title=title,
        language=language_of_grammar(grammar),
        grammar=grammar,
        drawings=drawings,
        users=users,
        anchor=anchor,
    )
