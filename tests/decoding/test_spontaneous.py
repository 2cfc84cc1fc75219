"""Repairs, asides and spotting on planted scores, in which a phoneme either fits or doesn't."""

import functools
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from recognizer import Options, Recognizer
from recognizer.acoustic.model import Tuning
from recognizer.confidence.match import sentence_fit
from recognizer.confidence.rivals import evidence
from recognizer.confidence.second_pass import Opinion, Rival
from recognizer.decoding.decoder import Turn
from recognizer.options import NO_WEIGHTS
from recognizer.pronunciation import Lexicon
from recognizer.results import Reason
from tests.references import PAUSE, heard, plant, toy_model

PHONEMES = (
    "AA AE AH AO AW AY B CH D DH EH ER EY F G HH IH IY JH K L M N NG OW OY P R S SH T TH UH UW "
    "V W Y Z ZH"
)
MODEL = replace(toy_model(PHONEMES.split(), language="en"), tuning=Tuning(0.3, 0.0, 40.0))
LIGHTS = "turn (on | off) {power} the [big] {size} (kitchen | hall) {room} (fan | heater) {device}"

DIGITS = "(oh | one | two | three | four | five | six | seven | eight | nine)+ {code}"


@functools.cache
def recognizer(rule, **options):
    grammar = f"#JSGF V1.0 UTF-8 en; grammar g; public <s> = {rule};"
    return Recognizer(grammar, MODEL, options=Options(**options))


def said(text, miss=-5):
    """A comma is a pause, and a word in capitals is a phoneme."""
    stretches = [(PAUSE, 10)]
    for word in [*text.replace(",", " ,").split(), ","]:
        sounds = (
            [word] if word.isupper() else () if word == "," else Lexicon("en").pronounce(word)[0]
        )
        stretches += [(phoneme, 10) for phoneme in sounds] or [(PAUSE, 25)]
    scores = plant(MODEL, *stretches, miss=miss)
    scores[:, -1] = np.where(scores[:, -1] < 0, -20, 0)
    return heard(MODEL, scores)


def first(rule, text, **options):
    return recognizer(rule, **options).decode(said(text)).hypotheses[0]


@pytest.mark.parametrize(
    "text",
    [
        "turn on the, the hall fan",
        "turn on the K IH, hall fan",
        "turn on, turn on the hall fan",
        "turn on the kitchen, no, hall fan",
        "turn on the kitchen sorry hall fan",
        "turn off the hall fan, make that, on",
        "hello, turn on the hall fan thank you",
    ],
)
def test_what_was_meant_is_accepted(text):
    best = recognizer(LIGHTS).decode(said(text)).best
    assert best.text == "turn on the hall fan"
    assert best.skipped


@pytest.mark.parametrize("ending", ["never mind", "no, wait", "actually don't"])
def test_a_command_that_is_taken_back_is_cancelled(ending):
    result = recognizer(LIGHTS).decode(said(f"turn on the hall fan, {ending}"))
    assert result.reason is Reason.CANCELLED


def test_an_unknown_word_is_not_skipped_as_an_aside_that_it_resembles():
    result = recognizer(LIGHTS).decode(said("turn on the, HH OW L, hall fan", miss=-10))
    assert "aside" not in [each.kind for each in result.hypotheses[0].skipped]


def test_a_misheard_word_is_no_cut_off_and_editing_term_where_nothing_pauses():
    rule, text = "add (sweetener | milk)", "add S W IY T N OW"
    assert recognizer(rule).decode(said(text)).reason is not Reason.CANCELLED
    assert recognizer(rule).decode(said("add sweetener, no")).reason is Reason.CANCELLED


@pytest.mark.parametrize("text", ["turn on the K IH hall fan", "turn on the K IH sorry, hall fan"])
def test_a_cut_off_word_must_end_at_a_break(text):
    listed = recognizer(LIGHTS, weights=NO_WEIGHTS).decode(said(text)).hypotheses
    assert not any("-" in each.text for hypothesis in listed for each in hypothesis.skipped)


def test_a_repair_may_return_to_a_word_that_was_unlikely_when_it_ended():
    rule = "/1/ add (five | six) {n} minutes | /400/ at home"
    assert first(rule, "add five minutes, sorry, six minutes").slots == {"n": "six"}


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("four one five, four one five two two", "four one five two two"),
        ("nine three, seven two, seven two one six", "nine three seven two one six"),
        ("four one five, four one five", "four one five four one five"),
        ("five five, five five one", "five five five five one"),
        ("nine four one, four one seven", "nine four one four one seven"),
        ("seven two seven two one six", "seven two seven two one six"),
        ("three, oh, six", "three oh six"),
        ("three nine, oh, six two", None),
        ("eight four five, not five, nine", "eight four nine"),
    ],
)
def test_a_group_of_digits_is_given_up_only_for_one_that_extends_it(text, meant):
    best = recognizer(DIGITS).decode(said(text)).best
    assert (best and best.text) == meant


