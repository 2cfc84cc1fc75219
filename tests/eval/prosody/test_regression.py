import numpy as np
import pytest
from scipy import stats

from eval.prosody.labelled import UNLABELLED, Labelled
from eval.prosody.prominence import accent_ratios
from eval.prosody.regression import Table, fit_logistic
from recognizer.results import TimedWord


@pytest.mark.parametrize("sizes", [(9000, 1000), (8000, 1000, 3000)])
def test_posteriors_are_those_of_equal_priors(sizes):
    labels = np.repeat(range(len(sizes)), sizes)
    model = fit_logistic(Table({"x": np.random.default_rng(0).normal(labels)}, labels), ["x"])
    points = np.array([-1.0, 0.5, 2.0])
    densities = stats.norm.pdf(points[:, None], range(len(sizes)))
    expected = densities / densities.sum(axis=1, keepdims=True)
    assert model.posteriors({"x": points}) == pytest.approx(expected, abs=0.03)
    assert model.priors == pytest.approx(np.divide(sizes, sum(sizes)))


def test_only_words_that_differ_from_chance_get_an_accent_ratio():
    labels = {"the": [0] * 9 + [1], "Never": [1, 2] * 3, "so": [0, 1] * 9, "odd": [UNLABELLED] * 9}
    words = [TimedWord(word, 0, 1, ()) for word, some in labels.items() for _ in some]
    recording = Labelled("", None, words, np.concatenate([*labels.values()]))
    assert accent_ratios([recording]) == {"the": 0.1, "never": 1.0}
