"""Lattices for OpenFST and Kaldi, held against plain readers and against the tools themselves."""

import csv
import itertools
import math
import shutil
import subprocess
from dataclasses import replace
from typing import NamedTuple

import networkx as nx
import numpy as np
import pytest

from recognizer import Recognizer
from recognizer.decoding.word_graph import Link, WordGraph, word_graph
from recognizer.evaluation.exports.lattices import lattice_texts
from recognizer.options import Options
from recognizer.turns.endpointer import single_result, single_turn
from tests.lattices import best_texts, read_kaldi, read_openfst, read_slf, read_symbols
from tests.references import decoder_of, grammar_of, heard, random_grammar, toy_model
from tests.tones import ORDERS, say, tone_model

MODEL = toy_model("xyz")
LEXICON = {"a": [("x",), ("z", "z")], "b": [("y",)], "c": [("z", "x")]}
OPEN = Options(n_best=3, repairs=False, beam=math.inf, word_cost=0.7)
LOOP = grammar_of(S="W S | W", W="a | b | c")
UNIGRAMS = {"a": -2.5, "b": -0.2, "c": -1.0, "</s>": -0.6, "<s>": -99}
BIGRAMS = {("b", "b"): -0.1, ("<s>", "c"): -0.3}  # Each is likelier than its back-off.
ARPA = "\n".join(
    [
        "\\data\\\nngram 1=5\nngram 2=2\n\n\\1-grams:",
        *(f"{chance} {word} -0.25" for word, chance in UNIGRAMS.items()),
        "\n\\2-grams:",
        *(f"{chance} {a} {b}" for (a, b), chance in BIGRAMS.items()),
        "\n\\end\\\n",
    ]
)


def outside_score(text):
    pairs = itertools.pairwise(["<s>", *text.split(), "</s>"])
    return math.log(10) * sum(BIGRAMS.get(pair, UNIGRAMS[pair[1]] - 0.25) for pair in pairs)


class Forms(NamedTuple):
    htk: nx.MultiDiGraph
    openfst: nx.MultiDiGraph
    kaldi: nx.MultiDiGraph
    openfst_nolm: nx.MultiDiGraph
    kaldi_nolm: nx.MultiDiGraph


def written(folder, graph):
    for name, text in lattice_texts([("u", graph)]):
        with (folder / name).open("a", encoding="utf-8") as file:
            file.write(text)
    texts = {path.name: path.read_text("utf-8") for path in folder.iterdir()}
    symbols = read_symbols(texts["words.txt"].splitlines())
    return Forms(
        read_slf(texts["u.lat"].splitlines()),
        read_openfst(texts["u.fst.txt"].splitlines(), symbols),
        read_kaldi(texts["kaldi.ark"], symbols)["u"],
        read_openfst(texts["u.nolm.txt"].splitlines(), symbols),
        read_kaldi(texts["kaldi-nolm.ark"], symbols)["u"],
    )


def decoded(folder, grammar, seed, options=OPEN, frames=12):
    scores = np.random.default_rng(seed).normal(scale=2, size=(frames, 7))
    hearing = heard(MODEL, scores.astype(np.float32))
    decoder = decoder_of(grammar, LEXICON, MODEL, options)
    result = single_result(decoder, hearing)
    graph = result.hypotheses and word_graph(single_turn(decoder, hearing), result, 8)
    return result.hypotheses, graph and written(folder, graph)


def scores_of(graph):
    return {text: score for text, score, _ in best_texts(graph, 2000)}


def best_arcs(folder):
    """Return the rows of costs.txt along the cheapest path."""
    graph = nx.DiGraph()
    with (folder / "costs.txt").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter=" "))
    for row in sorted(rows, key=total_of, reverse=True):
        graph.add_edge(int(row["source"]), int(row["target"]), weight=total_of(row), row=row)
    path = nx.bellman_ford_path(graph, 0, len(graph) - 1)
    return [graph.edges[pair]["row"] for pair in itertools.pairwise(path)]


def total_of(row):
    parts = "acoustic", "grammar", "word_cost", "pause", "rescoring"
    return sum(float(row[part]) for part in parts)


@pytest.mark.parametrize("seed", range(12))
def test_every_form_has_the_same_sentences_and_scores(tmp_path, seed):
    listed, forms = decoded(tmp_path, random_grammar(seed, pauses=seed % 2), seed, frames=8)
    if listed:
        assert scores_of(forms.openfst) == pytest.approx(scores_of(forms.htk), abs=0.005)
        assert scores_of(forms.kaldi) == pytest.approx(scores_of(forms.htk), abs=0.005)
        assert scores_of(forms.kaldi_nolm) == pytest.approx(scores_of(forms.openfst_nolm))
        ((text, *scores),) = best_texts(forms.kaldi, 1)
        assert text == listed[0].text
        assert scores == pytest.approx([listed[0].score, listed[0].scores.acoustic], abs=0.005)


