"""Typed text with fillers, asides and repairs."""

import random

import pytest

from recognizer import Options, TextParser, load_grammar
from recognizer.disfluency.typed import SpontaneousParser
from tests.references import grammar_of

ORDERS = load_grammar("""#JSGF V1.0 UTF-8 en;
grammar orders;
public <order> = [i want] a <size> <drink> [with <extra>] | lock the door | dial <digit>+ {number};
<size> = (small | large | twelve ounce | sixteen ounce) {size};
<drink> = (latte | mocha | flat white) {drink};
<extra> = (soy milk | almond milk | sugar) {extra};
<digit> = one | two | five;
""")
TICKETS = load_grammar("""#JSGF V1.0 UTF-8 ja;
grammar tickets;
public <ticket> = (とうきょう | きょうと | なら) {to} まで (いちまい | にまい) {count} [ください];
""")
ITEMS = load_grammar("""#JSGF V1.0 UTF-8 en;
grammar items;
public <order> = [give me] <item> ([and] <item>)*;
<item> = ((a | two | three) {count} [(small | large) {size}] <food> {food} <top>*) {items[]:object};
<food> = burger | burgers | coke | cokes | sprite | sprites | fries;
<top> = (no | with) (bacon | onions) {tops[]};
""")


def parse(text, grammar=ORDERS, **options):
    return SpontaneousParser(TextParser(grammar), Options(**options)).parse(text)


def shown(parsed):
    return " | ".join([" ".join(parsed.tree.words()), *(f"{k}: {t}" for k, t in parsed.skipped)])


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("Um, a large, uh, latte", "a large latte"),
        ("Hi, a large latte please", "a large latte | aside: hi | aside: please"),
        ("okay so a large latte, thank you", "a large latte | aside: okay so | aside: thank you"),
        ("a let me see large latte", "a large latte | aside: let me see"),
        ("a, a large, large latte", "a large latte | repair: a | repair: large"),
        ("a large la- latte", "a large latte | repair: la-"),
        ("a large l-l-latte", "a large latte | repair: l- l-"),
        ("a large mo- latte", "a large latte | repair: mo-"),
        ("a sm- I mean a large latte", "a large latte | repair: a sm- i mean"),
        ("I want a, I want a small mocha", "i want a small mocha | repair: i want a"),
        ("I want a... lock the door", "lock the door | repair: i want a"),
        ("A small, no, a large latte.", "a large latte | repair: a small no"),
        ("a small no large latte", "a large latte | repair: small no"),
        ("a small, large latte", "a large latte | repair: small"),
        ("a small -- large latte", "a large latte | repair: small"),
        ("a small… large latte", "a large latte | repair: small"),
        ("a small uh large latte", "a large latte | repair: small"),
        ("a 12 ounce, no, 16 ounce mocha", "a sixteen ounce mocha | repair: twelve ounce no"),
        (
            "a small latte with soy milk. Sorry, almond milk",
            "a small latte with almond milk | repair: soy milk sorry",
        ),
        (
            "a small latte with sugar, make that large, thanks",
            "a large latte with sugar | repair: small | repair: make that | aside: thanks",
        ),
        ("a small latte, no, lock the door", "lock the door | repair: a small latte no"),
        ("dial five, five", "dial five five"),
        ("dial one two, no, five", "dial one five | repair: two no"),
    ],
)
def test_english_parses_to_what_was_meant(text, meant):
    assert shown(parse(text)) == meant


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("えーとならまでえっとにまい", "なら まで にまい"),
        (
            "こんにちは、ならまでにまいお願いします",
            "なら まで にまい | aside: こんにちは | aside: お願いします",
        ),
        ("ならまで、ならまでにまい", "なら まで にまい | repair: ならまで"),
        ("ならまでいち-にまい", "なら まで にまい | repair: いち-"),
        ("トウ- ならまでにまい", "なら まで にまい | repair: トウ-"),
        ("きょうとじゃなくてならまでにまい", "なら まで にまい | repair: きょうとじゃなくて"),
        ("きょうと、ならまでにまい", "なら まで にまい | repair: きょうと"),
        ("ならまでいちまい、ちがう、にまい", "なら まで にまい | repair: いちまい違う"),
        ("eeto kyouto janakute nara made nimai", "なら まで にまい | repair: きょうとじゃなくて"),
    ],
)
def test_japanese_parses_to_what_was_meant(text, meant):
    assert shown(parse(text, TICKETS)) == meant


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("a large latte, never mind", "cancelled"),
        ("a large... forget it, thanks", "cancelled"),
        ("lock the door, no", "cancelled"),
        ("um, a large", "incomplete"),
        ("", "no-speech"),
        ("a small large latte", "unknown-speech"),
        ("a-small-large-door", "unknown-speech"),
        ("don't lock the door", "unknown-speech"),
        ("don't- lock the door", "unknown-speech"),
        ("don't, no, lock the door", "unknown-speech"),
        ("a large la latte", "unknown-speech"),
        ("a large hello latte", "unknown-speech"),
        ("a large thanks latte", "unknown-speech"),
        ("a large latte with no sugar", "unknown-speech"),
        ("a large latte, no sugar", "unknown-speech"),
        ("a large latte, a small mocha", "unknown-speech"),
    ],
)
def test_a_rejection_has_its_reason(text, reason):
    assert (parse(text).accepted, parse(text).reason) == (False, reason)


