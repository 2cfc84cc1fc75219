"""Repairs, asides and GARBAGE, in speech with planted scores."""

import functools

import pytest

from recognizer import PAPER, Options, Recognizer
from tests.tones import ORDERS, TICKETS, say, tone_model


@functools.cache
def recognizer(rules):
    return Recognizer(rules, tone_model("ja" if rules == TICKETS else "en"))


def decode(script, rules=ORDERS, **options):
    heard = recognizer(rules)
    return heard.decode(say(script, heard.model.language), options=Options(**options))


def shown(result):
    if not result.best:
        return result.reason
    return " | ".join([result.best.text, *(f"{s.kind}: {s.text}" for s in result.best.skipped)])


def jsgf(rule):
    return f"#JSGF V1.0 UTF-8 en; grammar g; public <s> = {rule};"


@pytest.mark.parametrize(
    ("script", "meant"),
    [
        ("/AH-M/ a large 0.2 /ER/ 0.2 latte", "a large latte"),
        ("hello a large latte thank you", "a large latte | aside: hello | aside: thank you"),
        ("okay so a let me see large latte", "a large latte | aside: okay so | aside: let me see"),
        ("a large 0.1 large latte", "a large latte | repair: large"),
        ("a large /K-AE-P/ 0.2 cappuccino", "a large cappuccino | repair: K AE P-"),
        ("a large /K-AE-P/ 0.2 latte", "a large latte | repair: K AE P-"),
        ("i want a 0.3 i want a small mocha", "i want a small mocha | repair: i want a"),
        ("i want a 0.3 lock the door", "lock the door | repair: i want a"),
        (
            "i want a small no i want a large latte",
            "i want a large latte | repair: i want a small no",
        ),
        ("a small 0.2 i mean large latte", "a large latte | repair: small i mean"),
        ("a small 0.3 large latte", "a large latte | repair: small"),
        (
            "a small latte with soy milk 0.5 sorry almond milk",
            "a small latte with almond milk | repair: soy milk sorry",
        ),
        (
            "a small latte with sugar 0.5 make that large",
            "a large latte with sugar | repair: small | repair: make that",
        ),
        ("a small latte 0.3 no lock the door", "lock the door | repair: a small latte no"),
        (
            "a small no large 0.2 latte no mocha",
            "a large mocha | repair: small no | repair: latte no",
        ),
        ("dial five 0.3 five", "dial five five"),
        ("dial one two 0.2 no five", "dial one five | repair: two no"),
        ("a large latte 0.3 never mind", "cancelled"),
        ("a large 0.3 forget it", "cancelled"),
        ("lock the door 0.3 no", "cancelled"),
        ("i want a large", "incomplete"),
    ],
)
def test_english(script, meant):
    assert shown(decode(script)) == meant


@pytest.mark.parametrize(
    ("script", "meant"),
    [
        ("えーと なら まで さんまい", "なら まで さんまい"),
        (
            "もしもし なら まで さんまい ありがとう",
            "なら まで さんまい | aside: もしもし | aside: ありがとう",
        ),
        ("なら まで そうですね さんまい", "なら まで さんまい | aside: そうですね"),
        ("なら まで 0.2 なら まで さんまい", "なら まで さんまい | repair: ならまで"),
        ("ひろ 0.2 ひろしま まで さんまい", "ひろしま まで さんまい | repair: h i r o-"),
        (
            "ひろしま じゃなくて なら まで さんまい",
            "なら まで さんまい | repair: ひろしまじゃなくて",
        ),
        ("ひろしま 0.3 なら まで さんまい", "なら まで さんまい | repair: ひろしま"),
        ("なら まで いちまい 0.3 ちがう さんまい", "なら まで さんまい | repair: いちまい違う"),
        ("なら まで いちまい 0.3 やっぱりやめます", "cancelled"),
        ("ひろしま まで", "incomplete"),
    ],
)
def test_japanese(script, meant):
    assert shown(decode(script, TICKETS)) == meant


