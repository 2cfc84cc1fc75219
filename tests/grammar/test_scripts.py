import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from recognizer.errors import ScriptError
from recognizer.grammar import Severity, load_grammar
from recognizer.grammar.meaning import engine
from recognizer.grammar.meaning.slots import meaning
from recognizer.grammar.printers import PRINTERS
from recognizer.grammar.writing import write_grammar
from recognizer.text.parser import TextParser

SISR = "#ABNF 1.0;\nlanguage en; tag-format <semantics/1.0>; root $s;\n"
LITERALS = SISR.replace("1.0>", "1.0-literals>")
PLAIN = "#ABNF 1.0;\nlanguage en; root $s;\n"
XML = '<grammar xmlns="http://www.w3.org/2001/06/grammar" version="1.0" xml:lang="en" root="s">'
PET = '$pet = cat {out="C";} | dog {out="D";};'

MEANINGS = [
    # A rule's variable is its own.
    (SISR + '$s = $pet food {out.kind="food";};' + PET, "cat food", {"kind": "food"}),
    (SISR + '$s = $p {out=1}; $p = cat {out.pet="C"};', "cat", {"out": 1}),
    (SISR + "$s = (a | $pet) {out.x=rules.latest()};" + PET, "dog", {"x": "D"}),
    (SISR + "$s = $pet $pet {out.x=rules.pet};" + PET, "cat dog", {"x": "D"}),
    (SISR + "$s = a [$pet] {out.x=rules.pet; out.y=1};" + PET, "a", {"y": 1}),
    (SISR + "$s = a {out.n=1} [b {out.n=2}];", "a b", {"n": 2}),
    # Default assignment
    (SISR + "$s = $t {out.x=rules.t}; $t = big $u; $u = old dog;", "big old dog", {"x": "old dog"}),
    (SISR + '$s = stop | halt {out="stop"};', "stop", {"out": "stop"}),
    (SISR + "$s = $pet $pet now;" + PET, "cat dog now", {"out": "D"}),
    (SISR + "$s = $pet $t; $t = food;" + PET, "cat food", {"out": "food"}),
    (PLAIN + "$s = a b;", "a b", {}),
    # Values of every type
    (SISR + "$s = a {out=[1.5, null, false, '0']};", "a", {"out": [1.5, None, False, "0"]}),
    (SISR + "$s = a {!{out.a={b: {c: 0}}}!};", "a", {"a": {"b": {"c": 0}}}),
    (SISR + "$s = $t {out=rules.t.getUTCFullYear()}; $t=a {out=new Date(0)};", "a", {"out": 1970}),
    (SISR + '$s = {out=""} ($pet {out+=rules.pet})<1-40>;' + PET, "dog cat", {"out": "DC"}),
    (SISR + "$s = {out=[]} ($pet {out.push(rules.pet)})<1->;" + PET, "dog", {"out": ["D"]}),
    (
        SISR
        + "$s = a $pet {out=[meta.pet.text, meta.latest().text, meta.current().text]} b;"
        + PET,
        "a dog b",
        {"out": ["dog", "dog", "a dog b"]},
    ),
    # Variables of a rule, and of the header
    (PLAIN + "$s = {var i, n=0} (a {n=n+1})<1-> {out=n};", "a a a", {"out": 3}),
    (SISR + "$s = {var n=1} $t {out=n}; $t = a {var n=2};", "a", {"out": 1}),
    (SISR + "{!{var k=3;\nfunction f(x) {return k*x}}!}; $s = a {out=f(2)};", "a", {"out": 6}),
    (XML + '<tag>var k=3</tag><rule id="s">a<tag>out.k=k</tag></rule></grammar>', "a", {"k": 3}),
    (SISR + "{!{const K={x:5};}!}; $s = a {out.n=K.x};", "a", {"n": 5}),
    (SISR + "{let n=1, [m]=[2]}; $s = a {n+=m} b {out=n};", "a b", {"out": 3}),
    (
        SISR + "{!{class A {f() {return k}}}!}; {const k=4}; $s=a {out=new A().f()};",
        "a",
        {"out": 4},
    ),
    (SISR + "$s = {let n=1} $t {out=n}; $t = a {const n=2 // b\n};", "a", {"out": 1}),
    (SISR + "$s = {out=0} (a {const n=out+1} {out=n})<1->;", "a a", {"out": 2}),
    (SISR + "$s = {var i=7} a {for (let i=0; i<2; i++);} {out=i};", "a", {"out": 7}),
    (PLAIN + "$s = {let n=0} (a {n=n+1})<1-> {out=n};", "a a", {"out": 2}),
    (SISR + "$s = a {n=3} b {n--} {out.n=n};", "a b", {"n": 2}),
    ('// @header "var k=1"\npublic <s> = a {n=3};', "a", {"n": "3"}),
    # Literals
    (LITERALS + r"$s = a {caf\u00e9 \x41\t\\ \"};", "a", {"out": 'café A\t\\ "'}),
    (LITERALS + '$s = a {say "it\'s"};', "a", {"out": 'say "it\'s"'}),
    (PLAIN + r'$s = a {"caf\u00e9"};', "a", {"out": "café"}),
    # Older forms
    (PLAIN + '$s = $t {$=$t+$$}; $t = a {$="x"};', "a", {"out": "xx"}),
    (PLAIN + "$s = $t {$.n=$t._value}; $t = a {$._value=2};", "a", {"n": 2}),
    (PLAIN + '$s = a {"A"};', "a", {"out": "A"}),
    (XML + '<rule id="s"><item tag="A 1">a</item></rule></grammar>', "a", {"out": "A 1"}),
    (XML + '<rule id="s"><item tag="out.n=1">a</item></rule></grammar>', "a", {"n": 1}),
    # JSGF
    ('public <s> = a {out.size="L"} b {this.n=2;};', "a b", {"size": "L", "n": 2}),
    ("public <s> = <t> <t> {out=rules.t*2}; <t> = a {out=4};", "a a", {"out": 8}),
    ("public <s> = a {out=far} b {n=1} c {light.on} {$5};", "a b c", {"out": "far", "n": "1"}),
    ('public <s> = a {out.x={y: "\\\\n"\\}};', "a", {"x": {"y": "\n"}}),
    # Beside slots and libraries
    (
        SISR + "$s = $t {x} $pet {y}; $t = big $u; $u = a;" + PET,
        "big a dog",
        {"x": "big a", "y": "D"},
    ),
    (SISR + "$s = $<en/numbers#number> {out=rules.number+1};", "forty two", {"out": 43}),
    (
        SISR + "$s = $number $<en/numbers#number> {out=rules.number}; $number = a;",
        "a two",
        {"out": 2},
    ),
    ('(<s> <--> (a (:script "out.x = k" "out.y = 2"))) (:header "var k=1")', "a", {"x": 1, "y": 2}),
]


