import math
from dataclasses import replace

import numpy as np
import pytest

from recognizer import Recognizer, RecognizerError
from recognizer.decoding.word_graph import Link, WordGraph, word_graph
from recognizer.evaluation.exports.lattices import lattice_texts, slf_lines
from recognizer.options import Options
from recognizer.text.parser import TextParser
from recognizer.turns.endpointer import single_result, single_turn
from tests.lattices import best_texts, read_dictionary, read_slf
from tests.references import decoder_of, grammar_of, heard, random_grammar, toy_model
from tests.tones import ORDERS, say, tone_model

MODEL = toy_model("xyz")
LEXICON = {"a": [("x",), ("z", "z")], "b": [("y",)], "c": [("z", "x")]}
OPEN = Options(n_best=3, repairs=False, beam=math.inf, global_beam=10**9, local_beam=10**9)


def noise(seed, frames=8):
    scores = np.random.default_rng(seed).normal(scale=2, size=(frames, 7))
    return scores.astype(np.float32)


def exported(decoder, hearing, width=None, result=None):
    result = result or single_result(decoder, hearing)
    return read_slf(slf_lines("toy", word_graph(single_turn(decoder, hearing), result, width)))


@pytest.mark.parametrize("seed", range(24))
def test_the_best_paths_are_the_list_and_every_path_is_a_sentence(seed):
    grammar, emissions = random_grammar(seed, pauses=seed % 2), noise(seed)
    search = "phoneme" if seed % 3 == 0 else "frame"
    options = replace(OPEN, search=search, strict_pauses=seed % 4 > 1)
    decoder = decoder_of(grammar, LEXICON, MODEL, options)
    listed = decoder.decode(heard(MODEL, emissions)).hypotheses
    paths = best_texts(exported(decoder, heard(MODEL, emissions), 8), 6) if listed else []
    assert [score for _, score, _ in paths[: len(listed)]] == pytest.approx(
        [hypothesis.score for hypothesis in listed], abs=0.03
    )
    assert {hypothesis.text for hypothesis in listed} <= {text for text, _, _ in paths}
    parser = TextParser(grammar)
    assert all(parser.parse(text).accepted for text, _, _ in paths)


def test_a_graph_holds_the_sentences_beyond_the_list():
    grammar, emissions = grammar_of(S="W S | W", W="a | b | c"), noise(1, 24)
    longer = decoder_of(grammar, LEXICON, MODEL, replace(OPEN, n_best=10)).decode(
        heard(MODEL, emissions)
    )
    graph = exported(
        decoder_of(grammar, LEXICON, MODEL, replace(OPEN, n_best=1)), heard(MODEL, emissions), 10
    )
    paths = best_texts(graph, 30)
    scores = {text: score for text, score, _ in paths}
    # The word-pair approximation may cost a sentence a little, and never flatters one.
    losses = [hypothesis.score - scores[hypothesis.text] for hypothesis in longer.hypotheses]
    assert min(losses) > -0.01 and np.median(losses) < 0.01


@pytest.mark.parametrize("seed", range(12))
def test_rescored_sentences_have_their_final_scores_and_the_rest_stay_below_the_best(seed):
    hearing, rng = heard(MODEL, noise(seed, 16)), np.random.default_rng(seed)
    decoder = decoder_of(grammar_of(S="W S | W", W="a | b | c"), LEXICON, MODEL, OPEN)
    result = decoder.decode(hearing)
    rescored = [
        replace(each, scores=replace(each.scores, prosody=rng.normal(scale=8)))
        for each in result.hypotheses[seed % 2 :]  # A rescorer may refuse the search's best.
    ]
    rescored.sort(key=lambda each: -each.score)
    graph = exported(decoder, hearing, 6, replace(result, hypotheses=tuple(rescored)))
    paths = {text: scores for text, *scores in best_texts(graph, 500)}
    assert next(iter(paths)) == rescored[0].text and len(paths) > len(rescored)
    for each in rescored:
        assert paths[each.text] == pytest.approx([each.score, each.scores.acoustic], abs=0.03)


@pytest.mark.parametrize(
    ("said", "meant"),
    [
        ("a small 0.2 no large latte", "a large latte"),
        ("a small latte with sugar 0.2 no 0.2 large", "a large latte with sugar"),
        ("please lock the door", "lock the door"),
        ("dial one 0.6 two", "dial one two"),
    ],
)
def test_the_best_path_is_what_was_meant(said, meant):
    recognizer = Recognizer(ORDERS, tone_model())
    hearing = recognizer.hear(say(said))
    best = recognizer.decode(hearing).best
    ((text, *scores),) = best_texts(exported(recognizer.decoder, hearing), 1)
    assert text == best.text == meant
    assert scores == pytest.approx([best.score, best.scores.acoustic], abs=0.01)


def test_homophones_are_paths_but_never_the_best_and_garbage_is_no_word():
    rules = "(<s> <--> (<GARBAGE> dial (:or two to too)))"
    recognizer = Recognizer(rules, tone_model(), options=Options(repairs=False))
    hearing = recognizer.hear(say("mocha dial two"))
    paths = best_texts(exported(recognizer.decoder, hearing), 3)
    assert {text for text, _, _ in paths} == {"dial two", "dial to", "dial too"}
    assert paths[0][0] == recognizer.decode(hearing).hypotheses[0].text
    assert paths[0][1] > paths[1][1] + 0.01


def sentence_of(word):
    links = [Link(n, n + 1, each, -1.0, -2.0) for n, each in enumerate(["<s>", word, "</s>"])]
    return WordGraph([0.0, 0.0, 1.0, 1.0], links)


@pytest.mark.parametrize("word", ["'em", '"q', "new york", "a\\b", "a=b", "会議\u3000室"])
def test_any_word_and_name_survives_the_format(word):
    texts = dict(lattice_texts([("u", sentence_of(word))]))
    dictionary = read_dictionary(texts["words.dict"].splitlines())
    assert dictionary == {"<s>": None, "</s>": None, word: word}
    graph = read_slf(slf_lines("会" * 60, sentence_of(word)), dictionary)
    assert best_texts(graph, 1) == [(word, -9.0, -3.0)]


def test_a_word_that_would_overrun_htk_is_refused():
    with pytest.raises(RecognizerError, match="131 bytes"):
        list(slf_lines("toy", sentence_of("あ" * 44)))


def test_the_checker_refuses_two_words_into_one_node_as_htk_does():
    times, links, _ = sentence_of("a")
    with pytest.raises(AssertionError, match="two words enter one node"):
        read_slf(slf_lines("toy", WordGraph(times, [*links, Link(1, 2, "b", 0.0, 0.0)])))
