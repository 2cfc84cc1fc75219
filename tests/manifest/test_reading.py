import csv
import json
import unicodedata

import pytest

from recognizer.errors import ManifestError
from recognizer.manifest import read_manifest

ROWS = [
    ["audio", "text", "phones", "slots", "speaker", "note"],
    ["clips/a.wav", "well, a latte; please", "W EH L", '{"drink": "latte", "n": 1}', "007", "x"],
    ["clips/b.wav", '"会議" の 案内書 は お持ち です か', "", "", "", ""],
]


def joined(separator="\t"):
    return "".join(separator.join(row) + "\n" for row in ROWS)


def read(folder, content, encoding="utf-8"):
    path = folder / "set.tsv"
    path.write_bytes(content.encode(encoding))
    return read_manifest(path)


def assert_clean(utterances, folder):
    assert [(u.audio, u.text, u.phones, u.slots, u.speaker) for u in utterances] == [
        (folder / "clips/a.wav", ROWS[1][1], ("W", "EH", "L"), {"drink": "latte", "n": 1}, "007"),
        (folder / "clips/b.wav", ROWS[2][1], None, None, None),
    ]
    assert utterances[0].columns["note"] == "x"


@pytest.mark.parametrize(
    "content",
    [
        joined(),
        joined().replace("\n", "\r\n"),
        joined().replace("\t\t\t\t", ""),
        joined().replace("\n", "\n\t\t\n\n"),
        joined().replace("clips/", "clips\\"),
        joined().replace("audio\ttext", " Audio \tTEXT"),
        'Audio\nThe "big test, 2nd run\n\n' + joined(),
        joined() + "\t".join(ROWS[0]),
        joined() + "\ufeff" + "\t".join(ROWS[0]).upper(),
        f"```tsv\n{joined()}```",
        "sep=\t\n" + joined(),
        joined().replace('"drink": "latte", "n"', "“drink”: “latte”, “n”"),
    ],
)
def test_unquoted_tsv_as_people_type_it(tmp_path, content):
    assert_clean(read(tmp_path, content), tmp_path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp932"])
def test_encodings(tmp_path, encoding):
    assert_clean(read(tmp_path, joined(), encoding), tmp_path)


@pytest.mark.parametrize("separator", "\t,;")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_tables_as_spreadsheets_save_them(tmp_path, separator, quoting):
    path = tmp_path / "set.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator, quoting=quoting).writerows([["Title", ""], *ROWS])
    assert_clean(read_manifest(path), tmp_path)


@pytest.mark.parametrize("name", ["set.jsonl", "set.txt"])
@pytest.mark.parametrize("ascii_only", [True, False])
def test_json_lines(tmp_path, name, ascii_only):
    first = {"Audio": "clips/a.wav", "text": ROWS[1][1], "phones": ["W", "EH", "L"], "note": "x"}
    first |= {"slots": {"drink": "latte", "n": 1}, "speaker": "007"}
    second = {"audio": "clips/b.wav", "text": ROWS[2][1], "slots": None, "speaker": float("nan")}
    lines = [json.dumps(row, ensure_ascii=ascii_only) for row in (first, second)]
    (tmp_path / name).write_text("\r\n\r\n".join(lines), encoding="utf-8-sig")
    assert_clean(read_manifest(tmp_path / name), tmp_path)


def test_nemo_names_a_stretch_by_offset_and_duration(tmp_path):
    whole, part = read(
        tmp_path,
        '{"audio_filepath": "a.wav", "duration": 9}\n'
        '{"audio_filepath": "a.wav", "offset": 1.5, "duration": 2}',
    )
    assert (whole.audio, whole.stretch, whole.name) == (tmp_path / "a.wav", None, "a.wav")
    assert (part.stretch, part.name) == ((1.5, 3.5), "a.wav@1.5")


def test_a_file_is_found_in_either_unicode_form(tmp_path):
    file = tmp_path / unicodedata.normalize("NFD", "café.wav")
    file.touch()
    assert read(tmp_path, "audio\ncafé.wav")[0].audio.samefile(file)


def test_a_workbook_and_a_huge_file_are_refused_unread(tmp_path):
    with pytest.raises(ManifestError, match="save its sheet as CSV"):
        read_manifest(tmp_path / "set.XLSX")
    with (tmp_path / "huge.tsv").open("wb") as file:
        file.truncate(257_000_000)
    with pytest.raises(ManifestError, match="over 256 MB"):
        read_manifest(tmp_path / "huge.tsv")


def test_stray_quotes_swallow_no_rows(tmp_path):
    utterances = read(tmp_path, 'audio\ttext\na.wav\t"one\nb.wav\ttwo\nc.wav\tthree"\n')
    assert [u.text for u in utterances] == ['"one', "two", 'three"']


def test_lines_are_those_of_the_file(tmp_path):
    utterances = read(tmp_path, 'Title\naudio,text\na.wav,"one\ntwo"\n\nb.wav,\n')
    assert [(u.line, u.text) for u in utterances] == [(3, "one two"), (6, "")]


def test_a_lone_audio_column_may_hold_commas_and_absolute_paths(tmp_path):
    (utterance,) = read(tmp_path, "audio\n/sounds/a, b.wav\n")
    assert (utterance.audio.as_posix(), utterance.text) == ("/sounds/a, b.wav", None)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("```\n```", "empty"),
        ("file\ttext\na.wav\tyes", "no header with an 'audio' column"),
        ("audio\ttext\n", "no recordings"),
        ("audio\ttext\tText\na.wav\tyes\tno", ":1: there are two 'text' columns"),
        ("audio,text\na.wav,yes, please", ":2: the row has 3 cells and the header 2"),
        ('audio,text\na.wav,"yes\nb.wav,no', ":2: a quoted cell doesn't end"),
        (
            "audio\tslots\n\t{}\nb.wav\t[1]\nc.wav\t{x",
            "(?s):2: the 'audio'.*:3: 'slots'.*:4: 'slots'",
        ),
        ('{"audio": "a.wav"}\n{"audio": \n[1]\n{}', "(?s):2: each.*:3: each.*:4: .* is missing"),
        ('{"audio": "a.wav", "text": "\\ud83d"}', "half of a character"),
        pytest.param('{"audio": ' + "[" * 100_000, "nested too deeply", id="nesting"),
        pytest.param("audio,text\na.wav,no\n" + ",yes\n" * 60, "and 10 more faults$", id="many"),
        ('{"audio_filepath": "a.wav", "offset": "nan"}', "not a time in seconds"),
        ('audio\tslots\na.wav\t{"n": 1e999}', "'slots' must be a JSON object"),
    ],
)
def test_faults_are_named(tmp_path, content, message):
    with pytest.raises(ManifestError, match=message):
        read(tmp_path, content)
