"""Every container is read whole, and names no other file or address."""

import contextlib
import io
import os
import socket
import sys
import threading
import tracemalloc
from pathlib import Path

import av
import numpy as np
import pytest
import scipy.signal
import soundfile
import soxr

from recognizer.audio import RATE, read_audio, read_stretch
from recognizer.errors import AudioError

SPEECH = soundfile.read(Path(__file__).parents[2] / "samples/coffee.flac", dtype="float32")[0]
KINDS = {
    "m4a": ("ipod", "aac"),
    "webm": ("webm", "libopus"),
    "oga": ("ogg", "flac"),
    "opus": ("ogg", "libopus"),
    "mp3": ("mp3", "libmp3lame"),
    "wav": ("wav", "pcm_s16le"),
    "adpcm": ("wav", "adpcm_ima_wav"),
    "flac": ("flac", "flac"),
}
UNCOMPRESSED = ["WAV", "RF64", "W64", "AIFF", "CAF", "AU", "NIST"]


def encoded(kind, rate=48000, layout="mono", video=False, **options):
    content = io.BytesIO()
    container, codec = KINDS[kind]
    with av.open(content, "w", container, options=options) as file:
        pictures = file.add_stream("mpeg4", 1, width=16, height=16) if video else None
        sound = file.add_stream(codec, rate, layout=layout)
        if pictures:
            file.mux(pictures.encode(av.VideoFrame(16, 16)) + pictures.encode())
        frame = av.AudioFrame.from_ndarray(soxr.resample(SPEECH, RATE, rate)[None], "flt", "mono")
        frame.rate, frame.pts = rate, 0
        file.mux(sound.encode(frame) + sound.encode())
    return content.getvalue()


def written(form, close=True):
    content = io.BytesIO()
    with soundfile.SoundFile(content, "w", RATE, 1, format=form) as file:
        file.write(SPEECH)
        unfinished = content.getvalue()
    return content.getvalue() if close else unfinished


@pytest.fixture
def saved(tmp_path):
    def saved(content, name="sound"):
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return saved


def assert_speech(samples, expected=SPEECH):
    """It begins at the same sample. An encoder may pad the end."""
    assert 0 <= len(samples) - len(expected) < 0.13 * RATE
    assert np.corrcoef(samples[: len(expected)], expected)[0, 1] > 0.95


@pytest.mark.parametrize("kind", KINDS)
def test_a_container_is_known_by_its_content(saved, kind):
    assert_speech(read_audio(str(saved(encoded(kind), "misnamed.wav"))))


def test_a_video_gives_its_sound(saved):
    assert_speech(read_audio(saved(encoded("m4a", video=True))))


def test_eight_channels_are_read(saved):
    assert_speech(read_audio(saved(encoded("m4a", layout="7.1"))))


@pytest.mark.parametrize("kind", ["opus", "oga", "webm"])
def test_chained_streams_are_read_whole_and_in_stretches(saved, kind):
    path = saved(encoded(kind) * 2)
    whole = read_audio(path)
    assert_speech(whole[: len(SPEECH)])
    assert len(whole) == pytest.approx(2 * len(SPEECH), abs=0.02 * RATE)
    assert place_of(read_stretch(path, 5, 6), whole[4 * RATE :]) == pytest.approx(1, abs=0.003)


@pytest.mark.parametrize("kind", ["m4a", "WAV", "RF64", "AIFF", "CAF"])
def test_other_joined_files_are_refused(saved, kind):
    with pytest.raises(AudioError, match="holds more"):
        read_audio(saved(2 * (encoded(kind) if kind in KINDS else written(kind))))


def test_a_live_webm_states_no_size(saved):
    assert_speech(read_audio(saved(encoded("webm", live="1"))))


def test_joined_mp3s_need_no_length_tags(saved):
    one, two = encoded("mp3", write_xing="0"), encoded("mp3", 22050, "stereo", write_xing="0")
    for content in one + two, two + one:
        whole = read_audio(saved(content))
        assert len(whole) == pytest.approx(2 * len(SPEECH), abs=0.25 * RATE)
        second = whole[len(SPEECH) :]
        assert_speech(second[round(place_of(SPEECH, second) * RATE) :])


@pytest.mark.parametrize("form", ["WAV", "NIST"])
def test_a_header_that_says_no_samples_loses_none(saved, form):
    assert_speech(read_audio(saved(written(form, close=False))))


