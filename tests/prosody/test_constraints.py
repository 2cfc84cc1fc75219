"""Marks at work on synthetic speech: the same words, with a break in one place or another."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from recognizer import PAPER, Options, Recognizer, Weights
from recognizer.audio import RATE, read_audio

SAMPLES = Path(__file__).parents[2] / "samples"
RULES, EARLY, LATE = (SAMPLES / f"stamps{n}" for n in (".rules", "-20.flac", "-22.flac"))
SAID = "twenty two dollar stamps"


@pytest.fixture(scope="module")
def stamps():
    return Recognizer(RULES, "en-gmm")


@pytest.fixture
def compiled(tmp_path, stamps):
    def compiled(*rules):
        (tmp_path / "g.rules").write_text("\n".join(f"(<s> <--> {rule})" for rule in rules))
        return Recognizer(tmp_path / "g.rules", stamps.model)

    return compiled


def test_the_place_of_the_break_chooses_the_parse(stamps):
    early, late = (stamps.decode(file).best for file in (EARLY, LATE))
    assert early.text == late.text == SAID
    assert (early.slots, late.slots) == ({"count": 20, "price": 2}, {"count": 22, "price": 1})
    assert early.prosody == {"boundaries": early.scores.prosody}
    assert stamps.score_text(EARLY, SAID) == pytest.approx(early.score)


def test_the_paper_has_no_prosody(stamps):
    early, late = (stamps.decode(file, options=PAPER).best for file in (EARLY, LATE))
    assert (early.slots, early.scores.prosody, early.prosody) == (late.slots, 0, {})


def test_each_turn_is_judged_by_its_own_sound(stamps):
    wait = np.zeros(30 * RATE, np.float32)
    turns = stamps.decode_turns(np.concatenate([read_audio(EARLY), wait, wait, read_audio(LATE)]))
    assert [turn.hypotheses[0].slots["count"] for turn in turns] == [20, 22]


def test_align_carries_the_marks_of_the_parse_that_was_spoken(stamps):
    marks = [[word.mark for word in stamps.align(file, SAID).words] for file in (EARLY, LATE)]
    assert marks == [["B2", "B0", "B0", "B0"], ["B0", "B2", "B0", "B0"]]


@pytest.mark.parametrize(("hard", "chosen"), [("", "likely"), ("!", "spoken")])
def test_only_a_hard_mark_beats_any_weight(compiled, hard, chosen):
    recognizer = compiled(
        f"(:weight 1e6 (:slot is=likely twenty two dollar (:mark B2{hard}) stamps))",
        f"(:weight 1 (:slot is=spoken twenty (:mark B2{hard}) two dollar stamps))",
    )
    assert recognizer.decode(EARLY).best.slots == {"is": chosen}


def test_a_hard_b1_forbids_a_break(compiled):
    recognizer = compiled("(twenty (:mark B1!) two dollar stamps)")
    assert [recognizer.decode(file).accepted for file in (EARLY, LATE)] == [False, True]
    assert recognizer.decode(EARLY, options=Options(hard_marks=False)).accepted


def test_emphasis_goes_to_the_more_prominent_word(compiled):
    recognizer = compiled(
        "(:slot on=a can i have a (:mark emphasis) large latte with oat milk please)",
        "(:slot on=latte can i have a large latte (:mark emphasis) with oat milk please)",
    )
    best = recognizer.decode(SAMPLES / "coffee.flac").best
    assert (best.slots, list(best.prosody)) == ({"on": "latte"}, ["prominence"])


def test_a_grammar_without_marks_is_judged_by_what_it_does_predict(compiled):
    recognizer = compiled("(twenty (:optional <pause>) two dollar stamps)")
    options = Options(weights=Weights.all(1))
    assert list(recognizer.decode(EARLY, options=options).best.prosody) == ["durations", "pauses"]


def test_a_fluent_sentence_of_a_grammar_without_marks_loads_nothing_of_prosody():
    script = """
import sys, recognizer.cli
recognizer.Recognizer("samples/coffee.gram").decode("samples/coffee.flac")
print([name for name in sys.modules if name.startswith("recognizer.prosody")])"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, cwd=SAMPLES.parent)
    assert done.stdout.strip() == b"[]"
