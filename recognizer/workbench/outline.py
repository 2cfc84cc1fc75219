"""A parse tree as indented lines."""

from collections.abc import Iterator

from recognizer.grammar import Pause, Tag, Tree, Word
from recognizer.grammar.meaning.tags import tag_head
from recognizer.predictor.parses import PAUSE_TEXT

_DEEPEST_INDENT = 40  # a long repeat makes a tree too deep for any screen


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
    children: list[Tree | str] = []
    pending = list(reversed(tree.children))
    while pending:
        match node := pending.pop():
            case Word(text):
                _add_text(children, text)
            case Pause():
                _add_text(children, PAUSE_TEXT)
            case Tree(rule) if rule.mark:
                _add_text(children, f"[{rule.mark}]")
            case Tree(rule) if rule.helper and not rule.tag:
                pending += reversed(node.children)
            case Tree():
                children.append(node)
    return children


def _add_text(children: list[Tree | str], text: str) -> None:
    if children and isinstance(last := children[-1], str):
        children[-1] = f"{last} {text}"
    else:
        children.append(text)
