"""References that are empty, have alternatives, or are not divided into words."""

import itertools
import random
from pathlib import Path

import pytest

from recognizer.cli import app
from recognizer.evaluation.comparison import compare
from recognizer.evaluation.edits import Errors, aligned, closest_reading
from recognizer.evaluation.measures import Tally, summarise
from recognizer.report.page import write_report
from recognizer.results import Skipped
from tests.runs import outcome, store, with_first


def measures(*rows):
    """Each row is a reference, a first hypothesis, and whether that was accepted."""
    listed = (outcome(Path("a.wav"), said, [heard], accepted=ok) for said, heard, ok in rows)
    return summarise(map(Tally, listed))


@pytest.mark.parametrize("empty", ["", "[noise]", "..."])
def test_an_empty_reference_is_right_when_it_is_rejected(empty):
    found = measures(("go", "go", True), (empty, "go", False))
    assert (found["ranks"], found["ranks_without_rejection"]) == ([100] * 5, [50] * 5)
    assert (found["wer"], found["oracle_wer"], found["false_rejects"]) == (0, 0, 0)
    assert not any(found["causes"].values())


def test_words_for_an_empty_reference_are_insertions():
    found = measures(("go", "go", True), ("", "one three seven", True))
    assert (found["ranks"][4], found["wer"], found["word_errors"]["insertions"]) == (50, 300, 3)
    assert (found["false_accepts"], found["causes"]["acceptance"]) == (1, 1)
    assert measures(("go", "go", False), ("go", "no", False))["false_rejects"] == 2


