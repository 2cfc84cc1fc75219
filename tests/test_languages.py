"""Languages that borrow the English model, and dictionaries in IPA."""

import json
import pickle
import random
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from recognizer import Options, Recognizer, align, load_grammar
from recognizer.cli import app
from recognizer.errors import GrammarError, ModelError, PronunciationError, RecognizerError
from recognizer.manifest import read_manifest
from recognizer.options import NO_PROSODY
from recognizer.pronunciation import Lexicon, espeak, ipa
from recognizer.pronunciation.lexicon import IpaLexicon
from recognizer.pronunciation.spoken import in_words
from recognizer.runtime.text import words_of
from recognizer.text.parser import TextParser

SAMPLES = Path(__file__).parents[1] / "samples"
LICHT, SAID = SAMPLES / "licht.gram", SAMPLES / "licht.flac"
MEANT = {"raum": "Flur", "prozent": 21}
LANGUAGES = "de", "es", "fr", "it", "nl", "pl", "pt", "ru"
needs_espeak = pytest.mark.skipif(not shutil.which("espeak-ng"), reason="needs espeak-ng")


def grammar(language, rule):
    return f"#JSGF V1.0 UTF-8 {language}; grammar g; public <s> = {rule};"


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def parsed(source, text):
    return json.loads(run("parse", "--json", source, text).stdout)


def sounds(word, language):
    return ["".join(variant) for variant in IpaLexicon(language).guess(word)]


@pytest.fixture
def without_espeak(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    espeak.voices.cache_clear()
    yield
    espeak.voices.cache_clear()


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("/ˈʃtʁaːsə/", "ʃ t ʁ a s ə"),
        ("ʃ t ʁ aː s ə", "ʃ t ʁ a s ə"),
        ("t͡ʃaɪ̯", "tʃ aɪ"),
        ("bɔ̃.ʒuʁ", "b ɔ̃ ʒ u ʁ"),
        ("ˈnɔnno", "n ɔ n o"),
        ("vɛ̃ ɛ̃", "v ɛ̃ ɛ̃"),
        ("ɪç", "ɪ ç"),
        ("ma˧˥", "m a"),
    ],
)
def test_ipa_is_read_as_dictionaries_write_it(written, read):
    assert ipa.read(written) == (tuple(read.split()),)


@pytest.mark.parametrize(
    "content",
    [
        "Goethe /ˈɡøːtə/",
        "Goethe [ˈɡøːtə]",
        "Goethe\tɡ øː t ə",
        "GOETHE;ˈɡøːtə",
        "Names\n\nIPA,Word\r\nˈɡøːtə,Goethe",
    ],
)
def test_a_dictionary_in_ipa_serves_any_language(tmp_path, content):
    (file := tmp_path / "names.dict").write_text(content, "utf-8")
    assert IpaLexicon("de", [file]).pronounce("Goethe") == (("ɡ", "ø", "t", "ə"),)
    assert Lexicon("en", [file]).pronounce("Goethe")[0] == ("G", "ER", "T", "AH")
    assert Lexicon("ja", [file]).pronounce("Goethe") == (("g", "e", "t", "a"),)


def test_an_entry_may_have_several_ways_or_no_sign_but_softness(tmp_path):
    (file := tmp_path / "own.dict").write_text("König /ˈkøːnɪç/ ~ /ˈkøːnɪk/\nдень [dʲenʲ]", "utf-8")
    assert [way[-1] for way in IpaLexicon("de", [file]).pronounce("König")] == ["ç", "k"]
    assert {way[-1] for way in Lexicon("en", [file]).pronounce("König")} == {"SH", "K"}
    assert IpaLexicon("ru", [file]).pronounce("день") == (("dʲ", "e", "n"),)


def test_a_model_of_ones_own_keeps_its_dictionarys_phonemes():
    lexicon = Lexicon("de", entries={"tag": [["t", "ɑː", "k"]]})
    assert (lexicon.pronounce("Tag"), lexicon.guess("Nacht")) == ((("t", "ɑː", "k"),), ())


@pytest.mark.parametrize("language", ["de", "es", "fr", "it", "nl", "pl", "ru"])
def test_numbers_are_said_as_another_library_says_them(language):
    from num2words import num2words

    def letters(text):
        return text.replace(" ", "").replace("-", "").replace("ë", "e").replace("é", "e")

    for number in [*range(101), 200, 550, 1000]:
        forms = map(letters, in_words(str(number), language))
        assert letters(num2words(number, lang=language)) in forms, number


