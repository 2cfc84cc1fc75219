from pathlib import Path

import pytest

from recognizer.errors import PronunciationError
from recognizer.grammar import Position, Word
from recognizer.pronunciation import Lexicon, language_of, pronounce_all

LATTE = (("L", "AA", "T", "EY"), ("L", "AE", "T", "EY"))


@pytest.fixture
def write(tmp_path):
    def write(content, name="words.dict"):
        path = tmp_path / name
        path.write_text(content, encoding="utf-8")
        return path

    return write


@pytest.mark.parametrize(
    "content",
    [
        "latte L AA T EY\nlatte L AE T EY\nlatte L AA T EY",
        ";;; drinks\nLATTE  L AA1 T EY2 # Italian\n\nLATTE(2)  L AE1 T EY0",
        "latte\tl aa t ey\r\nlatte\u3000l ae t ey",
        "latte [Latte] l aa t ey sp\nlatte\t[]\t0.5 l ae t ey",
        "Word,Phones\nlatte,L AA T EY\n,\nlatte, L AE T EY",
        '"latte";"L AA T EY";\n"latte(2)"\t"L AE T EY"',
        "latte\tL\tAA\tT\tEY\nlatte\tL\tAE\tT\tEY",
        "latte,L,AA,T,EY\nlatte\t0.9\t0.1\tL AE T EY",
        "latte\t1\tL AA T EY\nlatte 1e-3 0 1 L AE T EY",
        "2\t[latte]\tl aa t ey\n13 [latte] :-1.5 l ae t ey",
        "<unk> @1.0 <unk> [latte] l aa t ey\nlatte+noun {latte} l ae t ey",
        "Drinks\n\nPhones;Word\nL AA T EY;latte\nL AE T EY;latte",
        'id,word,note,phones\n1,latte,"hot, milky",L AA T EY\n2,latte,,L AE T EY',
    ],
)
def test_dictionaries_as_people_write_them(write, content):
    assert Lexicon("en", [write(content)]).pronounce("Latte") == LATTE


@pytest.mark.parametrize(
    ("language", "content", "cause"),
    [
        ("en", "L AA T EY latte\nOW oh", "before the word"),
        ("en", "L AA T EY,latte", "before the word"),
        ("ja", "k a i g i\t会議", "before the word"),
        ("de", "S 2: n\tschön", "before the word"),
        ("ja", "かいぎ 会議", "'会議' is not a phoneme"),
        ("en", "latte L AA T EY noun", "'noun' is not a phoneme"),
        ("en", "latte\tL AA T EY\tn", "2 columns"),
        ("en", "1,latte,L AA T EY", "2 columns"),
        ("ja", "会議\tかいぎ\tめいし", "2 columns"),
        ("en", "word,phones\n,L AA T EY", "has no word"),
    ],
)
def test_unnamed_columns_are_refused(write, language, content, cause):
    with pytest.raises(PronunciationError, match=rf"words.dict:\d: .*{cause}"):
        Lexicon(language, [write(content)])


def test_words_with_spaces_and_commas(write):
    lexicon = Lexicon("en", [write('new york\tN Y\n"los angeles" L A\n1,000 K')])
    found = [lexicon.pronounce(word) for word in ("New York", "los angeles", "1,000")]
    assert found == [(("N", "Y"),), (("L", "A"),), (("K",),)]


def test_an_output_is_a_word_only_where_the_first_field_cannot_be_the_one_meant(write):
    english = Lexicon("en", [write("YEAH [yes] y ae\n2 [tea] t iy")])
    assert english.pronounce("yeah") == (("Y", "AE"),)
    assert english.pronounce("yes") == (("Y", "EH", "S"),)
    assert english.pronounce("2") == (("T", "UW"),)
    japanese = Lexicon("ja", [write("りんご [林檎] r i N g o")])
    assert japanese.pronounce("林檎") == (("r", "i", "N", "g", "o"),)


@pytest.mark.parametrize(
    ("language", "entry", "phonemes", "found"),
    [
        ("en", "b ah dx axr", "B AH T D ER", ["B AH T ER", "B AH D ER"]),
        ("en", "s ix sp t el", "S IH T AH L", ["S IH T AH L"]),
        ("en", "s ax", "S AH AX", ["S AX"]),
        ("ja", "k I cl t a", "k i q t a", ["k i q t a"]),
    ],
)
def test_a_phoneme_that_the_model_lacks_may_have_a_stand_in(language, entry, phonemes, found):
    lexicon = Lexicon(language, entries={"word": [entry.split()]})
    variants = pronounce_all([Word("word")], lexicon, phonemes.split())["word"]
    assert list(map(" ".join, variants)) == found


