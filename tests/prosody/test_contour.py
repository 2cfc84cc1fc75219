import numpy as np
import pytest
from scipy import signal

from recognizer.audio import RATE
from recognizer.prosody.contour import Contour

TIME = np.arange(RATE) / RATE
INNER = slice(5, -5)


def voice(hertz):
    """A second of harmonics that fall off as a glottal pulse's do."""
    phase = 2 * np.pi * np.cumsum(np.broadcast_to(hertz, TIME.shape)) / RATE
    return 0.1 * sum(np.sin(k * phase) / k for k in range(1, 13))


def noise(size=RATE):
    return np.random.default_rng(0).normal(0, 0.02, size)


def semitones(hertz):
    return 12 * np.log2(hertz / 100)


@pytest.mark.parametrize("hertz", [65, 100, 147, 220, 390, 560])
def test_a_steady_pitch_is_found_in_noise(hertz):
    assert Contour.of(voice(hertz) + noise()).pitch[INNER] == pytest.approx(
        semitones(hertz), abs=0.2
    )


def test_a_glide_of_two_octaves_is_followed_on_time():
    contour = Contour.of(voice(90 * 4**TIME))
    assert contour.pitch[INNER] == pytest.approx(semitones(90 * 4 ** contour.times[INNER]), abs=0.1)


def test_the_telephone_band_keeps_the_pitch_without_its_fundamental():
    band = signal.butter(8, (300, 3400), "bandpass", fs=RATE, output="sos")
    contour = Contour.of(signal.sosfilt(band, voice(110)))
    assert contour.pitch[INNER] == pytest.approx(semitones(110), abs=0.2)


def test_noise_silence_and_faint_hum_are_unvoiced():
    hum = 0.002 * np.sin(2 * np.pi * 61 * TIME)
    voiced = Contour.of(np.concatenate([voice(150), noise(), 0 * TIME, hum])).voiced
    assert voiced[:100][INNER].all()
    assert not voiced[105:].any()


def test_energy_is_the_mean_square_in_decibels():
    contour = Contour.of(0.1 * np.sin(2 * np.pi * 1000 * TIME))
    assert contour.energy[INNER] == pytest.approx(10 * np.log10(0.005), abs=0.3)


@pytest.mark.parametrize(("size", "frames"), [(0, 1), (1, 1), (320, 2), (48_080, 301)])
def test_any_length_has_a_frame_for_each_10_ms(size, frames):
    contour = Contour.of(noise(size))
    assert len(contour.pitch) == len(contour.energy) == frames
    assert np.isfinite(contour.energy).all()