def test_japanese_is_cancelled_and_needs_a_pause_to_be_corrected():
    assert parse("ならまで、やっぱりやめます", TICKETS).reason == "cancelled"
    assert parse("きょうとならまでにまい", TICKETS).reason == "unknown-speech"


def test_a_rejection_points_past_the_asides():
    parsed = parse("hello um a large lattee")
    assert (parsed.read, parsed.rest) == ("hello um a large", "lattee")
    assert "latte" in parsed.expected


def test_the_grammars_own_use_of_a_word_comes_first():
    grammar = grammar_of(S="tea no sugar | tea sugar | tea | sugar | never mind")
    assert shown(parse("um tea no sugar", grammar)) == "tea no sugar"
    assert shown(parse("okay never mind", grammar)) == "never mind | aside: okay"


def test_garbage_keeps_its_words_beside_a_repair():
    rules = "public <s> = (call | text) {how} bob <GARBAGE> {note};"
    parsed = parse("call, no, text Bob hurry Home", load_grammar(f"#JSGF V1.0; grammar g; {rules}"))
    assert parsed.slots == {"how": "text", "note": "hurry Home"}


def test_options_turn_each_part_off():
    assert parse("um a large latte", repairs=False).accepted
    assert not parse("um a large latte", fillers=False).accepted
    assert not parse("a, a large latte", repairs=False).accepted
    assert not parse("a large latte please", repairs=False).accepted
    assert parse("a large latte never mind", repairs=False).reason == "unknown-speech"


def test_a_file_of_asides_replaces_the_languages(tmp_path):
    (tmp_path / "own.rules").write_text("(<editing> <--> (whoops))")
    asides = str(tmp_path / "own.rules")
    assert parse("a small whoops large latte", asides=asides).slots["size"] == "large"
    assert not parse("a small no large latte", asides=asides).accepted


def test_a_long_text_is_parsed():
    words = parse("dial " + "one um two " * 40 + "no five").tree.words()
    assert (len(words), words[-2:]) == (81, ["one", "five"])


def meant(text, grammar):
    parsed = parse(text, grammar)
    return " ".join(parsed.tree.words()) if parsed.accepted else None


@pytest.mark.parametrize(
    ("text", "sentence"),
    [
        ("two burgers and two cokes, make that three burgers", "three burgers and two cokes"),
        ("two burgers and two cokes, make that three sprites", "two burgers and three sprites"),
        ("two large cokes, no, sorry, three small cokes", "three small cokes"),
        ("a burger with bacon, I mean a coke with bacon", "a coke with bacon"),
        ("three burgers and a coke, not three, two", "two burgers and a coke"),
        ("a small coke, sorry, a large coke, not a small", "a large coke"),
        ("two cokes and a burger, let me start over, a sprite", "a sprite"),
        ("a burger, no bacon", "a burger no bacon"),
        ("a burger, no, a coke", "a coke"),
        ("a burger, no coke", None),
        ("a burger, not a coke", "a burger"),
        ("a burger, oh, and a coke", "a burger a coke"),  # "Oh and" is an aside.
        ("a burger, sorry, and a coke", "a burger and a coke"),
        ("a burger with onions, make that a coke", "a coke with onions"),
        ("a large coke with bacon, sorry, a small coke", "a small coke with bacon"),
        ("a burger, not a coke, and a sprite", None),
        ("a burger and a coke, actually no coke", None),
        ("a burger with bacon, wait, no onions", None),
        ("a burger with bacon, onions", None),
        ("a burger, fries, and a coke", None),
        ("two large cokes, sorry, three cokes", None),
        ("a burger and a large coke, make that a sprite", None),
        ("give me a burger and, um, give me a coke", None),
        ("a burger and a coke, not a coke", None),
        ("two burgers and a large coke, no, give me a sprite", None),
        ("two burgers and a co-", None),
        ("a coke and two burgers, no, a sprite instead of the coke", "a sprite and two burgers"),
        ("a sprite instead of a coke", "a sprite"),
        ("a coke and a sprite instead of the coke", None),
        ("a coke and a, a coke and a small fries", "a coke and a small fries"),
        ("by the way, a coke, on second thought, a sprite instead", "a sprite"),
    ],
)
def test_a_correction_replaces_the_item_that_it_resembles(text, sentence):
    assert meant(text, ITEMS) == sentence


