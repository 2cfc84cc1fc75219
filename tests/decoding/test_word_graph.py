import math
from dataclasses import replace

import numpy as np
import pytest

from recognizer.decoding.word_graph import Link, WordGraph, word_graph
from recognizer.evaluation.exports.lattices import slf_lines
from recognizer.options import Options
from recognizer.predictor.parser import TextParser
from tests.lattices import best_texts, read_slf
from tests.references import decoder_of, grammar_of, heard, random_grammar, toy_model

MODEL = toy_model("xyz")
LEXICON = {"a": [("x",), ("z", "z")], "b": [("y",)], "c": [("z", "x")]}
OPEN = Options(n_best=3, repairs=False, beam=math.inf, global_beam=10**9, local_beam=10**9)


def noise(seed, frames=8):
    scores = np.random.default_rng(seed).normal(scale=2, size=(frames, 7))
    return scores.astype(np.float32)


@pytest.mark.parametrize("seed", range(24))
def test_the_best_paths_are_the_list_and_every_path_is_a_sentence(seed):
    grammar, emissions = random_grammar(seed, pauses=seed % 2), noise(seed)
    search = "phoneme" if seed % 3 == 0 else "frame"
    options = replace(OPEN, search=search, strict_pauses=seed % 4 > 1)
    decoder = decoder_of(grammar, LEXICON, MODEL, options)
    listed = decoder.decode(heard(MODEL, emissions)).hypotheses
    graph = word_graph(decoder, heard(MODEL, emissions), width=8)
    assert bool(graph) == bool(listed)
    paths = best_texts(read_slf(slf_lines("toy", graph)), 6) if graph else []
    assert [score for _, score, _ in paths[: len(listed)]] == pytest.approx(
        [hypothesis.score for hypothesis in listed], abs=0.01
    )
    assert {hypothesis.text for hypothesis in listed} <= {text for text, _, _ in paths}
    parser = TextParser(grammar)
    assert all(parser.parse(text).accepted for text, _, _ in paths)


def test_a_graph_holds_the_sentences_beyond_the_list():
    grammar, emissions = grammar_of(S="W S | W", W="a | b | c"), noise(1, 24)
    longer = decoder_of(grammar, LEXICON, MODEL, replace(OPEN, n_best=10)).decode(
        heard(MODEL, emissions)
    )
    graph = word_graph(
        decoder_of(grammar, LEXICON, MODEL, replace(OPEN, n_best=1)), heard(MODEL, emissions), 10
    )
    paths = best_texts(read_slf(slf_lines("toy", graph)), 30)
    scores = {text: score for text, score, _ in paths}
    # The word-pair approximation may cost a sentence a little, and never flatters one.
    losses = [hypothesis.score - scores[hypothesis.text] for hypothesis in longer.hypotheses]
    assert min(losses) > -0.01 and np.median(losses) < 0.01


@pytest.mark.parametrize("word", ["'em", '"q', "new york", "a\\b", "a=b", "会議\u3000室"])
def test_any_word_survives_the_format(word):
    graph = read_slf(slf_lines("toy", WordGraph([0.0, 1.0], [Link(0, 1, word, -1.0, -2.0)])))
    assert best_texts(graph, 1) == [(word, -3.0, -1.0)]
