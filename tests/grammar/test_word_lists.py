import pytest

from recognizer.errors import GrammarError
from recognizer.grammar import replace_words
from recognizer.predictor.parser import TextParser

TRIP = "(:include cities.txt) (<s> <--> (to <cities>))"


@pytest.mark.parametrize(
    "main",
    [
        TRIP,
        "import <cities.*>; public <s> = to <cities>;",
        "#ABNF 1.0;\nlanguage en; public $s = to $<cities.txt>;",
    ],
)
@pytest.mark.parametrize(
    "cities",
    [
        "Boston\nNew York",
        "\ufeff# Cities\r\n\r\n Boston \r\nNew  York\r\nBOSTON\r\n",
        '"Boston";;\n;;\n,"New York",\n',
    ],
)
def test_a_text_file_is_a_rule(write, load, language, main, cities):
    write(cities, "cities.txt")
    assert language(load(main)) == {"to Boston", "to New York"}


@pytest.mark.parametrize(
    ("cities", "message"),
    [
        ("", r"cities\.txt: the file is empty"),
        ("# none yet", r"cities\.txt:1:1: .*is empty"),
        ("Rome\nBoston, Paris", r"cities\.txt:2:1: .*several entries"),
        ("Boston\t12", r"cities\.txt:1:1: .*columns"),
    ],
)
def test_a_bad_list_is_named(write, load, cities, message):
    write(cities, "cities.txt")
    with pytest.raises(GrammarError, match=message):
        load(TRIP)


def test_replacing_keeps_the_slot_and_drops_the_old_words(load, language):
    old = load("public <s> = call <name>; <name> = ([dear] ann | bob) {who};")
    new = replace_words(old, "<name>", iter(["Eve", " ", "Mary  Jo", "eve"]))
    assert language(new) == {"call Eve", "call Mary Jo"}
    assert {word.text for word in new.words()} == {"call", "Eve", "Mary", "Jo"}
    assert TextParser(new).parse("call mary jo").slots == {"who": "Mary Jo"}
    assert "call bob" in language(old)


@pytest.mark.parametrize(
    ("rule", "words", "message"),
    [
        ("name", [], "list for <name> is empty"),
        ("name", [" "], "list for <name> is empty"),
        ("name", "ann", "must be a list"),
        ("nam", ["ann"], "did you mean <name>"),
    ],
)
def test_a_bad_replacement_is_named(load, rule, words, message):
    with pytest.raises(GrammarError, match=message):
        replace_words(load("public <s> = call <name>; <name> = bob;"), rule, words)
