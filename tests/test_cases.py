"""Repairs and asides that were never made, and answers that were, on the recordings of `cases`."""

import functools

import pytest

from recognizer import Options, Recognizer
from recognizer.audio import read_audio
from recognizer.server import Service


@pytest.fixture(scope="module")
def turns(data):
    cases = data.parent / "cases"

    @functools.cache
    def recognizer(grammar, spot):
        source = cases / grammar if "." in grammar else grammar
        return Recognizer(source, options=Options(spot=spot))

    def decode(grammar, audio, spot=False):
        return [turn.best for turn in recognizer(grammar, spot).decode_turns(cases / audio)]

    return decode


@pytest.mark.parametrize(
    ("grammar", "audio"),
    [
        ("home-assistant.gram", "dont-tv.flac"),
        ("home-assistant.gram", "never-heater.flac"),
        ("rate.gram", "rate-three.flac"),
        ("year.gram", "year.flac"),
    ],
)
def test_a_word_is_not_skipped_as_a_repair_or_an_aside(turns, grammar, audio):
    assert turns(grammar, audio) == [None]


@pytest.mark.parametrize(
    ("grammar", "audio", "slots"),
    [
        ("en/yesno", "uh-huh.flac", {"answer": "yes"}),
        ("letter.gram", "c-for-charlie.flac", {"spelling": "c"}),
    ],
)
def test_a_library_takes_what_is_said(turns, grammar, audio, slots):
    assert [best.slots for best in turns(grammar, audio)] == [slots]


def test_an_ordinary_word_is_spotted(turns):
    assert [best.text for best in turns("spot.gram", "potato.flac", spot=True)] == ["potato"]


def test_a_slot_holds_words_that_the_grammar_lacks(turns):
    assert [best.slots for best in turns("shopping.gram", "add-milk.flac")] == [{"item": "milk"}]


def test_a_first_word_before_garbage_is_judged_as_any_word(turns):
    assert [best.text for best in turns("alpha.gram", "alpha-talk.flac")] == ["alpha"]


def test_a_transcript_has_digits_and_one_command(data):
    cases, log = data.parent / "cases", []
    service = Service(Recognizer(cases / "home.gram"), log.append)
    texts = [service.transcript(read_audio(cases / f"{n}.flac")).text for n in ("percent", "two")]
    assert texts[0].endswith(" to 100 percent")
    assert texts[1] == ""
    assert log[1].startswith("rejected: unknown-speech")