@pytest.mark.parametrize(
    ("language", "text", "number"),
    [
        ("de", "Einundzwanzig", 21),
        ("de", "hundert", 100),
        ("de", "minus fünf", -5),
        ("de", "21", 21),
        ("fr", "quatre-vingt-dix-neuf", 99),
        ("fr", "vingt et une", 21),
        ("es", "treinta y dos", 32),
        ("fr", "septante", 70),
        ("pt", "duas", 2),
        ("pt", "dezasseis", 16),
        ("ru", "четырёх", 4),
        ("ru", "двадцать одну", 21),
    ],
)
def test_a_range_takes_the_languages_numbers(language, text, number):
    assert parsed(grammar(language, "(-10..100) {n}"), text)["slots"] == {"n": number}


def test_a_range_takes_no_english_and_has_a_limit():
    assert not parsed(grammar("de", "(0..100) {n}"), "twenty one")["accepted"]
    with pytest.raises(GrammarError, match="too large for 'de'"):
        load_grammar(grammar("de", "(0..999999999)"))


@pytest.mark.parametrize(
    ("language", "rule", "text", "value"),
    [
        ("fr", "coupe (l' (eau | alarme)) {x}", "Coupe l’eau !", "l'eau"),
        ("fr", "coupe (l'eau | le gaz) {x}", "coupe L’EAU", "l'eau"),
        ("it", "luce dell' (ingresso | atrio) {x}", "luce dell'atrio", "atrio"),
        ("de", "zur (Straße | Küche) {x}", "ZUR STRASSE", "Straße"),
        ("de", "(Bad | Flur) {x} licht an", "Flurlicht an", "Flur"),
        ("ru", "включи (свет | чайник) {x}", "Включи СВЕТ.", "свет"),
        ("de", "Licht im (Bad | Flur) {x}", "äh, Licht im Bad, nein, im Flur, danke", "Flur"),
        ("es", "luz del (baño | salón) {x}", "luz del baño, perdón, del salón", "salón"),
        ("fr", "le (bain | salon) {x}", "euh, le bain, non, le salon s'il te plaît", "salon"),
        ("ru", "включи (ёлку | свет) {x}", "включи елку", "ёлку"),
        ("fr", "au (1er | 2e) {x} étage", "au deuxième étage", "2e"),
        ("es", "apaga (la luz | la tele) {x}", "apaga la luz, no, la tele", "la tele"),
        ("en", "play (in n' out | talkin' up) {x}", "play in n' out", "in n' out"),
        ("en", "a (soy | non fat) {x} latte", "a soy, sorry, non fat latte", "non fat"),
        ("nl", "licht in de (hal | keuken) {x}", "licht in, licht in de hal", "hal"),
    ],
)
def test_text_is_matched_as_its_speakers_write_it(language, rule, text, value):
    assert parsed(grammar(language, rule), text)["slots"] == {"x": value}


@pytest.mark.parametrize(
    ("language", "text"),
    [("de", "nicht, Licht an"), ("de", "Licht an, vergiss es"), ("fr", "pas, Licht an")],
)
def test_a_negation_is_never_skipped(language, text):
    assert not parsed(grammar(language, "[nicht nur] [pas que] Licht an"), text)["accepted"]


@pytest.mark.parametrize(("language", "no"), [("es", "no"), ("fr", "non")])
def test_a_no_that_may_be_not_corrects_nothing(language, no):
    assert not parsed(grammar(language, "a (Juan | Pedro)"), f"a Juan, {no} a Pedro")["accepted"]


def test_an_elided_word_is_written_with_the_next():
    source = grammar("fr", "coupe l' eau")
    assert parsed(source, "coupe l'eau")["text"] == "coupe l'eau"
    assert run("generate", "--all", source).stdout == "coupe l'eau\n"


@pytest.mark.parametrize(
    ("language", "yes", "no", "neither"),
    [
        ("de", "ja, das stimmt", "das stimmt nicht", "ich weiß nicht"),
        ("es", "claro que sí", "claro que no", "no sé"),
        ("fr", "oui, c'est ça", "ce n'est pas ça", "je ne sais pas"),
    ],
)
def test_yes_and_no(language, yes, no, neither):
    answers = (parsed(f"{language}/yesno", text).get("slots") for text in (yes, no, neither))
    assert [each and each["answer"] for each in answers][:2] == ["yes", "no"]
    assert not TextParser(load_grammar(f"{language}/yesno")).parse(neither).accepted


@needs_espeak
def test_words_are_said_as_in_a_sentence():
    assert sounds("Straße", "de") == ["ʃtrasə"]
    assert "ʃtrasə" in sounds("STRAßE", "de")
    assert sounds("les", "fr") == ["le", "lez"]
    assert sounds("l'", "fr") == ["l"]
    assert {"sis", "si", "siz"} == set(sounds("6", "fr"))
    assert set(sounds("80", "fr")).isdisjoint(sounds("81", "fr"))
    assert sounds("второй", "ru")[0] in sounds("2-й", "ru")
    assert "v" in sounds("в", "ru")
    assert sounds("21", "de") == sounds("einundzwanzig", "de")


