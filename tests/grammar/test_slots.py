import pytest

from recognizer.grammar import Pause, Rule, Tag, Tree, Word, slots


def tree(tag, *children):
    nodes = tuple(Word(child) if isinstance(child, str) else child for child in children)
    return Tree(Rule("rule", (), tag=tag), nodes)


@pytest.mark.parametrize(
    ("item", "filled"),
    [
        (tree(Tag("x"), "iced", Pause(), "tea"), {"x": "iced tea"}),
        (tree(Tag("x"), "京都", "駅", "JR", "の"), {"x": "京都駅 JR の"}),
        (tree(Tag("x", "12"), "dozen"), {"x": "12"}),
        (tree(Tag("x", "12", "number"), "dozen"), {"x": 12}),
        (tree(Tag("x", None, "number"), "zero"), {"x": 0}),
        (tree(Tag("x", None, "number"), "a", "few"), {"x": "a few"}),
        (tree(Tag("x", None, "digits"), "oh", "seven"), {"x": "07"}),
        (tree(Tag("x"), tree(Tag("y", "1", None, True), "a")), {"x": "1"}),
        (tree(Tag("x", "2"), tree(Tag("y", "1", None, True), "a")), {"x": "2"}),
        (tree(Tag("x"), tree(Tag("y", "1", None, True), "a"), "b"), {"x": "a b", "y": "1"}),
        (tree(Tag("x", None, "number"), tree(Tag("y", yields=True), "one"), "two"), {"x": 12}),
        (tree(Tag("x", None, "date"), tree(Tag("month", "3"), "a")), {"x": "--03"}),
        (tree(Tag("x", None, "date"), tree(Tag("month"), "may")), {"x": "may"}),
        (tree(Tag("x", None, "time"), tree(Tag("hour", "25"), "late")), {"x": "late"}),
        (tree(Tag("x")), {}),
        (tree(Tag("x", "none")), {"x": "none"}),
        (tree(None, tree(Tag("x"), "a"), "b", tree(Tag("x"), "c")), {"x": ["a", "c"]}),
        (tree(Tag("x"), "a", tree(Tag("y"), "b")), {"x": "a b", "y": "b"}),
    ],
)
def test_slots(item, filled):
    assert slots(item) == filled


def test_a_long_repeat():
    loop = tree(None)
    for _ in range(3000):
        loop = tree(None, loop, tree(Tag("x"), "a"))
    assert slots(loop) == {"x": ["a"] * 3000}
