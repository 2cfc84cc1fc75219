import tracemalloc

import numpy as np
import pytest
import soundfile

from recognizer.audio import RATE, read_audio, stream_audio
from recognizer.decoding.turns import split_turns
from recognizer.errors import AudioError

NOISE = np.random.default_rng(0).normal(0, 0.1, 10 * RATE).astype(np.float32)
TURN = NOISE * np.repeat(np.float32([0.01, 1, 1, 1, 0.01]), 2 * RATE)


def turns_of(samples, blocks=1):
    return list(split_turns(lambda: np.array_split(samples, blocks)))


def test_a_minute_stays_whole_and_anything_longer_is_cut_in_its_silences():
    minute = np.tile(TURN, 6)
    assert [first for first, _ in turns_of(minute)] == [0]
    starts = [first / RATE for first, _ in turns_of(np.append(minute, np.float32(0)))]
    assert starts == pytest.approx(range(0, 60, 10), abs=0.1)


def test_speech_without_silences_is_cut_within_two_minutes():
    lengths = [len(samples) / RATE for _, samples in turns_of(np.tile(NOISE, 25))]
    assert sum(lengths) == 250 and max(lengths) <= 120


@pytest.mark.parametrize("blocks", [1, 3, 200])
def test_turns_cover_the_recording_however_it_is_read(blocks):
    whole = np.tile(TURN, 13)[:-7]
    starts, pieces = zip(*turns_of(whole, blocks), strict=True)
    assert np.array_equal(np.concatenate(pieces), whole)
    assert list(starts) == np.cumsum([0, *map(len, pieces[:-1])]).tolist()
    assert len(starts) == 13


def test_a_files_turns_are_its_samples(tmp_path):
    soundfile.write(tmp_path / "long.wav", np.outer(np.tile(TURN, 14), (1, -1)) + 0.1, 22050)
    pieces = [samples for _, samples in split_turns(stream_audio(tmp_path / "long.wav"))]
    assert len(pieces) == 14
    assert np.array_equal(np.concatenate(pieces), read_audio(tmp_path / "long.wav"))


def test_memory_does_not_grow_with_the_length(tmp_path):
    def peak(turns):
        soundfile.write(tmp_path / "long.wav", np.tile(TURN, turns), RATE)
        tracemalloc.start()
        assert sum(1 for _ in split_turns(stream_audio(tmp_path / "long.wav"))) == turns
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(90) < 1.1 * peak(30)


def test_a_fault_at_the_end_is_found_before_the_first_turn(tmp_path):
    soundfile.write(tmp_path / "long.wav", np.append(np.tile(TURN, 30), np.nan), RATE, "FLOAT")
    with pytest.raises(AudioError, match="NaN"):
        stream_audio(tmp_path / "long.wav")
