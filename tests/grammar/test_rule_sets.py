"""The shipped rules for digits, numbers, dates, times and yes/no, and the English family."""

import calendar
import datetime
import functools
import itertools
import random
import re

import networkx
import pytest
from num2words import num2words

from recognizer.grammar import Reference, check_grammar, load_grammar, trim
from recognizer.pronunciation import japanese
from recognizer.pronunciation.lexicon import Lexicon
from recognizer.pronunciation.phonemes import heard
from recognizer.text.parser import TextParser

LIBRARIES = [
    f"{language}/{name}"
    for language in ("en", "ja")
    for name in ("digits", "numbers", "dates", "times", "yesno")
]
FAMILY = ["en/pause", "en/emphasis", "en/turn"]
_RNG = random.Random(0)
NUMBERS = [*range(1101), *(_RNG.randrange(10 ** _RNG.randint(4, 12)) for _ in range(150))]
LEAP_YEAR = [datetime.date(2028, 1, 1) + datetime.timedelta(days) for days in range(366)]


@functools.cache
def parser(name, start=None):
    return TextParser(load_grammar(name, start))


@functools.cache
def lexicon(name):
    grammar = load_grammar(name)
    return Lexicon(grammar.language, entries=grammar.pronunciations)


def value(name, text, start=None):
    parse = parser(name, start).parse(text)
    assert parse.accepted, text
    (only,) = parse.slots.values()
    return only


def english(number, to="cardinal"):
    return re.sub("[-,]", " ", num2words(number, to=to))


def kanji(number):
    return num2words(number, lang="ja")


def sounds(name, text, start=None):
    """Every way in which a rule set says a text."""
    words = parser(name, start).parse(text).tree.words()
    ways = itertools.product(*map(lexicon(name).pronounce, words))
    return {heard(itertools.chain(*way)) for way in ways}


@pytest.mark.parametrize("name", LIBRARIES + FAMILY)
def test_a_set_has_no_fault_no_guessed_word_and_no_recursion_but_loops(name):
    grammar, faults = check_grammar(name)
    assert faults == []
    assert [word.text for word in grammar.words() if not lexicon(name).pronounce(word.text)] == []
    uses = networkx.DiGraph(
        (rule.name, symbol.name)
        for rule in trim(grammar).rules.values()
        for alternative in rule.alternatives
        for index, symbol in enumerate(alternative.symbols)
        if isinstance(symbol, Reference) and (index, symbol.name) != (0, rule.name)
    )
    assert networkx.is_directed_acyclic_graph(uses)


def test_english_numbers():
    for number in NUMBERS:
        assert value("en/numbers", english(number), "number") == number
    for number in range(1, 100):
        assert value("en/numbers", english(number, "ordinal")) == number


def test_only_a_whole_answer_is_said_in_groups():
    assert value("en/numbers", "five twenty") == 520
    assert not parser("en/numbers", "number").parse("five twenty").accepted


def test_japanese_numbers_and_their_sounds():
    for number in NUMBERS[1:]:
        assert value("ja/numbers", kanji(number), "number") == number
        reading = num2words(number, lang="ja", reading=True)
        assert heard(japanese.read(reading)[0]) in sounds("ja/numbers", kanji(number), "number")


@pytest.mark.parametrize("counter", ["個", "本", "回", "枚", "人", "円", "時間", "分", "秒"])
def test_japanese_counters(counter):
    for number in range(1, 100):
        assert value("ja/numbers", kanji(number) + counter) == number


@pytest.mark.parametrize(
    ("name", "counter", "numbers"),
    [("ja/numbers", counter, range(1, 32)) for counter in ["個", "本", "回", "人", "円", "時間"]]
    + [("ja/times", "時", range(1, 25))],
)
def test_counters_sound_as_open_jtalk_reads_them(name, counter, numbers):
    pyopenjtalk = pytest.importorskip("pyopenjtalk")
    for number in numbers:
        reading = pyopenjtalk.g2p(f"{number}{counter}", kana=True)
        assert heard(japanese.read(reading)[0]) in sounds(name, kanji(number) + counter), reading