@needs_espeak
@pytest.mark.parametrize("language", LANGUAGES)
def test_no_word_changes_how_another_is_said(language):
    rng, signs = random.Random(0), "aeiourstnlжяéñ019 '’-.,:;!?%&@[]<>/*_€。…\u2028😀"
    words = ["".join(rng.choices(signs, k=rng.randint(1, 30))) for _ in range(40)]
    lexicon, probes = IpaLexicon(language), [str(number) for number in range(40)]
    mixed = lexicon.look_up(word for pair in zip(words, probes, strict=True) for word in pair)
    assert {probe: mixed[probe] for probe in probes} == lexicon.look_up(probes)
    assert all(mixed[probe] for probe in probes)
    assert {s for each in mixed.values() for way in each for s in way} <= {*ipa.IN_ENGLISH}


def test_without_espeak_the_error_says_what_to_install(without_espeak, tmp_path):
    with pytest.raises(PronunciationError, match="apt install espeak-ng"):
        Recognizer(LICHT)
    assert "apt install espeak-ng" in run("check", LICHT).output
    (file := tmp_path / "own.dict").write_text("ja jaː\nnein naɪ̯n", "utf-8")
    assert not Recognizer(grammar("de", "ja | nein"), lexicon=file).decode(SAID).accepted


@needs_espeak
def test_other_languages_are_marked_or_refused(caplog):
    Recognizer(grammar("de", "ja"))
    assert not caplog.text
    assert Recognizer(grammar("sv", "tänd lampan")).model.language == "sv"
    assert "'sv' is unmeasured" in caplog.text
    with pytest.raises(PronunciationError, match="no pronunciations are known for the language"):
        Recognizer(grammar("qq", "ja"))


@needs_espeak
def test_a_file_a_stream_and_a_copy_agree():
    from recognizer.audio import read_audio

    recognizer = Recognizer(LICHT)
    best = recognizer.decode(SAID).best
    assert (best.slots, list(recognizer.guesses)) == (MEANT, [])
    assert best.scores.second_pass < 0
    assert recognizer.decode(SAID, options=Options(**NO_PROSODY)).best.slots == MEANT
    assert pickle.loads(pickle.dumps(recognizer)).decode(SAID).best == best
    stream = recognizer.stream()
    assert [*stream.feed(read_audio(SAID)), *stream.finish()][-1].best.slots == MEANT


@needs_espeak
def test_english_scores_and_streams_are_not_taken_for_german_ones():
    english = Recognizer("public <r> = yes | no;")
    german = Recognizer(LICHT, english.model)
    with pytest.raises(ModelError, match="another model made these scores"):
        german.decode(english.hear(SAID))
    with pytest.raises(RecognizerError, match="can't change its acoustic model"):
        english.stream().use(german.decoder)


@needs_espeak
def test_a_missing_word_is_not_taken_for_another():
    rules = LICHT.read_text("utf-8").replace("Flur", "Garten")
    assert not Recognizer(rules).decode(SAID).accepted


@needs_espeak
def test_eval_and_align_take_the_language(tmp_path):
    said = "Dimme das Licht im Flur auf einundzwanzig Prozent."
    (tmp_path / "set.tsv").write_text(f"audio\ttext\n{SAID}\t{said}\n", "utf-8")
    summary = run("eval", "-g", LICHT, tmp_path / "set.tsv", "--json").stdout
    assert json.loads(summary)["ranks"][0] == 100
    words = align(SAID, said.replace("im Flur", "im Bad nein im Flur"), "de").words
    assert (len(words), words[2].phones) == (11, ("l", "ɪ", "ç", "t"))


@needs_espeak
@pytest.mark.parametrize("language", ["it", "nl", "pl"])
def test_real_sentences_are_found_in_a_list_and_not_in_another(data, language):
    rows = read_manifest(data / f"languages/{language}.tsv")
    texts = [" ".join(words_of(row.text)) for row in rows]
    own, others = (Recognizer(grammar(language, " | ".join(t))) for t in (texts, texts[6:]))
    hearings = [own.hear(row.samples()) for row in rows[:6]]
    found = [result.best and result.best.text for result in map(own.decode, hearings)]
    assert sum(a == b for a, b in zip(found, texts, strict=False)) >= 5
    assert not any(others.decode(hearing).accepted for hearing in hearings)
