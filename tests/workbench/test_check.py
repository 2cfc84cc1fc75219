import json
import subprocess
import sys

import pytest

from recognizer.errors import ManifestError
from recognizer.manifest.reading import read_sentences
from recognizer.workbench.check import check
from tests.references import toy_model

LIGHTS = "(<s> <--> (turn (:or on off) the light))\n"


def places(report):
    return [(f.severity, f.position.line, f.position.column) for f in report.faults]


def test_faults_of_rules_and_of_words_come_in_one_run(write):
    rules = (
        "(<s> <--> (<missing> zorbix))\n"
        "(<s> <-> (go))\n"
        "(<s> <--> (latte Привет))\n"
        "(:pronounce latte L AA T QQ)\n"
    )
    report = check(write("a.rules", rules))
    kinds = [(severity, line) for severity, line, _ in places(report)]
    assert kinds == [("error", 1), ("warning", 1), ("error", 2), ("error", 3), ("error", 3)]
    guess, phoneme, unknown = (report.faults[n] for n in (1, 3, 4))
    assert "guessed as Z" in guess.message
    assert "(:pronounce zorbix Z" in guess.fix
    assert "'QQ'" in phoneme.message
    assert "no pronunciation" in unknown.message
    assert unknown.source_line == "(<s> <--> (latte Привет))"


def test_a_dictionary_settles_a_guess_and_its_bad_variant_is_a_warning(write):
    grammar = write("a.rules", "(<s> <--> (zorbix))")
    assert check(grammar, lexicons=[write("a.dict", "zorbix Z AO B")]).faults == []
    (fault,) = check(grammar, lexicons=[write("b.dict", "zorbix Z AO B\nzorbix Z OO B")]).faults
    assert fault.severity == "warning"
    assert "b.dict:2" in fault.fix


def test_a_model_brings_its_own_phonemes(write):
    grammar = write("a.rules", "(<s> <--> (go))\n(:pronounce go g1 o1)")
    assert check(grammar).errors == 1
    assert check(grammar, model=toy_model(["g1", "o1"])).errors == 0


@pytest.mark.parametrize(
    ("rules", "status"),
    [(LIGHTS, 0), (LIGHTS + "(<unused> <--> (go))", 0), ("(<s> <--> (<t>))", 1), ("", 2)],
)
def test_the_status_and_that_no_kernel_is_loaded(write, rules, status):
    command = [sys.executable, "-X", "importtime", "-m", "recognizer", "check"]
    done = subprocess.run([*command, write("a.rules", rules)], capture_output=True, text=True)
    assert done.returncode == status
    assert "numba" not in done.stderr
    assert "Traceback" not in done.stderr


def test_json_has_the_faults_and_the_misses(write, run):
    write("a.rules", LIGHTS + "(<t> <--> (go))")
    write("said.txt", "Turn on the light.\nturn up the light\n")
    report = json.loads(run("check", "a.rules", "said.txt", "--json").stdout)
    assert [(f["severity"], f["line"]) for f in report["faults"]] == [("warning", 2)]
    assert report["coverage"]["covered"] == report["test_perplexity"]["sentences"] == 1
    (miss,) = report["coverage"]["misses"]
    assert (miss["line"], miss["read"], miss["expected"]) == (2, "turn", ["on", "off"])


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("# lights\r\n\r\n  audio, please \r\n", "utf-8-sig"),
        ('My list\nText;Audio\n"audio, please";a.wav\n;b.wav\n', "utf-16"),
    ],
)
def test_sentences_come_from_a_text_file_or_a_manifest(write, text, encoding):
    assert read_sentences(write("said", text, encoding)) == {3: "audio, please"}


@pytest.mark.parametrize("text", ["# nothing\n", "audio,slots\na.wav,{}\n", "id\ttext\n1\thello\n"])
def test_a_file_without_sentences_is_refused(write, text):
    with pytest.raises(ManifestError):
        read_sentences(write("said", text))


def test_watching_checks_again_when_an_included_file_appears_or_changes(write, run, monkeypatch):
    write("a.rules", "(:include b.rules)")
    saves = iter([LIGHTS, None, None, "(<s> <--> (go))", None, None])

    def sleep(seconds):
        if (text := next(saves, KeyboardInterrupt)) is KeyboardInterrupt:
            raise KeyboardInterrupt
        if text:
            write("b.rules", text)

    monkeypatch.setattr("recognizer.cli.grammars.time.sleep", sleep)
    monkeypatch.setattr("recognizer.cli.grammars.stamp", content)
    reports = map(json.loads, run("check", "a.rules", "--watch", "--json").stdout.splitlines())
    assert [report["size"] and report["size"]["words"] for report in reports] == [None, 5, 1]


def content(path):
    """A stamp that doesn't depend on how fine the file system's clock is."""
    return sorted(path.iterdir()) if path.is_dir() else path.read_text()
