import pytest

from recognizer import TextParser, load_grammar
from recognizer.errors import GrammarError
from recognizer.grammar.generation import labelled_parse, labelled_sentences

HEADER = "#JSGF V1.0;\ngrammar g;\n"


@pytest.fixture
def generate(write, run):
    def generate(rules, *options):
        write("g.gram", HEADER + rules)
        return run("generate", "g.gram", "--boundaries", *options)

    return generate


@pytest.mark.parametrize(
    "expected",
    [
        # Batliner et al.'s example
        "ich möchte [B1] am nächsten dienstag [B2] zwischen drei [B2] und sechs uhr [B2] "
        "von hamburg [B2] nach ulm [B1] fahren",
        "a b c [B2] d [B1] e f [B3] g h [B1] i [B2] j k l",
    ],
)
def test_a_b2_near_a_b3_or_an_edge_is_weakened(generate, expected):
    marked = expected.replace("B1", "B2").replace("[", "{@").replace("]", "}")
    assert generate(f"public <s> = {marked};").stdout == expected + "\n"


def test_the_strongest_mark_counts_and_those_at_the_edges_are_left_out(generate):
    rules = "public <s> = <NULL> {@B3} a {@emphasis} b {@B1} <NULL> {@B3!} c {@B2};"
    assert generate(rules).stdout == "a b [B3] c\n"


def test_a_small_grammar_gives_each_sentence_once_and_says_that_it_ran_out(generate):
    result = generate("public <s> = (a | A | b) {@B3} (c | d);")
    assert sorted(result.stdout.lower().splitlines()) == [
        f"{x} [b3] {y}" for x in "ab" for y in "cd"
    ]
    assert "no more sentences" in result.stderr


def test_generating_and_parsing_give_the_same_labels(write):
    rules = "public <s> = <p> {@B2} <p> [<NULL> {@B3} and <s>];\n<p> = to (ulm | bad tölz);"
    grammar = load_grammar(str(write("g.gram", HEADER + rules)))
    parser = TextParser(grammar)
    for sentence, _ in zip(labelled_sentences(grammar), range(30), strict=False):
        assert labelled_parse(parser.parse(" ".join(w.word for w in sentence)).tree) == sentence


def test_a_grammar_without_boundary_marks_is_refused(generate):
    with pytest.raises(GrammarError, match="has no boundary marks"):
        generate("public <s> = a {@emphasis} b;")
