import itertools
import random
import re

import pytest

from recognizer.grammar import Reference, Tag


@pytest.mark.parametrize(
    ("body", "sentences"),
    [
        ("one [<s>] seven", {"one seven", "one one seven seven"}),
        ("one <s> seven | three", {"three", "one three seven", "one one three seven seven"}),
        ("one | <VOID> go | <NULL>", {"one", ""}),
        (r'"new  york" | "a\"b" | “x y”', {"new york", 'a"b', "x y"}),
        ("public import grammar", {"public import grammar"}),
        ("a /* b; */ c // d;\n", {"a c"}),
        ("a <pause> b", {"a P b"}),
        ("a <pause>; <pause> = hush", {"a hush"}),
        ("/1/ a | /0/ b", {"a"}),
        ("a {x = f(1); \\} \n more} b", {"a b"}),
        ("a; public <t> = b; <u> = c", {"a", "b"}),
    ],
)
def test_language(load, language, body, sentences):
    assert language(load(f"public <s> = {body};")) == sentences


def random_expansion(rng, depth):
    """Return one expansion twice: in JSGF, and as a regular expression."""
    if depth == 0:
        return rng.choice([("a", "a"), ("b", "b"), ("<NULL>", "()"), ("<VOID>", "(?!)")])
    jsgf, regex = zip(*(random_expansion(rng, rng.randrange(depth)) for _ in "12"), strict=True)
    shapes = [("{} {}", "{}{}"), ("({} | {})", "({}|{})"), ("[{} | {}]", "({}|{})?")]
    shapes += [("({} {})*", "({}{})*"), ("({} | {})+", "({}|{})+"), ("({}){{t}} {}", "{}{}")]
    shape = rng.choice(shapes)
    return shape[0].format(*jsgf), shape[1].format(*regex)


@pytest.mark.parametrize("seed", range(40))
def test_operators_agree_with_regular_expressions(load, language, seed):
    jsgf, regex = random_expansion(random.Random(seed), 4)
    texts = [t for n in range(6) for t in itertools.product("ab", repeat=n)]
    expected = {" ".join(t) for t in texts if re.fullmatch(regex, "".join(t))}
    assert language(load(f"public <s> = z | {jsgf};")) == {"z", *expected}


@pytest.mark.parametrize(
    ("header", "code"),
    [
        ("#JSGF V1.0;", None),
        ("#JSGF V1.0 UTF-8;", None),
        ("#JSGF v1.0 JIS ja;", "ja"),
        ("#JSGF V1.0 UTF-8 EN_us;", "en"),
    ],
)
def test_locale(load, header, code):
    assert load(f"{header}\ngrammar g;\npublic <s> = a;").language == code


def test_weights(load):
    rule = load("public <s> = /56/ a | / .5 / b | /3.14e3/ c | /8f/ d;").rules["s"]
    assert [each.weight for each in rule.alternatives] == [56, 0.5, 3140, 8]


def test_repeats_are_left_recursive_helpers(load):
    (loop,) = (rule for rule in load("public <s> = a+;").rules.values() if rule.helper)
    assert loop.alternatives[1].symbols[0] == Reference(loop.name)


@pytest.mark.parametrize(
    ("text", "tags"),
    [
        (" size ", [Tag("size")]),
        ("size=12", [Tag("size", "12")]),
        ("time = 12:30", [Tag("time", "12:30")]),
        ('room="living room"', [Tag("room", "living room")]),
        ("n:number", [Tag("n", None, "number")]),
        ("n:number=12", [Tag("n", "12", "number")]),
        ("n=12:number", [Tag("n", "12", "number")]),
        ("out = rules.size;", []),
        ("$.x = 1", []),
        ("", []),
    ],
)
def test_tags(load, text, tags):
    rules = load(f"public <s> = a {{{text}}};").rules.values()
    assert [rule.tag for rule in rules if rule.tag] == tags
