import numpy as np
import pytest
import python_speech_features as psf

from recognizer.acoustic.features import FrontEnd


@pytest.mark.parametrize("length", [1, 300, 16000])
def test_the_derivatives_are_those_of_the_library(length):
    samples = np.random.default_rng(0).normal(size=length) * np.linspace(0.1, 1, length)
    static, delta, acceleration = np.hsplit(FrontEnd().features(samples), 3)
    assert delta == pytest.approx(psf.delta(static, 2), abs=1e-4)
    assert acceleration == pytest.approx(psf.delta(delta, 2), abs=1e-4)
