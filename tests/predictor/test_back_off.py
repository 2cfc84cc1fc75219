import itertools
import math
import random

import numpy as np

from recognizer.decoding.word_graph import word_graph
from recognizer.options import Options
from recognizer.predictor import productions, sharing
from recognizer.predictor.productions import Productions
from recognizer.predictor.states import ParserStates
from recognizer.text.parser import TextParser
from tests.references import decoder_of, grammar_of, heard, plant, random_grammar, toy_model

MODEL = toy_model("xyz")
LEXICON = {"a": [("x",), ("z", "z")], "b": [("y",)], "c": [("z", "x")]}
OPEN = {"beam": math.inf, "global_beam": 10**9, "local_beam": 10**9, "repairs": False}


def behaviour(grammar, seed):
    hearing = heard(MODEL, np.random.default_rng(seed).normal(size=(8, 7)).astype("f4"))
    parses = map(
        TextParser(grammar).parse, map(" ".join, itertools.product(["", *"abc"], repeat=3))
    )
    found = [[(parse.accepted, parse.read, set(parse.expected)) for parse in parses]]
    for search in ("frame", "phoneme"):
        options = Options(search=search, strict_pauses=seed % 3 == 0, **OPEN)
        decoder = decoder_of(grammar, LEXICON, MODEL, options)
        result = decoder.decode(hearing)
        for each in result.hypotheses:
            scores = each.score, decoder.score_parts(decoder.turn(hearing), each.text.split()).total
            found.append((each.text, np.round(scores, 3).tolist()))
        graph = result.hypotheses and word_graph(decoder.turn(hearing), result, width=3)
        found.append(graph and {link.word for link in graph.links})
    return found


def test_back_off_arcs_change_no_sentence_or_score(monkeypatch):
    grammars = {seed: random_grammar(seed, pauses=seed % 2) for seed in range(60)}
    with monkeypatch.context() as patch:
        for module, name in [
            (productions, "LARGE"),
            (productions, "MANY_USES"),
            (sharing, "MANY_ARCS"),
        ]:
            patch.setattr(module, name, 1)
        changed = {
            seed: behaviour(grammar, seed)
            for seed, grammar in grammars.items()
            if productions.with_back_off_arcs(Productions(grammar)).back_off
        }
    assert len(changed) > 15
    for seed, found in changed.items():
        assert behaviour(grammars[seed], seed) == found, seed


def test_a_back_off_bigram_takes_work_in_proportion_to_its_size():
    rng, words = random.Random(0), ["".join(p) for p in itertools.product("xyz", repeat=6)]
    after = {w: " | ".join(f"{v} {v.upper()}" for v in rng.sample(words, 3)) for w in words}
    rules = {w.upper(): f"{after[w]} | Any | " for w in words}
    grammar = grammar_of(Any=" | ".join(f"{w} {w.upper()}" for w in words), **rules)
    decoder = decoder_of(grammar, {w: [tuple(w)] for w in words}, MODEL, Options(beam=30))
    said = ["xyzxyz", "zyzyxy", "xzxzyx"]
    hearing = heard(MODEL, plant(MODEL, *((phoneme, 2) for phoneme in "".join(said)), miss=-3))
    assert decoder.decode(hearing).hypotheses[0].text == " ".join(said)
    lattice, _ = decoder.fluent(decoder.turn(hearing))
    assert len(set(lattice.ends.state)) > 100
    assert len(lattice.predictor) < 20 * len(words)


def test_a_large_rule_that_backs_off_holds_no_copy_of_the_next():
    words = [f"w{n}" for n in range(600)]
    rules = {f"After{n}": " | ".join(f"{w} Any" for w in words[n : n + 100]) for n in range(20)}
    rules = {name: f"{own} | Any" for name, own in rules.items()}
    every = " | ".join(f"{w} After{n % 20}" for n, w in enumerate(words))
    assert arcs_of(grammar_of(Any=f"{every} | ", **rules)) == 600 + 20 * 100


def arcs_of(grammar):
    states = ParserStates(Productions(grammar))
    seen, pending, arcs = {0}, [0], 0
    while pending:
        moves = states.moves(pending.pop())
        arcs += len(moves.arcs)
        new = {target for _, target, _ in moves.arcs}.union((moves.back_off or ())[:1]) - seen
        seen |= new
        pending += new
    return arcs
