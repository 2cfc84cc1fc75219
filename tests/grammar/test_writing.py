import random

import pytest
import typer
from typer.testing import CliRunner

from recognizer.cli.grammars import convert
from recognizer.errors import RecognizerError
from recognizer.grammar import load_grammar
from recognizer.grammar.printers import PRINTERS
from recognizer.grammar.writing import write_grammar
from recognizer.text.parser import TextParser
from tests.references import random_grammar, sentences

pytestmark = pytest.mark.parametrize("notation", list(PRINTERS))


def random_form(rng, depth):
    """An item of the `.rules` notation, with every kind of form."""
    if depth == 0:
        return rng.choice(["a", "b", "a", "b", "<t>", "<pause>", "()", "(:mark B2!)"])
    first, second = (random_form(rng, rng.randrange(depth)) for _ in range(2))
    return rng.choice(
        [
            f"({first} {second})",
            f"(:or {first} {second})",
            f"(:or (:weight 0.25 {first}) (:weight 3 {second}))",
            f"(:optional {first} {second})",
            f"(:repeat {rng.choice(['0-', '1-', '2-', '2', '0-2'])} {first})",
            f"(:slot x {first} {second})",
        ]
    )


def test_random_grammars_keep_their_sentences_and_weights(load, notation):
    for seed in range(40):
        grammar = random_grammar(seed, pauses=True)
        if expected := sentences(grammar, 4):
            assert sentences(load(write_grammar(grammar, notation)), 4) == pytest.approx(expected)


def test_random_forms_keep_their_sentences_and_weights(load, notation):
    for seed in range(30):
        rng = random.Random(seed)
        grammar = load(f"(<s> <--> ({random_form(rng, 4)})) (<t> <--> (:or c (c <s>)))")
        written = load(write_grammar(grammar, notation))
        assert sentences(written, 4) == pytest.approx(sentences(grammar, 4))


def test_everything_else_is_kept(tmp_path, write, load, notation):
    lexicon = write("zorb Z AO R B", "my words.dict")
    grammar = load(r"""
        (:language en) (:lexicon "my words.dict") (:start <NULL> <a.b>)
        (:pronounce "a;\"b" EY) (:pronounce "a;\"b" B IY)
        (<NULL> <--> ((:slot "x='say \"}\\'" "a;\"b") (:mark B2) (:slot ^n:number two)
                      ":c" <pause>))
        (<a.b> <--> ((:slot "y=1 2") "*" c/d))""")
    path = tmp_path / "out" / "new.gram"
    written = load_grammar(write(write_grammar(grammar, notation, path), "out/new.gram"))
    assert (written.language, written.pronunciations) == ("en", grammar.pronunciations)
    assert [each.resolve() for each in written.lexicons] == [lexicon]
    parse = TextParser(written).parse('a;"b two :c <pause>')
    assert str(parse.tree) == '(<NULL_2> a;"b [B2] two :c <pause>)'
    assert parse.slots == {"x": 'say "}\\', "n": 2}
    assert TextParser(written).parse("* c/d").slots == {"y": "1 2"}


def test_void_and_long_or_nested_repeats(load, language, notation):
    void = load("public <s> = a | b <VOID> | c <VOID> {x} | <t>; <t> = <VOID>;")
    assert language(load(write_grammar(void, notation))) == {"a"}
    long = load(write_grammar(load("(<s> <--> (:repeat 1-150 a))"), notation))
    assert [TextParser(long).parse("a " * n).accepted for n in (150, 151)] == [True, False]
    nested = load("public <s> = " + "(" * 30 + "a" + " b)+" * 30 + ";")
    assert len(write_grammar(nested, notation)) < 1000


def test_a_shipped_set_keeps_its_slots(load, notation):
    written = load(write_grammar(load_grammar("en/pause"), notation))
    parse = TextParser(written).parse("are you open on may first")
    assert parse.slots == {"intent": "hours", "date": "--05-01"}


def test_the_command_replaces_a_file_only_when_forced(write, language, notation):
    app = typer.Typer()
    app.command()(convert)
    target = write("precious", "out.gram")
    arguments = [str(write("(<s> <--> (a <pause> b))")), "--to", notation, "-o", str(target)]
    assert isinstance(CliRunner().invoke(app, arguments).exception, RecognizerError)
    assert target.read_text() == "precious"
    result = CliRunner().invoke(app, [*arguments, "--force"])
    assert language(load_grammar(target)) == {"a P b"}
    assert ("<pause>" in result.stderr) == (notation == "jsgf")
