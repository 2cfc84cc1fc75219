"""Files as authors have them, from this program's docs or from other programs."""

import json

import pytest

from recognizer import TextParser, load_grammar
from recognizer.errors import GrammarError
from recognizer.grammar.variants import replace_words
from recognizer.predictor.language import Language
from recognizer.pronunciation import kanji
from recognizer.pronunciation.vocabulary import pronunciations_of
from recognizer.workbench.check import check
from recognizer.workbench.draft import Draft

SAPI = """<grammar xmlns:sapi="http://schemas.microsoft.com/Speech/2002/06/SRGSExtensions"
  version="1.0" xml:lang="en" root="r" {}><rule id="r"><token sapi:pron="{}">cat</token></rule>
</grammar>"""


def sentences(path):
    return set(map(" ".join, Language(load_grammar(path)).sentences()))


@pytest.mark.parametrize(
    ("text", "word", "encoding"),
    [
        ("#JSGF V1.0 ISO8859-2;\npublic <r> = {};", "żółć", "iso8859_2"),
        ("#JSGF V1.0 Cp1251 ru;\npublic <r> = {};", "чай", "cp1251"),
        ("#JSGF V1.0 JIS ja;\npublic <r> = {};", "お茶", "iso2022_jp"),
        ("#JSGF V1.0 Shift_JIS ja;\npublic <r> = {};", "髙", "cp932"),
        ("#ABNF 1.0 ISO-8859-7;\nlanguage el; public $r = {};", "τσάι", "iso8859_7"),
        (
            '<?xml version="1.0" encoding="GB2312"?>\n<grammar version="1.0" xml:lang="zh" '
            'root="r"><rule id="r">{}</rule></grammar>',
            "绿茶",
            "gbk",
        ),
        ("#JSGF V1.0 KOI8-R;\npublic <r> = {};", "чай", "utf-8"),
        ("#JSGF V1.0 UTF-8;\npublic <r> = {};", "お茶", "cp932"),
        ("#JSGF V1.0 UTF-16;\npublic <r> = {};", "teas", "ascii"),
        ("#JSGF V1.0 unheard-of;\npublic <r> = {};", "thé", "cp1252"),
    ],
)
def test_the_encoding_is_the_headers_unless_the_bytes_deny_it(write, text, word, encoding):
    assert sentences(write("g", text.format(word), encoding)) == {word}


def test_a_hash_begins_a_comment_in_jsgf_or_is_a_word(write):
    text = """# "Orders" {
#JSGF V1.0;
  #don't; (
public <r> = desk #2 |  # |
  # the combos;
  #1 combo;  # <r> = that's all
"""
    assert sentences(write("g", text)) == {"desk #2", "#", "#1 combo"}


@pytest.mark.parametrize(
    "text",
    [
        "public ＜r＞ ＝ ＜品＞｛drink＝tea｝ ［を］ ください；\n＜品＞＝（コーヒー｜ココア）；",
        "（＜r＞ ＜－－＞ （（：slot drink=tea （：or コーヒー ココア）） ください））",
        "#ABNF 1.0;\nlanguage ja; root $r; $r = （コーヒー｜ココア）{drink=tea} ［を］ ください；",
    ],
)
def test_full_width_brackets_are_brackets(write, text):
    assert TextParser(load_grammar(write("g", text))).parse("ココアください").slots == {
        "drink": "tea"
    }


def test_full_width_signs_stay_in_quotes_and_as_words(write):
    assert sentences(write("g", 'public <r> = （"（株）" | ＋ | ＝）;')) == {"（株）", "＋", "＝"}


@pytest.mark.parametrize(
    ("rule", "warnings"),
    [
        ("slow [down] {slow}", 1),
        ("stop [it | that] {stop}", 1),
        ("go on* {forward}", 1),
        ("(slow [down]) {slow}", 0),
        ("slow [down] {speed=low}", 0),
        ("tea [small | large] {size}", 0),
        ("a [large] {size} tea", 0),
    ],
)
def test_a_tag_that_seems_meant_for_more_than_its_optional_part(write, rule, warnings):
    faults = check(write("g", f"public <r> = {rule};")).faults
    assert ["binds to this optional part" in f.message for f in faults] == [True] * warnings


@pytest.mark.parametrize(
    ("rule", "fix"),
    [("two:2", "two {^value=2}"), ("$colors", "import <colors.*>;"), ("two {n!int}", "n:number")],
)
def test_rhasspys_forms_get_this_programs(write, rule, fix):
    (fault,) = check(write("g", f"public <r> = {rule};")).faults
    assert "Rhasspy" in fault.message
    assert fix in fault.fix


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ('<?xml version="1.0"?>\n<GRAMMAR><RULE NAME="r"><P>go</P></RULE></GRAMMAR>', "SAPI 5"),
        ("# lights\n[On]\ncolor = (red | blue)\nturn <color> on\n", "Rhasspy"),
        ('<vxml version="2.1"><grammar root="r"/></vxml>', "VoiceXML"),
        ("0 1 1 0 0\n1 -1 -1 1 0\n", "automaton"),
        ("FSG_BEGIN go\nNUM_STATES 2\n", "Sphinx"),
    ],
)
def test_another_programs_format_is_named(write, text, name):
    with pytest.raises(GrammarError, match=name):
        check(write("g", text))