@pytest.mark.parametrize(("rules", "text", "slots"), MEANINGS)
def test_meanings_and_their_conversion(load, rules, text, slots):
    grammar = load(rules)
    for each in grammar, *(load(write_grammar(grammar, notation)) for notation in PRINTERS):
        parse = TextParser(each).parse(text)
        assert (parse.intent, repr(parse.slots)) == ("s", repr(slots))


def test_each_file_has_its_own_header(write, load):
    write(SISR + "{var k=1}; $s = b {out=k};", "other.gram")
    grammar = load(SISR + "{var k=10}; $s = a $<other.gram> {out=k+rules.latest()};")
    assert TextParser(grammar).parse("a b").slots == {"out": 11}


def test_a_property_has_the_words_of_its_reference(load):
    grammar = load(SISR + "$s = $pet {out.a=rules.pet} or $pet {out.b=rules.pet; out.c=1};" + PET)
    found = meaning(TextParser(grammar).parse("cat or cat").tree)
    assert [(f.slot, f.first, f.end) for f in found.filled] == [
        ("a", 0, 1),
        ("b", 2, 3),
        ("c", 0, 3),
    ]


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("var a;\nout = rules.none.x", r":5:1: .*TypeError"),
        ("for (;;) try { for (;;); } catch (e) {}", r":4:9: .*may take 1 s"),
        ("out = 'x'.repeat(1e8).split('')", r":4:9: .*32 MB"),
        ("(function f() { f() })()", "call stack"),
        ("out.self = out", "circular"),
        ("out = require('fs') || std || os", "require is not defined"),
        ("size = 'big';", "write out.size"),
    ],
)
def test_a_failure_names_its_line_and_harms_no_other_sentence(load, monkeypatch, script, message):
    monkeypatch.setattr(engine, "MOST_SECONDS", 0.2 if "1 s" in message else 1)
    parser = TextParser(load(SISR + "$s = good {out=1}\n  | bad {!{" + script + "}!};"))
    with pytest.raises(ScriptError, match=message):
        _ = parser.parse("bad").slots
    found = meaning(parser.parse("bad").tree)
    assert found.slots == {} and "main.gram:" in found.error
    assert parser.parse("good").slots == {"out": 1}


def test_a_malformed_script_is_an_error_and_another_tag_stays_in_the_tree(faults, load):
    (fault,) = faults(SISR + "$s = a\n{out = (1};")
    assert (fault.severity, fault.position.line) == (Severity.ERROR, 4)
    (fault,) = faults("public <s> = a {TURN ON};")
    assert fault.severity is Severity.WARNING
    assert str(TextParser(load("public <s> = a {TURN ON};")).parse("a").tree) == "(<s> a {TURN ON})"


def test_sentences_and_threads_share_no_variables(load):
    parser = TextParser(load(SISR + "{var n=0}; $s = (a {out=++n})<1->;"))
    counts = [1, 2, 3] * 20
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda n: parser.parse("a " * n).slots["out"], counts)) == counts


def test_only_the_root_starts_unless_others_are_named(write, faults):
    text = PLAIN + "$s = a $t; public $t = b; public $u = c;"
    assert faults(text) == []
    assert load_grammar(write(text)).starts == ("s",)
    assert load_grammar(write(text), ["t", "u"]).starts == ("t", "u")
    assert load_grammar(write(text.replace("root $s;", ""))).starts == ("t", "u")


def test_a_grammar_without_scripts_needs_no_engine(write):
    code = (
        "import sys; from recognizer.grammar import load_grammar\n"
        "from recognizer.text.parser import TextParser\n"
        "assert TextParser(load_grammar(sys.argv[1])).parse('a').slots == {'x': '1'}\n"
        "assert 'quickjs' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code, write("public <s> = a {x=1};")], check=True)