@pytest.mark.parametrize(
    ("name", "text", "right", "wrong"),
    [
        ("ja/numbers", "三百", "さんびゃく", "さんひゃく"),
        ("ja/numbers", "八千", "はっせん", "はちせん"),
        ("ja/numbers", "二十一分", "にじゅういっぷん", "にじゅういちふん"),
        ("ja/numbers", "二十二人", "にじゅうににん", "にじゅうふたり"),
        ("ja/numbers", "一点五", "いってんご", "いちてんご"),
        ("ja/dates", "四月一日", "しがつついたち", "よんがつついたち"),
        ("ja/dates", "九月二十日", "くがつはつか", "くがつにじゅうにち"),
        ("ja/dates", "二十四日", "にじゅうよっか", "にじゅうよんにち"),
        ("ja/times", "四時三十分", "よじさんじゅっぷん", "よんじさんじゅっぷん"),
    ],
)
def test_sound_changes(name, text, right, wrong):
    assert heard(japanese.read(right)[0]) in sounds(name, text)
    assert heard(japanese.read(wrong)[0]) not in sounds(name, text)


def test_every_day_of_a_leap_year():
    for date in LEAP_YEAR:
        month, day = f"{date:%B}", english(date.day, "ordinal")
        assert value("en/dates", f"{month} {day}") == f"{date:--%m-%d}"
        assert value("en/dates", f"the {day} of {month} twenty twenty eight") == str(date)
        assert value("ja/dates", f"{kanji(date.month)}月{kanji(date.day)}日") == f"{date:--%m-%d}"


def test_only_leap_years_have_a_leap_day():
    for year in range(1900, 2100):
        for name, text in [
            ("en/dates", f"february twenty ninth {english(year, 'year')}"),
            ("ja/dates", f"{kanji(year)}年二月二十九日"),
        ]:
            slots = parser(name).parse(text).slots
            assert slots == ({"date": f"{year}-02-29"} if calendar.isleap(year) else {})


def test_every_year():
    for year in range(1900, 2100):
        assert value("en/dates", english(year, "year"), "year") == year
        assert value("ja/dates", f"{kanji(year)}年五月三日") == f"{year}-05-03"


def test_times_round_the_clock():
    for minutes in range(1, 24 * 60, 7):
        time = datetime.time(*divmod(minutes, 60))
        hour, minute = int(f"{time:%I}"), time.minute
        past = "oh " * (minute < 10) + english(minute) if minute else "o'clock"
        english_half, japanese_half = ("a.m.", "午前") if time.hour < 12 else ("p.m.", "午後")
        fun = f"{kanji(minute)}分" if minute else ""
        assert value("en/times", f"{english(hour)} {past} {english_half}") == f"{time:%H:%M}"
        assert value("en/times", f"{english(hour)} {past}") == f"{hour}:{minute:02}?"
        assert (
            value("ja/times", f"{japanese_half}{kanji(time.hour % 12)}時{fun}") == f"{time:%H:%M}"
        )


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("en/digits", "oh one double five", "0155"),
        ("ja/digits", "〇三の一二", "0312"),
        ("en/numbers", "a hundred and five", 105),
        ("en/numbers", "fifteen hundred", 1500),
        ("en/numbers", "minus a thousand", -1000),
        ("en/numbers", "minus two point oh five", -2.05),
        ("en/numbers", "two and a half", 2.5),
        ("ja/numbers", "マイナス十点五", -10.5),
        ("ja/numbers", "七つ", 7),
        ("ja/numbers", "三番目", 3),
        ("ja/numbers", "一万二千円", 12000),
        ("en/dates", "the fifth", "---05"),
        ("en/dates", "next friday", "next friday"),
        ("ja/dates", "来週の金曜日", "next friday"),
        ("ja/dates", "金曜", "friday"),
        ("en/times", "a quarter to one", "12:45?"),
        ("en/times", "ten to twelve in the morning", "11:50"),
        ("en/times", "twelve minutes past two at night", "02:12"),
        ("en/times", "eleven at night", "23:00"),
        ("en/times", "five to midnight", "23:55"),
        ("en/times", "noon", "12:00"),
        ("en/times", "nineteen thirty", "19:30"),
        ("en/times", "oh seven hundred hours", "07:00"),
        ("ja/times", "七時半", "7:30?"),
        ("ja/times", "夜の十二時", "00:00"),
        ("ja/times", "十三時五分前", "12:55"),
        ("ja/times", "正午", "12:00"),
        ("en/yesno", "of course", "yes"),
        ("en/yesno", "of course not", "no"),
        ("ja/yesno", "はい結構です", "yes"),
        ("ja/yesno", "いいえ結構です", "no"),
    ],
)
def test_values(name, text, expected):
    assert value(name, text) == expected


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("en/numbers", "twenty thirty"),
        ("en/numbers", "one thousand two million"),
        ("en/dates", "april thirty first"),
        ("en/dates", "february twenty ninth nineteen hundred"),
        ("en/times", "seven sixty"),
        ("ja/numbers", "一万二万"),
        ("ja/dates", "二月三十日"),
        ("ja/times", "七時六十分"),
        ("ja/yesno", "結構です"),
    ],
)
def test_what_has_no_value_is_rejected(name, text):
    assert not parser(name).parse(text).accepted


