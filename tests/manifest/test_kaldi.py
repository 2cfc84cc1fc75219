import numpy as np
import pytest
import soundfile

from recognizer.errors import AudioError, ManifestError
from recognizer.manifest import read_manifest

FILES = {
    "wav.scp": "call wav/my call.wav\n",
    "segments": "call-1 call 0.25 0.75\ncall-2\tcall 1.5 -1\n",
    "text": "call-2\ncall-1 yes  please\n",
    "utt2spk": "call-1 ann\ncall-2 bob\n",
}


def data_folder(recipe, **changes):
    folder = recipe / "data" / "test"
    folder.mkdir(parents=True)
    for name, content in (FILES | changes).items():
        if content is not None:
            (folder / name).write_text(content)
    return folder


def record(path, rate=16000):
    """Write two seconds of a rising tone, and return it at 16 kHz."""
    path.parent.mkdir(exist_ok=True)

    def chirp(rate):
        return 0.5 * np.sin(2 * np.pi * 200 * (np.arange(2 * rate) / rate + 1) ** 2)

    soundfile.write(path, chirp(rate), rate)
    return chirp(16000)


@pytest.mark.parametrize("entry", ["", "wav.scp"])
def test_segments_texts_and_speakers(tmp_path, entry):
    record(tmp_path / "wav/my call.wav")
    utterances = read_manifest(data_folder(tmp_path) / entry)
    assert [(u.name, u.stretch, u.text, u.speaker) for u in utterances] == [
        ("call-1", (0.25, 0.75), "yes please", "ann"),
        ("call-2", (1.5, None), "", "bob"),
    ]
    assert utterances[0].audio == tmp_path / "wav/my call.wav"


def test_wav_scp_is_enough(tmp_path):
    (only,) = read_manifest(data_folder(tmp_path, segments=None, text=None, utt2spk=None))
    assert (only.name, only.stretch, only.text, only.speaker) == ("call", None, None, None)


@pytest.mark.parametrize(("name", "rate"), [("a.wav", 16000), ("a.flac", 44100), ("a.ogg", 16000)])
def test_a_segment_is_its_part_of_the_file(tmp_path, name, rate):
    sound = record(tmp_path / name, rate)
    first, last = read_manifest(data_folder(tmp_path, **{"wav.scp": f"call {name}"}))
    for utterance, part in (first, sound[4000:12000]), (last, sound[24000:]):
        assert len(utterance.samples()) == len(part)
        assert np.corrcoef(utterance.samples(), part)[0, 1] > 0.99


def test_a_segment_may_overshoot_the_end_only_a_little(tmp_path):
    record(tmp_path / "wav/my call.wav")
    near, far = read_manifest(data_folder(tmp_path, segments="call-1 call 1 2.3\ncall-2 call 1 9"))
    assert len(near.samples()) == 16000
    with pytest.raises(AudioError, match=r"lasts 2\.00 s, so not from 1 s to 9 s"):
        far.samples()


@pytest.mark.parametrize(
    ("stem", "cause"), [("gone", "No such file"), ("a" * 300, "File name too")]
)
def test_a_segment_of_a_missing_file_names_it(tmp_path, stem, cause):
    first, _ = read_manifest(data_folder(tmp_path, **{"wav.scp": f"call {stem}.wav"}))
    with pytest.raises(AudioError, match=f"{stem}.wav: {cause}"):
        first.samples()


@pytest.mark.parametrize("command", ["touch {} |", "touch {}|  ", "| touch {}"])
def test_commands_are_refused_and_not_run(tmp_path, command):
    folder = data_folder(tmp_path, **{"wav.scp": "call " + command.format(tmp_path / "ran")})
    with pytest.raises(ManifestError, match=r"wav\.scp:1: this is a command"):
        read_manifest(folder)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("wav.scp", None, "needs a wav.scp"),
        ("wav.scp", "call all.ark:1234", "not an archive's"),
        ("wav.scp", "call a.wav\ncall b.wav", "wav.scp:2: 'call' is also on line 1"),
        ("segments", "call-1 other 0 1", "no recording 'other'"),
        ("segments", "call-1 call 2 1", "starts at 2 s, and ends at 1 s"),
        ("segments", "call-1 call 0.5 inf", "'inf' is not a time"),
        ("segments", "call-1 call 0 1e308", "'1e308' is not a time"),
        ("segments", "call-1 call 0 1 left", "perhaps a channel's number"),
        ("segments", "call-1", "segments:1: a segment is"),
        ("text", "call-1 yes", "segments:2: the file 'text' has no line for 'call-2'"),
        ("utt2spk", "call-3 cy", "utt2spk:1: segments has no utterance 'call-3'"),
    ],
)
def test_faults_are_named(tmp_path, name, content, message):
    with pytest.raises(ManifestError, match=message):
        read_manifest(data_folder(tmp_path, **{name: content}))
