from dataclasses import replace

import numpy as np
import pytest

from eval.prosody.regression import save_logistic
from recognizer.errors import ModelError
from recognizer.prosody.boundaries import boundary_classes, boundary_probabilities
from recognizer.prosody.contour import Contour
from recognizer.prosody.features import Logistic
from recognizer.prosody.prominence import prominences
from recognizer.prosody.speech import MODELS
from recognizer.results import TimedWord

PHONE_SETS = [("en", ("N", "AA")), ("ja", ("n", "a")), ("de", ("ʃ", "ə")), ("en", ("p1", "p2"))]


def say(phones, long=None, high=None, pause=0):
    """Six equal words on a falling pitch. One may be long with a pause after it, and one high."""
    words, pitch, energy = [], [np.nan] * 20, [-70.0] * 20
    for number in range(6):
        start, vowel = len(pitch) / 100, 22 if number == long else 10
        words.append(
            TimedWord("na", start, start + (7 + vowel) / 100, phones, None, (start, start + 0.07))
        )
        gap = pause * (number == long)
        pitch += [5 * (number == high) - number / 3] * (7 + vowel) + [np.nan] * gap
        energy += [-35.0] * 7 + [6.0 * (number == high) - 25] * vowel + [-70.0] * gap
    return Contour(np.array(pitch), np.array(energy)), words


@pytest.mark.parametrize(("language", "phones"), PHONE_SETS)
@pytest.mark.parametrize("place", [1, 3])
def test_lengthening_and_a_pause_make_a_boundary(language, phones, place):
    heard = "B2" if language == "ja" else "B3"  # Japanese readers pause at a phrase's comma too.
    expected = [{place: heard, 5: "B3"}.get(number, "B0") for number in range(6)]
    assert boundary_classes(*say(phones, long=place, pause=40), language) == expected


@pytest.mark.parametrize(("language", "phones"), PHONE_SETS)
@pytest.mark.parametrize("place", [1, 3])
def test_lengthening_alone_marks_the_likeliest_boundary(language, phones, place):
    assert boundary_probabilities(*say(phones, long=place), language)[:, 0][:-1].argmin() == place


@pytest.mark.parametrize(("language", "phones"), PHONE_SETS)
@pytest.mark.parametrize("place", [0, 2, 5])
def test_the_high_and_loud_word_is_the_most_prominent(language, phones, place):
    assert prominences(*say(phones, high=place), language).argmax() == place


@pytest.mark.parametrize("function", [boundary_probabilities, prominences])
def test_the_speakers_register_and_the_gain_make_no_difference(function):
    contour, words = say(("N", "AA"), long=2, high=4)
    other = Contour(contour.pitch + 12, contour.energy - 20)
    assert function(other, words, "en") == pytest.approx(function(contour, words, "en"))


@pytest.mark.parametrize("count", [0, 1, 2, 6])
def test_silence_that_is_shorter_than_its_words_still_gives_probabilities(count):
    words = [replace(word, phone_starts=()) for word in say(("N", "AA"))[1][:count]]
    heard = Contour.of(np.zeros(4000)), words, "en"
    assert boundary_probabilities(*heard).sum(axis=1) == pytest.approx(np.ones(count))
    assert boundary_classes(*heard)[-1:] == ["B3"][:count]
    assert [0 <= value <= 1 for value in prominences(*heard)] == [True] * count


def test_a_saved_model_takes_the_place_of_the_shipped_one(tmp_path):
    model = Logistic({"pause": [0.1, 0.1, 0, 9, 0]}, [1 / 3] * 3, [1 / 3] * 3)
    save_logistic(model, tmp_path / "own.json")
    heard = say(("N", "AA"), long=1, pause=40)
    assert boundary_classes(*heard, "en", Logistic.load(tmp_path / "own.json"))[1] == "B2"


@pytest.mark.parametrize(
    ("text", "message"), [("{", "damaged"), ("[1]", "damaged"), ('{"format": 2}', "later release")]
)
def test_another_file_is_refused_as_a_model(tmp_path, text, message):
    (tmp_path / "own.json").write_text(text)
    with pytest.raises(ModelError, match=message):
        Logistic.load(tmp_path / "own.json")


def test_the_prominence_model_is_refused_for_boundaries():
    with pytest.raises(ModelError, match="another task"):
        boundary_classes(*say(("N", "AA")), "en", Logistic.load(MODELS / "prominence.json"))