def test_a_set_may_hold_only_empty_references(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("set.csv").write_text("audio,text\na.wav,\nb.wav,")
    Path("lists.trn").write_text("(a)\ngo on (b)")
    app(
        ["score", "set.csv", "-l", "lists.trn", "--run", "run", "--report", "page.html"],
        standalone_mode=False,
    )
    printed = " ".join(capsys.readouterr().out.split())
    assert "1 50.0" in printed and "False accepts 1 False rejects 0" in printed
    app(["export", "run", "-f", "trn"], standalone_mode=False)
    assert Path("run/export/ref.trn").read_text() == "(all-a)\n(all-b)\n"


@pytest.mark.parametrize(
    ("said", "heard", "errors", "length"),
    [
        ("we can go", "we can(2) go", 0, 3),
        ("We CAN(2) go", "we can go", 0, 3),
        ("we { can / may } go", "we may go", 0, 3),
        ("we {can/may} go", "we must go", 1, 3),
        ("{ uh / @ } { we'll / we { will / shall } } go", "we shall go", 0, 3),
        ("{ uh / @ } go " * 40, "go uh go " * 20, 0, 60),
        ("and/or { x", "and or x", 0, 3),
    ],
)
def test_variants_and_alternatives_are_no_errors(said, heard, errors, length):
    found = measures((said, heard, True))
    counts = Errors(**found["word_errors"])
    assert (counts.total, counts.length, found["ranks"][0]) == (errors, length, 100 * (not errors))


def test_the_closest_reading_is_the_cheapest_of_all():
    rng = random.Random(0)

    def words(most):
        return " ".join(rng.choices("abc", k=rng.randint(0, most)))

    def cost(said, heard):
        errors = Errors.of(aligned(said.split(), heard.split()))
        return 3 * errors.total + errors.substitutions

    for _ in range(200):
        places, heard = [[words(2), words(2)] for _ in range(3)], words(5)
        reference = " ".join(f"{{ {a or '@'} / {b or '@'} }}" for a, b in places)
        least = min(cost(" ".join(each), heard) for each in itertools.product(*places))
        assert cost(closest_reading(reference, heard), heard) == least


def test_japanese_without_spaces_has_a_character_error_rate_and_no_wer(tmp_path):
    rows = [("会議です。", "会議 です", True), ("はい、駅まで", "はい 駅 から", True)]
    found = measures(*rows)
    assert (found["ranks"][0], found["cer"], found["character_errors"]["length"]) == (50, 22.22, 9)
    assert found["wer"] is found["oracle_wer"] is None
    divided = measures(("会議 です", "会議 です", True), ("はい", "いいえ", True))
    assert (divided["wer"], measures(("go", "go", True))["cer"]) == (33.33, None)
    run = store(tmp_path, [outcome(tmp_path / "a.wav", said, [heard]) for said, heard, _ in rows])
    assert (compare(run, run).wer, compare(run, run).cer.a) == (None, 22.22)


def test_a_japanese_sets_references_in_latin_letters_count_for_its_characters(tmp_path):
    rows = [("NHK", "NTT", True), ("会議です", "会議 です", True), ("OK", "OK", True)]
    assert measures(*rows)["cer"] == 22.22
    run = store(tmp_path, [outcome(tmp_path / "a.wav", said, [heard]) for said, heard, _ in rows])
    assert compare(run, run).cer.a == 22.22


def test_the_oracle_counts_a_rejection_as_the_word_error_rate_does():
    rejected = measures(("go on", "go on", False), ("stop it", "stop it", True))
    assert (rejected["wer"], rejected["oracle_wer"]) == (50, 50)


def test_a_homophone_is_right_by_sound_and_counts_for_the_oracle():
    heard = with_first(outcome(Path("a.wav"), "i work", ["eye work"]), also=("aye work", "i work"))
    found = summarise(map(Tally, [heard, outcome(Path("b.wav"), "Go on!", ["go on"])]))
    assert (found["ranks"][0], found["rank_1_by_spelling"]) == (100, 50)
    assert (found["wer"], found["oracle_wer"]) == (25, 0)


@pytest.mark.parametrize(
    ("said", "answer", "skipped", "figures"),
    [
        ("a large", "a large", "small sorry", (100, 0, 100, 100)),
        ("a small, sorry, large", "a large", "small sorry", (0, 50, 100, 0)),
        ("Um, a sm- small, sorry, large", "a large", "S M- small sorry", (0, 66.67, 100, 33.33)),
        ("a tall, sorry, large", "a large", "small sorry", (0, 50, 0, 25)),
        ("えーと 赤 いや 青", "赤 青", "a k a- いや", (0, 50, 100, 25)),
    ],
)
def test_a_clean_and_a_verbatim_reference_each_have_their_figures(said, answer, skipped, figures):
    repair = Skipped("repair", skipped, 0.6, 0.7), Skipped("garbage", "M IH L K", 1.0, 1.5)
    found = summarise(
        map(Tally, [with_first(outcome(Path("a.wav"), said, [answer]), skipped=repair)])
    )
    assert (
        found["ranks"][0],
        found["wer"],
        found["verbatim_rank_1"],
        found["verbatim_wer"],
    ) == figures


def test_a_repair_that_was_never_made_is_an_error():
    heard = outcome(Path("a.wav"), "year twenty twenty three", ["year twenty three"])
    found = summarise(
        map(Tally, [with_first(heard, skipped=(Skipped("repair", "twenty", 0.6, 0.7),))])
    )
    assert (found["ranks"][0], found["wer"]) == (0, 25)


def test_the_answer_does_not_decide_which_characters_count():
    lengths = [
        measures(("はい", "はい", True), ("ok", heard, True))["character_errors"]["length"]
        for heard in ("ok", "いいえ")
    ]
    assert lengths == [4, 4]


def test_a_rate_is_rounded_once_wherever_it_is_shown(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("set.csv").write_text("audio,text\n" + "".join(f"{n}.wav,yes\n" for n in range(31)))
    Path("l.trn").write_text("".join(f"{'yes' if n < 25 else 'no'} ({n})\n" for n in range(31)))
    for line in ("score set.csv -l l.trn --run a", "compare a a"):
        app(line.split(), standalone_mode=False)
    write_report(["a"], "a.html", None)
    for shown in (*capsys.readouterr().out.split("A: a"), Path("a.html").read_text("utf-8")):
        assert "80.6" in shown and "80.7" not in shown
