import random
import sys

import pytest

from eval import srgs
from recognizer.grammar import Reference, Severity, check_grammar, load_grammar
from recognizer.text.parser import TextParser
from tests.references import symbols_of

ABNF = "#ABNF 1.0;\nlanguage en;\n"
GRAMMAR = '<grammar xmlns="http://www.w3.org/2001/06/grammar" version="1.0" xml:lang="en">\n'


def xml(body):
    return f'{GRAMMAR}<rule id="s" scope="public">{body}</rule></grammar>'


def test_w3cs_cases(data):
    cases = list(srgs.cases(data / "srgs"))
    assert len(cases) > 250
    assert {(case.file.name, case.number) for case in cases if srgs.failure(case)} == {
        # These four say a public rule that is not the root.
        *((f"conformance-{n}.{form}", "2") for n in "34" for form in ("gram", "grxml")),
        ("conformance-5.grxml", "1"),
        ("lang-ruleref.gram", "1"),
        ("lang-ruleref.grxml", "1"),
        ("repeat-abnf-symbols.gram", "3"),
    }


@pytest.mark.parametrize(
    ("abnf", "elements", "sentences"),
    [
        ('a "b c"!fr', 'a <token xml:lang="fr">b c</token>', {"a b c"}),
        ("a<2-3>", '<item repeat="2-3">a</item>', {"a a", "a a a"}),
        ("a<4- /1/>", '<item repeat="4-" repeat-prob="1">a</item>', {"a a a a", "a a a a a"}),
        ("[a] () $NULL", '<item repeat="0-1">a</item><item/><ruleref special="NULL"/>', {"", "a"}),
        ("a $VOID<0> $pause", 'a <ruleref uri="#pause"/>', {"a P"}),
        ("r&d don't", "r&amp;d don&apos;t", {"r&d don't"}),
    ],
)
def test_both_forms_give_the_same_sentences(load, language, abnf, elements, sentences):
    assert language(load(f"{ABNF}public $s = {abnf};")) == sentences
    assert language(load(xml(elements))) == sentences


def test_weights_and_repeat_probabilities(load):
    rules = load(f"{ABNF}public $s = /3/ a | /.5/ b<0-1 /0.75/>;").rules
    assert [[each.weight for each in rule.alternatives] for rule in rules.values()] == [
        [3, 0.5],
        [1.5, 0.5],
    ]


@pytest.mark.parametrize(
    ("rules", "filled"),
    [
        ("public $s = a two {n:number};", {"n": 2}),
        ("public $s = {x=1} a two;", {"x": "1"}),
        (
            "public $s = a two {out.x='y;z'; out.n = -2; out.b=true;};",
            {"x": "y;z", "n": -2, "b": True},
        ),
        ('public $s = a {out="x"} two;', {"out": "x"}),
        (
            "public $s = $t $u {out.x=rules.t; out.y=rules.u}; $t = a; $u = two {out=2};",
            {"x": "a", "y": 2},
        ),
        (
            "public $s = $t {out.x=rules.latest()}; $t = a $u {out=rules.u}; $u = two {out=2};",
            {"x": 2},
        ),
        ("public $s = a $<en/numbers#number> {out.n=rules.number};", {"n": 2}),
        ("tag-format <semantics/1.0-literals>; public $s = a two {A 2};", {"out": "A 2"}),
    ],
)
def test_tags_fill_slots(load, rules, filled):
    parse = TextParser(load(ABNF + rules)).parse("a two")
    assert (parse.accepted, parse.slots) == (True, filled)


def test_files_of_any_notation_may_refer_to_each_other(write, language):
    write(xml('b <item repeat="0-1"><ruleref uri="../main.gram"/></item>'), "my parts/b.grxml")
    rules = write("(<c> <--> (c))", "c.rules").as_uri()
    main = write(f"{ABNF}root $s; $s = a $<my%20parts/b.grxml#s> | $<{rules}#c>;")
    assert language(load_grammar(main), 3) == {"c", "a b", "a b c"}


@pytest.mark.skipif(sys.platform == "win32", reason="would write outside its folder")
@pytest.mark.parametrize("start", ["file:///C:", "file://localhost/C:", "file:/C%3A", "file://C:"])
def test_a_windows_uri_names_its_drive(write, language, start):
    """Here `C:` is a folder beside the grammar, found only if no slash is left before it."""
    write(f"{ABNF}root $s; $s = b;", "C:/my parts/b.gram")
    main = write(f"{ABNF}root $s; $s = a $<{start}/my%20parts/b.gram>;")
    assert language(load_grammar(main), 3) == {"a b"}


def test_a_private_rule_of_another_file_is_not_taken_for_a_slip(write, faults):
    write(f"{ABNF}public $drinks = $drink; $drink = tea;", "menu.gram")
    (fault,) = faults(f"{ABNF}public $s = $<menu.gram#drink>;")
    assert fault.fix == "declare it public there"


def test_a_local_lexicon_is_loaded(write, load):
    path = write("zorb Z AO R B", "words.dict")
    assert load(f"{ABNF}lexicon <words.dict>; public $s = zorb;").lexicons == (path,)


