from collections import defaultdict

import pytest

from recognizer.predictor.productions import Productions
from recognizer.workbench.homophones import Homophones, HomophoneSearch
from tests.references import grammar_of, random_grammar, sentences

SOUNDS = {"a": "x", "b": "xy", "c": "y", "d": "yx", "e": "x", "f": "z", "g": "z"}


def search(grammar, sounds=SOUNDS, steps=2_000):
    searcher = HomophoneSearch(grammar, {w: [tuple(s)] for w, s in sounds.items()}, steps)
    return searcher.run(), searcher.complete


def said(words):
    return "".join(SOUNDS[word] for word in words)


@pytest.mark.parametrize("seed", range(120))
def test_homophones_are_found_just_where_enumeration_has_them(seed):
    grammar = random_grammar(seed, words="abcde")
    by_sound = defaultdict(list)
    for sentence in sentences(grammar, 4):
        by_sound[said(sentence)].append(sentence)
    found, complete = search(grammar, steps=400)
    assert all(said(each.first) == said(each.second) for each in found)
    longest = max(map(len, sentences(grammar, 6)), default=0)
    if any(len(same) > 1 for same in by_sound.values()):
        assert found or not complete
    elif Productions(grammar.without_pauses()).is_finite() and longest <= 4:
        assert (found, complete) == ([], True)


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ("f a | f e", [Homophones(("f",), ("a",), ("e",))]),
        ("a d f | b a f", [Homophones((), ("a", "d"), ("b", "a"))]),
        ("a c f | e c g", [Homophones((), ("a", "c", "f"), ("e", "c", "g"))]),
        ("a <pause> c | b", [Homophones((), ("a", "c"), ("b",))]),
        ("a c | e f", []),
        ("c a | f e", []),
    ],
)
def test_the_runs_of_words_and_their_place(rules, expected):
    assert search(grammar_of(S=rules)) == (expected, True)


def test_japanese_that_is_only_divided_differently_is_one_sentence():
    sounds = {"で": "de", "は": "wa", "では": "dewa"}
    assert search(grammar_of(S="で は | では"), sounds) == ([], True)


def test_an_endless_search_says_that_it_stopped():
    assert search(grammar_of(S="c S f | a c | e f")) == ([], False)
