import itertools
import random

import pytest
from num2words import num2words

from recognizer.grammar.generation import random_sentences
from recognizer.grammar.meaning.numbers import to_number
from recognizer.grammar.printers import PRINTERS
from recognizer.grammar.writing import write_grammar
from recognizer.pronunciation.vocabulary import pronunciations_of
from recognizer.text.parser import TextParser

RANGES = [
    (0, 100),
    (1, 250),
    (7, 7),
    (-20, 45),
    (-9, -3),
    (95, 2113),
    (19_999, 345_060),
    (1, 10**6),
]


def ranged(load, low, high, language="en"):
    return load(f"#JSGF V1.0 UTF-8 {language};\npublic <s> = ({low}..{high}) {{n}};")


@pytest.mark.parametrize("language", ["en", "ja"])
@pytest.mark.parametrize(("low", "high"), RANGES)
def test_a_range_has_its_numbers_and_no_others(load, language, low, high):
    grammar = ranged(load, low, high, language)
    parser, rng = TextParser(grammar), random.Random(0)
    edges = [n + step for n in (low, high, 0, 100, 1000, 10_000, 100_000) for step in (-1, 0, 1)]
    for number in {*edges, *(rng.randint(low, high) for _ in range(30))}:
        text = num2words(number, lang=language).replace(",", "")
        assert parser.parse(text).slots == ({"n": number} if low <= number <= high else {}), text
    for sentence in itertools.islice(random_sentences(grammar, 0), 300):
        assert low <= to_number(" ".join(word.text for word in sentence)) <= high
    assert len(grammar.rules) < 100


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("a hundred and five", 105),
        ("hundred five", 105),
        ("one oh five", 105),
        ("two fifty", 250),
        ("one three seven", 137),
        ("fifteen hundred", 1500),
        ("nineteen sixty five", 1965),
        ("a thousand and one", 1001),
        ("a hundred thousand", 100_000),
        ("a million", 10**6),
    ],
)
def test_the_usual_ways_to_say_a_number(load, text, number):
    assert TextParser(ranged(load, 1, "1,000,000")).parse(text).slots == {"n": number}


@pytest.mark.parametrize(
    "rules",
    [
        "public <s> = ((0..100,5) percent) {n};",
        "(<s> <--> ((:slot n (100..0)) percent))",
        "#ABNF 1.0;\nlanguage en; root $s; $s = $t percent {out.n=rules.t}; $t = (0..100);",
        '<grammar version="1.0" xml:lang="en" root="s"><rule id="s">'
        "<item>(0..100)</item><tag>n</tag> percent</rule></grammar>",
    ],
)
def test_every_notation_has_ranges_and_converts_them(load, rules):
    grammar = load(rules)
    for each in grammar, *(load(write_grammar(grammar, notation)) for notation in PRINTERS):
        assert TextParser(each).parse("forty five percent").slots == {"n": 45}
        assert TextParser(each).parse("forty six percent").accepted == (",5" not in rules)


def test_japanese_is_known_by_its_words_and_has_readings(load):
    grammar = load("public <s> = (1..1000) {n} です;")
    assert TextParser(grammar).parse("さんびゃくにじゅうです").slots == {"n": 320}
    assert "三百" in grammar.pronunciations and "三百" in pronunciations_of(grammar)


def test_a_range_that_cannot_be_said_is_an_error(faults):
    assert "too large" in faults("public <s> = (1..99999999999999999999,2);")[0].message
    assert "for 'de'" in faults("#JSGF V1.0 UTF-8 de; public <s> = (1..99999);")[0].message


@pytest.mark.parametrize(
    "text",
    ["15..25,0.5", "15.5..20", "0..100, 5", "1 .. 5", "1...5", "1…5", "0..9,0", "a..z", "1.."],
)
def test_a_malformed_range_is_no_word(faults, text):
    (fault,) = faults(f"public <s> = to ({text}) {{t}};")
    assert (fault.severity, "no range of whole numbers" in fault.message) == ("error", True)


def test_halves_are_written_as_the_fix_says(load):
    grammar = load("public <s> = wait... ((15..25) [point five]) {t:number};")
    assert TextParser(grammar).parse("wait twenty point five").slots == {"t": 20.5}


def test_a_step_of_hundreds_is_not_taken_for_thousands(load):
    steps, thousands = (TextParser(ranged(load, 0, high)) for high in ("500,100", "9,999"))
    assert [steps.parse(text).slots for text in ("300", "301")] == [{"n": 300}, {}]
    assert thousands.parse("301").slots == {"n": 301}
