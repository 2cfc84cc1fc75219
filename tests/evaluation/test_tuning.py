from dataclasses import replace

import numpy as np
import pytest
import soundfile

from eval.prosody.ablation import is_within
from recognizer import Recognizer
from recognizer.audio import RATE
from recognizer.evaluation.tuning import ListEntry, is_won, tune, tuning_list
from recognizer.manifest import Utterance
from recognizer.options import Weights
from tests.tones import say, tone_model


def recordings(seed, count, telling):
    """Three entries each, the first right. Only `durations` tells, unless `telling` is 0."""
    rng = np.random.default_rng(seed)

    def entry(number):
        score, durations, pauses = rng.normal(size=3) + np.array([1, telling, 0]) * (number == 0)
        return ListEntry(
            str(number), score, {"durations": durations, "pauses": pauses}, not number, True
        )

    return [[entry(number) for number in range(3)] for _ in range(count)]


def test_a_module_that_tells_gets_a_weight_and_noise_gets_none():
    weights, _ = tune(recordings(0, 150, telling=2), Weights())
    assert 1 <= weights.durations <= 3
    assert weights == Weights(durations=weights.durations)


def test_noise_on_small_sets_seldom_moves_a_weight():
    moved = [tune(recordings(seed, 30, 0), Weights())[0] != Weights() for seed in range(40)]
    assert sum(moved) <= 2


def test_four_recordings_prove_nothing():
    assert tune(recordings(0, 4, telling=9), Weights())[0] == Weights()


def test_a_sentence_counts_once_with_its_best_parse():
    drawn = [
        ListEntry("a", 0, {"boundaries": 0}, False, True),
        ListEntry("a", -1, {"boundaries": 2}, True, True),
    ]
    assert is_won(drawn, Weights()) and is_within(1, drawn, Weights())
    assert not is_won(drawn, Weights(boundaries=0))
    assert not is_within(5, drawn, Weights(boundaries=0))


@pytest.mark.parametrize(
    "rule", ["open the (bat | pat) door", "open {action} the (bat | pat) door"]
)
@pytest.mark.parametrize("factor", [0.9, 1.1])
def test_a_close_call_is_won_only_if_decoding_accepts_it(tmp_path, rule, factor):
    (grammar := tmp_path / "a.gram").write_text(f"public <s> = {rule};")
    soundfile.write(audio := tmp_path / "a.wav", say("open the /AE-T/ door"), RATE)
    recognizer = Recognizer(grammar, tone_model())
    first = recognizer.decode(audio).hypotheses[0]
    options = replace(recognizer.options, threshold=min(1, factor * first.confidence))
    recognizer = recognizer.with_options(options)
    drawn = tuning_list(recognizer, Utterance(audio, first.text, None, None, None, 1, {}))
    assert is_won(drawn, options.weights) == recognizer.decode(audio).accepted == (factor < 1)
