import itertools
import math
import statistics

import pytest

from recognizer.grammar import Pause, Word, load_grammar
from recognizer.text.parser import TextParser
from recognizer.workbench.perplexity import PerplexityMeter
from tests.references import PAUSE, grammar_of, prefixes, random_grammar, sentences

SOUNDS = {"a": [("x",), ("z", "x")], "b": [("x", "y")], "c": [("y", "y", "z")], PAUSE: [(PAUSE,)]}
LONGEST = 4


def spoken(words):
    """Every way to say some words."""
    strings = [()]
    for word in words:
        strings = [string + sound for string in strings for sound in SOUNDS[word]]
    return strings


def of_texts(grammar, texts):
    parses = map(TextParser(grammar).parse, texts)
    return PerplexityMeter(grammar, SOUNDS).of_sentences([p.sentence for p in parses if p.accepted])


@pytest.mark.parametrize("seed", range(60))
def test_branching_is_that_of_enumeration(seed):
    grammar = random_grammar(seed, pauses=seed % 2 == 0)
    whole = sentences(grammar, LONGEST)
    strings = {s for words in prefixes(grammar, LONGEST) for s in spoken(words)}
    strings |= {(*s, "end") for words in whole for s in spoken(words)}
    meter = PerplexityMeter(grammar, SOUNDS)
    for words in whole:
        said = spoken(words)[0]
        expected = [
            len({s[n] for s in strings if len(s) > n and s[:n] == said[:n]})
            for n in range(min(len(said) + 1, LONGEST))
        ]
        sentence = tuple(Pause() if word == PAUSE else Word(word) for word in words)
        assert list(meter.branching(sentence))[:LONGEST] == expected


@pytest.mark.parametrize("seed", range(20))
def test_a_sentence_that_is_found_without_a_tree_is_that_of_the_tree(seed):
    parser = TextParser(random_grammar(seed, pauses=False))
    for text in map(" ".join, itertools.product(["", "a", "B,", "c"], repeat=3)):
        assert parser.plain_sentence(text) == parser.parse(text).sentence


@pytest.mark.parametrize("body", ["a <pause> b", "a <GARBAGE> b", "a b | A b", "a b | a-b"])
def test_pauses_wildcards_and_a_choice_of_words_take_a_tree(body):
    parser = TextParser(load_grammar(f"public <s> = {body};"))
    assert parser.parse("a b").accepted and not parser.plain_sentence("a b")


def test_a_test_set_gets_its_pauses_back_and_loses_what_is_outside_the_grammar():
    grammar = grammar_of(S="a <pause> c | b")
    measured = of_texts(grammar, ["a c", "c c"])
    # x or z; y or a pause; y, y, z and the end.
    assert (measured.sentences, measured.steps) == (1, 6)
    assert measured.value == pytest.approx(statistics.geometric_mean([2, 2, 1, 1, 1, 1]))
    assert math.isnan(of_texts(grammar, []).value)


def test_the_estimate_nears_the_figure_of_all_sentences():
    grammar = grammar_of(S="W W", W="a | b | c")
    meter = PerplexityMeter(grammar, SOUNDS)
    exact = of_texts(grammar, [f"{first} {second}" for first in "abc" for second in "abc"])
    assert meter.of_grammar().value == pytest.approx(exact.value, rel=0.01)
    assert meter.of_grammar(100, seed=1) == meter.of_grammar(100, seed=1)
