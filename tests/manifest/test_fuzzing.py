"""Damaged manifests are read or refused, and whatever is read can be used and stored."""

import contextlib
import json
import random

import numpy as np
import pytest
import soundfile

from recognizer.errors import AudioError, ManifestError
from recognizer.manifest import read_manifest
from tests.damage import ROUNDS, damage

KALDI = {
    "wav.scp": "r1 a.wav\nr2 a.wav\n",
    "segments": "u1 r1 0.0 0.05\nu2 r2 0.02 -1\n",
    "text": "u1 yes\nu2 いいえ\n",
    "utt2spk": "u1 ann\nu2 bob\n",
}
FILES = KALDI | {
    "set.tsv": 'Title\naudio\ttext\tphones\tslots\na.wav\t"yes"\tY EH S\t{"n": [1, "x"]}\n',
    "set.csv": 'audio,text,slots,speaker\r\na.wav,"no, はい","{""n"": 1.5}",s1\r\n',
    "times.csv": "path;start;end;channel\na.wav;0:00,01;0,05;1\n",
    "set.json": '[{"audio": {"path": "a.wav"}, "end": 0.05},\n {"file": "a.wav"}]',
    "set.jsonl": '{"audio": "a.wav", "text": "yes", "phones": ["Y"], "slots": {"n": 1}}\n'
    '{"audio_filepath": "a.wav", "offset": 0.01, "duration": 0.05}\n',
}


@pytest.mark.parametrize("name", FILES)
def test_damage_gives_utterances_or_a_message(tmp_path, name):
    rng = random.Random(name)
    soundfile.write(tmp_path / "a.wav", np.sin(np.arange(1600)), 16000)
    for other, content in KALDI.items():
        (tmp_path / other).write_text(content, encoding="utf-8")
    for _ in range(ROUNDS):
        (tmp_path / name).write_bytes(damage(FILES[name], rng))
        try:
            utterances = read_manifest(tmp_path if name in KALDI else tmp_path / name)
        except ManifestError as error:
            assert str(tmp_path) in str(error)
            continue
        assert utterances
        for each in utterances:
            stored = [each.name, each.text, each.phones, each.slots, each.stretch, each.columns]
            json.dumps(stored, ensure_ascii=False, allow_nan=False).encode()
            with contextlib.suppress(AudioError):
                assert len(each.samples())