@pytest.mark.parametrize("size", [2000, 0x7FFF_F000, 0xFFFF_FFFF])
def test_a_header_that_says_too_few_samples_or_no_number_loses_none(saved, size):
    content = written("WAV")
    whole = min(36 + size, 0xFFFF_FFFF).to_bytes(4, "little")
    path = saved(b"RIFF" + whole + content[8:40] + size.to_bytes(4, "little") + content[44:])
    assert_speech(read_audio(path))
    assert_speech(read_stretch(path, 2, 3), SPEECH[2 * RATE : 3 * RATE])


@pytest.mark.parametrize("form", UNCOMPRESSED)
@pytest.mark.parametrize("stated", [0, 1000, 2 * RATE, len(SPEECH) - 4000])
def test_an_unfinished_file_is_whole_or_refused(saved, form, stated):
    early = io.BytesIO()
    soundfile.write(early, SPEECH[:stated], RATE, format=form)
    rest = written(form)[len(early.getvalue()) :]
    for content in early.getvalue() + rest, written(form, close=False):
        with contextlib.suppress(AudioError):
            assert_speech(read_audio(saved(content)))


@pytest.mark.parametrize("form", UNCOMPRESSED)
@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24", "ULAW"])
def test_a_sound_file_of_odd_length_is_read_whole(saved, form, subtype):
    content = io.BytesIO()
    soundfile.write(content, SPEECH[:50001], RATE, subtype, format=form)
    assert_speech(read_audio(saved(content.getvalue())), SPEECH[:50001])


@pytest.mark.parametrize("kind", ["WAV", "FLAC", "AIFF"])
def test_a_tag_need_not_be_utf_8(saved, kind):
    content = io.BytesIO()
    with soundfile.SoundFile(content, "w", RATE, 1, format=kind) as file:
        file.title = "XXXX"
        file.write(SPEECH)
    assert b"XXXX" in content.getvalue()
    assert_speech(read_audio(saved(content.getvalue().replace(b"XXXX", "会議".encode("cp932")))))


@pytest.mark.parametrize(
    ("form", "tag"),
    [
        ("AIFF", b"ANNO" + (40_000).to_bytes(4) + b"x" * 40_000),
        ("CAF", b"free" + (40_000).to_bytes(8) + bytes(40_000)),
        ("W64", b"junk" + bytes(12) + (40_024).to_bytes(8, "little") + bytes(40_000)),
        ("AIFF", b"TAG" + bytes(125)),
    ],
    ids=range(4),
)
def test_a_chunk_after_the_sound_is_no_lost_sound(saved, form, tag):
    assert len(read_audio(saved(written(form) + tag))) == len(SPEECH)


def test_a_tag_after_the_sound_is_not_sound(saved):
    tag = b"LIST" + (9000).to_bytes(4, "little") + b"x" * 9000
    assert len(read_audio(saved(written("WAV") + tag))) == len(SPEECH)


@pytest.mark.parametrize("kind", [*UNCOMPRESSED, "m4a", "webm", "oga", "mp3"])
def test_a_file_that_is_cut_short_is_refused(saved, kind):
    content = encoded(kind) if kind in KINDS else written(kind)
    with pytest.raises(AudioError, match="damaged" if kind == "m4a" else "cut short"):
        read_audio(saved(content[:-4096]))


def test_a_wav_whose_sizes_disagree_is_refused(saved):
    content = written("WAV")
    with pytest.raises(AudioError, match="holds more"):
        read_audio(saved(content[:40] + (2000).to_bytes(4, "little") + content[44:]))


