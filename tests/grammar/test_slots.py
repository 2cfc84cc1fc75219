import pytest

from recognizer.grammar import Pause, Rule, Tag, Tree, Word
from recognizer.grammar.meaning.slots import Filled, meaning
from recognizer.grammar.printers import PRINTERS
from recognizer.grammar.writing import write_grammar
from recognizer.text.parser import TextParser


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
    assert meaning(item).slots == filled


def test_a_long_repeat():
    loop = tree(None)
    for _ in range(3000):
        loop = tree(None, loop, tree(Tag("x"), "a"))
    assert meaning(loop).slots == {"x": ["a"] * 3000}


ITEM = "<item> = [(1..9) {count}] (tea | cake) {kind};"


@pytest.mark.parametrize(
    ("rules", "text", "filled"),
    [
        ("public <s> = <item> {x:object};" + ITEM, "two tea", {"x": {"count": 2, "kind": "tea"}}),
        ("public <s> = (a {x[]})+ [b] {y[]} [c] {z:object};", "a", {"x": ["a"]}),
        (
            "public <s> = (<item> {items[]:object})+ now {when};" + ITEM,
            "two tea cake now",
            {"items": [{"count": 2, "kind": "tea"}, {"kind": "cake"}], "when": "now"},
        ),
        (
            "(<s> <--> (:slot x[]:object (:slot y:object (:slot z[]=1 a))))",
            "a",
            {"x": [{"y": {"z": ["1"]}}]},
        ),
        (
            "#ABNF 1.0;\nlanguage en; root $s; $s = ($t b {y}) {x[]:object}; $t = a {out.n=1};",
            "a b",
            {"x": [{"n": 1, "y": "b"}]},
        ),
        ("public <s> = ((1..9) to (1..9)) {x};", "one to two", {"x": "one to two"}),
    ],
)
def test_objects_and_lists(load, rules, text, filled):
    grammar = load(rules)
    for each in grammar, *(load(write_grammar(grammar, notation)) for notation in PRINTERS):
        assert TextParser(each).parse(text).slots == filled


def test_the_intent_and_the_words_of_each_slot(load):
    grammar = load("public <a> = a; public <note> = note (<GARBAGE> b) {x} c {y=1};")
    found = meaning(TextParser(grammar).parse("note it b c").tree, ["note", "IH T", "b", "c"])
    assert found.intent == "note"
    assert found.filled == (Filled("x", "IH T b", "IH T b", 1, 3), Filled("y", "1", "c", 3, 4))
