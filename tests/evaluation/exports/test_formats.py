import csv
import gzip
import json
import math
import re
import shutil
import subprocess

import pytest
from praatio import textgrid

from recognizer.errors import RecognizerError
from recognizer.evaluation.exports.formats import export
from recognizer.results import Hypothesis, Scores
from tests.runs import awkward_outcomes, outcome, store, with_first

FORMULAS = ["=1+1", "+1+1", "-1+1", "@SUM(1)", " =1+1", "＝1+1"]


def needs(program, package):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs Debian's {package}")


@pytest.fixture
def awkward(tmp_path):
    return awkward_outcomes(tmp_path)


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_every_recording_gets_its_own_safe_id(tmp_path, awkward):
    export(store(tmp_path / "run", awkward), tmp_path, ["csv", "trn"])
    ids = [row["id"] for row in table(tmp_path / "recordings.csv")]
    assert ids == ["take-1", "Take-1-2", "take-1-2-2", "gone", "unnamed", "long"]
    assert (tmp_path / "hyp.trn").read_text("utf-8").splitlines()[:3] == [
        "twenty five teas (Ann.B-take-1)",
        "x ＠ (Ann.B.2-Take-1-2)",
        "(all-take-1-2-2)",
    ]


def test_tables_have_each_recording_and_each_entry(tmp_path, awkward):
    export(store(tmp_path / "run", awkward), tmp_path, ["csv", "jsonl"])
    first, *_ = table(tmp_path / "recordings.csv")
    assert (first["reference"], first["substitutions"]) == ("Twenty-five, please.", "1")
    entries = table(tmp_path / "nbest.csv")
    assert [*filter(None, entries.pop(4).values())] == ["gone", "(gone).wav", "False"]
    assert [(e["rank"], e["text"], e["score"]) for e in entries[1:3]] == [
        ("1", "x @", "-107.0"),
        ("2", "y", "-108.0"),
    ]
    parts = [sum(float(e[part]) for part in vars(Scores(0, 0, 0))) for e in entries]
    assert parts == [float(e["score"]) for e in entries]
    assert [e["text"] for e in entries if e["accepted"] == "False"] == ["会議 です"]
    lines = map(json.loads, (tmp_path / "recordings.jsonl").read_text("utf-8").splitlines())
    lists = [tuple(map(Hypothesis.from_json, line["hypotheses"])) for line in lines]
    assert lists == [each.hypotheses for each in awkward]


def test_a_long_run_has_each_recording_once_and_in_order(tmp_path):
    names = [f"n{number}" for number in range(130)]
    outcomes = [outcome(tmp_path / f"{name}.wav", "go", ["go", "no"]) for name in names]
    export(store(tmp_path / "run", outcomes), folder := tmp_path / "out")
    assert [row["id"] for row in table(folder / "recordings.csv")] == names
    assert [row["id"] for row in table(folder / "nbest.csv")][::2] == names
    assert (folder / "hyp.trn").read_text() == "".join(f"go (all-{name})\n" for name in names)
    assert {path.stem for path in (folder / "textgrids").iterdir()} == set(names)


def test_a_name_that_is_not_utf8_and_an_infinite_slot_are_read_back(tmp_path):
    odd = with_first(outcome(tmp_path / "\udcff.wav", "go", ["go"]), slots={"n": math.inf})
    export(store(tmp_path / "run", [odd]), tmp_path, ["jsonl"])
    row = json.loads((tmp_path / "recordings.jsonl").read_text("utf-8"))
    assert (row["audio"], row["hypotheses"][0]["slots"]) == ("\udcff.wav", {"n": math.inf})


@pytest.fixture
def formulas(tmp_path):
    outcomes = [outcome(tmp_path / f, f, [f], f) for f in [*FORMULAS, "a;=1+1"]]
    export(store(tmp_path / "run", outcomes), tmp_path, ["csv"])
    return tmp_path / "recordings.csv"


def test_formulas_are_marked_as_text(formulas):
    for column in ("audio", "speaker", "reference"):
        cells = [row[column] for row in table(formulas)]
        assert cells == [*(f"'{formula}" for formula in FORMULAS), "a;'=1+1"]


@needs("ssconvert", "gnumeric")
def test_a_spreadsheet_finds_no_formula(formulas):
    def formulas_in(path):
        sheet = path.with_suffix(".gnumeric")
        subprocess.run(["ssconvert", path, sheet], check=True, capture_output=True)
        # Gnumeric gives a type to every cell that holds a plain value.
        return re.findall(
            rb'<gnm:Cell Row="\d+" Col="\d+"( Expr|>)', gzip.decompress(sheet.read_bytes())
        )

    assert not formulas_in(formulas)
    formulas.write_bytes(formulas.read_bytes().replace(b"'", b""))
    assert formulas_in(formulas)


def test_a_textgrid_places_a_stretch_in_its_file(tmp_path, awkward):
    export(store(tmp_path / "run", awkward), tmp_path, ["textgrid"])
    assert len(list((tmp_path / "textgrids").iterdir())) == 5
    grid = textgrid.openTextgrid(str(tmp_path / "textgrids/long.TextGrid"), False)
    assert {tier.name: list(map(tuple, tier.entries)) for tier in grid.tiers} == {
        "words": [(60.5, 60.6, "go"), (60.7, 60.8, "on")],
        "phones": [(60.5, 60.6, "x"), (60.7, 60.8, "x")],
        "pauses": [(60.6, 60.7, "pause")],
        "reference": [(60, 62, "go on")],
    }


def test_nothing_is_replaced_unasked_or_left_half_done(tmp_path, awkward):
    run, folder = store(tmp_path / "run", awkward), tmp_path / "out"
    export(run, folder, ["textgrid"])
    edited = folder / "textgrids/long.TextGrid"
    edited.write_text("corrected")
    with pytest.raises(RecognizerError, match="textgrids: this exists already"):
        export(run, folder)
    results = run.folder / "results.jsonl"
    whole = results.read_bytes()
    results.write_bytes(whole[:-50])
    with pytest.raises(RecognizerError, match="damaged"):
        export(run, folder, overwrite=True)
    assert [path.name for path in folder.glob("[!.]*")] == ["textgrids"]
    assert edited.read_text() == "corrected"
    results.write_bytes(whole)
    export(run, folder, overwrite=True)
    assert "IntervalTier" in edited.read_text()


def test_another_runs_export_goes_and_the_users_files_stay(tmp_path, awkward, capsys):
    folder = tmp_path / "out"
    first, second = store(tmp_path / "a", awkward), store(tmp_path / "b", awkward[:1])
    export(first, folder, ["textgrid"])
    export(first, folder, ["trn"])
    mine = ["notes.txt", "textgrids/long.TextGrid", "textgrids/mine.TextGrid"]
    for name in mine:
        (folder / name).write_text("mine")
    with pytest.raises(RecognizerError, match="--overwrite"):
        export(second, folder, ["jsonl"])
    export(second, folder, ["textgrid"], overwrite=True)
    left = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("[!.]*.*"))
    assert left == [*mine, "textgrids/take-1.TextGrid"]
    assert {(folder / name).read_text() for name in mine} == {"mine"}
    assert "long.TextGrid: kept" in capsys.readouterr().err
