import csv
import json
import unicodedata

import numpy as np
import pytest
import soundfile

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
        joined() + "Total\t\t\t\t2\n",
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


@pytest.mark.parametrize(
    ("header", "cells", "stretch"),
    [
        ("offset;duration", "1.5;2", (1.5, 3.5)),
        ("Start;End", "1,5;3,5", (1.5, 3.5)),
        ("start;duration", "0;2", (0, 2)),
        ("start;end;duration", "1;2;1", (1, 2)),
        ("start_time;end_time", "1:01.5;01:00:00,250", (61.5, 3600.25)),
        ("start;end", "1,250.5;1.251,5", (1250.5, 1251.5)),
        ("start;end", "1\u00a0250,5;", (1250.5, None)),
        ("start;end", "2;", (2, None)),
        ("start;end", "2;-1", (2, None)),
        ("start;end", ";2", (0, 2)),
        ("start;end", ";", None),
        ("offset;duration", ";9", None),
    ],
)
def test_times_name_a_stretch(tmp_path, header, cells, stretch):
    assert read(tmp_path, f"audio;{header}\na.wav;{cells}")[0].stretch == stretch


@pytest.mark.parametrize(
    "content",
    [
        "client_id\tpath\tsentence_id\tsentence\tsegment\ns\ta.mp3\t7\tyes\t",
        "file_name,transcription,speaker_id\nclips/a.mp3,yes,s",
        "wav_filename,wav_filesize,transcript,speaker\nclips/a.mp3,9,yes,s",
        "path,audio,sentence,text,speaker\nx,clips/a.mp3,no,yes,s",
        '{"audio": {"path": "clips/a.mp3"}, "sentence": "yes", "client_id": "s"}',
        '[{"audio": "clips/a.mp3", "text": "yes", "speaker": "s"}]',
        '\n[\n {\n  "path": "clips/a.mp3",\n  "transcript": "yes", "speaker": "s"\n }\n]\n',
    ],
)
def test_other_tools_layouts(tmp_path, content):
    (tmp_path / "clips").mkdir()
    (tmp_path / "clips/a.mp3").touch()
    (row,) = read(tmp_path, content)
    assert (row.audio, row.text, row.speaker) == (tmp_path / "clips/a.mp3", "yes", "s")
    assert read_manifest(str(tmp_path / "set.tsv")) == [row]


def test_common_voices_spontaneous_speech(tmp_path):
    (tmp_path / "audios").mkdir()
    (tmp_path / "audios/a.mp3").touch()
    header = "client_id\taudio_id\taudio_file\tduration_ms\tprompt\ttranscription\n"
    (row,) = read(tmp_path, header + "s\t7\ta.mp3\t900\tTea or coffee?\tTea.")
    assert (row.audio, row.text, row.speaker) == (tmp_path / "audios/a.mp3", "Tea.", "s")


def test_a_channel_is_counted_from_one_but_by_kaldi(tmp_path):
    tones = [np.sin(np.arange(16000) * step) / 2 for step in (0.1, 0.37)]
    soundfile.write(tmp_path / "a.wav", np.column_stack(tones), 16000)
    rows = read(tmp_path, "audio,channel,end\na.wav,1,\na.wav,2.0,\na.wav,B,0.5")
    (tmp_path / "wav.scp").write_text("a a.wav")
    (tmp_path / "segments").write_text("u a 0 0.5 1")
    rows += read_manifest(tmp_path)
    assert [row.name for row in rows] == ["a.wav#1", "a.wav#2", "a.wav@0#2", "u"]
    expected = [tones[0], tones[1], tones[1][:8000], tones[1][:8000]]
    for row, samples in zip(rows, expected, strict=True):
        np.testing.assert_allclose(row.samples(), samples, atol=0.01)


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


def test_a_quoted_cell_may_hold_a_tab(tmp_path):
    (row,) = read(tmp_path, 'audio\ttext\tslots\na.wav\t"one\ttwo"\t"{""n"": 1}"')
    assert (row.text, row.slots) == ("one two", {"n": 1})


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
        ("clip\ttext\na.wav\tyes", "no header with an 'audio' column"),
        ("audio,text\na.wav,yes\0,\nb.wav,no\n", "not a text file"),
        ("audio,channel\na.wav,0", "counted from 1"),
        ("audio,start,end\na.wav,3,2", "starts at 3 s, and ends at 2 s"),
        ("audio;start\na.wav;1,250", "may be 1.250 or 1250 seconds"),
        ('[{"audio": "a.wav"},\n\n{"text": "x"},\n 7]', "(?s):3: the 'audio'.*:4: each"),
        ('[{"audio": "a.wav"},', "not one whole JSON array"),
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
