import itertools
from collections import Counter

import pytest

from recognizer.errors import GrammarError
from recognizer.grammar import Alternative, Grammar, Rule, Word
from recognizer.grammar.generation import random_sentences
from tests.references import grammar_of, random_grammar, sentences


def sample(grammar, size, seed=0):
    drawn = itertools.islice(random_sentences(grammar, seed), size)
    return [tuple(word.text for word in sentence) for sentence in drawn]


@pytest.mark.parametrize("seed", range(25))
def test_random_sentences_are_in_the_grammar(seed):
    grammar = random_grammar(seed)
    short = {sentence for sentence in sample(grammar, 20) if len(sentence) <= 4}
    assert short <= set(sentences(grammar, 4))


def test_sentences_follow_the_weights():
    sides = (Alternative((Word("often"),), 9), Alternative((Word("seldom"),), 1))
    counts = Counter(sample(Grammar({"S": Rule("S", sides)}, ("S",)), 5000))
    assert counts["seldom",] == pytest.approx(500, abs=60)


def test_the_seed_decides_the_sentences():
    grammar = grammar_of(S="a S | b S | c")
    assert sample(grammar, 20, seed=1) == sample(grammar, 20, seed=1) != sample(grammar, 20, seed=2)


def test_a_grammar_that_tends_to_grow_for_ever_still_ends():
    assert all(len(s) % 3 == 1 for s in sample(grammar_of(S="S S S S | S S S S | a"), 10))


def test_a_sentence_of_astronomical_length_is_refused():
    doubling = {f"R{n}": f"R{n + 1} R{n + 1}" for n in range(60)}
    with pytest.raises(GrammarError, match="for one sentence"):
        sample(grammar_of(**doubling, R60="a"), 1)
