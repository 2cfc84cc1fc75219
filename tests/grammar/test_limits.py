"""`python -m tests.limits` tries the real limits, under a cap on memory and time."""

import numpy as np
import pytest

from recognizer import Options, Recognizer, RecognizerError, TextParser, load_grammar
from recognizer.grammar import lowering
from recognizer.grammar.notations import detection
from recognizer.predictor import language, table
from recognizer.pronunciation import Lexicon
from recognizer.workbench.check import check
from tests.limits.grammars import CASES
from tests.references import decoder_of, grammar_of, heard, toy_model

AMBIGUOUS = grammar_of(S="S S | a | b S a")


@pytest.fixture
def case(write):
    def case(name):
        main, *_ = [write(text, file) for file, text in CASES[name]().items()]
        return main

    return case


@pytest.fixture
def small_budget(monkeypatch):
    monkeypatch.setattr(table, "MOST_STEPS", 3_000)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("a 40 MB file", "limit of 32 MB"),
        ("nesting 10,000 deep", "nested more than 100 deep"),
        ("an import cycle", "need each other: main.gram -> other.gram -> main.gram"),
        ("includes 100 deep", "nested more than 50 deep"),
        ("XML entity expansion", "may not declare entities"),
        ("2^60 optional words", r"main\.rules:\d+:\d+: .*10,000 optional parts"),
    ],
)
def test_the_refusal_names_the_limit(case, name, message):
    with pytest.raises(RecognizerError, match=message):
        TextParser(load_grammar(case(name)))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("public <s> = " + "a " * 2000 + ";", "1,000 words and signs"),
        ("public <s> = a" + " {x" * 101, "100 quotations or tags"),
        ("(<s> <--> ((:repeat 30 a) (:repeat 0-30 b)))", "1:27: .*add up to over 50"),
        ("public <s> = /1e308/ a | /1e308/ b;", "not a weight"),
    ],
    ids=lambda text: text[:20],
)
def test_too_much_in_one_file(load, monkeypatch, text, message):
    monkeypatch.setattr(detection, "MOST_TOKENS", 1_000)
    monkeypatch.setattr(lowering, "MOST_COPIES", 50)
    with pytest.raises(RecognizerError, match=message):
        load(text)


def test_an_endless_pronunciation_is_refused(write):
    with pytest.raises(RecognizerError, match=r"my\.dict:1: .*limit of 1,000"):
        Lexicon("en", [write("a" + " AH" * 501, "my.dict")]).pronounce("a")


def test_a_sentence_too_long_to_list_is_refused(case, monkeypatch):
    monkeypatch.setattr(language, "MOST_WORDS", 100)
    with pytest.raises(RecognizerError, match="over 100 words"):
        next(language.Language(load_grammar(case("a sentence of 2^60 words"))).sentences())


def test_a_parser_refuses_an_explosion_and_goes_on(small_budget):
    parser = TextParser(AMBIGUOUS)
    with pytest.raises(RecognizerError, match="too ambiguous"):
        parser.parse("a " * 100)
    assert parser.parse("b a a a").accepted


def test_a_decoder_refuses_an_explosion_and_goes_on(small_budget):
    model = toy_model("ab")
    decoder = decoder_of(AMBIGUOUS, {"a": [("a",)], "b": [("b",)]}, model, Options())
    emissions = np.zeros((200, 5), np.float32)
    with pytest.raises(RecognizerError, match="too ambiguous"):
        decoder.decode(heard(model, emissions))
    assert decoder.decode(heard(model, emissions[:4])).hypotheses


def test_check_cuts_its_samples_short_in_an_ambiguous_grammar(case, monkeypatch):
    monkeypatch.setattr(table, "MOST_STEPS", 50_000)
    assert 0 < check(case("full ambiguity")).figures["perplexity"]["steps"] < 500


@pytest.mark.parametrize(
    "call", [{"words": {"spare": ["b"]}}, {"words": {"t": ["b"]}, "start": "spare"}]
)
def test_words_that_the_start_never_reaches_are_refused(load, call):
    recognizer = Recognizer(load("public <s> = <t>; <t> = a; <spare> = a;"), "en-gmm")
    with pytest.raises(RecognizerError, match=r"words for <\w+> can't be heard"):
        recognizer.decode(np.zeros(1600), **call)
