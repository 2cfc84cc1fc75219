"""Measures and comparisons, on lists that are written out here."""

import itertools
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from recognizer.cli.runs import compare as compare_command
from recognizer.errors import AudioError, RecognizerError
from recognizer.evaluation.comparison import chance_of_gain, compare, sign_flip_test
from recognizer.evaluation.measures import Tally, summarise, wilson_interval
from recognizer.evaluation.outcome import Entry, judge, judge_texts
from recognizer.evaluation.stored import Settings, open_run, write_run
from recognizer.manifest import Utterance
from recognizer.pronunciation import Lexicon

ENGLISH = Lexicon("en")


def row(name, text, speaker=None):
    return Utterance(Path("/corpus", name), text, None, None, speaker, 0, {"audio": name})


def stored(folder, lists):
    outcomes = [
        judge_texts(row(name, said), [*map(Entry, texts)], ENGLISH) for name, said, texts in lists
    ]
    return write_run(folder, Settings(folder.name, Path("/corpus/m.tsv"), 5), outcomes)


def test_the_manuals_worked_example():
    def listed(text, speaker, *texts):
        return judge_texts(row("a.wav", text, speaker), [*map(Entry, texts)], ENGLISH)

    quiet = listed("four", "b", "four", "five").result
    outcomes = [
        listed("One, two!", "a", "one two", "one three"),
        listed("two", "a", "too", "three"),
        listed("three six", "a", "three", "three six"),
        listed("nine", "a", "five", "one", "nine nine", "nine"),
        listed("six seven", "b", "six eleven", "sixty"),
        judge(row("a.wav", "four", "b"), replace(quiet, accepted=False), ENGLISH),
        judge(row("a.wav", "eight", "b"), AudioError("gone"), ENGLISH),
        listed("five", "b", "five five", "five"),
    ]
    summary = summarise(map(Tally, outcomes))
    assert summary["ranks"] == [25, 50, 50, 62.5, 62.5]
    assert summary["ranks_without_rejection"] == [37.5, 62.5, 62.5, 75, 75]
    assert (summary["rejected"], summary["failed"]) == (1, 1)
    errors = {"length": 11, "substitutions": 3, "deletions": 3, "insertions": 1}
    assert (summary["word_errors"], summary["wer"], summary["oracle_wer"]) == (errors, 63.64, 36.36)
    assert summary["speakers"]["a"]["ranks"] == [50, 75, 75, 100, 100]
    assert summary["speakers"]["b"]["ranks"] == [0, 25, 25, 25, 25]


@pytest.mark.parametrize(("count", "total"), [(0, 1), (1, 1), (2, 8), (0, 50), (9990, 10000)])
def test_intervals_are_scipys(count, total):
    expected = stats.binomtest(count, total).proportion_ci(method="wilson")
    assert wilson_interval(count, total) == pytest.approx((100 * expected.low, 100 * expected.high))


@pytest.mark.parametrize(("fixed", "broken"), [(1, 0), (5, 5), (2, 10), (640, 560)])
def test_on_right_and_wrong_the_test_is_mcnemars(fixed, broken):
    gains = [1] * fixed + [0] * 7 + [-1] * broken
    for test, sides in ((sign_flip_test, "two-sided"), (chance_of_gain, "greater")):
        expected = stats.binomtest(fixed, fixed + broken, alternative=sides).pvalue
        assert test(gains) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(5))
def test_on_error_counts_the_test_is_that_of_trying_every_sign(seed):
    differences = np.random.default_rng(seed).integers(-3, 6, 9)
    sums = np.array(list(itertools.product([-1, 1], repeat=9))) @ differences
    expected = np.mean(abs(sums) >= abs(differences.sum()))
    assert sign_flip_test(differences.tolist()) == pytest.approx(expected)


def test_runs_are_paired_by_name_whatever_their_order(tmp_path, capsys):
    fixes = [(f"{n}.wav", "yes") for n in range(8)]
    a = [(*fix, ["no", "yes"]) for fix in fixes] + [("x", "go", ["go"]), ("only", "go", [])]
    b = [("x", "Go!", ["stop"])] + [(*fix, ["yes"]) for fix in reversed(fixes)]
    a, b = stored(tmp_path / "a", a), stored(tmp_path / "b", b)
    found = compare(a, b).to_json()
    assert [found[key] for key in ("utterances", "unpaired", "fixed", "broken")] == [9, 1, 8, 1]
    assert found["accuracy"] == {"a": 11.11, "b": 88.89, "p": 20 / 512, "p_by_speaker": None}
    assert compare(a, b, rank=2).accuracy.p == compare(a, a).accuracy.p == 1
    compare_command(a.folder, b.folder)
    printed = capsys.readouterr().out
    assert "Word error rate 88.9 11.1 -77.8 0.039 B" in " ".join(printed.split())
    assert "Right in A only: 1\n  x: Go!\n    A: go\n    B: stop" in printed


@pytest.mark.parametrize(
    ("other", "problem"), [(("x", "no", []), "one reference"), (("y", "yes", []), "same name")]
)
def test_runs_of_other_recordings_are_not_compared(tmp_path, other, problem):
    with pytest.raises(RecognizerError, match=problem):
        compare(stored(tmp_path / "a", [("x", "yes", [])]), stored(tmp_path / "b", [other]))


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        ("run.json", None, "not a run folder"),
        ("run.json", json.dumps({"format": 99}), "later release"),
        ("run.json", "[1]", "damaged"),
        ("summary.json", None, "not finished"),
        ("summary.json", "{}", "damaged"),
        ("results.jsonl", "", "results.jsonl:1"),
        ("results.jsonl", '{"number": 0}\n', "results.jsonl:1"),
    ],
)
def test_a_damaged_run_is_refused(tmp_path, name, content, problem):
    stored(tmp_path, [("x", "yes", ["yes"])])
    (tmp_path / name).unlink()
    if content is not None:
        (tmp_path / name).write_text(content)
    with pytest.raises(RecognizerError, match=problem):
        list(open_run(tmp_path).outcomes())
