"""What the second pass adds to scores and verdicts, with the shipped models."""

import functools
import random
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from recognizer import Options, Recognizer
from recognizer.acoustic.folder import load_model
from recognizer.audio import read_audio
from recognizer.confidence.confusions import reverses
from recognizer.options import PAPER

SAMPLES = Path(__file__).parents[2] / "samples"
COFFEE = SAMPLES / "coffee.flac"  # can i have a large latte, with oat milk please
model = functools.cache(load_model)


def listener(rules, **options):
    grammar = f"#JSGF V1.0 UTF-8 en;\ngrammar g;\npublic <s> = {rules};"
    return Recognizer(grammar, model("en"), options=Options(**options))


@pytest.mark.parametrize(
    ("sentence", "doubted", "heard"),
    [
        ("can i have a lodge latte with oat milk please", "lodge", "large"),
        ("can i have a large latte with oat silk please", "silk", "milk"),
        ("can i save a large latte with oat milk please", "save", "have"),
    ],
)
def test_a_doubt_names_the_word_that_was_heard(sentence, doubted, heard):
    result = listener(sentence).decode(COFFEE)
    assert (result.reason, result.doubt.word) == ("doubtful-word", doubted)
    assert result.doubt.heard == heard


@pytest.mark.parametrize(
    "sentence",
    [
        "can eye halve a large latte with oat milk pleas",
        "Can I have a LARGE latte with oat-milk please",
        "can i have an large latte with oat milk please",
    ],
)
def test_a_spelling_that_sounds_the_same_is_no_near_miss(sentence):
    assert listener(sentence).decode(COFFEE).accepted


def test_a_plural_is_no_near_miss():
    assert listener("twenty two dollar stamp").decode(SAMPLES / "stamps-22.flac").accepted


@pytest.mark.parametrize("lacking", ["large", "oat", "have"])
def test_a_sentence_that_lacks_a_spoken_word_is_rejected(lacking):
    said = "can i have a large latte with oat milk please"
    assert not listener(said.replace(lacking, "")).decode(COFFEE).accepted


def test_a_numeral_is_read_as_it_is_said():
    result = listener("(20 | 22 | 12) dollar stamps").decode(SAMPLES / "stamps-22.flac")
    assert result.best.text == "22 dollar stamps" and result.best.scores.second_pass > -12


def test_the_second_pass_is_a_part_of_the_score_unless_it_is_turned_off():
    recognizer = Recognizer(SAMPLES / "coffee.gram", model("en"))
    both, first = (
        recognizer.decode(COFFEE, options=Options(second_pass=on)) for on in (True, False)
    )
    judge, best = model("en").judge, both.best
    for_length = judge.per_phoneme * len(best.phones) + judge.per_word * len(best.words)
    assert -30 < best.scores.second_pass - for_length < 0
    assert replace(both.best.scores, second_pass=0) == first.best.scores
    parts = recognizer.score_parts(COFFEE, both.best.text)
    assert parts.second_pass == pytest.approx(both.best.scores.second_pass, abs=0.5)
    assert recognizer.decode(COFFEE, options=PAPER).best.scores.second_pass == 0


@pytest.mark.parametrize(
    ("word", "phonemes"), {"forty": 5, "fourteen": 5, "fortress": 7, "eighteen": 2}.items()
)
def test_a_phoneme_gains_unless_it_makes_a_word_its_rival(word, phonemes):
    plain = replace(model("en"), judge=replace(model("en").judge, per_phoneme=0.0, per_word=0.0))
    counting = replace(plain, judge=replace(plain.judge, per_phoneme=1.0))
    less, more = (
        Recognizer(f"public <s> = {word};", each).score_parts(COFFEE, word).second_pass
        for each in (plain, counting)
    )
    assert more - less == pytest.approx(phonemes)


def test_a_classic_model_has_no_second_pass():
    result = Recognizer(SAMPLES / "coffee.gram", model("en-gmm")).decode(COFFEE)
    assert [each.scores.second_pass for each in result.hypotheses] == [0] * 5


def test_the_first_sentence_and_its_confidence_do_not_depend_on_the_lists_length():
    recognizer = Recognizer(SAMPLES / "coffee.gram", model("en"))
    firsts = [recognizer.decode(COFFEE, options=Options(n_best=n)).best for n in (1, 5, 30)]
    assert firsts[0] == firsts[1] == firsts[2]


def test_a_phrase_longer_than_the_encoders_window_is_read_whole():
    phrase = read_audio(SAMPLES / "stamps-22.flac")
    loud = np.flatnonzero(np.abs(phrase) > 0.02)
    recognizer = listener("(twenty two dollar stamps)+")
    hearing = recognizer.hear(np.tile(phrase[loud[0] : loud[-1]], 9))
    assert len(hearing.memories()) > len(hearing.phrases)
    assert recognizer.decode(hearing).best.text.count("stamps") == 9