@pytest.mark.parametrize(
    "script",
    [
        "don't lock the door",
        "don't 0.3 lock the door",
        "lock the door tomorrow",
        "a large latte with no sugar",
        "a large latte 0.3 no sugar",
    ],
)
def test_what_is_no_repair_is_not_acted_on(script):
    assert not decode(script).accepted


@pytest.mark.parametrize("pause", ["0", "0.2"])
@pytest.mark.parametrize(
    ("rule", "said"),
    [
        ("a latte [with] [sugar {extra}]", "a latte with {} no sugar"),
        ("a latte {drink} [[with] sugar {extra}]", "a latte {} no sugar"),
        ("a (latte | mocha) [with (milk | sugar) {extra}]", "a latte with {} no sugar"),
        ("a latte [with (milk {milk} | sugar {sugar})]", "a latte with milk {} no sugar"),
    ],
)
def test_with_no_sugar_never_adds_sugar(rule, said, pause):
    assert not decode(said.format(pause), jsgf(rule)).accepted
    assert not recognizer(jsgf(rule)).parse(said.format("" if pause == "0" else ",")).accepted


def test_a_reading_without_a_repair_wins():
    rules = jsgf("tea [no] sugar | tea | sugar | never mind")
    assert shown(decode("tea 0.2 no sugar", rules)) == "tea no sugar"
    assert shown(decode("never mind", rules)) == "never mind"


def test_a_repaired_and_a_fluent_reading_are_one_entry():
    hypotheses = decode("a small no large latte", n_best=20).hypotheses
    texts, scores = zip(*((each.text, each.score) for each in hypotheses), strict=True)
    assert len(set(texts)) == len(texts) == 20
    assert list(scores) == sorted(scores, reverse=True)


def test_a_correction_after_the_sentence_keeps_its_own_time():
    best = decode("a small latte 0.5 sorry large").best
    size, drink = best.spans
    assert best.slots == {"size": "large", "drink": "latte"}
    assert (size.start, size.end, drink.end) == pytest.approx((1.84, 2.16, 1.02), abs=0.011)
    assert [(pause.start, pause.end) for pause in best.pauses] == [(1.02, 1.52)]


def test_repairs_can_be_turned_off():
    for script in ("a small no large latte", "hello a large latte"):
        assert not decode(script, repairs=False).accepted
        assert not recognizer(ORDERS).decode(say(script), options=PAPER).best.skipped


def test_one_wrong_word_is_named_with_its_slot():
    result = decode("i want a large /L-UW-SH-EY/ with almond milk")
    assert (result.reason, result.doubt.word, result.doubt.slot) == (
        "doubtful-word",
        "latte",
        "drink",
    )


def test_garbage_takes_any_speech_or_none_and_a_tag_gives_its_times_and_phonemes():
    rules = jsgf("remind me <GARBAGE> {what} on (monday | friday) {day}")
    best = decode("remind me fish cake on friday", rules).best
    assert (best.text, best.slots) == (
        "remind me on friday",
        {"what": "F IH SH K EY K", "day": "friday"},
    )
    (skipped,), what = best.skipped, best.spans[0]
    assert (skipped.kind, skipped.start, skipped.end) == ("garbage", what.start, what.end)
    assert (what.start, what.end) == pytest.approx((0.94, 1.42), abs=0.06)
    assert decode("remind me on monday", rules).best.slots == {"day": "monday"}
    assert not decode("fish cake on monday", rules).accepted


def test_the_cost_of_an_interruption_is_no_misfit():
    script = "a /S-M-AO/ 0.08 large latte"
    with_cost, without = (decode(script, pause_evidence=each).best for each in (True, False))
    assert [each.kind for each in with_cost.skipped] == ["repair"]
    assert with_cost.match == pytest.approx(without.match, abs=1e-6)