# Each text has one fault, at the place marked with §.
ERRORS = [
    ("§language en;\npublic $s = a;", "header"),
    ("§#ABNF 1.0;\npublic $s = a;", "needs a language"),
    ("#ABNF 1.0;\nlanguage en§\nroot $s;\n$s = a;", "no ';'"),
    (ABNF + "public $s = a $t§\n$t = b;", "no ';'"),
    (ABNF + "meta 'a' is 'b'§\nmeta 'c' is 'd';\npublic $s = a;", "no ';'"),
    (ABNF + "public $s = a§*;", "<0->"),
    (ABNF + "public $s = §(a | b;", "never closed"),
    (ABNF + "public $s = a§];", "closes nothing"),
    (ABNF + "public $s = a §/2/ b;", "before its alternative"),
    (ABNF + "public $s = a; §/* b;", "never closed"),
    (ABNF + "public $s = a; §$s = b;", "already defined"),
    (ABNF + "public $s = a | §;", "alternative is missing"),
    (ABNF + "public $s = $t §{x;\n$t = b {y};", "never closed"),
    (ABNF + "public $s = a§<x>;", "not a count"),
    (ABNF + "public $s = a§<1-2 /7/>;", "not a probability"),
    (ABNF + "public $s = §$digt | $digit; $digit = a;", "did you mean <digit>"),
    (ABNF + "root §s; public $s = a;", "root $name"),
    (ABNF + "mode §touch; public $s = a;", "no mode"),
    (ABNF + "lexicon §<a.pls>; public $s = a;", "in XML"),
    (ABNF + "public $s = §$<gone.gram#x>;", "no file"),
    (ABNF + "public $s = §$<en/numbers#numbr>;", "#number"),
    (ABNF + "public $s = §$<en/numbers>;", "no root"),
    (ABNF + "public $s = §$<builtin:grammar/digit>;", "did you mean digits"),
    (ABNF + "public $s = §$<builtin:digits?length=x>;", "no count"),
    (ABNF + "public $s = §$<builtin:digits?minlength=3;maxlength=2>;", "no repeat"),
    (ABNF + "public $s = §$<builtin:digits?length=4;maxlength=2>;", "no repeat"),
    ("#ABNF 1.0;\nmode dtmf; public $s = §$<builtin:boolean?y=2>;", "a key of their own"),
    (ABNF + "tag-format <semantics/1.0-literals>; public $s = a §{\\u00};", "malformed escape"),
    (ABNF + "public $s = §timer[s];", "write (timer | timers)"),
    (ABNF + "public $s = §$<builtin:dtmf/digits>;", "another mode"),
    ("#ABNF 1.0;\nlanguage de; public $s = §$<builtin:date>;", "English and Japanese"),
    (ABNF + "public $s = §$<https://example.invalid/a.gram>;", "not a local file"),
    (ABNF + "base <file://example.invalid/>; public $s = §$<a.gram>;", "not a local file"),
    (xml("<item>a</§rule>"), "mismatched tag"),
    (xml("a §<itme>b</itme>"), "can't stand in <rule>"),
    (xml("<one-of> §a <item>b</item></one-of>"), "words can't stand"),
    (xml('§<item repeats="2">a</item>'), "did you mean repeat?"),
    (xml("a §<ruleref/>"), "names no one rule"),
    (xml('§a "b'), "never closed"),
    ('<!DOCTYPE grammar SYSTEM "none.dtd">\n' + xml("a §&b;"), "not defined"),
    ('<!DOCTYPE grammar §[<!ENTITY b SYSTEM "b.txt">]>\n' + xml("&b;"), "entities"),
    ('<!DOCTYPE grammar §[<!ENTITY a "a a"><!ENTITY b "&a; &a;">]>\n' + xml("&b;"), "entities"),
    (xml("<item>" * 3000 + "a" + "</item>" * 3000).replace("<rule ", "§<rule "), "nested more"),
]
WARNINGS = [
    (ABNF + "public $s = §$<builtin:date?maxallowed=2030>;", "is ignored"),
    (ABNF + "public $s = a §{TURN ON};", "does nothing"),
    (ABNF + "lexicon §<https://example.invalid/a>; public $s = a;", "not read"),
    (xml('a §<x:y xmlns:x="urn:x">b</x:y>'), "left out"),
]


@pytest.mark.parametrize(("text", "message"), ERRORS + WARNINGS, ids=lambda text: text[-40:])
def test_each_fault_is_reported_once_in_its_place(faults, text, message):
    (fault,) = faults(text.replace("§", ""))
    before = text.partition("§")[0].split("\n")
    assert (fault.position.line, fault.position.column) == (len(before), len(before[-1]) + 1)
    assert message in f"{fault.message} {fault.fix}"
    assert (fault.severity is Severity.ERROR) == ((text, message) in ERRORS)


@pytest.mark.parametrize(
    ("head", "text"),
    [
        (ABNF, 'root $s ; $s = /1/ ( a | $t ) <1-2> {x} | /2/ [ "b" ] !fr ; public $t = c ;'),
        (
            GRAMMAR,
            '<rule id="s" scope="public"> <one-of> <item> a </item> </one-of> </rule> </grammar>',
        ),
    ],
    ids=["abnf", "xml"],
)
def test_a_damaged_file_gives_errors_or_a_sound_grammar(write, head, text):
    rng = random.Random(0)
    for _ in range(30):
        tokens = text.split()
        for _ in range(2):
            tokens[rng.randrange(len(tokens))] = rng.choice([*tokens, "", "\n", "<", '"', "{"])
        grammar, faults = check_grammar(write(head + " ".join(tokens)))
        if grammar:
            uses = {s.name for s in symbols_of(grammar) if isinstance(s, Reference)}
            assert uses <= set(grammar.rules)
        else:
            assert any(": error: " in str(fault) for fault in faults)