def test_sentences_that_mean_the_same_share_their_confidence():
    result = listener("can i have (a | an | the) (large {size}) latte with oat milk please").decode(
        COFFEE
    )
    assert result.hypotheses[0].confidence == pytest.approx(result.hypotheses[0].match, abs=0.01)


def test_a_near_tie_is_a_doubt_that_offers_both():
    def tie(candidates, hearing):
        return [each.rescored(-each.score) for each in candidates]

    recognizer = Recognizer(
        "#JSGF V1.0 UTF-8 en;\ngrammar g;\n"
        "public <s> = can i have a large latte with (oat | oak) {milk} milk please;",
        replace(model("en"), judge=replace(model("en").judge, weight=0.001)),
        rescorers=[tie],
    )
    result = recognizer.decode(COFFEE)
    assert (result.reason, result.doubt.slot) == ("doubtful-word", "milk")
    assert {result.doubt.word, *result.doubt.alternatives} == {"oat", "oak"}


def test_the_threshold_tests_the_confidence():
    recognizer, seeded = Recognizer(SAMPLES / "coffee.gram", model("en")), random.Random(0)
    for name in ("coffee", "near-miss", "repair"):
        hearing = recognizer.hear(SAMPLES / f"{name}.flac")
        for threshold in (0, *(seeded.random() ** 3 for _ in range(4)), 1):
            result = recognizer.decode(hearing, options=Options(threshold=threshold))
            assert result.accepted == (result.hypotheses[0].confidence > threshold)


@pytest.mark.parametrize(
    ("grammar", "start", "audio"),
    [
        ("home.gram", None, "i-locked.flac"),
        ("account.gram", "when", "not-tomorrow.flac"),
        ("ja-ticket.gram", None, "ja-negation.flac"),
        ("burger.gram", None, "diet-coke.flac"),
        ("en/yesno", None, "operator.opus"),
    ],
)
def test_what_only_sounds_like_a_sentence_is_rejected(data, grammar, start, audio):
    if grammar.startswith("ja"):
        pytest.importorskip("pyopenjtalk", reason="needs the `ja` extra")
    cases = data.parent / "cases"
    recognizer = Recognizer(cases / grammar if "." in grammar else grammar, start=start)
    assert [turn.accepted for turn in recognizer.decode_turns(cases / audio)] == [False]


@pytest.mark.xfail(strict=True, reason="both passes hear 'fourteen' before the m of 'minutes'")
def test_forty_is_not_taken_for_fourteen(data):
    cases = data.parent / "cases"
    [turn] = Recognizer(cases / "timer.gram").decode_turns(cases / "forty.flac")
    assert turn.best.slots["n"] == 40 if turn.best else turn.doubt.alternatives == (40,)


def test_a_negation_before_a_pause_does_not_pass_for_fillers(data):
    recognizer, audio = Recognizer(SAMPLES / "coffee.gram"), data.parent / "cases/do-not.flac"
    assert not any(turn.accepted for turn in recognizer.decode_turns(audio))
    assert not recognizer.decode(audio).accepted


def test_no_word_is_invented_to_finish_a_sentence(data):
    cases = data.parent / "cases"
    [turn] = Recognizer(cases / "rate.gram").decode_turns(cases / "rate.flac")
    assert turn.reason == "incomplete"


def test_a_higher_threshold_never_accepts_more(data):
    recognizer = Recognizer(data / "calls/pairs.rules")
    for name in ("37027992", "37027971", "37027973"):
        hearing = recognizer.hear(data / f"en-crowd/audio/{name}.opus")
        each = (recognizer.with_options(Options(threshold=t)) for t in (0.01, 0.2, 0.35, 0.5, 0.9))
        turns = (own.decode_turns(hearing) for own in each)
        accepted = [{(t.start, t.end) for t in own if t.accepted} for own in turns]
        assert accepted == sorted(accepted, key=len, reverse=True)
        assert all(later <= accepted[0] for later in accepted)


@pytest.mark.parametrize(
    ("heard", "word", "language", "expected"),
    [
        ("I locked", "unlock", "en", True),
        ("unlock", "lock", "en", True),
        ("don't open", "open", "en", True),
        ("closed", "open", "en", True),
        ("cancel the", "can", "en", True),
        ("of", "on", "en", False),
        ("note", "know", "en", False),
        ("not at", "not", "en", False),
        ("願いしません", "お願いします", "ja", True),
        ("をさげて", "あげて", "ja", True),
        ("下げて", "あげて", "ja", True),
        ("さげて", "上げて", "ja", True),
        ("上げて", "あげて", "ja", False),
        ("止めて", "やめて", "ja", False),
    ],
)
def test_a_rival_reverses_a_word_by_a_negation_or_an_opposite(heard, word, language, expected):
    assert reverses(heard, word, language) is expected
