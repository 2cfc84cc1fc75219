"""ARPA models as grammars, held against a plain scorer that follows the format's definition."""

import itertools
import math
import random

import numpy as np
import pytest

from eval.ngrams.estimation import kneser_ney
from recognizer import Options, load_grammar
from recognizer.errors import GrammarError
from recognizer.grammar.writing import write_grammar
from recognizer.predictor.ngrams import Ngrams
from recognizer.text.parser import TextParser
from recognizer.workbench.learning.run import learn
from tests.predictor.test_back_off import arcs_of
from tests.references import decoder_of, heard, plant, toy_model

MODEL = toy_model("xyz")
LEXICON = {"a": [("x",)], "b": [("y",)], "c": [("z",)]}
OPEN = {"beam": math.inf, "global_beam": 10**9, "local_beam": 10**9}
PLAIN = {"repairs": False, "fillers": False, "reject": False}
TEXTS = [words for n in range(5) for words in itertools.product("abc", repeat=n)]
MODELS = [(order, seed) for order in (1, 2, 3, 4) for seed in (0, 3, 5)]
VETO = {
    ("<s>",): (-99, 0),
    ("</s>",): (0, 0),
    ("a",): (0, 0),
    ("b",): (0, 0),
    ("<s>", "a"): (0, 0),
    ("<s>", "b"): (-10, 0),
    ("a", "b"): (0, 0),
    ("b", "</s>"): (0, 0),
}


def random_model(order, seed):
    """Return n-grams with any weights. Some lack their beginning or end, and some are zero."""
    rng, model = random.Random(f"{order} {seed}"), {}
    for length in range(1, order + 1):
        for gram in itertools.product(["<s>", *"abc", "</s>"], repeat=length):
            possible = "<s>" not in gram[1:] and "</s>" not in gram[:-1]
            if possible and (length == 1 or rng.random() < 0.15 * (1 + seed % 4)):
                odd = [-99] * (seed > 2 and length > 1)
                probability = rng.choice([-10, 0, *odd, *(-3 * rng.random() for _ in range(8))])
                weight = rng.choice([0, *odd, *(rng.uniform(-2, 2) for _ in range(8))])
                model[gram] = round(probability, 3), round(weight, 3)
    return model


def saved(model, folder):
    orders = [list(grams) for _, grams in itertools.groupby(model, len)]
    lines = ["\\data\\", *(f"ngram {len(grams[0])}={len(grams)}" for grams in orders)]
    for grams in orders:
        lines.append(f"\\{len(grams[0])}-grams:")
        lines += [f"{model[gram][0]}\t{' '.join(gram)}\t{model[gram][1]}" for gram in grams]
    (file := folder / "lm.arpa").write_text("\n".join([*lines, "\\end\\"]))
    return file


def log_probability(model, words):
    def log(written):
        return written * math.log(10) if written > -99 else -math.inf

    def last_word(gram):
        if gram in model:
            return log(model[gram][0])
        return log(model.get(gram[:-1], (0, 0))[1]) + last_word(gram[1:])

    row, order = ("<s>", *words, "</s>"), max(map(len, model))
    return sum(last_word(row[max(0, end - order) : end]) for end in range(2, len(row) + 1))


def tree_weight(tree):
    """Return the log weight of a parse, from the alternatives that it shows."""
    names = [c.rule.name if hasattr(c, "rule") else c.text for c in tree.children]
    (weight,) = (
        each.weight
        for each in tree.rule.alternatives
        if [getattr(s, "name", None) or s.text for s in each.symbols] == names
    )
    return math.log(weight) + sum(tree_weight(c) for c in tree.children if hasattr(c, "rule"))


def best_weight(rules, name, words):
    """Return the log weight of the best derivation in a right-linear grammar."""
    weights = [-math.inf]
    for each in rules[name].alternatives:
        said = tuple(symbol.text for symbol in each.symbols[:-1])
        if not each.symbols and not words:
            weights.append(math.log(each.weight))
        elif each.symbols and said == words[: len(said)]:
            rest = best_weight(rules, each.symbols[-1].name, words[len(said) :])
            weights.append(math.log(each.weight) + rest)
    return max(weights)


def parsed_weights(grammar):
    parses = map(TextParser(grammar).parse, map(" ".join, TEXTS))
    return [tree_weight(parse.tree.start()) if parse.accepted else -math.inf for parse in parses]


@pytest.mark.parametrize(("order", "seed"), MODELS)
def test_a_parse_has_the_models_probability_also_once_converted(tmp_path, order, seed):
    grammar = load_grammar(saved(model := random_model(order, seed), tmp_path))
    expected = pytest.approx([log_probability(model, words) for words in TEXTS], abs=1e-4)
    assert parsed_weights(grammar) == expected
    notation, suffix = [("rules", "rules"), ("jsgf", "gram")][seed % 2]
    (file := tmp_path / f"converted.{suffix}").write_text(write_grammar(grammar, notation))
    assert parsed_weights(load_grammar(file)) == expected


