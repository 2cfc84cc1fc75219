import math

import pytest

from recognizer.errors import GrammarError
from recognizer.predictor.language import Language, size_if_small
from recognizer.predictor.productions import Productions
from tests.references import grammar_of, prefixes, random_grammar, sentences


@pytest.mark.parametrize("seed", range(150))
def test_sentences_and_their_count_are_those_of_enumeration(seed):
    grammar = random_grammar(seed, words="ab")
    language = Language(grammar)
    if language.count() is None:
        assert max(map(len, prefixes(grammar, 4))) == 4
    else:
        listed = list(language.sentences())
        assert len(listed) == language.count()
        assert sorted(listed) == sorted(sentences(grammar, max(map(len, listed), default=0) + 3))


def test_ambiguity_pauses_and_letter_case_make_no_new_sentences():
    language = Language(grammar_of(S="go X | GO <pause> on | S", X="on | off | <pause> X"))
    assert list(language.sentences()) == [("go", "on"), ("go", "off")]


def test_counting_does_not_list():
    grammar = grammar_of(S="D " * 40, D="0 | 1 | 2 | 3 | 4 | 5 | 6 | 7 | 8 | 9 | ")
    assert Language(grammar).count() == int("1" * 41)


def test_an_infinite_language_is_not_listed():
    with pytest.raises(GrammarError, match="infinitely many"):
        next(Language(grammar_of(S="a S | b")).sentences())


@pytest.mark.parametrize(
    ("rules", "size"),
    [
        ({"S": "go X | GO <pause> on", "X": "on | off | "}, 3),
        ({"S": "X X X", "X": "a | "}, 4),
        ({"S": "X X X", "X": "a | b"}, math.inf),
        ({"S": "a S | a"}, math.inf),
    ],
)
def test_only_a_small_language_is_sized(rules, size):
    assert size_if_small(Productions(grammar_of(**rules)), 5) == size
