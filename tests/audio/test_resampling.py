import numpy as np
import pytest

from recognizer.audio import RATE, Resampler
from recognizer.errors import AudioError


def converted(chunks, rate):
    resampler = Resampler(rate)
    return np.concatenate([*map(resampler.feed, chunks), resampler.finish()])


@pytest.mark.parametrize("rate", [8000, 16000, 22050, 44100, 48000])
def test_the_output_does_not_depend_on_the_chunks(rate):
    random = np.random.default_rng(rate)
    samples = random.integers(-9000, 9000, 2 * rate).astype(np.int16)
    whole = converted([samples / 2**15], rate)
    assert (len(whole), whole.dtype) == (2 * RATE, np.float32)
    for count in 3, 3000:
        cuts = np.sort(random.integers(0, len(samples), count))
        assert np.array_equal(converted(np.split(samples, cuts), rate), whole)


@pytest.mark.parametrize(
    ("chunk", "cause"), [(b"\0\0", "bytes"), (np.zeros((9, 2)), "one channel"), ([np.nan], "NaN")]
)
def test_a_bad_chunk_is_refused(chunk, cause):
    with pytest.raises(AudioError, match=cause):
        Resampler(RATE).feed(chunk)


@pytest.mark.parametrize("rate", [10**400, np.float16(100), float("nan"), "8000"])
def test_a_rate_that_no_recording_has_is_refused(rate):
    with pytest.raises(AudioError, match="the sample rate is"):
        Resampler(rate)
