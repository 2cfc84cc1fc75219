import pytest

from recognizer.errors import GrammarError
from recognizer.grammar import load_grammar
from tests.references import symbols_of

PAPER = """
; Rules as the paper prints them.
(<pp-pau> <--> (<pp> <pause>))
(<pp-pau> <-->
 (<pp> <emphasis> <pause>))
(<SSS> <--> (<pp-pau>))
(<pp> <--> (basu ga))
(<emphasis> <--> (desune))
"""


def test_the_papers_notation(load, language):
    assert language(load(PAPER)) == {"basu ga P", "basu ga desune P"}


@pytest.mark.parametrize(
    ("body", "sentences"),
    [
        ("()", {""}),
        ("(or include :or B2)", {"or include :or B2"}),
        ('(:or a "b c" (d e) ())', {"a", "b c", "d e", ""}),
        ("(a (:optional b c))", {"a", "a b c"}),
        ("(:repeat 2 a b)", {"a b a b"}),
        ("(:repeat 0-2 a)", {"", "a", "a a"}),
        ("(:repeat 3- a)", {"a a a", "a a a a", "a a a a a"}),
        ("(:or (:weight 2 a) (:weight 0 b))", {"a"}),
        ("(a (:mark B2) (:slot x=1 b))", {"a b"}),
    ],
)
def test_forms(load, language, body, sentences):
    assert language(load(f"(<s> <--> {body})")) == sentences


def test_start(load):
    text = "(<a> <--> (x)) (<b> <--> (y))"
    assert load(text).starts == ("a",)
    assert load(text + "(:start <b> <a>)").starts == ("b", "a")
    assert load(text, "<b>").starts == load(text, "b").starts == ("b",)
    with pytest.raises(GrammarError, match="no rule <B> to start from; did you mean <b>"):
        load(text, "B")


def test_declarations(load, write):
    words = write("a AH", "words.dict")
    grammar = load(
        '(:language ja-JP) (:lexicon "words.dict") (:pronounce Tv T IY) (:pronounce TV てれび)'
        "(<s> <--> (tv))"
    )
    assert (grammar.language, grammar.lexicons) == ("ja", (words,))
    assert grammar.pronunciations == {"tv": (("T", "IY"), ("てれび",))}


def test_each_kind_of_mark_is_one_empty_helper(load):
    grammar = load("(<s> <--> (a (:mark B2) b (:mark B2) c (:mark B3)))")
    marks = [rule for rule in grammar.rules.values() if rule.helper]
    assert [(m.mark, m.alternatives[0].symbols) for m in marks] == [("B2", ()), ("B3", ())]


def test_repeats_inside_repeats_stay_small(load):
    grammar = load("(<s> <--> " + "(:repeat 16 " * 8 + "a" + ")" * 9)
    assert len(symbols_of(grammar)) == 8 * 16


def test_real_rule_file(data):
    grammar = load_grammar(data / "ja-sentences/phrases.rules")
    assert sum(1 for rule in grammar.rules.values() for _ in rule.spelled_out()) == 999
    assert len(grammar.words()) == 716
