"""A grammar as one page of railroad diagrams, which needs no network and runs no script.

Helper rules are drawn as the groups and repeats that they stand for.
"""

import itertools
import math
from collections import defaultdict
from collections.abc import Sequence
from typing import TypeVar
from urllib.parse import quote

import railroad as rr
from rich.cells import cell_len

from recognizer.grammar import Alternative, Grammar, Pause, Reference, Rule, Symbol, Word
from recognizer.pronunciation.vocabulary import language_of_grammar
from recognizer.report import template
from recognizer.text.tokeniser import PAUSE_TEXT
from recognizer.workbench.parsing import tag_text

MOST_WORDS = 12  # more are listed beside the diagram
_DEEPEST = 12  # a helper nested deeper gets a diagram of its own

Box = TypeVar("Box", rr.Terminal, rr.NonTerminal, rr.Comment)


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


def anchor(name: str) -> str:
    return f"rule-{quote(name, safe='')}".replace("%", ".")


class Drawing:
    """One rule's diagram. It names `references`, and stands for `lists` of words and shares."""

    def __init__(self, grammar: Grammar, rule: Rule) -> None:
        self.references: dict[str, None] = {}
        self.lists: list[list[tuple[str, float | None]]] = []
        self._rules = grammar.rules
        self._open = [rule.name]
        parts: list[str] = []
        rr.Diagram(self._body(rule)).format(8).writeSvg(parts.append)
        self.svg = "".join(parts)

    def _body(self, rule: Rule) -> rr.DiagramItem:
        if rule.mark:
            return _fitted(rr.Comment(rule.mark))
        repeat = rule.helper and (self._loop(rule) or self._bounded_repeat(rule))
        item = repeat or self._choice(list(rule.spelled_out()))
        return rr.Group(item, _fitted(rr.Comment(tag_text(rule.tag)))) if rule.tag else item

    def _loop(self, rule: Rule) -> rr.DiagramItem | None:
        """Draw `R -> BODY | R BODY`, or `R -> nothing | R BODY`."""
        match [alternative.symbols for alternative in rule.spelled_out()]:
            case [first, (Reference(name), *body)] if name == rule.name and not first:
                return rr.ZeroOrMore(self._series(body))
            case [first, (Reference(name), *body)] if name == rule.name and [*first] == body:
                return rr.OneOrMore(self._series(body))
        return None

    def _bounded_repeat(self, rule: Rule) -> rr.DiagramItem | None:
        """Draw `[X [X [X]]]` as a loop."""
        symbols, count = _optional_part(rule), 1
        body = symbols[:1]
        while len(symbols) == 2 and isinstance(symbols[1], Reference):
            symbols, count = _optional_part(self._rules[symbols[1].name]), count + 1
            if symbols[:1] != body or count > len(self._rules):
                return None
        if count == 1 or symbols != body:
            return None
        return rr.ZeroOrMore(self._series(body), rr.Comment(f"up to {count} times"))

    def _choice(self, alternatives: Sequence[Alternative]) -> rr.DiagramItem:
        scale = 100 / (sum(alternative.weight for alternative in alternatives) or 1)
        weighted = not all(math.isclose(a.weight, alternatives[0].weight) for a in alternatives)
        shares = []
        words = [(word, scale * a.weight) for a in alternatives if (word := _single_word(a))]
        if len(words) > MOST_WORDS:
            self.lists.append([(word, share if weighted else None) for word, share in words])
            box = rr.Terminal(f"{words[0][0]} or {len(words) - 1:,} more", cls="list")
            shares.append((sum(share for _, share in words), _fitted(box)))
            alternatives = [each for each in alternatives if not _single_word(each)]
        shares += [(scale * each.weight, self._series(each.symbols)) for each in alternatives]
        branches = [
            rr.Sequence(rr.Comment(f"{share:.3g}%"), branch) if weighted else branch
            for share, branch in shares
        ]
        if not branches:
            return rr.Comment("matches nothing")
        return rr.Choice(0, *branches) if len(branches) > 1 else branches[0]

    def _series(self, symbols: Sequence[Symbol]) -> rr.DiagramItem:
        items = []
        for symbol, run in itertools.groupby(symbols):
            item, count = self._symbol(symbol), len(list(run))
            items.append(rr.OneOrMore(item, rr.Comment(f"{count} times")) if count > 1 else item)
        return rr.Sequence(*items) if items else rr.Skip()

    def _symbol(self, symbol: Symbol) -> rr.DiagramItem:
        if isinstance(symbol, Word):
            return _fitted(rr.Terminal(symbol.text))
        if isinstance(symbol, Pause):
            return rr.Terminal(PAUSE_TEXT, cls="pause")
        rule = self._rules[symbol.name]
        if not rule.helper or rule.name in self._open or len(self._open) > _DEEPEST:
            self.references[rule.name] = None
            return _fitted(rr.NonTerminal(rule.name, href=f"#{anchor(rule.name)}"))
        self._open.append(rule.name)
        item = self._body(rule)
        self._open.pop()
        return item


def _optional_part(rule: Rule) -> tuple[Symbol, ...]:
    """Return what a helper may leave out, if that is all it does."""
    match rule.alternatives:
        case (Alternative(symbols, 1.0), Alternative((), 1.0)) if rule.helper and not rule.tag:
            return symbols
    return ()


def _single_word(alternative: Alternative) -> str | None:
    match alternative.symbols:
        case (Word(text),):
            return text
    return None


def _fitted(box: Box) -> Box:
    """Widen a box for Japanese: the library gives every character one cell."""
    box.width += (cell_len(box.text) - len(box.text)) * rr.CHAR_WIDTH
    return box
