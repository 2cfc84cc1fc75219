import pytest

from recognizer import TextParser, load_grammar
from recognizer.grammar import Word
from recognizer.grammar.model import GARBAGE

NOTE = "public <note> = [<GARBAGE>] note <GARBAGE> {text} [(now | soon) {when}];"
XML = """<grammar version="1.0" xml:lang="en" root="r">
<rule id="r"><ruleref special="GARBAGE"/> seven</rule></grammar>"""


@pytest.mark.parametrize(
    "text",
    [
        "public <r> = <GARBAGE> seven;",
        "(<r> <--> (<GARBAGE> seven))",
        "#ABNF 1.0;\nlanguage en; root $r; $r = $GARBAGE seven;",
        XML,
        "S : GARBAGE N",
    ],
)
def test_every_notation_has_it(write, text):
    write("g.voca", "% N\nseven s eh v ah n")
    grammar = load_grammar(write("g.grammar", text))
    assert grammar.words() == [Word("seven")]
    parse = TextParser(grammar).parse
    assert parse("seven").accepted
    assert parse("well, seven or seven").sentence == (Word(GARBAGE), Word("seven"))
    assert not parse("seven or so").accepted


def test_a_rule_of_that_name_hides_it(write):
    parse = TextParser(load_grammar(write("g", "public <r> = <GARBAGE>; <GARBAGE> = bin;"))).parse
    assert parse("bin").accepted
    assert not parse("can").accepted


@pytest.mark.parametrize(
    ("rules", "text", "slots"),
    [
        (NOTE, "so note Ring Mary-Jo now", {"text": "Ring Mary-Jo", "when": "now"}),
        (NOTE, "note now or never", {"text": "now or never"}),
        (NOTE, "note soon", {"when": "soon"}),
        ("public <r> = <GARBAGE> {a} [をメモ {b}];", "牛乳をめも", {"a": "牛乳", "b": "をメモ"}),
    ],
)
def test_it_takes_what_the_words_of_the_grammar_leave(write, rules, text, slots):
    assert TextParser(load_grammar(write("g", rules))).parse(text).slots == slots


def test_the_commands_show_it_as_a_word(write, run):
    write("g", "public <r> = <GARBAGE> seven <pause> [<GARBAGE> (to | two)];")
    write("texts", "it is seven")
    checked = run("check", "g", "texts").stdout
    assert "0 errors" in checked and "3 words" in checked and "coverage: 1 of 1" in checked
    assert "<GARBAGE> seven\n" in run("generate", "g", "--all").stdout
    assert run("next", "g").stdout == "S  seven\n<GARBAGE>\n"
    assert "phrases: a seven | b c two" in run("parse", "g", "a seven b c two").stdout
    assert "on <GARBAGE>" in run("table", "g").stdout
    assert "GARBAGE" in run("draw", "g").stdout
    assert "(<r> <--> (<GARBAGE> seven <pause>" in run("convert", "g", "--to", "rules").stdout