def test_sapis_pronunciation_is_used_or_warned_of(write):
    draft = Draft(write("g", SAPI.format("", "h ax - l ow 1")))
    assert draft.pronunciations["cat"] == (("HH", "AH", "L", "OW"),)
    (fault,) = check(write("g", SAPI.format('sapi:alphabet="ipa"', "kæt"))).faults
    assert "ignored" in fault.message


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("# fruit\nぶどう b u d o:\nもも [桃] m o m o\n<s> silB\n", {"ぶどう", "桃"}),
        ("0\t[<s>]\tsil\n2\t[SODA]\ts ow dx ax\n", {"SODA"}),
    ],
)
def test_julius_lists_of_isolated_words(write, text, words):
    assert sentences(write("words.list", text)) == words
    assert check("words.list").faults == []


def test_signs_among_words_need_not_be_said_and_stay_in_slots(write):
    rules = 'public <r> = is the (porch - left | "🍳 kitchen") {room} <on> ?; <on> = on;'
    assert check(write("g", rules)).faults == []
    parse = TextParser(load_grammar("g")).parse
    assert parse("is the porch left on").slots == {"room": "porch - left"}
    assert parse("Is the Porch - left on?").slots == {"room": "porch - left"}
    assert parse("is the kitchen on").slots == {"room": "🍳 kitchen"}


def test_a_sign_with_a_pronunciation_is_a_word(write):
    grammar = load_grammar(write("g", "public <r> = www . <r>*;\n// @pronounce . D AA T"))
    assert [word.text for word in grammar.words()] == ["www", "."]


def test_an_entry_that_cannot_be_said_is_left_out_and_named(write, run):
    write("rooms.txt", "Hall\n🎉\nКухня two\nBed & breakfast\n")
    report = check(write("g", "import <rooms.*>; public <r> = <rooms>;"), write("said", "hall\n🎉"))
    assert report.errors == 0
    assert [(f.position.line, "left out" in f.message) for f in report.faults] == [(2, 1), (3, 1)]
    assert run("next", "g").stdout == "B   Bed\nHH  Hall\n"
    given = replace_words(load_grammar("g"), "rooms", ["Den - west", "Зал"])
    assert pronunciations_of(given)["Зал"] == ()
    assert ("D", "EH", "N") in pronunciations_of(given)["Den -"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("#JSGF V1.0 UTF-8 qq;\npublic <r> = oui | non;", "language 'qq'"),
        ("public <r> = да | нет | чай | кофе | tea;", "script"),
    ],
)
def test_another_language_is_one_fault(write, text, cause):
    (fault,) = check(write("g", text)).faults
    assert cause in fault.message


def test_warnings_are_about_the_authors_own_files(write):
    report = check(write("g", "import <en.times.*>; public <r> = at <time> | (won | one) more;"))
    assert [fault.position.file.name for fault in report.same_sound] == ["g"]
    assert check("en/times").same_sound


@pytest.mark.skipif(not kanji.open_jtalk(), reason="needs the extra ja")
def test_kanji_are_no_warnings_but_their_readings_can_be_listed(write, run):
    write("g", "public <r> = 電気 を 消して;")
    assert "0 warnings\nkanji: 2 words" in run("check", "g").stdout
    assert "'電気' is read as d e N k i" in run("check", "g", "--thorough").stdout
    assert len(json.loads(run("check", "g", "--json").stdout)["readings"]) == 2


@pytest.mark.parametrize(
    ("rule", "severity", "fix"),
    [
        ("timer[s]", "error", "(timer | timers)"),
        ("[un]lock", "error", "(lock | unlock)"),
        ("colo[u]r", "error", "(color | colour)"),
        ("part(y|ies)", "error", "(party | parties)"),
        ("light[house]", "warning", "(light | lighthouse)"),
    ],
)
def test_brackets_inside_a_word_get_the_whole_words(write, rule, severity, fix):
    fault = check(write("g", f"public <r> = {rule};")).faults[0]
    assert (fault.severity, fault.position.column) == (severity, 14)
    assert fix in fault.fix


def test_brackets_that_a_notation_lacks_are_pointed_out(write):
    assert "make nothing optional" in check(write("g", "(<r> <--> (timer[s]))")).faults[0].message


def test_brackets_beside_a_word_pass(write):
    rules = "public <r> = tea [please] <s>[now]; // timer[s]\n<s> = [hot](black|green);"
    assert check(write("g", rules)).faults == []


@pytest.mark.parametrize(
    ("rules", "places"),
    [
        ("import <en.spelling.*>; public <a> = pay a bill;\npublic <b> = <spelling>;", []),
        ("public <a> = one won;\npublic <b> = take (won | one) | give one;", [(2, 26)]),
    ],
)
def test_words_that_sound_the_same_are_shown_where_they_meet(write, rules, places):
    found = check(write("g", rules)).same_sound
    assert [(each.position.line, each.position.column) for each in found] == places


@pytest.mark.parametrize(
    ("text", "form"),
    [
        ("public <r> = zorbix;", "// @pronounce zorbix Z"),
        ("(<r> <--> (zorbix))", "(:pronounce zorbix Z"),
        ("#ABNF 1.0;\nlanguage en; public $r = zorbix;", "lexicon <FILE>;"),
        (
            '<grammar version="1.0" xml:lang="en" root="r"><rule id="r">zorbix</rule></grammar>',
            '<lexicon uri="FILE"/>',
        ),
        ("zorbix /1e-20/", "the line zorbix Z"),
    ],
)
def test_a_guess_is_overridden_in_the_files_own_notation(write, text, form):
    (fault,) = check(write("g", text)).faults
    assert form in fault.fix
    assert ("(:pronounce" in fault.fix) == text.startswith("(")
