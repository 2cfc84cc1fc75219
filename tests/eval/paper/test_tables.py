from dataclasses import replace
from pathlib import Path

import pytest

from eval.paper.accuracy import Experiment, accuracy_column
from eval.paper.size import size_column
from eval.paper.tables import markdown
from recognizer.acoustic.folder import load_model
from recognizer.errors import AudioError
from recognizer.grammar import load_grammar
from recognizer.options import Options
from recognizer.predictor.parser import TextParser

ROOT = Path(__file__).parents[3]


def experiment(folder, audio, text):
    manifest = folder / "test.tsv"
    manifest.write_text(f"audio\ttext\n{audio}\t{text}\n", "utf-8")
    return Experiment(manifest, "ja-gmm", replace(Options(), reject=False), jobs=1)


def rules(folder, name, body):
    path = folder / f"{name}.rules"
    path.write_text(f"(:language ja) (:lexicon ja-conference) (<SSS> <--> {body})", "utf-8")
    return str(path)


def test_the_papers_figure_follows_in_brackets():
    table = markdown({"A": {"x": "1", "y": "2"}, "B": {"x": "3", "y": "4"}}, {"A": {"y": "9"}})
    assert table.splitlines()[2:] == ["| x | 1 | 3 |", "| y | 2 (9) | 4 |"]


def test_size_counts_alternatives_words_and_sounds(tmp_path):
    column = size_column(load_grammar(rules(tmp_path, "small", "(:or 速い 早い いいえ)")))
    assert (column["Rules"], column["Words"], column["Different sounds"]) == ("3", "3", "2")
    assert column["Covered, of 118 test sentences"] == "1"


def test_a_recording_is_scored_once_and_a_spelled_filler_is_no_error(tmp_path, monkeypatch):
    scorer, calls = type(load_model("ja-gmm").scorer), []
    score = scorer.score
    monkeypatch.setattr(scorer, "score", lambda *given: calls.append(1) or score(*given))
    grammars = {
        "filled": rules(tmp_path, "filled", "(えーと 会議 の 案内書 は お持ち です か)"),
        "other": rules(tmp_path, "other", "(会場 の 案内書 は お持ち です か)"),
    }
    run = experiment(tmp_path, ROOT / "samples/kaigi.flac", "会議の 案内書は お持ちですか")
    first = [accuracy_column(each)["Rank 1"] for each in run.run(grammars).values()]
    assert first == ["100.0", "0.0"]
    assert len(calls) == 1


def test_a_missing_recording_stops_the_experiment(tmp_path):
    with pytest.raises(AudioError, match=r"gone\.flac"):
        experiment(tmp_path, "gone.flac", "はい").run({"yes": rules(tmp_path, "yes", "(はい)")})


@pytest.mark.parametrize(
    ("name", "text"), [("emphasis", "私はですね 元気です"), ("turn", "私の 猫に")]
)
def test_the_extensions_for_real_speech_add_their_feature(data, name, text):
    lexicons = [data / "ja-sentences/words.dict"]
    base = load_grammar(str(data / "ja-sentences/phrases.rules"))
    extended = load_grammar(str(ROOT / f"eval/paper/real/{name}.rules"))
    assert TextParser(extended, lexicons).parse(text).accepted
    assert not TextParser(base, lexicons).parse(text).accepted