@pytest.mark.parametrize(
    ("text", "digits"),
    [
        ("8 3 5 2, I mean, 8 3 9 2", "8392"),
        ("4 1 7, no, 4 1 6, 2 9 3", "416293"),
        ("8 1, 6 2 2 5, no, 6, 2 2 7", "816227"),
        ("2 0 8, 6 4, no wait, 4 6 1", None),
        ("4 4 1, let me try that again, 8 8 5 3", "8853"),
        ("5 5 5, 0 1 2 6, sorry, 0 1 2 7", "5550127"),
        ("3 6, sorry, 7, 2 0 8", "37208"),
        ("9 3, let me start again, 1 4 2 7", "1427"),
        ("the number is 6 5 9", "659"),
        ("4 2 7 1, not 2, 3", "4371"),
        ("2 2 6, scratch that, 7 7 1 4", None),
        ("4 1 5, 5 5 5, 1 2 1 2, sorry, 4 1 6", None),
    ],
)
def test_a_correction_replaces_the_digits_that_it_begins_like(text, digits):
    parsed = parse(text, load_grammar("en/digits"))
    assert (parsed.slots["digits"] if parsed.accepted else None) == digits


@pytest.mark.parametrize(
    ("rule", "text"),
    [
        ("one [<s>] two", "one one two"),
        ("left | right", "right, left"),
        ("yes | okay", "okay, hold on"),
        ("lock the door | never mind", "never, no, lock the door"),
        ("twenty [three]", "twenty, twenty three"),
        ("[seventy] (two | three)", "seventy two, no, three"),
        ("stop the timer | [start] [the] (oven | fan) {name}", "stop the, uh, oven"),
        ("i don't think so | that's right", "i don't think, uh, that's right"),
    ],
)
def test_what_may_be_no_repair_is_refused(rule, text):
    assert meant(text, load_grammar(f"public <s> = {rule};")) is None


@pytest.mark.parametrize(
    ("text", "sentence"),
    [
        ("tea with lots of cream, a bit of milk", "tea with a bit of milk"),
        ("a medium roast, light roast tea", "a light roast tea"),
        ("a medium light roast tea, large dark roast coffee", None),
    ],
)
def test_a_pause_is_enough_to_correct_one_slots_whole_value(text, sentence):
    grammar = load_grammar("""#JSGF V1.0 UTF-8 en; grammar g;
    public <s> = [a] [(medium | large) {size}] [((medium | light | dark) roast) {roast}]
        (tea | coffee) {drink} [with ((lots | a bit) of (cream | milk)) {milk}];""")
    assert meant(text, grammar) == sentence


def test_text_without_a_mark_or_a_term_is_parsed_exactly():
    seeded, fluent = random.Random(0), TextParser(ITEMS)
    words = ["a", "two", "large", "burger", "cokes", "and", "with", "bacon", "give", "me"]
    texts = [" ".join(seeded.choices(words, k=seeded.randint(2, 5))) for _ in range(400)]
    expected = [fluent.parse(text).accepted for text in texts]
    spontaneous = SpontaneousParser(fluent)
    assert [spontaneous.parse(text).accepted for text in texts] == expected
    assert any(expected)


def test_a_correction_of_one_item_keeps_every_other():
    seeded, spontaneous = random.Random(0), SpontaneousParser(TextParser(ITEMS))
    for _ in range(60):
        foods = seeded.sample(["burgers", "cokes", "sprites", "fries"], seeded.randint(1, 4))
        items, named = [f"two {food}" for food in foods], seeded.randrange(len(foods))
        term = seeded.choice(["no", "sorry", "make that", "I mean"])
        parsed = spontaneous.parse(f"{' and '.join(items)}, {term}, three {foods[named]}")
        items[named] = f"three {foods[named]}"
        assert " ".join(parsed.tree.words()) == " and ".join(items)
