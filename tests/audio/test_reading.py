import os
import random
import struct
import sys

import numpy as np
import pytest
import soundfile

from recognizer.audio import RATE, conform, read_audio
from recognizer.errors import AudioError
from tests.damage import ROUNDS

LOSSY = [("mp3", None), ("ogg", "VORBIS"), ("ogg", "OPUS")]


def tone(rate=RATE, seconds=1, hertz=440):
    return 0.5 * np.sin(2 * np.pi * hertz * np.arange(rate * seconds) / rate)


def saved(folder, samples, rate=RATE, suffix="wav", subtype=None):
    path = folder / f"sound.{suffix}"
    soundfile.write(path, samples, rate, subtype=subtype)
    return path


def assert_close(samples, expected, tolerance=0.002):
    assert samples.dtype == np.float32
    assert samples.shape == expected.shape
    assert np.sqrt(np.mean((samples - expected) ** 2)) < tolerance


@pytest.mark.parametrize("rate", [8000, 16000, 22050, 44100, 48000])
def test_every_rate_gives_the_same_sound(tmp_path, rate):
    assert_close(read_audio(saved(tmp_path, tone(rate), rate)), tone())


@pytest.mark.parametrize(
    ("suffix", "subtype"),
    [
        ("wav", "PCM_U8"),
        ("wav", "PCM_24"),
        ("wav", "FLOAT"),
        ("wav", "ULAW"),
        ("flac", None),
        *LOSSY,
    ],
)
def test_every_format_gives_the_same_sound(tmp_path, suffix, subtype):
    path = saved(tmp_path, tone(48000), 48000, suffix, subtype)
    assert_close(read_audio(path), tone(), tolerance=0.03)


def test_sound_above_the_band_does_not_alias():
    assert_close(conform(tone(48000, hertz=12000), 48000), np.zeros(RATE))


@pytest.mark.parametrize("gains", [(1, 1), (1, 0), (0, 1), (1, -1), (0, 1, -1, 0, 1)])
def test_silent_and_inverted_channels_lose_nothing(tmp_path, gains):
    assert_close(read_audio(saved(tmp_path, np.outer(tone(), gains))), tone())


def test_offsets_are_removed():
    assert_close(conform(np.c_[tone() + 0.3, np.full(RATE, -0.9)], RATE), tone())


def test_silence_stays_silence():
    assert_close(conform(np.zeros((44100, 2)), 44100), np.zeros(RATE))


@pytest.mark.parametrize(
    ("dtype", "scale", "offset"), [("int16", 2**15, 0), ("int32", 2**31, 0), ("uint8", 128, 128)]
)
def test_integers_are_scaled_by_their_type(dtype, scale, offset):
    samples = np.round(tone() * scale + offset).astype(dtype)
    assert_close(conform(samples, RATE), tone(), tolerance=0.005)


def test_floats_on_an_integer_scale_are_brought_to_full_scale():
    assert_close(conform(tone() * 32768, RATE), 2 * tone())


def test_a_long_file_is_read_in_blocks_without_seams(tmp_path):
    samples = np.outer(tone(48000, seconds=50), (1, -1))
    assert_close(read_audio(saved(tmp_path, samples, 48000)), tone(seconds=50), tolerance=2e-4)


def test_a_wav_written_to_a_pipe_is_read(tmp_path):
    path = saved(tmp_path, tone())
    content = path.read_bytes()
    path.write_bytes(content[:4] + b"\xff" * 4 + content[8:40] + b"\xff" * 4 + content[44:])
    assert_close(read_audio(path), tone())


def set_flac_length(path, frames):
    """The length is the low 36 bits of the eight bytes at offset 18, in STREAMINFO."""
    content = bytearray(path.read_bytes())
    (packed,) = struct.unpack_from(">Q", content, 18)
    struct.pack_into(">Q", content, 18, packed >> 36 << 36 | frames)
    path.write_bytes(content)
    return path


def test_a_flac_of_unstated_length_is_read(tmp_path):
    path = set_flac_length(saved(tmp_path, tone(), suffix="flac"), 0)
    assert_close(read_audio(path), tone())


def test_a_recording_past_the_limit_is_refused_by_its_header(tmp_path):
    path = set_flac_length(saved(tmp_path, tone(), suffix="flac"), 5 * 3600 * RATE)
    with pytest.raises(AudioError, match="over 4 hours"):
        read_audio(path)


@pytest.mark.parametrize(("suffix", "subtype"), [("wav", None), ("flac", None), *LOSSY])
def test_a_truncated_file_is_refused(tmp_path, suffix, subtype):
    path = saved(tmp_path, tone(seconds=8), RATE, suffix, subtype)
    path.write_bytes(path.read_bytes()[:-999])
    with pytest.raises(AudioError, match=r"cut short|damaged"):
        read_audio(path)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: None, "No such file"),
        (lambda path: path.mkdir(), "folder"),
        (lambda path: path.touch(), "empty"),
        (lambda path: path.write_text("not sound\n" * 50), "not WAV"),
        (lambda path: soundfile.write(path, [], RATE), "no samples"),
        (lambda path: soundfile.write(path, [0.1], 96000), "too short"),
        (lambda path: soundfile.write(path, tone(), 1), "sample rate is 1 Hz"),
        (lambda path: soundfile.write(path, [0, np.nan], RATE, "FLOAT"), "NaN"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, make, cause):
    path = tmp_path / "bad.wav"
    make(path)
    with pytest.raises(AudioError, match=rf"bad\.wav: .*{cause}"):
        read_audio(path)


@pytest.mark.parametrize(
    ("samples", "cause"),
    [(np.zeros((99, RATE)), "99 channels"), (["a"], "numbers"), ([], "no samples")],
)
def test_a_bad_array_is_refused(samples, cause):
    with pytest.raises(AudioError, match=cause):
        conform(samples, RATE)


def damage_bytes(content, rng):
    """Most of what a reader trusts is in the header."""
    content = bytearray(content)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(min(len(content), rng.choice([48, 100, 10**6])) or 1)
        piece = rng.choice([b"", b"\0" * 4, b"\xff" * 4, b"\x7f", rng.randbytes(rng.randint(1, 4))])
        content[at : at + rng.choice([len(piece)] * 8 + [0, 10**6])] = piece
    return content


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("suffix", "subtype"),
    [
        *(("wav", subtype) for subtype in ("PCM_16", "FLOAT", "DOUBLE", "ULAW", "IMA_ADPCM")),
        *((suffix, None) for suffix in ("flac", "aiff", "nist")),
        *LOSSY,
    ],
)
def test_a_damaged_file_gives_usable_samples_or_a_message(tmp_path, suffix, subtype):
    path = saved(tmp_path, np.outer(tone(8000)[:2400], (1, 0.5)), 8000, suffix, subtype)
    content = path.read_bytes()
    for seed in range(ROUNDS):
        path.write_bytes(damage_bytes(content, random.Random(seed)))
        try:
            samples = read_audio(path)
        except AudioError as error:
            assert str(error).startswith(f"{path}: ")
        else:
            assert samples.dtype == np.float32 and np.abs(samples).max() <= 4


@pytest.mark.skipif(sys.platform != "linux", reason="needs file names that are any bytes")
def test_a_name_need_not_be_utf_8(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.sin(np.arange(1600)) / 2, 16000)
    path = (tmp_path / "a.wav").rename(tmp_path / os.fsdecode("会議.wav".encode("shift_jis")))
    assert len(read_audio(path)) == 1600
