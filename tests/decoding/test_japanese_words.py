"""How `align` divides Japanese that has no spaces."""

from pathlib import Path

import pytest

from recognizer import RecognizerError, align
from recognizer.decoding.aligner import Aligner
from recognizer.manifest import read_manifest
from recognizer.pronunciation import Lexicon, heard, kanji
from recognizer.pronunciation.lexicon import Speller

KAIGI = Path(__file__).parents[2] / "samples" / "kaigi.flac"

pytestmark = pytest.mark.skipif(not kanji.open_jtalk(), reason="needs the extra ja")


@pytest.fixture(scope="module")
def aligner():
    return Aligner.for_texts([], "ja-gmm")


def sounds(aligner, text):
    parts = aligner._divided(text, lambda _: None)
    return {part.label: ["".join(way) for way in part.pronunciations] for part in parts}


@pytest.mark.parametrize(
    "words",
    [
        "会議 の 案内書 は お持ち です か",
        "鉛筆 を 3本 と iPhone を 1,200円 で 買っ た",
        "二万九千円 に なり ます",
        "7:30 に 行こう",
        "ｶﾞｯｺｳ へ 行く ﾊﾞｽ",
        "か\u3099っこう へ",
        "kaigino",
    ],
)
def test_words_keep_their_spelling_affixes_and_counters(words):
    assert Lexicon("ja").divide(words.replace(" ", "")) == words.split()


def test_a_text_may_be_longer_than_the_analyser_takes():
    assert Lexicon("ja").divide("猫が好き" * 3000) == ["猫", "が", "好き"] * 3000


@pytest.mark.parametrize(
    ("text", "word", "sound"),
    [
        ("鉛筆を三本ください", "三本", "saNboN"),
        ("犬が1匹いる", "1匹", "iqpiki"),
        ("三時頃に来ます", "来", "ki"),
        ("貿易会社の人は", "貿易会社", "bo:ekigaisha"),
        ("私は学校へ行った", "は", "wa"),
        ("私は学校へ行った", "へ", "e"),
    ],
)
def test_a_word_is_read_in_its_place(aligner, text, word, sound):
    assert sounds(aligner, text)[word][0] == sound


def test_kana_and_letters_keep_the_analysers_reading(aligner):
    said = sounds(aligner, "こういうGAMEは好き")
    assert "ko:yu:" in said["こういう"] and "ge:mu" in said["GAME"]
    assert said["は"] == ["wa"]


def test_what_a_lexicon_lists_is_one_word_but_never_part_of_another():
    entries = dict.fromkeys(["東", "中", "本", "京都", "よろしくお願いします"], (("a",),))
    words = "東 さん は 世界中 の 三本 を 東京 で よろしくお願いします ね"
    assert Lexicon("ja", entries=entries).divide(words.replace(" ", "")) == words.split()


def test_a_writers_own_words_are_kept(aligner):
    own = "かいぎ の あんないしょ は おもち ですか"
    assert list(sounds(aligner, own)) == own.split()
    assert list(sounds(aligner, "で 今日は雨です")) == ["で", "今日", "は", "雨", "です"]


def test_a_wrong_cut_in_kana_rules_out_no_sound(aligner):
    assert "ha" in sounds(aligner, "なんのはなし")["は"]
    assert "wakuchi" in sounds(aligner, "トムはくちがかたい")["はくち"]
    timing = align(KAIGI, "かいぎのあんないしょはおもちですか", aligner.model)
    assert timing.notation().count("-P-") == 2 and not timing.misfits


def test_a_model_of_kana_reads_kanji_with_their_neighbours():
    assert Speller("きます", "ja").divide("来ます") == ["来ます"]
    assert Speller("来ます", "ja").divide("来ます") == ["来", "ます"]


def test_without_the_extra_kana_stay_whole_and_kanji_name_it(aligner, monkeypatch):
    monkeypatch.setattr(kanji, "open_jtalk", lambda: None)
    assert list(sounds(aligner, "かいぎの、あんないしょは")) == ["かいぎの", "あんないしょは"]
    with pytest.raises(RecognizerError, match=r"recognizer\[ja\]"):
        sounds(aligner, "会議の案内書")


def test_real_sentences_without_their_spaces_sound_as_before(data, aligner):
    for row in read_manifest(data / "ja-sentences" / "dev.tsv")[:10]:
        timing = aligner.align(row.audio, row.text.replace(" ", ""))
        assert heard(timing.phones) == heard(row.phones)
        assert len(timing.words) >= len(row.text.split()) - 1
