import random
import re

import pytest

from recognizer.pronunciation import Lexicon
from recognizer.pronunciation.english import numeral_readings
from recognizer.runtime.shipped import LEXICON

ENGLISH = Lexicon("en-US")


def spoken(word):
    return [" ".join(variant) for variant in ENGLISH.pronounce(word)]


def test_binary_search_agrees_with_reading_the_whole_dictionary():
    entries = {}
    for line in (LEXICON / "cmudict.dict").read_text().splitlines():
        word, phonemes = line.split(" #")[0].split(" ", 1)
        entries.setdefault(word.split("(")[0], []).append(phonemes)
    words = list(entries)
    assert words == sorted(words)
    for word in [words[0], words[-1], "aalborg", *random.Random(0).sample(words, 1000)]:
        assert spoken(word) == list(dict.fromkeys(re.sub(r"\d", "", p) for p in entries[word]))


@pytest.mark.parametrize(
    ("word", "phonemes"),
    [
        ("ＴＨＲＥＥ", "TH R IY"),
        ("don’t", "D OW N T"),
        ("“three,”", "TH R IY"),
        ("café", "K AH F EY"),
        ("one three", "W AH N TH R IY"),
        ("soy_milk", "S OY M IH L K"),
        ("7-up", "S EH V AH N AH P"),
        ("rubout's", "R AH B AW T S"),
        ("mocha's", "M OW K AH Z"),
        ("sandwich's", "S AE N D W IH CH IH Z"),
        ("3rd", "TH ER D"),
    ],
)
def test_words_made_from_known_words(word, phonemes):
    assert spoken(word)[0] == phonemes


@pytest.mark.parametrize("word", ["", "🍳", "zzzzq", "soy-zzzzq", "$a", "a:2", "会議", "a-" * 999])
def test_nothing_is_made_up(word):
    assert spoken(word) == []


@pytest.mark.parametrize(
    ("numeral", "reading"),
    [
        ("0", "oh"),
        ("25", "twenty five"),
        ("137", "one hundred thirty seven"),
        ("137", "a hundred and thirty seven"),
        ("137", "one thirty seven"),
        ("137", "one three seven"),
        ("007", "oh oh seven"),
        ("1905", "nineteen oh five"),
        ("1200", "twelve hundred"),
        ("2,000,015", "two million and fifteen"),
        ("-2.50", "minus two point five zero"),
        (".5", "point five"),
        ("20th", "twentieth"),
        ("112th", "one hundred twelfth"),
    ],
)
def test_numerals(numeral, reading):
    assert reading in numeral_readings(numeral)
    assert spoken(reading)[0] in spoken(numeral)


def test_the_t_of_forty_may_be_flapped_but_not_that_of_fourteen():
    assert "F AO R D IY" in map(" ".join, Lexicon("en").pronounce("forty"))
    assert all("T" in variant for variant in Lexicon("en").pronounce("fourteen"))


def test_the_l_of_almond_may_be_sounded():
    said = [" ".join(variant) for variant in Lexicon("en").pronounce("almond")]
    assert said == ["AA M AH N D", "AA L M AH N D"]
