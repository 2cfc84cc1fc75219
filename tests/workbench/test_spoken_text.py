"""Typed text is judged as its speech would be."""

import pytest

from recognizer import TextParser, load_grammar
from recognizer.pronunciation import kanji

KEYPAD = "#ABNF 1.0;\nmode dtmf; root $r; $r = [star] (1 | 2 | 4)<1-> #;"


def parse(write, rules, text):
    return TextParser(load_grammar(write("g", rules))).parse(text)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("row 5", "row five"),
        ("room 137 please", "room one thirty seven please"),
        ("1,000 or 1000", "a thousand or 1,000"),
        ("pin 42", "pin four two"),
        ("the 21st", "the twenty-first"),
        ("-2.5 or .5", "minus two point five or point five"),
        ("at 7:05pm", "at seven oh five p m"),
        ("at 7:00", "at seven o'clock"),
        ("$5.50", "five dollars and fifty cents"),
        ("50%", "fifty percent"),
        ("desk #2", "desk number two"),
        ("bed & breakfast", "bed and breakfast"),
        ('"washer/dryer"', "washer dryer"),
        ("温度 を 25 度 に", "温度 を 二十 五 度 に"),
        ("25度", "二十五度"),
        ("300 えん", "さん びゃく えん"),
    ],
)
def test_either_spelling_matches_the_other(write, one, other):
    assert parse(write, f"public <r> = {one};", other).accepted
    assert parse(write, f"public <r> = {other};", one.strip('"')).accepted


@pytest.mark.parametrize(
    ("rule", "text"),
    [
        ("five", "-5"),
        ("five", ".5"),
        ("five", "55"),
        ("-5", "5"),
        ("twenty", "25"),
        ("十 五", "25"),
    ],
)
def test_another_number_is_rejected(write, rule, text):
    assert not parse(write, f"public <r> = {rule};", text).accepted


def test_a_rejection_stops_before_the_numeral(write):
    found = parse(write, "public <r> = row twenty one;", "row 25")
    assert (found.read, found.rest, found.expected) == ("row", "25", ("twenty",))


@pytest.mark.parametrize(
    ("language", "text", "number"),
    [("en", "1,965", 1965), ("en", "120", 120), ("ja", "２５", 25), ("ja", "30800", 30800)],
)
def test_the_shipped_numbers_take_numerals(write, language, text, number):
    rules = f"import <{language}.numbers.*>; public <r> = <number> {{n}};"
    assert parse(write, rules, text).slots == {"n": number}


@pytest.mark.parametrize(
    ("grammar", "text", "slots"),
    [
        ("en/times", "7:30 pm", {"time": "19:30"}),
        ("en/dates", "March 5, 2027", {"date": "2027-03-05"}),
        ("ja/times", "午後7:05", {"time": "19:05"}),
        ("ja/dates", "3月5日", {"date": "--03-05"}),
    ],
)
def test_times_and_dates_as_they_are_typed(grammar, text, slots):
    assert TextParser(load_grammar(grammar)).parse(text).slots == slots


def test_japanese_signs_are_read(write):
    assert parse(write, "public <r> = 二十 度 と 五 パーセント;", "20℃と5%").accepted


def test_a_numeral_is_not_left_to_garbage(write):
    assert parse(write, "public <r> = <GARBAGE> [five {n}];", "row 5").slots == {"n": "five"}


@pytest.mark.skipif(not kanji.open_jtalk(), reason="needs the extra ja")
def test_a_counter_changes_the_sound_of_its_numeral(write):
    assert parse(write, "public <r> = さんぼん ください;", "3本ください").accepted
    assert parse(write, "public <r> = にじゅう ご ど;", "25度").accepted


def test_keys_need_no_spaces_and_have_names(write, run):
    assert parse(write, KEYPAD, "*42#").accepted
    assert parse(write, KEYPAD, "four two pound").accepted
    assert not parse(write, KEYPAD, "43#").accepted
    assert "0 errors, 0 warnings" in run("check", "g").stdout
