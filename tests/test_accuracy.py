"""Floors under accuracy, rejection and streams, on real recordings of the development parts."""

import itertools

import numpy as np
import pytest

from eval.conditions import in_noise, in_room
from eval.corpora import rooms
from eval.live.revisions import fed, standing
from eval.live.scenes import background, orders
from eval.tasks import TASKS, outcomes
from recognizer import Recognizer
from recognizer.audio import RATE, read_audio
from recognizer.manifest import read_references
from tests.live_audio import GRAMMAR

RECORDINGS = 36
BLURRED = "f74584de", "3d35ba8e", "2ca1aacd", "174bec6a", "ae25eb00", "8cdad489"  # dev orders


def spread(data, task, count=RECORDINGS):
    rows = read_references(TASKS[task].manifest(data, "dev"))
    return [rows[number * len(rows) // count] for number in range(count)]


@pytest.fixture(scope="module")
def barista(data):
    return TASKS["orders"].recognizer(data)


@pytest.fixture(scope="module")
def known(data, barista):
    return list(orders(barista, spread(data, "orders", 16)))


def streamed(recognizer, samples):
    return fed(recognizer, samples, itertools.repeat(777))


@pytest.mark.parametrize(
    ("model", "task", "first", "accepted"),
    [
        ("en", "orders", 34, 33),
        ("en-gmm", "orders", 32, 29),
        ("en", "calls", 28, 28),
        ("ja", "japanese", 26, 24),
        ("ja-gmm", "japanese", 5, 4),
    ],
)
def test_enough_recordings_are_right(data, model, task, first, accepted):
    """`first` have the right sentence first, and `accepted` are also accepted."""
    found = list(outcomes(TASKS[task].recognizer(data, model), spread(data, task), jobs=1))
    counts = sum(each.rank == 1 for each in found), sum(each.correct for each in found)
    assert counts[0] >= first and counts[1] >= accepted, counts


def test_speech_outside_the_grammar_is_rejected(data, barista, known):
    calls = [barista.decode(row.audio) for row in spread(data, "calls", 16)]
    digits = Recognizer("en/digits", barista.model)
    assert not any(r.accepted for r in calls + [digits.decode(order.samples) for order in known])


@pytest.mark.parametrize("grammar", ["ja/yesno", "en/digits"])
def test_kitchen_noise_is_rejected(data, grammar):
    noise, recognizer = read_audio(data / "barista/kitchen.flac"), Recognizer(grammar)
    stretches = noise[: 60 * RATE].reshape(20, -1)
    assert sum(recognizer.decode(each).accepted for each in stretches) <= 1


def test_many_orders_are_rejected_where_the_grammar_lacks_their_drink(data, barista, known):
    text, accepted = (data / TASKS["orders"].grammar).read_text("utf-8"), 0
    for order in known:
        drink = order.best.slots["coffeeDrink"].split()[-1]
        lacking = Recognizer(text.replace(drink, "tea"), barista.model)
        accepted += lacking.decode(order.samples).accepted
    assert len(known) >= 15 and accepted <= 2


@pytest.mark.parametrize("task", ["orders", "calls"])
def test_a_stream_ends_as_its_file_does(data, task):
    recognizer = TASKS[task].recognizer(data)
    for row in spread(data, task, 8):
        live = streamed(recognizer, np.pad(row.samples(), (0, 6 * RATE)))
        assert standing(live) == list(recognizer.decode_turns(row.audio))


def test_orders_stand_whole_after_a_long_pause_and_are_given_soon(barista, known):
    whole, waits = [], []
    for order in known:
        if (paused := order.paused_before("with", 2)) is not None:
            results = standing(streamed(barista, paused))
            whole.append([r.best and r.best.slots for r in results] == [order.best.slots])
        *_, last = streamed(barista, np.append(order.samples, background(order.samples, 2)))
        waits.append(last.decided - order.best.words[-1].end)
    assert len(whole) >= 10 and sum(whole) >= len(whole) - 1
    assert np.median(waits) <= 0.6


def test_orders_are_heard_over_fainter_talk(data, barista, known):
    talk = np.concatenate([row.samples() for row in read_references(data / "an4/train.tsv")[:6]])
    turns = (barista.decode_turns(order.over(talk, 15)) for order in known)
    found = ([turn.best.slots for turn in each if turn.best] for each in turns)
    assert sum(slots == [order.best.slots] for order, slots in zip(known, found, strict=True)) >= 13


@pytest.mark.parametrize("decibels", [0, 6, 9])
def test_a_softer_retraction_still_cancels(data, decibels):
    order, rest = np.split(read_audio(data.parent / "cases/no-wait.flac"), [round(4.2 * RATE)])
    results = streamed(Recognizer(GRAMMAR), np.append(order, rest * 10 ** (-decibels / 20)))
    assert [result.reason for result in standing(results)] == ["cancelled"]


def test_a_command_after_a_loud_noise_is_accepted(data):
    cases = data.parent / "cases"
    (result,) = Recognizer(cases / "home.gram").decode_turns(cases / "loud-start.flac")
    assert result.best.text == "set a timer for five minutes"


def test_a_last_word_in_noise_is_not_taken_for_a_retraction(data, barista):
    heard = in_noise(read_audio(data / "barista/kitchen.flac"), 6)
    slots = {"coffeeDrink": "coffee", "numberOfShots": "single shot", "milkAmount": "milk"}
    slots["sugarAmount"] = "a bit of sugar"
    rows = read_references(TASKS["orders"].manifest(data, "dev"))
    [row] = (row for row in rows if row.slots == slots)
    assert barista.decode(heard(row)).best.slots == slots


def test_words_that_a_room_blurs_are_not_left_out(data, barista):
    """Without the gain for each phoneme, each of these gets a shorter order."""
    heard, rows = (
        in_room(rooms(data, "dev")),
        read_references(TASKS["orders"].manifest(data, "dev")),
    )
    blurred = [row for row in rows if row.audio.stem in BLURRED]
    firsts = [barista.decode(heard(row)).hypotheses[0].slots == row.slots for row in blurred]
    assert len(firsts) == len(BLURRED) and sum(firsts) >= len(BLURRED) - 2


def test_a_value_that_the_grammar_lacks_is_not_skipped_as_a_cut_off_word(data, barista):
    """The word "large" begins like "latte", which may stand there too."""
    text = (data / TASKS["orders"].grammar).read_text("utf-8").replace("large", "lounge")
    rows = read_references(TASKS["orders"].manifest(data, "dev"))
    large = [
        r for r in rows if r.slots.get("size") == "large" and "light" in r.slots.get("roast", "")
    ]
    results = list(map(Recognizer(text, barista.model).decode, (row.audio for row in large)))
    assert len(results) >= 4 and not any(r.accepted and r.best.skipped for r in results)