@pytest.mark.parametrize("search", ["frame", "phoneme"])
@pytest.mark.parametrize(("order", "seed"), MODELS)
def test_a_search_lists_the_best_by_the_models_probability(tmp_path, order, seed, search):
    grammar = load_grammar(saved(model := random_model(order, seed), tmp_path))
    hearing = heard(MODEL, np.random.default_rng(seed).normal(size=(8, 7)).astype("f4"))
    decoder = decoder_of(grammar, LEXICON, MODEL, Options(search=search, **OPEN, **PLAIN))
    parts = {words: decoder.score_parts(decoder.turn(hearing), words) for words in TEXTS[1:]}
    for words, scores in parts.items():
        found = scores.grammar if scores else -math.inf
        assert found == pytest.approx(log_probability(model, words), abs=1e-3), words
    best = sorted((scores.total for scores in parts.values() if scores), reverse=True)
    listed = [each for each in decoder.decode(hearing).hypotheses if each.text]
    assert len(listed) >= min(4, len(best))
    assert [each.score for each in listed] == pytest.approx(best[: len(listed)], abs=2e-3)
    for each in listed:
        expected = log_probability(model, each.text.split())
        assert each.scores.grammar == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("search", ["frame", "phoneme"])
def test_a_listed_bigram_vetoes_what_sounds_best(tmp_path, search):
    options = Options(search=search, **PLAIN)
    decoder = decoder_of(load_grammar(saved(VETO, tmp_path)), LEXICON, MODEL, options)
    hearing = heard(MODEL, plant(MODEL, ("y", 4), miss=-2))
    assert decoder.decode(hearing).hypotheses[0].text == "a b"


@pytest.mark.parametrize(("order", "seed"), MODELS)
def test_learn_measures_the_models_own_perplexity(tmp_path, order, seed):
    model = random_model(order, seed)
    possible = [words for words in TEXTS[1:] if log_probability(model, words) > -math.inf]
    texts = [" ".join(words) for words in possible]
    learned = learn(saved(model, tmp_path), texts[:5], held_out=texts)
    steps = sum(len(words) + 1 for words in possible)
    before = -sum(log_probability(model, words) for words in possible) / steps
    rules, (start,) = learned.grammar.rules, learned.grammar.starts
    after = -sum(best_weight(rules, start, words) for words in possible) / steps
    assert np.log([learned.held_out.before, learned.held_out.after]) == pytest.approx(
        [before, after], abs=1e-3
    )


def test_learn_keeps_a_veto_and_the_weights_that_no_text_uses(tmp_path):
    model = VETO | {("b", "</s>"): (-0.5, 0)}
    learn(saved(model, tmp_path), ["a"] * 3).save(file := tmp_path / "learned.rules")
    weights = dict(zip(TEXTS, parsed_weights(load_grammar(file)), strict=True))
    # The texts make the start four times as sure of "a". They never reach the history "b".
    assert weights["b",] == pytest.approx(log_probability(model, "b") - math.log(4), abs=1e-3)


@pytest.mark.parametrize("order", [1, 2, 3, 4])
def test_the_rescorer_agrees(tmp_path, order):
    ngrams = Ngrams(saved(model := random_model(order, 1), tmp_path))
    expected = [log_probability(model, words) for words in TEXTS]
    assert list(map(ngrams.sentence, TEXTS)) == pytest.approx(expected, abs=1e-3)


def test_letter_case_is_no_way_round_a_veto(tmp_path):
    model = {tuple(map(str.upper, g)) if len(g) > 1 else g: each for g, each in VETO.items()}
    expected = [log_probability(VETO, words) if "c" not in words else -math.inf for words in TEXTS]
    assert parsed_weights(load_grammar(saved(model, tmp_path))) == pytest.approx(expected, abs=1e-4)


def test_an_estimated_model_grows_little_by_its_vetoes(tmp_path):
    rng, words = random.Random(0), [f"w{n}" for n in range(300)]
    zipf = [1 / rank for rank in range(1, 301)]
    model = kneser_ney([rng.choices(words, zipf, k=8) for _ in range(300)], 3)
    (file := tmp_path / "lm.arpa").write_text(model.arpa_text())
    assert arcs_of(load_grammar(file)) < 1.5 * len(model.listed)


def test_a_model_full_of_vetoes_is_not_quadratic(tmp_path):
    rng, words = random.Random(0), [f"w{n}" for n in range(512)]
    model = {(word,): (-3, 0) for word in ("<s>", "</s>", *words)}
    model |= {(word, other): (-9, 0) for word in words for other in rng.sample(words, 2)}
    assert arcs_of(load_grammar(saved(model, tmp_path))) < math.log2(len(words)) * len(model)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("g.rules", "(:absolute <t>)\n(<s> <--> (a))"),
        ("g.gram", "#JSGF V1.0; grammar g;\n// @absolute <t>\npublic <s> = a;"),
    ],
)
def test_an_unknown_rule_cannot_be_absolute(tmp_path, name, text):
    (file := tmp_path / name).write_text(text)
    with pytest.raises(GrammarError, match=rf"{name}:\d:1[24]: .*<t> is not defined"):
        load_grammar(file)
