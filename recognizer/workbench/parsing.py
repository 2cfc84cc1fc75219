"""What an author is told of a typed text: where it stops, or its tree and phrases."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from recognizer.grammar import Grammar, Pause, Tag, Tree, Word
from recognizer.grammar.faults import nearest
from recognizer.grammar.meaning.tags import tag_head
from recognizer.predictor.productions import grouped
from recognizer.pronunciation import Lexicon, pronounce_all
from recognizer.pronunciation.neighbours import contexts_in
from recognizer.runtime.text import some_of
from recognizer.text.parser import Parse, TextParser
from recognizer.text.tokeniser import PAUSE_TEXT, terminal_of

THE_END = "the end"

_DEEPEST_INDENT = 40  # a long repeat makes a tree too deep for any screen


def stop(parse: Parse) -> str:
    """Say how far a rejected text got."""
    if parse.cancelled:
        return f'"{parse.read}" is taken back'
    if not parse.rest:
        return f'"{parse.read}" is not finished'
    if not parse.read:
        return f'no sentence begins with "{parse.rest}"'
    return f'"{parse.read}" can\'t go on with "{parse.rest}"'


def expectation(parse: Parse, most: int) -> str:
    """List what could have come where a text stopped, the word likeliest to be meant first."""
    close = nearest(parse.rest.split()[0], parse.expected) if parse.rest else None
    words = sorted(parse.expected, key=lambda word: word != close)
    return some_of([THE_END] * parse.may_end + words, most)


def stop_to_json(parse: Parse) -> dict[str, Any]:
    names = "reason", "read", "rest", "expected", "may_end"
    return {name: getattr(parse, name) for name in names}


@dataclass(frozen=True)
class Miss:
    line: int
    text: str
    parse: Parse


def outline(tree: Tree) -> Iterator[str]:
    """Yield a line for each rule and slot. A slot shares its line with a rule of the same words."""
    pending = [(0, node) for node in reversed(_children(tree))]
    while pending:
        depth, node = pending.pop()
        indent = "  " * min(depth, _DEEPEST_INDENT)
        if isinstance(node, str):
            yield indent + node
            continue
        line, children = _line(node)
        yield indent + line
        pending += [(depth + 1, child) for child in reversed(children)]


def tag_text(tag: Tag) -> str:
    """Write a tag as JSGF does."""
    return f"{{{tag_head(tag)}{'' if tag.value is None else f'={tag.value}'}}}"


def _line(tree: Tree) -> tuple[str, list[Tree | str]]:
    """Return a rule's or slot's line, and the children that are left for other lines."""
    labels = [_label(tree)]
    while True:
        match children := _children(tree):
            case [str(words)]:
                return " ".join([*labels, words]), []
            case [Tree() as only] if only.rule.helper or tree.rule.helper:
                labels.append(_label(only))
                tree = only
            case _:
                return " ".join(labels), children


def _label(tree: Tree) -> str:
    name = [] if tree.rule.helper else [f"<{tree.rule.name}>"]
    return " ".join([*name, tag_text(tree.rule.tag)] if tree.rule.tag else name)


def _children(tree: Tree) -> list[Tree | str]:
    """Return the rules and slots under a tree, and the runs of words between them."""
    _, *nodes = tree.walk(lambda node: node is tree or not _label(node))
    runs = itertools.groupby(filter(None, map(_shown, nodes)), type)
    return [c for kind, run in runs for c in (run if kind is Tree else [" ".join(map(str, run))])]


def _shown(node: Tree | Word | Pause) -> Tree | str:
    if isinstance(node, Tree):
        return f"[{node.rule.mark}]" if node.rule.mark else _label(node) and node
    return node.text if isinstance(node, Word) else PAUSE_TEXT


def interpausal_phrases(parser: TextParser, tree: Tree) -> list[list[str]]:
    """Divide a sentence at its pauses or, if it has none, wherever the grammar lets one stand."""
    leaves = [node for node in tree.walk() if isinstance(node, Word | Pause)]
    spoken = [terminal_of(leaf) if isinstance(leaf, Word) else PAUSE_TEXT for leaf in leaves]
    written = iter(tree.words())
    paused = spoken if PAUSE_TEXT in spoken else _with_pauses(parser, spoken)
    runs = itertools.groupby(paused, lambda word: word == PAUSE_TEXT)
    return [[next(written) for _ in run] for is_pause, run in runs if not is_pause]


def _with_pauses(parser: TextParser, words: list[str]) -> list[str]:
    """Put in each pause, from left to right, after which the sentence can still be finished."""
    verdicts: dict[tuple[int | None, int], bool] = {}

    def can_finish(state: int | None, at: int) -> bool:
        passed = []
        while state is not None and (state, at) not in verdicts and at < len(words):
            passed.append((state, at))
            state, at = parser.after(state, words[at]), at + 1
        verdict = verdicts.get((state, at), parser.is_final(state))
        verdicts.update(dict.fromkeys(passed, verdict))
        return verdict

    spoken = []
    state: int | None = 0
    for at, word in enumerate(words):
        if can_finish(paused := parser.after(state, PAUSE_TEXT), at):
            spoken.append(PAUSE_TEXT)
            state = paused
        spoken.append(word)
        state = parser.after(state, word)
    return spoken


def next_phonemes(parse: Parse, grammar: Grammar, lexicon: Lexicon) -> dict[str, list[str]]:
    """Return each phoneme that may come where a text stops, with the words that begin with it."""
    known = {word.text: word for word in grammar.words()}
    words = (known[text] for text in parse.expected if text in known)
    said = pronounce_all(words, lexicon, None, contexts=contexts_in(grammar, lexicon))
    beginning = grouped((first, word) for word in said for first in {v[0] for v in said[word]})
    return dict(sorted(beginning.items()))
