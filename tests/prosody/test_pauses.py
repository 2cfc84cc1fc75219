import json
import math

import numpy as np
import pytest
from scipy import integrate
from typer.testing import CliRunner

from recognizer.cli import app
from recognizer.errors import ManifestError, ModelError
from recognizer.evaluation.aligning import AlignerSetup
from recognizer.prosody.pauses import PauseModel, gaps
from recognizer.results import TimedWord
from recognizer.training.pauses import read_sentences

SETUP = AlignerSetup(None, "en-gmm", {"lexicon": (), "encoder": None})

ENGLISH = "we called the office on monday but the line was busy"
JAPANESE = "kaigi no aNnaisyo wa mou okuri mashita"


def timed(text, pauses=None):
    words, now = [], 0.0
    for index, word in enumerate(text.split()):
        end = round(now + 0.07 * len(word), 3)
        words.append(TimedWord(word, now, end, tuple(word.upper())))
        now = end + (pauses or {}).get(index, 0)
    return words


def total(model, words, marks=None):
    return model.log_likelihood(words, [(marks or {}).get(n) for n in range(len(words))]).sum()


@pytest.mark.parametrize(
    ("language", "text", "natural", "odd"), [("en", ENGLISH, 5, 2), ("ja", JAPANESE, 3, 2)]
)
def test_a_pause_is_likelier_between_phrases_and_at_a_mark(language, text, natural, odd):
    model = PauseModel.shipped(language)
    between, within = timed(text, {natural: 0.3}), timed(text, {odd: 0.3})
    assert total(model, between) > total(model, within)
    assert total(model, between, {natural: "B3"}) > total(model, between, {odd: "B3"})
    assert total(model, within, {odd: "B3"}) > total(model, within, {natural: "B3"})


def test_scores_are_finite_for_any_sentence():
    model = PauseModel.shipped("en-GB")
    instant = [TimedWord("a", 1, 1, ())] * 3
    for words in ([], timed("yes"), instant, timed(ENGLISH, {0: 3000, 1: 0.1})):
        scores = model.log_likelihood(words, ["B0"] * len(words))
        assert scores.shape == (max(0, len(words) - 1),)
        assert np.isfinite(scores).all()
    assert PauseModel.shipped("de") is PauseModel.shipped(None) is None


def test_the_outcomes_of_a_gap_add_up_to_one_but_for_lengths_too_short_to_count():
    model = PauseModel.shipped("en")

    def likelihood(seconds):
        return math.exp(total(model, timed("wait here", {0: seconds}), {0: "B3"}))

    paused, _ = integrate.quad(lambda x: likelihood(math.exp(x)), math.log(0.1), 9, epsabs=1e-3)
    assert 0.95 < likelihood(0) + paused <= 1


def write_alignments(path, count):
    """A speaker who stops for 0.8 s after two words, and for 0.2 s at a comma."""
    words = timed(ENGLISH, {1: 0.8, 5: 0.2, 8: 0.8})
    text = ENGLISH.replace("monday", "Monday,")
    line = json.dumps({"audio": "a.wav", "text": text, "words": [w.to_json() for w in words]})
    path.write_text(f"{line}\n" * count)
    return words


def train(*arguments):
    return CliRunner().invoke(app, ["train-pauses", *map(str, arguments)])


def test_a_trained_model_has_its_speakers_habits(tmp_path):
    words = write_alignments(tmp_path / "a.jsonl", 60)
    result = train(tmp_path / "a.jsonl", "-o", tmp_path / "pauses.json")
    assert "60 sentences; language en; marks B2" in result.output
    model = PauseModel.load(tmp_path / "pauses.json")
    predictions = [model.predict(gap) for gap in gaps(words, [], "en")]
    assert [n for n, each in enumerate(predictions) if each.chance > 0.5] == [1, 5, 8]
    assert [predictions[n].seconds for n in (1, 5)] == pytest.approx([0.8, 0.2], abs=0.01)


def test_training_refuses_too_few_pauses_and_keeps_existing_files(tmp_path):
    write_alignments(tmp_path / "a.jsonl", 3)
    assert "have 9" in str(train(tmp_path / "a.jsonl", "-o", tmp_path / "new.json").exception)
    assert "exists" in str(train(tmp_path / "a.jsonl", "-o", tmp_path / "a.jsonl").exception)


def test_bad_rows_are_named(tmp_path):
    path = tmp_path / "a.jsonl"
    write_alignments(path, 1)
    good = path.read_text()
    path.write_text(good + good.replace('"end"', '"stop"') + good.replace("0.14", "99"))
    sentences, failures = read_sentences(path, SETUP, 1)
    assert len(sentences) == 1
    assert [failure.split(":")[1] for failure in failures] == ["2", "3"]
    path.write_text('{"audio": "a.wav"}')
    with pytest.raises(ManifestError, match="`text` column"):
        read_sentences(path, SETUP, 1)


def test_a_manifest_is_aligned(data, tmp_path):
    path = tmp_path / "a.tsv"
    audio = data / "an4/audio/cen3-fcaw-b.flac"
    path.write_text(f"audio\ttext\n{audio}\tOne, three seven.\n{audio}\t[noise]\n")
    [(words, marks)], failures = read_sentences(path, SETUP, 1)
    assert [word.word.lower() for word in words] == ["one", "three", "seven"]
    assert marks == ["B2", None, "B3"]
    assert failures == [f"{path}:3: the text has no words to align"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format": 1', '"format": 2', "format 2"),
        ('["syllables', '["feet', "not a pause model"),
        ('"spread": ', '"spread": NaN, "x": ', "not a pause model"),
        ("{", "[", "not a pause model"),
    ],
)
def test_a_damaged_model_is_refused(tmp_path, old, new, message):
    path = tmp_path / "pauses.json"
    path.write_text(PauseModel.shipped("ja").to_json().replace(old, new), "utf-8")
    with pytest.raises(ModelError, match=message):
        PauseModel.load(path)
