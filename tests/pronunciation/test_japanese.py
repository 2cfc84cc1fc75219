import random

import pytest

from recognizer.manifest import read_manifest
from recognizer.pronunciation import Lexicon, heard, to_romaji

JAPANESE = Lexicon("ja")


def spoken(word):
    return [" ".join(variant) for variant in JAPANESE.pronounce(word)]


@pytest.mark.parametrize(
    ("spellings", "phonemes"),
    [
        ("あんないしょ アンナイショ ｱﾝﾅｲｼｮ aNnaisyo annaisho ANNAISHO", "a N n a i sh o"),
        ("とうきょう トーキョー Tōkyō tôkyô toukyou tookyoo to:kyo:", "t o: ky o:"),
        ("まっちゃ matcha mattya maccha maQcha", "m a q ch a"),
        ("しんぶん shimbun sinbun siNbuN shinbunn", "sh i N b u N"),
        ("きんえん kin'en kin’en kiNeN", "k i N e N"),
        ("つづき tsuzuki tuduki", "ts u z u k i"),
        ("ふじ fuji huzi", "f u j i"),
        ("ヴァイオリン ｳﾞｧｲｵﾘﾝ vaiorin", "b a i o r i N"),
        ("こんにちは こんにちは。 konnichiwa", "k o N n i ch i w a"),
        ("を ヲ o wo", "o"),
        ("は wa", "w a"),
        ("へ e", "e"),
        ("ハ ha", "h a"),
    ],
)
def test_spellings_of_one_word(spellings, phonemes):
    assert {spoken(word)[0] for word in spellings.split()} == {phonemes}


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("おもう", ["o m o:", "o m o u"]),
        ("えいが", ["e: g a", "e i g a"]),
        ("はは", ["h a w a", "h a h a"]),
        ("これはなに", ["k o r e h a n a n i", "k o r e w a n a n i"]),
        ("paatii", ["p a: ch i:", "p a: t i:"]),
        ("no-ue", ["n o u e"]),
        ("会議", []),
        ("お茶", []),
        ("ー", []),
        ("。", []),
        ("street", []),
    ],
)
def test_variants(word, expected):
    assert spoken(word) == expected


@pytest.mark.parametrize("word", ["aNnaisyo", "omochi", "desu", "moshi", "kippu", "matcha", "aQ"])
def test_the_papers_romaji_is_written_as_it_is_read(word):
    assert to_romaji(JAPANESE.pronounce(word)[0]) == word


def test_a_long_vowel_is_heard_as_two_short_ones():
    assert heard(["n", "o"]) + heard(["o:"]) == heard(["n", "o:", "o"]) == ("n", "o", "o", "o")


def test_kana_and_romaji_agree_with_open_jtalk(data):
    words = read_manifest(data / "ja-words/all.tsv")

    def misses(spelling):
        return sum(
            heard(w.phones) not in map(heard, JAPANESE.pronounce(spelling(w))) for w in words
        )

    # A few of the program-made readings differ from the kana.
    assert misses(lambda word: word.columns["kana"]) < 0.002 * len(words)
    assert misses(lambda word: to_romaji(word.phones)) == 0


@pytest.mark.parametrize(
    ("numeral", "reading"),
    [
        ("0", "れー"),
        ("７", "しち"),
        ("14", "じゅーし"),
        ("8,600", "はっせんろっぴゃく"),
        ("10000000", "いっせんまん"),
        ("205", "にーまるごー"),
        ("007", "ぜろぜろなな"),
        ("-1.5", "まいなすいってんご"),
    ],
)
def test_numerals(numeral, reading):
    assert spoken(reading)[0] in spoken(numeral)


def test_cardinals_agree_with_open_jtalk():
    pytest.importorskip("pyopenjtalk", reason="needs the extra `ja`")
    choose = random.Random(0)
    for number in (choose.randrange(1, 10**digits) for digits in range(1, 8) for _ in range(20)):
        assert JAPANESE.pronounce(f"{number:,}")[0] == JAPANESE.guess(f"{number:,}")[0], number
