from itertools import pairwise

import numpy as np
import pytest

from recognizer.prosody.contour import Contour
from recognizer.prosody.features import Stretches, batliner_features, nenkova_features
from recognizer.prosody.speech import Speech, shipped_durations, syllabify
from recognizer.results import TimedWord


@pytest.mark.parametrize(
    "expected",
    ["L AA . T EY", "EH K S . T R AH", "S T R EH NG TH S", "a N . n a . i . sh o", "k o:", "HH M"],
)
def test_phones_are_divided_into_syllables(expected):
    phones = expected.replace(". ", "").split()
    edges, _, _ = syllabify([phones])
    assert " . ".join(" ".join(phones[first:end]) for first, end in pairwise(edges)) == expected


def test_spans_agree_with_plain_numpy():
    contour = np.random.default_rng(0).normal(size=50)
    firsts, ends = np.array([0, 3, 48, 10]), np.array([20, 9, 50, 45])
    spans = Stretches(contour, firsts, ends)
    for row, (first, end) in enumerate(zip(firsts, ends, strict=True)):
        values = contour[first:end]
        assert spans.mean[row] == pytest.approx(values.mean())
        assert spans.slope[row] == pytest.approx(np.polyfit(range(len(values)), values, 1)[0])
        assert (spans.minimum[row], spans.offset[row]) == (values.min(), values[-1])
        assert spans.place_of_maximum[row] == first + values.argmax()


def test_the_papers_features_measure_a_planted_rise_and_pause():
    words = [
        TimedWord("latte", 0.1, 0.6, ("L", "AA", "T", "EY"), phone_starts=(0.1, 0.2, 0.3, 0.4)),
        TimedWord("now", 0.9, 1.2, ("N", "AW"), phone_starts=(0.9, 1.0)),
    ]
    frames = np.arange(130)
    contour = Contour(np.where(frames < 60, frames / 10, 0.0), np.where(frames == 25, -10.0, -20))
    speech = Speech.of(contour, words, shipped_durations("en"))
    found = {name: column.item() for name, column in batliner_features(speech).items()}
    expected = {
        "pause": 0.3,
        "syllable duration": 0.3,
        "nucleus duration": 0.2,
        "left pitch slope over 2": 0.1,
        "right pitch slope over 4": 0,
        "left energy maximum": 10,
        "left place of energy maximum": 0.35,
    }
    assert len(found) == 31
    assert {name: found[name] for name in expected} == pytest.approx(expected)
    assert nenkova_features(speech)["pitch range"] == pytest.approx([4.9, 0])
