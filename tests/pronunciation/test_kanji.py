"""Kanji take their readings in context, and their other usual ones."""

import re

import pytest

from recognizer import Options, Recognizer, TextParser, align, load_grammar
from recognizer.decoding import pronouncing
from recognizer.manifest import read_references
from recognizer.pronunciation import heard, japanese, kanji
from recognizer.pronunciation.phonemes import concatenate
from recognizer.pronunciation.vocabulary import pronunciations_of
from recognizer.workbench.check import check

pytest.importorskip("pyopenjtalk", reason="needs the extra `ja`")

HEADER = "#JSGF V1.0 UTF-8 ja;\n"
SENTENCE = "即ち 具体 的 論理 的 に そこ に 至る の で ある"


def grammar(rules):
    return load_grammar(f"{HEADER}public <s> = {rules};")


def may_be_said(sounds, words, reading):
    said = set(map(heard, concatenate(sounds[word] for word in words.split())))
    return not said.isdisjoint(map(heard, japanese.read(reading)))


@pytest.mark.parametrize(
    ("rules", "words", "readings"),
    [
        ("具体 的 に", "具体 的 に", "ぐたいてきに"),
        ("的 に 当てる", "的", "まと"),
        ("的", "的", "てき まと"),
        ("明日", "明日", "あした あす"),
        ("一日", "一日", "ついたち いちにち"),
        ("1日", "1日", "ついたち いちにち"),
        ("四月 一 日", "一 日", "ついたち"),
        ("私", "私", "わたし わたくし"),
        ("日本", "日本", "にほん にっぽん"),
        ("明日の朝に行こう", "明日の朝に行こう", "あしたのあさにいこう あすのあさにいこう"),
        ("<n> [ぐらい] 本; <n> = 一 | 二 | 三", "一 本", "いっぽん"),
        ("<n> {count} <unit>; <n> = 一 | 三; <unit> = 本 | 匹", "三 匹", "さんびき"),
        ("(二 | 二十) (日 | 人)", "二十 日", "はつか"),
        ("(二 | 二十) (日 | 人)", "二 人", "ふたり"),
        ("3 本", "3 本", "さんぼん"),
        ("アメリカ+ 人", "人", "じん"),
    ],
)
def test_a_word_is_read_as_its_neighbours_require_and_as_is_usual(rules, words, readings):
    sounds = pronunciations_of(grammar(rules))
    assert [each for each in readings.split() if not may_be_said(sounds, words, each)] == []


@pytest.mark.parametrize(
    ("rules", "word", "reading"),
    [
        ("上 | 下", "上", "かみ"),
        ("猿", "猿", "ざる"),
        ("開け", "開け", "はだけ"),
        ("明日", "明日", "あけび"),
        ("十一日", "十一日", "じゅうついたち"),
        ("四時", "四時", "しじ"),
        ("本 を 読む", "本", "ぼん"),
        ("あの (方 | 法)", "方", "ほう"),
        ("止め て | 辞め て", "止め", "やめ"),
    ],
)
def test_rare_readings_and_those_of_a_rival_are_left_out(rules, word, reading):
    assert not may_be_said(pronunciations_of(grammar(rules)), word, reading)


def test_a_word_elsewhere_takes_no_reading_away():
    assert may_be_said(pronunciations_of(grammar("止め て | 会社 を 辞め た")), "止め", "やめ")


def test_an_entry_replaces_all_guesses(tmp_path):
    (own := tmp_path / "my.dict").write_text("明日 みょうにち", "utf-8")
    assert pronunciations_of(grammar("明日 の 朝"), [own])["明日"] == japanese.read("みょうにち")


def test_typed_kana_match_and_check_shows_every_reading(tmp_path):
    (path := tmp_path / "a.gram").write_text(f"{HEADER}public <s> = 明日 三 本;", "utf-8")
    assert TextParser(load_grammar(path)).parse("あすさんぼん").tree.words() == ["明日", "三", "本"]
    messages = [each.message for each in check(path).readings]
    assert "'明日' is read as a sh i t a or a s u" in messages
    assert any(each.startswith("'本' is read as b o N") for each in messages)


def test_a_reading_follows_its_grammars_contexts():
    rules = "三 本", "三 | 本", "三 本"
    said = [may_be_said(pronunciations_of(grammar(each)), "本", "ぼん") for each in rules]
    assert said == [True, False, True]


def test_words_for_one_call_are_neighbours_too():
    recognizer = Recognizer(grammar("<n> 本; <n> = 二"), "ja-gmm")
    variant = recognizer.decoder_for(words={"n": ["三"]})
    firsts = [each.phonemes[0] for each in recognizer.guesses if each.word.text == "本"]
    assert variant is not recognizer.decoder
    assert ("b", "o", "N") in firsts


def test_a_rival_anywhere_in_a_large_list_keeps_its_reading(monkeypatch):
    monkeypatch.setattr(pronouncing, "MOST_UNPACKED", 10)
    names = ["はい", "止め", *(f"{n}番" for n in range(100)), "辞め", "いいえ"]
    guesses = Recognizer(grammar(" | ".join(names)), "ja-gmm").guesses
    assert not may_be_said({each.word.text: each.phonemes for each in guesses}, "止め", "やめ")


def test_a_real_sentence_is_accepted_and_aligned(data):
    audio = data / "ja-crowd" / "audio" / "32498554.opus"
    recognizer = Recognizer(grammar(SENTENCE))
    assert recognizer.decode(audio).best.text.replace(" ", "") == SENTENCE.replace(" ", "")
    aligned = align(audio, SENTENCE, recognizer.model)
    assert [w.phones for w in aligned.words if w.word == "的"] == [("t", "e", "k", "i")] * 2
    assert not aligned.misfits


def test_real_sentences_are_accepted_with_a_word_for_each_morpheme(data):
    def divided(text):
        morphemes = kanji.open_jtalk().run_frontend(text)
        return " ".join(re.findall(r"\w+", " ".join(each["string"] for each in morphemes)))

    rows = read_references(data / "ja-crowd" / "dev.tsv")[:80:2]
    texts = [divided(row.text) for row in rows]
    recognizer = Recognizer(grammar(" | ".join(dict.fromkeys(texts))))
    hearings = [recognizer.hear(row.audio) for row in rows]
    found = list(map(recognizer.decode, hearings))
    assert len(found) == 40
    # A wrong reading shows as a word that the first pass doubts. The second knows no readings.
    first_pass = recognizer.with_options(Options(second_pass=False, threshold=0.35))
    assert sum(first_pass.decode(each).doubt is not None for each in hearings) <= 1
    assert sum(each.accepted for each in found) >= 35
