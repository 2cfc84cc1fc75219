import random

import pytest

from recognizer.errors import GrammarError
from recognizer.grammar import FaultyGrammarError, Reference, Severity, check_grammar
from tests.references import symbols_of

# Each text has one fault, at the place marked with §.
ERRORS = [
    ("public <s> = a§\npublic <t> = b;", "no ';'"),
    ("#JSGF V1.0§\ngrammar g;\npublic <s> = a;", "no ';'"),
    ("#JSGF §V2.0; public <s> = a;", "not a version"),
    ("§My title\n#JSGF V1.0;\npublic <s> = a;", "begins no rule"),
    ("public <s> §a;", "'=' must follow"),
    ("public <s> = §(a | b;", "never closed"),
    ("public <s> = a§];", "closes nothing"),
    ("public <s> = a | §;", "alternative is missing"),
    ("public <s> = §* a;", "follows no item"),
    ('public <s> = §"a b;', "never closed"),
    ("public <s> = <t> §{x;\n<t> = b {y};", "never closed"),
    ("public <s> = a; §/* b;", "never closed"),
    ("public <s> = §<a b>;", "begins no rule name"),
    ("public <s> = a §/2/ b;", "before its alternative"),
    ("public <s> = §/-1/ a | /1/ b;", "not a weight"),
    ("public <s> = §/nan/ a | /1/ b;", "not a weight"),
    ("public <s> = §/0/ a | /0/ b;", "weight 0"),
    ("public <s> = §<digt> | <digit>; <digit> = a;", "did you mean <digit>?"),
    ("public <s> = a; §<s> = b;", "already defined"),
    ("public <s> = a; §<NULL> = b;", "built in"),
    ("public §<s> = one <s>;", "matches nothing"),
    ("§<s> = a;", "no rule is public"),
    ("import §<x>; public <s> = a;", "a grammar and a rule"),
    ("(<s> <--> (<t>)§\n(<t> <--> (b))", "never closed"),
    ("(<s> <--> (a))§)", "closes nothing"),
    ("§My title\n(<s> <--> (a))", "outside any rule"),
    ("(<s> <--> (<t>))\n§<t> <--> (b))", "outside any rule"),
    ("(<s> §-> (a))", "'<-->' must follow"),
    ("(<s> <--> §a b)", "own parentheses"),
    ("(<s> <--> (a) §(b))", "only one right-hand side"),
    ("(§include x) (<s> <--> (a))", "(:include FILE"),
    ("(<s> <--> (§(:optinal a)))", "(:optional ITEM"),
    ("(<s> <--> (a §(:mark B9)))", "malformed"),
    ("(<s> <--> (a (:weight §2 b)))", "only an alternative"),
    ("(<s> <--> §(:repeat 3-2 a))", "no repeat"),
    ("(<s> <--> §(:repeat 99999- a))", "no repeat"),
    ("(<s> <--> (a)) (§<pause> <--> (b))", "built in"),
    ("(:language §Japanese) (<s> <--> (a))", "not a language code"),
    ("(:lexicon §gone.dict) (<s> <--> (a))", "no dictionary"),
    ("(:start §<t>) (<s> <--> (a))", "not defined"),
    ("public §<s> = " + "[" * 3000 + "a" + "]" * 3000 + ";", "nested more than"),
    ("public §<s> = a" + "*" * 3000 + ";", "nested more than"),
    ("(§<s> <--> " + "(" * 3000 + ")" * 3001, "nested more than"),
]
WARNINGS = [
    ("public <s> = a; §<t> = b;", "never used"),
    ("public <s> = a | <t>; §<t> = b <t>;", "matches nothing"),
    ("public <s> = /2/ a | §b;", "only some alternatives"),
    ("public <s> = (§1-5) {n};", "write (1..5)"),
    ("public <s> = (§１～５) {n};", "write (1..5)"),
    ("public <s> = a §{n:numbr};", "no converter"),
    ("(<s> <--> (a)) (<s> <--> §(a))", "repeats the one"),
]


@pytest.mark.parametrize(("text", "message"), ERRORS + WARNINGS, ids=lambda text: text[:40])
def test_each_fault_is_reported_once_in_its_place(write, text, message):
    grammar, (fault,) = check_grammar(write(text.replace("§", "")))
    before = text.partition("§")[0].split("\n")
    assert (fault.position.line, fault.position.column) == (len(before), len(before[-1]) + 1)
    assert message in f"{fault.message} {fault.fix}"
    assert (grammar is None) == (fault.severity is Severity.ERROR) == ((text, message) in ERRORS)


def test_all_errors_are_raised_together(load):
    with pytest.raises(FaultyGrammarError) as raised:
        load("public <s> = <a> <b> <gone>;\n<a> = (x;\n<b> = y\n<c> = /x/ z;")
    assert [fault.position.line for fault in raised.value.faults] == [1, 2, 3, 4]


def test_the_caret_allows_for_wide_characters(faults):
    (fault,) = faults("(<s> <-->\t(東京 <x>))")
    assert str(fault).split("\n")[1:3] == ["    (<s> <--> (東京 <x>))", " " * 20 + "^"]


@pytest.mark.parametrize(("text", "cause"), [("hello", "no rule"), ("audio\ttext", "no rule")])
def test_other_files_are_refused(load, text, cause):
    with pytest.raises(GrammarError, match=rf"main\.gram: .*{cause}"):
        load(text)


@pytest.mark.parametrize(
    "text",
    [
        '#JSGF V1.0 ; grammar g ; public <s> = /1/ ( a | <t> ) + {x} | /2/ [ "b" ] ; <t> = c * ;',
        "(:start <s> ) ( <s> <--> ( a (:or b <t> ) ) ) ( <t> <--> (:weight 2 (:slot x c ) ) )",
    ],
)
def test_a_damaged_file_gives_errors_or_a_sound_grammar(write, text):
    rng = random.Random(0)
    for _ in range(60):
        tokens = text.split()
        for _ in range(2):
            tokens[rng.randrange(2, len(tokens))] = rng.choice([*tokens, "", "\n", "<", '"', "{"])
        grammar, faults = check_grammar(write(" ".join(tokens)))
        if grammar:
            assert all(
                s.name in grammar.rules for s in symbols_of(grammar) if isinstance(s, Reference)
            )
        else:
            assert any(": error: " in str(fault) for fault in faults)
