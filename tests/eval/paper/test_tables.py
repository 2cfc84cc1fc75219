from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from eval.paper.accuracy import accuracy_column
from eval.paper.conditions import CORPUS, rule_set, with_forced_pauses
from eval.paper.size import size_column
from eval.paper.splicing import joints, with_pauses
from eval.paper.tables import markdown
from recognizer import Recognizer
from recognizer.audio import RATE, read_audio
from recognizer.evaluation.experiment import Evaluation
from recognizer.grammar import load_grammar
from recognizer.options import PAPER
from recognizer.results import Interval
from recognizer.text.parser import TextParser
from tests.runs import outcome

KAIGI = Path(__file__).parents[3] / "samples/kaigi.flac"
RULES = """(:language ja) (:lexicon ja-conference)
(<SSS> <--> (<phrase-pau> <phrase-pau> <closing>))
(<phrase-pau> <--> (:or <phrase> (<phrase> <pause>)))
(<phrase> <--> (:weight 9 会場 は)) (<phrase> <--> ((:or 会議 案内書) (:or の は)))
(<closing> <--> (お持ち です か))"""


def test_the_papers_figure_follows_in_brackets():
    table = markdown({"A": {"x": "1", "y": "2"}, "B": {"x": "3", "y": "4"}}, {"A": {"y": "9"}})
    assert table.splitlines()[2:] == ["| x | 1 | 3 |", "| y | 2 (9) | 4 |"]


def test_size_counts_alternatives_words_and_sounds():
    rules = "(:language ja) (:lexicon ja-conference) (<SSS> <--> (:or 速い 早い いいえ))"
    column = size_column(load_grammar(rules))
    assert (column["Rules"], column["Words"], column["Different sounds"]) == ("3", "3", "2")
    assert column["Covered, of 118 test sentences"] == "1"


def test_a_column_is_tested_against_the_baseline():
    def evaluation(answers):
        rows = zip(answers, "aaaabbb", strict=True)
        return Evaluation([outcome(KAIGI, "y", [answer], speaker) for answer, speaker in rows])

    column = accuracy_column(evaluation("yyyyyyn"), evaluation("nnnnnyy"))
    assert (column["Rank 1"], column["Gained, lost"]) == ("85.7", "5, 1")
    assert column["p"] == f"{2 * (1 + 6) / 2**6:.2g}"
    assert column["Net gain of each speaker"] == "+4, +0"


def test_splicing_lengthens_short_joints_with_background_and_keeps_the_speech():
    samples = np.random.default_rng(0).normal(0, 0.2, 3 * RATE).astype(np.float32)
    samples[: RATE // 5] /= 100
    spliced = with_pauses(samples, [Interval(1, 1), Interval(1.5, 1.6), Interval(2, 2.5)], 0.4)
    assert len(spliced) == 3.7 * RATE
    assert spliced[RATE : round(1.4 * RATE)].std() == pytest.approx(0.002, rel=0.1)
    assert spliced[: RATE - 200] == pytest.approx(samples[: RATE - 200], abs=1e-6)
    assert spliced[-RATE:] == pytest.approx(samples[-RATE:], abs=1e-6)


def test_forced_pauses_follow_every_bunsetsu_and_unweighted_rules_cost_nothing():
    options = replace(PAPER, word_cost=0.0, grammar_weight=0.0)
    recognizer = Recognizer(with_forced_pauses(load_grammar(RULES)), "ja-gmm", options=options)
    samples, text = read_audio(KAIGI), "会議 の 案内書 は お持ち です か"
    between = joints(recognizer.parse(text).tree, recognizer.align(samples, text).words)
    listed = recognizer.decode(with_pauses(samples, between, 0.8)).hypotheses
    assert listed[0].notation() == "会議-の-P-案内書-は-P-お持ち-です-か"
    assert [p.end - p.start for p in listed[0].pauses] == pytest.approx([0.8, 0.8], abs=0.1)
    assert {(each.scores.grammar, len(each.pauses)) for each in listed} == {(0, 2)}


@pytest.mark.usefixtures("data")
@pytest.mark.parametrize(
    ("name", "text"), [("Emphasis", "私はですね 元気です"), ("Turn", "私の 猫に")]
)
def test_the_extensions_for_real_speech_add_their_feature(name, text):
    extended, base = (TextParser(rule_set(n), [CORPUS / "words.dict"]) for n in (name, "Pause"))
    assert extended.parse(text).accepted
    assert not base.parse(text).accepted
