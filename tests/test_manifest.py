import csv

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
        ("file\ttext\na.wav\tyes", "no header with an 'audio' column"),
        ("audio\ttext\n", "no recordings"),
        ("audio\ttext\tText\na.wav\tyes\tno", ":1: there are two 'text' columns"),
        ("audio,text\na.wav,yes, please", ":2: the row has 3 cells and the header 2"),
        ('audio,text\na.wav,"yes\nb.wav,no', ":2: a quoted cell doesn't end"),
        (
            "audio\tslots\n\t{}\nb.wav\t[1]\nc.wav\t{x",
            "(?s):2: the 'audio'.*:3: 'slots'.*:4: 'slots'",
        ),
    ],
)
def test_faults_are_named(tmp_path, content, message):
    with pytest.raises(ManifestError, match=message):
        read(tmp_path, content)
