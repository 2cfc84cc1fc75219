import pytest

from recognizer.grammar.meaning.numbers import to_digits, to_number

NUMBERS = {
    0: "zero|oh|ゼロ|零|rei",
    3: "THREE|the third|3rd|三つ|みっつ|第三|三番目|san|３",
    7: "しち|ななつ|shichi|nana",
    12: "twelfth|じゅう に|ジュウニ|juuni|zyuu ni|jūni",
    20: "twentieth|二十|nijuu",
    25: "twenty five|twenty-fifth|20 5|二 十 五|にじゅうご|ni juu go",
    100: "a hundred|one hundredth|百",
    137: "one three seven|1 3 7|one hundred and thirty seven|一三七|いち さん なな",
    173: "hyaku nana juu saN",
    557: "double five seven",
    600: "ろっぴゃく|roppyaku",
    1905: "nineteen oh five|nineteen hundred five|一九〇五",
    1965: "nineteen sixty five|1,965|千九百六十五",
    8000: "はっせん|hassen",
    35000: "thirty five thousand|3万5千|3.5万|sanman gosen",
    1_500_000: "one point five million|one million five hundred thousand|百五十万",
    500_000_000: "五億|gooku",
    -4: "minus four|-4|マイナス 四",
    0.05: "point oh five|0.05|.05|れい てん ぜろ ご",
    1.25: "one point two five|one point twenty five|いってんにご|一・二五",
    2.5: "two and a half",
}
NOT_NUMBERS = "|many|two cups|minus|point|one point|one hundred two hundred|man|is|a|1,2|東京|²x"


@pytest.mark.parametrize(
    ("text", "number"), [(text, n) for n, texts in NUMBERS.items() for text in texts.split("|")]
)
def test_numbers(text, number):
    assert repr(to_number(text)) == repr(number)


@pytest.mark.parametrize("text", [*NOT_NUMBERS.split("|"), pytest.param("9" * 5000, id="long")])
def test_other_words(text):
    assert to_number(text) is None


@pytest.mark.parametrize(
    ("text", "digits"),
    [
        ("one eight hundred five", "18005"),
        ("one eight hundred double five oh", "1800550"),
        ("two one two five thousand", "2125000"),
        ("four hundred two hundred", "400200"),
        ("oh one hundred and five", "0105"),
        ("three hundred twenty one oh", "3210"),
        ("nineteen sixty five", "1965"),
        ("〇三の二十三の八百五", "0323805"),
        ("minus one hundred", None),
        ("one point five", None),
        ("hundred cups", None),
    ],
)
def test_digits(text, digits):
    assert to_digits(text) == digits