@pytest.mark.parametrize(
    ("language", "written", "said"),
    [
        ("en", "&", "and"),
        ("en", "#1", "number one"),
        ("en", "c#", "c. sharp"),
        ("en", "c++", "c. plus plus"),
        ("en", "$1", "one dollar"),
        ("en", "£2.50", "two pounds fifty"),
        ("en", "7:05", "seven oh five"),
        ("en", "21°C", "twenty one degrees"),
        ("en", "1/2", "a half"),
        ("en", "washer/dryer", "washer dryer"),
        ("en", "washer/dryer", "washer slash dryer"),
        ("en", "example.com", "example dot com"),
        ("en", "porch -", "porch"),
        ("en", "porch -", "porch dash"),
        ("en", "kitchen 👩‍🍳", "kitchen"),
        ("en", "❤️home™", "home"),
        ("ja", "ライト★/ランプ", "ライトランプ"),
        ("ja", "ケーキ＆ティー", "ケーキアンドティー"),
    ],
)
def test_signs_are_spoken_or_silent(language, written, said):
    lexicon = Lexicon(language)
    assert lexicon.pronounce(said)[0] in lexicon.pronounce(written)


def test_the_first_source_that_has_a_word_wins(write):
    files = [write("one B\ntwo B", "early.dict"), write("one CH", "late.dict")]
    lexicon = Lexicon("en", files, {"two": [["D"]], "three": [["d"]]})
    assert lexicon.pronounce("one-two-three-oh") == (("CH", "B", "D", "OW"),)


def test_japanese_entries_may_be_readings(write):
    path = write("会議 かいぎ\n会議 kaigi\n会議 k a i g i\n歯 は")
    lexicon = Lexicon("ja", [path], {"本": [["hoN"]]})
    assert lexicon.pronounce("会議") == (("k", "a", "i", "g", "i"),)
    assert lexicon.pronounce("歯") == (("h", "a"),)
    assert lexicon.pronounce("本") == (("h", "o", "N"),)


def test_other_languages_keep_phonemes_as_written(write):
    lexicon = Lexicon("de", [write("schön S 2: n\nöl 2 l")])
    assert lexicon.pronounce("Schön") == (("S", "2:", "n"),)
    assert lexicon.pronounce("öl") == (("2", "l"),)
    assert lexicon.pronounce("one") == ()


def test_every_bad_line_is_reported(write):
    with pytest.raises(PronunciationError, match=r"(?s)dict:1: 'tea'.*dict:3: 'mocha'"):
        Lexicon("en", [write("tea\nlatte L AA T EY\nmocha [Mocha]")])


def test_variants_that_the_model_lacks_are_dropped(write):
    lexicon = Lexicon("en", [write("latte L AA T EY\nlatte L AE T EY")])
    assert pronounce_all([Word("Latte")], lexicon, None) == {"Latte": LATTE}
    assert pronounce_all([Word("Latte")], lexicon, LATTE[1]) == {"Latte": LATTE[1:]}


def test_every_unusable_word_is_reported_with_its_place(write):
    texts = ["§", "tea", "latte", "привет", "oh"]
    words = [Word(text, Position(Path("a.gram"), line, 5)) for line, text in enumerate(texts, 1)]
    path = write("latte L AX T IY")
    with pytest.raises(PronunciationError) as error:
        pronounce_all(words, Lexicon("en", [path]), {"L", "T", "IY"})
    assert [line for line in str(error.value).splitlines() if line.startswith("a.gram")] == [
        "a.gram:1:5: no pronunciation is known for '§'",
        "a.gram:4:5: no pronunciation is known for 'привет'",
        f"a.gram:3:5: 'latte' is L AX T IY according to {path}:1, but the model has no 'AX'",
        "a.gram:5:5: 'oh' is OW according to the CMU dictionary, but the model has no 'OW'",
    ]


@pytest.mark.parametrize("word", ["Cola™", "co-la & - co-la", "cola"])
def test_a_phoneme_that_the_model_lacks_is_traced_in_any_language(write, word):
    lexicon = Lexicon("de", [path := write("cola k o l a\nco-la k o l a\n& k o")])
    with pytest.raises(PronunciationError, match=rf"{path.name}:., but the model has no 'l'"):
        pronounce_all([Word(word)], lexicon, {"k", "o", "a"})


@pytest.mark.parametrize(
    ("words", "language"),
    [
        ("会議 の PDF", "ja"),
        ("kaigi no ni ga aNnaisyo o wa omochi desu ka", "ja"),
        ("hai iie wakarimaseN", "ja"),
        ("hai iie", "ja"),
        ("ichi ni san yon go roku nana hachi kyuu zero", "ja"),
        ("pause resume mute", "en"),
        ("go no one nine", "en"),
        ("sushi tofu sake tomato", "en"),
        ("please order some 寿司", "en"),
        ("1 2 3", "en"),
        ("", "en"),
    ],
)
def test_language_of(words, language):
    assert language_of(words.split()) == language
