"""Damaged manifests are read or refused, and whatever is read can be used and stored."""

import contextlib
import json
import os
import random

import numpy as np
import pytest
import soundfile

from recognizer.errors import AudioError, ManifestError
from recognizer.manifest import read_manifest

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 60))
KALDI = {
    "wav.scp": "r1 a.wav\nr2 a.wav\n",
    "segments": "u1 r1 0.0 0.05\nu2 r2 0.02 -1\n",
    "text": "u1 yes\nu2 いいえ\n",
    "utt2spk": "u1 ann\nu2 bob\n",
}
FILES = KALDI | {
    "set.tsv": 'Title\naudio\ttext\tphones\tslots\na.wav\t"yes"\tY EH S\t{"n": [1, "x"]}\n',
    "set.csv": 'audio,text,slots,speaker\r\na.wav,"no, はい","{""n"": 1.5}",s1\r\n',
    "set.jsonl": '{"audio": "a.wav", "text": "yes", "phones": ["Y"], "slots": {"n": 1}}\n'
    '{"audio_filepath": "a.wav", "offset": 0.01, "duration": 0.05}\n',
}
PIECES = [
    *"\t\n\r\0 ,;|\"'\\/{}[]:-.09e\ufeff\u2028\u3000\x1c\x85“é",
    *("null", "NaN", "1e999", "\\u0000", "\\ud800", "audio", ".raw", "9" * 5000, "[" * 990, "../"),
]


def damage(content, rng):
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(content) + 1)
        piece = rng.choice([rng.choice(PIECES), "", content[rng.randrange(at + 1) : at]])
        content = content[:at] + piece + content[at + rng.choice([0, 0, 1, 5, 500]) :]
    data = content.encode(rng.choice(["utf-8"] * 18 + ["utf-16", "cp932"]), "replace")
    return data[:-1] + rng.randbytes(2) if rng.random() < 0.05 else data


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