def test_standard_input_is_read(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(encoded("m4a"))))
    assert_speech(read_audio("-"))


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_read(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    writer = threading.Thread(target=(tmp_path / "pipe").write_bytes, args=[encoded("webm")])
    writer.start()
    assert_speech(read_audio(tmp_path / "pipe"))
    writer.join()


@pytest.mark.parametrize("kind", KINDS)
def test_a_length_limit_holds(saved, kind):
    with pytest.raises(AudioError, match="lasts over 2 s"):
        read_audio(saved(encoded(kind)), most_seconds=2)


@pytest.mark.parametrize("kind", KINDS)
def test_a_stretch_is_its_part_of_the_whole(saved, kind):
    path = saved(encoded(kind))
    stretch, whole = read_stretch(path, 1.5, 2.5), read_audio(path)
    assert len(stretch) == pytest.approx(RATE, abs=1)
    # Matroska counts time in milliseconds.
    shifts = range(-24, 25) if kind == "webm" else [0]
    parts = (whole[24000 + shift :][: len(stretch)] for shift in shifts)
    assert max(np.corrcoef(stretch, part)[0, 1] for part in parts) > 0.98
    with pytest.raises(AudioError, match="so not from 60 s"):
        read_stretch(path, 60, 61)


TIMED = [
    ("webm", "libopus"),
    ("matroska", "flac"),
    ("matroska", "pcm_u8"),
    ("mp4", "aac"),
    ("ogg", "libopus"),
    ("ogg", "flac"),
    ("flv", "aac"),
    ("asf", "wmav2"),
    ("mpegts", "mp2"),
]


def retimed(container, codec, move):
    """`move` gives the seconds to add to a packet's time, or None to lose the packet."""
    content = io.BytesIO()
    # An Ogg page and a transport stream's packet have one timestamp for all that they hold.
    options = {"ogg": {"page_duration": "1"}, "mpegts": {"pes_payload_size": "0"}}
    with av.open(content, "w", container, options=options.get(container, {})) as file:
        sound = file.add_stream(codec, 48000, layout="mono", options={"b": "128000"})
        samples, packets = soxr.resample(SPEECH, RATE, 48000), []
        for start in range(0, len(samples), 960):
            part = av.AudioFrame.from_ndarray(samples[None, start : start + 960], "flt", "mono")
            part.rate, part.pts = 48000, start
            packets += sound.encode(part)
        for packet in packets + sound.encode():
            if (seconds := move(packet.pts * packet.time_base)) is not None:
                packet.pts = packet.dts = packet.pts + round(seconds / packet.time_base)
                file.mux(packet)
    return content.getvalue()


def place_of(part, whole):
    return np.argmax(scipy.signal.correlate(whole, part, "valid")) / RATE


@pytest.mark.parametrize(("container", "codec"), TIMED)
def test_missing_packets_are_silence_in_the_whole_and_in_every_stretch(saved, container, codec):
    intact = read_audio(saved(retimed(container, codec, lambda _: 0)))
    path = saved(retimed(container, codec, lambda time: None if 0.8 < time < 2.0 else 0))
    whole = read_audio(path)
    assert len(whole) == pytest.approx(len(intact), abs=0.003 * RATE)
    assert np.abs(whole[int(1.1 * RATE) : int(1.8 * RATE)]).max() < 1e-3
    assert place_of(intact[int(2.4 * RATE) : 3 * RATE], whole) == pytest.approx(2.4, abs=0.003)
    for start in (0.5, 1.6, 2.2, 2.7):
        stretch = read_stretch(path, start, 3.2)
        assert len(stretch) == pytest.approx((3.2 - start) * RATE, abs=2)
        assert place_of(stretch, whole) == pytest.approx(start, abs=0.003)


def test_timestamps_that_waver_change_nothing(saved):
    rng = np.random.default_rng(0)
    wavering = retimed("webm", "libopus", lambda time: rng.uniform(-0.005, 0.005) * (time > 0.1))
    steady = retimed("webm", "libopus", lambda _: 0)
    np.testing.assert_array_equal(read_audio(saved(wavering)), read_audio(saved(steady)))


def test_a_long_jump_in_a_transport_stream_is_a_splice(saved):
    spliced = read_audio(saved(retimed("mpegts", "mp2", lambda time: 9000 * (time > 2))))
    assert len(spliced) == pytest.approx(len(SPEECH), abs=0.1 * RATE)


@pytest.mark.parametrize("container", ["webm", "flv"])
def test_a_huge_gap_takes_no_memory(saved, container):
    codec = dict(TIMED)[container]
    path = saved(retimed(container, codec, lambda time: 10**6 * (time > 2)))
    tracemalloc.start()
    try:
        with pytest.raises(AudioError, match="lasts over 4 hours"):
            read_audio(path)
        with pytest.raises(AudioError, match="lasts over 30 s"):
            read_stretch(path, 1, None, most_seconds=30)
        assert not read_stretch(path, 600, 601).any()
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()


def test_a_script_opens_no_other_file(saved, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    saved(written("WAV"), "other.wav")
    with pytest.raises(AudioError, match="is not WAV"):
        read_audio(saved(b"ffconcat version 1.0\nfile other.wav\n"))
    with pytest.raises(AudioError, match=r"No such file|name"):
        read_audio("concat:other.wav|other.wav")


def test_neither_a_name_nor_a_playlist_opens_an_address(saved):
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}/a.mp3"
        playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{address}\n#EXT-X-ENDLIST\n"
        for name in address, saved(playlist.encode(), "list.m3u8"):
            with pytest.raises(AudioError):
                read_audio(name)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