def test_words_that_often_recur_are_not_taken_for_a_restart():
    best = recognizer("(go (left | right))+").decode(said("go left, go left go right")).best
    assert best.text == "go left go left go right"


@pytest.mark.parametrize("number", ["twenty", "ninety"])
def test_a_repeat_is_no_unfinished_or_misheard_year(number):
    rule = "twenty | ninety | twenty twenty (seven | eleven) | nineteen ninety"
    assert recognizer(rule).decode(said(f"{number}, {number}", -10)).best.text == number
    assert recognizer(rule).decode(said("nineteen, ninety")).best.text == "nineteen ninety"


def turn_of(rule, text):
    return Turn(recognizer(rule).decoder, said(text).phrases)


def candidates(rule, text, term=""):
    return recognizer(rule).decoder.candidates(turn_of(rule, text), term).candidates


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("turn on the, on the hall fan", 2),
        ("turn on the K IH CH, kitchen fan", 1),
        ("turn on the K IH CH, hall fan", 0),
        ("turn on the kitchen, no, hall fan", 0),
        ("turn on the hall, no, hall fan", 0),
    ],
)
def test_only_what_is_said_again_counts_as_repeated(text, count):
    assert len(candidates(LIGHTS, text)[0].repeated) == count


def test_a_first_try_may_fit_loosely_if_it_is_said_again():
    text = "turn on the HH AA L, hall fan"
    best, loop = candidates(LIGHTS, text)[0], turn_of(LIGHTS, text).loop
    assert sentence_fit(best, loop).match > sentence_fit(replace(best, repeated=()), loop).match


@pytest.mark.parametrize(("rival", "stands"), [("um", True), ("all", True), ("don't", False)])
def test_a_filler_is_doubted_only_for_a_word_that_matters(rival, stands):
    listed, loop = (
        candidates(DIGITS, "six, AH M, eight")[:1],
        turn_of(DIGITS, "six, AH M, eight").loop,
    )
    [step] = set(listed[0].voiced()) - set(listed[0].kept)
    opinions = {step: Opinion(-6.0, 5.0, -0.1, Rival(rival, step, step + 1, 5.0, -0.1))}
    second_pass = SimpleNamespace(minor={"um"}, opinions=lambda *_: opinions)
    fit = sentence_fit(listed[0], loop, read=evidence(listed, second_pass, loop))
    assert (fit.match > 0.5) == stands


@pytest.mark.parametrize(("text", "count"), [("six, AA, eight", 1), ("six AA eight", 0)])
def test_an_open_vowel_is_a_filler_only_before_a_pause(text, count):
    steps = candidates(DIGITS, text)[0].path.steps
    assert sum(step.entry.phonemes[0] == "AA" for step in steps) == count


def test_a_brief_filler_is_not_read_as_one():
    best = candidates(DIGITS, "six AH eight")[0]
    assert [step.entry.phonemes for step in best.path.steps][1] == ("AH",)
    assert best.voiced() == best.kept


@pytest.mark.parametrize(("term", "meant"), [("", "low stop"), ("oh", "stop")])
def test_an_aside_that_the_second_pass_hears_wins_over_a_like_word(term, meant):
    best = candidates("[wool | low] stop", "oh stop", term)[0]
    assert " ".join(word.word for word in best.words) == meant


def test_a_term_that_the_second_pass_hears_needs_no_pause():
    def meant(term):
        listed = candidates(DIGITS, "four seven two no three", term)
        return " ".join(word.word for word in listed[0].words)

    assert meant("sorry") != meant("no") == "four seven three"


def test_a_repair_between_garbage_is_followed():
    best = first(f"<GARBAGE> {LIGHTS} <GARBAGE>", "ZH OY turn on the kitchen, no, hall fan ZH OY")
    assert best.slots["room"] == "hall"


def test_a_word_that_only_resembles_a_keyword_is_not_spotted():
    spotter = recognizer("voyager", spot=True)
    assert len(list(spotter.decode_turns(said("ZH UH TH, voyager, TH UH ZH")))) == 1
    assert not list(spotter.decode_turns(said("ZH UH TH, V OY IH JH AW, TH UH ZH")))


def test_a_spotted_sentence_may_be_corrected():
    talk = said("ZH OY turn on the hall fan, no, heater, ZH OY")
    [found] = recognizer(LIGHTS, spot=True).decode_turns(talk)
    assert found.best.slots["device"] == "heater"


def test_a_named_rival_that_wins_narrowly_puts_its_word_in_doubt():
    hearing = said("wait fifty")
    scores, final_n = hearing.phrases[0].scores, list(MODEL.topologies["N"].columns)
    scores[-27:-25, final_n] = 4  # the end of "fifteen"
    result = recognizer("wait (fifty | six) {minutes}").decode(hearing)
    assert (result.reason, result.doubt.slot) == (Reason.DOUBTFUL_WORD, "minutes")