@pytest.mark.parametrize("has_lm", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_without_the_grammar_a_path_keeps_its_acoustics_words_and_pauses(tmp_path, seed, has_lm):
    (lm := tmp_path / "lm.arpa").write_text(ARPA)
    options = replace(OPEN, n_best=1, lm=str(lm) if has_lm else None)
    (first,), forms = decoded(tmp_path, LOOP, seed, options)
    (other := tmp_path / "longer").mkdir()
    longer, _ = decoded(other, LOOP, seed, replace(OPEN, n_best=10))
    scores = scores_of(forms.kaldi_nolm)
    own, *losses = (
        each.scores.acoustic + each.scores.pause - 0.7 * len(each.words) - scores[each.text]
        for each in (first, *longer)
        if each.text in scores
    )
    assert own == pytest.approx(0, abs=0.005) and len(losses) > 7
    # The word-pair approximation may cost a sentence a little, and never flatters one.
    assert min(losses) > -0.005 and np.median(losses) < 0.025


@pytest.mark.parametrize("said", ["dial one 0.6 two", "a small 0.2 no large latte"])
def test_the_best_path_has_each_cost_and_each_words_times(tmp_path, said):
    recognizer = Recognizer(ORDERS, tone_model(), options=Options(word_cost=0.7))
    hearing = recognizer.hear(say(said))
    result = recognizer.decode(hearing)
    written(tmp_path, word_graph(single_turn(recognizer.decoder, hearing), result))
    arcs, best = best_arcs(tmp_path), result.best
    words = 0.7 * len(best.words)
    expected = {"acoustic": -best.scores.acoustic, "pause": -best.scores.pause}
    expected |= {"grammar": -best.scores.grammar - words, "word_cost": words}
    sums = {part: sum(float(arc[part]) for arc in arcs) for part in expected}
    assert sums == pytest.approx(expected, abs=0.005) and sums["pause"] > 0
    bounds = itertools.pairwise(np.cumsum([0, *(int(arc["frames"]) for arc in arcs)]) / 100)
    times = [pair for arc, pair in zip(arcs, bounds, strict=True) if arc["symbol"] != "<eps>"]
    assert np.allclose(times, [(word.start, word.end) for word in best.words], atol=0.006)


@pytest.mark.parametrize(
    ("word", "symbol"),
    [("new york", "new_york"), ("会議\u3000室", "会議_室"), ("#0", "_#0"), ("<eps>", "_<eps>")],
)
def test_any_word_is_one_symbol_of_its_own(tmp_path, word, symbol):
    links = [Link(n, n + 1, each, -1.0, -2.0) for n, each in enumerate(["<s>", word, "</s>"])]
    forms = written(tmp_path, WordGraph([0.0, 0.0, 1.0, 1.0], links))
    assert scores_of(forms.openfst) == scores_of(forms.kaldi) == {symbol: -9}


def shell(folder, line):
    command = ["bash", "-o", "pipefail", "-ec", line]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


@pytest.fixture
def rescored(tmp_path):
    """The list, and the best sentence and score under an outside G. The tools make G.fst."""
    if not all(map(shutil.which, ["lattice-copy", "arpa2fst", "fstcompile"])):
        pytest.skip("needs Kaldi and OpenFST, as in conda-forge's kaldi")
    listed, forms = decoded(tmp_path, LOOP, 1, frames=16)
    (tmp_path / "lm.arpa").write_text(ARPA)
    shell(
        tmp_path,
        "arpa2fst --disambig-symbol=#0 --read-symbol-table=words.txt lm.arpa"
        " | fstproject --project_type=output | fstarcsort > G.fst",
    )
    sums = {text: s + outside_score(text) for text, s in scores_of(forms.kaldi_nolm).items()}
    text = max(sums, key=sums.get)
    assert text != listed[0].text
    return listed, (text, pytest.approx(sums[text], abs=0.005))


def test_kaldi_finds_the_result_and_replaces_the_grammar(tmp_path, rescored):
    symbols = read_symbols((tmp_path / "words.txt").read_text().splitlines())

    def best(command):
        linear = "lattice-1best ark:- ark:- | nbest-to-linear ark:- '' ark,t:w ark,t:g ark,t:a"
        shell(tmp_path, f"{command} ark:- | {linear}")
        words, (graph,), (acoustic,) = ((tmp_path / f).read_text().split()[1:] for f in "wga")
        return " ".join(symbols[int(word)] for word in words), -float(graph) - float(acoustic)

    (first, *_), outside = rescored
    assert best("lattice-copy ark:kaldi.ark") == (first.text, pytest.approx(first.score, abs=0.005))
    assert best("lattice-lmrescore ark:kaldi-nolm.ark G.fst") == outside
    ctm = shell(tmp_path, "lattice-1best ark:kaldi.ark ark:- | lattice-to-ctm-conf ark:- -")
    times = [list(map(float, line.split()[2:4])) for line in ctm.splitlines()]
    assert np.allclose(times, [(w.start, w.end - w.start) for w in first.words], atol=0.011)


def test_openfst_finds_the_result_and_replaces_the_grammar(tmp_path, rescored):
    def best(file, between="cat"):
        printed = shell(
            tmp_path,
            f"fstcompile --isymbols=words.txt --osymbols=words.txt {file} | {between}"
            " | fstshortestpath | fsttopsort | fstprint --osymbols=words.txt",
        )
        lines = [line.split() for line in printed.splitlines()]
        words = [line[3] for line in lines if len(line) > 2 and line[3] != "<eps>"]
        return " ".join(words), -sum(float(line[-1]) for line in lines if len(line) in (2, 5))

    (first, *_), outside = rescored
    assert best("u.fst.txt") == (first.text, pytest.approx(first.score, abs=0.005))
    assert best("u.nolm.txt", "fstcompose - G.fst") == outside