@pytest.mark.parametrize(
    ("text", "slot"),
    [
        ("import <en.numbers.*>; public <s> = timer for <number> minutes;", "number"),
        ("import <en.numbers.number>; public <s> = timer for <number> {wait} minutes;", "wait"),
        ("public <s> = timer for <en.numbers.number> {wait:number} minutes;", "wait"),
        (
            "(:include en/numbers en/times) (<s> <--> (timer for (:slot wait <number>) minutes))",
            "wait",
        ),
    ],
)
def test_a_library_fills_its_own_slot_or_else_the_authors(load, text, slot):
    assert TextParser(load(text)).parse("timer for twenty five minutes").slots == {slot: 25}


def test_japanese_libraries_bring_their_readings_to_jsgf(load):
    grammar = load(
        "import <ja.times.*>; import <ja.dates.*>;"
        "public <s> = <date> の <time> {from} から <time> {to} まで;"
    )
    parse = TextParser(grammar).parse("明日の午前九時から十七時半まで")
    assert parse.slots == {"date": "tomorrow", "from": "09:00", "to": "17:30"}
    assert (grammar.language, grammar.pronunciations["九時"]) == ("ja", (("くじ",),))


@pytest.mark.parametrize(
    ("text", "sets", "filled"),
    [
        (
            "hello I'd like to book a table for four <pause> on friday at seven thirty p.m. please",
            FAMILY,
            {"intent": "book", "guests": 4, "date": "friday", "time": "19:30"},
        ),
        (
            "could I change my reservation under Garcia to the fifth of march at noon",
            FAMILY,
            {"intent": "change", "name": "Garcia", "date": "--03-05", "time": "12:00"},
        ),
        (
            "my number is five five five oh one two three",
            FAMILY,
            {"intent": "inform", "telephone": "5550123"},
        ),
        ("no thanks", FAMILY, {"answer": "no"}),
        (
            "I have a booking for friday but can we move it to sunday at six",
            FAMILY,
            {"intent": "change", "old": {"date": "friday"}, "date": "sunday", "time": "6:00?"},
        ),
        ("we're running about half an hour late", FAMILY, {"intent": "late", "delay": 30}),
        (
            "it's my sister's birthday, can you fit us in tonight",
            FAMILY,
            {"intent": "availability", "occasion": "birthday", "date": "today"},
        ),
        ("my uncle has lost his coat", FAMILY, {"intent": "other"}),
        ("I was wondering if you take cash", FAMILY, {"intent": "policy", "topic": "cash"}),
        (
            "do you have a table for two you know on the terrace",
            ["en/emphasis"],
            {"intent": "availability", "guests": 2, "seating": "outside"},
        ),
        ("by the window", ["en/turn"], {"seating": "window"}),
    ],
)
def test_the_english_family(text, sets, filled):
    parses = {name: parser(name).parse(text) for name in FAMILY}
    accepted = {name: parse.slots for name, parse in parses.items() if parse.accepted}
    assert accepted == dict.fromkeys(sets, filled)
