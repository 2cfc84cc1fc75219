"""ARPA models as rescorers, and their files, held against the format's definition."""

import math
import random
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from eval.ngrams.estimation import kneser_ney
from recognizer import Options, Recognizer, load_grammar
from recognizer.decoding.word_graph import word_graph
from recognizer.errors import GrammarError
from recognizer.predictor.ngrams import Ngrams
from tests.references import decoder_of, grammar_of, heard, toy_model

MODEL = toy_model("xyz")
LEXICON = {"a": [("x",)], "b": [("y",)], "c": [("z", "x")]}
GRAMMAR = grammar_of(S="W | W W | W W W", W="a | b | c")
EXACT = {"beam": math.inf, "repairs": False, "fillers": False, "reject": False}
BY_HAND = """\\data\\
ngram 1=4
ngram 2=2

\\1-grams:
-99 <s> -0.5
-1 </s>
-0.25 A -0.125
-2 b

\\2-grams:
-0.1 <s> a
-0.2 a </s>
\\end\\
"""


def random_model(seed, order, file):
    rng = random.Random(seed)
    model = kneser_ney(["abc", *(rng.choices("abc", k=rng.randint(1, 4)) for _ in range(5))], order)
    file.write_text(model.arpa_text())

    def log_probability(words):
        row = ("<s>", *words, "</s>")
        grams = (row[max(0, end - order) : end] for end in range(2, len(row) + 1))
        return sum(math.log(model.probability(gram)) for gram in grams)

    return log_probability


def test_back_off_as_worked_by_hand(tmp_path):
    (tmp_path / "lm.arpa").write_text(BY_HAND)
    ngrams = Ngrams(tmp_path / "lm.arpa")
    expected = {"a": -0.3, "b": -3.5, "A a": -0.675, "a unknown": -3.225}
    for text, logarithm in expected.items():
        assert ngrams.sentence(text.split()) == pytest.approx(logarithm * math.log(10), abs=1e-5)


@pytest.mark.parametrize("order", [1, 2, 3])
def test_the_list_is_the_best_by_the_whole_score(tmp_path, order):
    for seed in range(6):
        log_probability = random_model(seed, order, file := tmp_path / f"{seed}.arpa")
        hearing = heard(MODEL, np.random.default_rng(seed).normal(size=(12, 7)).astype("f4"))
        plain = decoder_of(GRAMMAR, LEXICON, MODEL, Options(n_best=50, **EXACT)).decode(hearing)
        whole = {h.text: h.score + 2 * log_probability(h.text.split()) for h in plain.hypotheses}
        decoder = decoder_of(GRAMMAR, LEXICON, MODEL, Options(lm=str(file), lm_weight=2, **EXACT))
        listed, before = decoder.decode(hearing).hypotheses, {h.text: h for h in plain.hypotheses}
        assert [h.score for h in listed] == pytest.approx(sorted(whole.values())[:-6:-1], abs=2e-3)
        for each in listed:
            assert each.score == pytest.approx(whole[each.text], abs=2e-3)
            assert each.score == pytest.approx(
                decoder.score_parts(decoder.turn(hearing), each.text.split()).total, abs=2e-3
            )
            own = before[each.text]
            assert each.scores.grammar == pytest.approx(own.scores.grammar, abs=2e-3)
            assert [(w.start, w.end) for w in each.words] == [(w.start, w.end) for w in own.words]
        graph = word_graph(decoder.turn(hearing), decoder.decode(hearing), width=5)
        assert set(listed[0].text.split()) <= {link.word for link in graph.links}


@pytest.mark.parametrize("weight", [1, 10, 100])
def test_a_heavy_weight_leaves_the_list_full(tmp_path, weight):
    (file := tmp_path / "lm.arpa").write_text(BY_HAND)
    hearing = heard(MODEL, np.random.default_rng(0).normal(size=(12, 7)).astype("f4"))
    exact = Options(lm=str(file), lm_weight=weight, **EXACT)
    lists = [
        [h.text for h in decoder_of(GRAMMAR, LEXICON, MODEL, options).decode(hearing).hypotheses]
        for options in (exact, replace(exact, beam=15))
    ]
    assert lists[0] == lists[1] and len(lists[0]) == 5


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\\data\\", "", "no ARPA language model"),
        ("-0.2 a </s>\n\\end\\", "", "cut short: it has 1 of its 2 2-grams"),
        ("-2 b", "2 b", r"lm.arpa:9: expected a log probability"),
    ],
)
def test_faults_are_named(tmp_path, old, new, message):
    (file := tmp_path / "lm.arpa").write_text(BY_HAND.replace(old, new))
    with pytest.raises(GrammarError, match=message):
        decoder_of(GRAMMAR, LEXICON, MODEL, Options(lm=str(file)))


def test_a_word_between_tabs_may_hold_odd_spaces(tmp_path):
    """Models of web text have no-break and ideographic spaces in their words."""
    odd = BY_HAND.replace("-2 b", "-2 b\n-1\t10\xa0km\n-1\t\u3000").replace("1=4", "1=6")
    (tmp_path / "odd.arpa").write_text(odd, "utf-8")
    (tmp_path / "lm.arpa").write_text(BY_HAND)
    files = tmp_path / "odd.arpa", tmp_path / "lm.arpa"
    assert Ngrams(files[0]).sentence("ab") == Ngrams(files[1]).sentence("ab")
    assert set(load_grammar(files[0]).spellings()) == {"A", "b", "10", "km"}


def test_a_word_of_a_model_is_never_a_range(tmp_path):
    (file := tmp_path / "lm.arpa").write_text(BY_HAND.replace("-2 b", "-2 1990..2000"))
    assert set(load_grammar(file).spellings()) == {"A", "1990..2000"}


@pytest.mark.parametrize("weight", [0, 0.5, 3])
def test_the_grammar_weight_multiplies_the_log_probability_alone(weight):
    text = "#JSGF V1.0 UTF-8 en;\ngrammar g;\npublic <s> = /3/ (/1/ yes | /4/ no) | /1/ no thanks;"
    shares = {"yes": 0.15, "no": 0.6, "no thanks": 0.25}
    plain = Recognizer(text, "en-gmm", options=Options(word_cost=0.0, **EXACT))
    hearing = plain.hear(Path(__file__).parents[2] / "samples/repair.flac")
    weighted = plain.with_options(replace(plain.options, grammar_weight=weight))
    for sentence, share in shares.items():
        before, after = (each.score_parts(hearing, sentence) for each in (plain, weighted))
        assert after.grammar == pytest.approx(weight * math.log(share), abs=1e-3)
        assert after.acoustic == pytest.approx(before.acoustic, abs=1e-2)
