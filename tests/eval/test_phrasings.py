import itertools
import re

import pytest

from eval.libraries.scoring import phrasings, read
from recognizer.grammar import load_grammar
from recognizer.grammar.generation import random_sentences
from recognizer.pronunciation.lexicon import Lexicon
from recognizer.text.parser import TextParser

DEV = phrasings("dev")
# Each is also a way to write or say the value that it gets: uu, 23個 and エー.
TWO_READINGS = {"double u", "二三個", "ええ"}
VALUES = {
    "dates": r"\d{4}(-\d\d){1,2}|--(\d\d)?-\d\d|in \d+ days|day \d+ of next month|[a-z ]+",
    "times": r"\d\d:\d\d|\d\d?:\d\d\?",
    "numbers": r"-?[\d.e+-]+",
    "money": r"\{'amount': [\d.e+-]+, 'currency': (None|'[A-Z]{3}')\}",
    "spelling": r"[a-z\d' ._ぁ-ん-]+",
}


def test_the_parts_are_whole_and_share_nothing():
    test = phrasings("test")
    assert len(DEV) == len(test) == 12
    for library, dev in DEV.items():
        assert len({each.text for each in dev + test[library]}) == 100
        assert sum(each.kind == "answer" for each in dev + test[library]) == 80


@pytest.mark.parametrize("library", DEV)
def test_a_library_reads_its_answers(library):
    readings = read(library, [each for each in DEV[library] if each.kind == "answer"])
    assert sum(each.outcome == "right" for each in readings) >= 38
    assert {each.phrasing.text for each in readings if each.outcome == "wrong"} <= TWO_READINGS


@pytest.mark.parametrize("library", DEV)
def test_a_library_falls_for_no_trap(library):
    readings = read(library, DEV[library])
    assert {each.phrasing.text for each in readings if each.outcome == "wrong"} <= TWO_READINGS


@pytest.mark.parametrize("library", DEV)
def test_no_word_is_guessed(library):
    grammar = load_grammar(library)
    lexicon = Lexicon(grammar.language, entries=grammar.pronunciations)
    assert [word.text for word in grammar.words() if not lexicon.pronounce(word.text)] == []


@pytest.mark.parametrize("library", [name for name in DEV if name[3:] in VALUES])
def test_every_whole_answer_has_one_value(library):
    grammar = load_grammar(library, f"{library[3:].removesuffix('s')}-answer")
    parser = TextParser(grammar)
    for sentence in itertools.islice(random_sentences(grammar, 0), 200):
        (value,) = parser.parse_words(sentence).slots.values()
        assert re.fullmatch(VALUES[library[3:]], str(value)), sentence


@pytest.mark.parametrize(
    ("library", "text", "intent", "slots"),
    [
        ("en/times", "seven thirty", "time", {"time": "7:30?"}),
        ("en/times", "at seven tonight", "time-answer", {"time": "19:00"}),
        ("en/numbers", "seven", "number", {"number": 7}),
        ("en/numbers", "two and a half million", "decimal", {"number": 2_500_000}),
        ("en/numbers", "one two five", None, {}),
        ("en/dates", "march", "month", {"month": 3}),
        ("en/dates", "three five nineteen ninety", None, {}),
        ("en/dates", "april thirty one", None, {}),
        ("en/dates", "march twenty eighty", None, {}),
        (
            "en/money",
            "ten dollars and no cents",
            "money",
            {"money": {"amount": 10, "currency": "USD"}},
        ),
        ("en/spelling", "a four charlie", "spelling", {"spelling": "a4c"}),
        ("en/spelling", "a for charlie", None, {}),
        ("ja/dates", "平成三十一年四月三十日", "date", {"date": "2019-04-30"}),
        ("ja/numbers", "二十一歳です", "number-answer", {"number": 21}),
    ],
)
def test_plain_answers_keep_their_intent_and_doubtful_ones_are_refused(
    library, text, intent, slots
):
    parse = TextParser(load_grammar(library)).parse(text)
    assert (parse.intent, parse.slots) == (intent, slots)
