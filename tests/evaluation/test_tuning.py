import numpy as np

from eval.prosody.ablation import is_within
from recognizer.evaluation.tuning import ListEntry, is_won, tune
from recognizer.options import Weights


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
