"""Two speakers are kept apart, and two microphones on one speaker are mixed."""

from pathlib import Path

import numpy as np
import pytest
import scipy.signal
import soundfile

from recognizer.audio import RATE, conform, open_tracks, read_audio
from recognizer.errors import AudioError

SAMPLES = Path(__file__).parents[2] / "samples"
ONE, TWO = (read_audio(SAMPLES / name)[: 3 * RATE] for name in ("coffee.flac", "kaigi.flac"))
ONE, TWO = (np.resize(x, 3 * RATE) * 0.05 / x.std() for x in (ONE, TWO))
FIRST, SECOND = np.r_[ONE, 0 * TWO], np.r_[0 * ONE, TWO]


def noise(seed, level=0.02):
    return np.random.default_rng(seed).normal(0, level, len(ONE))


def in_a_hall(seed):
    echoes = noise(seed)[: RATE // 2] * np.geomspace(3, 0.003, RATE // 2)
    return ONE + scipy.signal.fftconvolve(ONE, echoes)[: len(ONE)]


STEREO = {
    "alike": (ONE, ONE / 3),
    "delayed": (ONE, np.roll(ONE, 400)),
    "different noise": (ONE + noise(1), ONE + noise(2)),
    "opposite phase": (ONE, -ONE),
    "silent": (0 * ONE, ONE),
    "hiss alone": (ONE, noise(1)),
    "a hall": (in_a_hall(1), in_a_hall(2)),
}
TWO_SPEAKERS = {
    "at once": (ONE, TWO),
    "in turn": (FIRST, SECOND),
    "one is faint": (FIRST, SECOND / 30),
    "crosstalk": (FIRST + SECOND / 5, SECOND + FIRST / 5),
}


@pytest.mark.parametrize("kind", STEREO)
def test_one_speaker_gives_one_track(kind):
    assert [track.channel for track in open_tracks(np.array(STEREO[kind]))] == [None]


@pytest.mark.parametrize("kind", TWO_SPEAKERS)
def test_two_speakers_give_a_track_each_without_the_other(kind):
    tracks = open_tracks(np.array(TWO_SPEAKERS[kind]))
    assert [track.channel for track in tracks] == [1, 2]
    for track, own in zip(
        tracks, (ONE, TWO) if kind == "at once" else (FIRST, SECOND), strict=True
    ):
        assert np.corrcoef(track.samples(), own)[0, 1] > 0.995


def test_silent_and_repeated_channels_get_no_track():
    tracks = open_tracks(np.array([0 * ONE, ONE, ONE / 2, TWO]))
    assert [track.channel for track in tracks] == [2, 4]


def test_one_result_needs_a_choice_of_channel(tmp_path):
    soundfile.write(path := tmp_path / "call.wav", np.c_[FIRST, SECOND], RATE)
    with pytest.raises(AudioError, match=r"call\.wav: channels 1 and 2 .*--channel.*channel="):
        read_audio(path)
    assert np.corrcoef(read_audio(path, channel=2), SECOND)[0, 1] > 0.999
    for channel in 0, 3:
        with pytest.raises(AudioError, match=f"channels 1 to 2, so no channel {channel}"):
            read_audio(path, channel)


@pytest.mark.parametrize(
    "form", [np.c_[ONE, ONE], np.array([ONE, ONE]), ONE[None], (ONE, RATE), list(ONE)]
)
def test_an_array_may_lie_either_way_and_bring_its_rate(form):
    rate = 8000 if isinstance(form, tuple) else RATE
    assert conform(form, rate) == pytest.approx(ONE, abs=1e-6)
