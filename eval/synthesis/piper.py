"""Piper's English voices, which are quick enough to speak a test set on one core."""

import json
import re
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import soxr
from huggingface_hub import hf_hub_download

from eval.synthesis.sound import RATE, Samples, trimmed

_REPOSITORY = "rhasspy/piper-voices"
_REVISION = "787e2bde51f316fdd6727dbe37b765f37c766413"
_CLAUSE = re.compile(r"([^,.?!]+)([,.?!]?)")


@dataclass(frozen=True)
class PiperVoice:
    """An American voice of medium quality. It is given no noise, so it always speaks alike."""

    name: str

    def speak_english(self, text: str) -> Samples:
        session, settings = _load(self.name)
        clauses = _CLAUSE.findall(text)
        symbols = " ".join(_ipa(words, settings["espeak"]["voice"]) + end for words, end in clauses)
        tokens = [settings["phoneme_id_map"][symbol][0] for symbol in "_".join(f"^{symbols}$")]
        inputs = {
            "input": np.array([tokens]),
            "input_lengths": np.array([len(tokens)]),
            "scales": np.array([0, 1, 0], np.float32),  # noise, length, noise of the durations
        }
        waveform = session.run(None, inputs)[0].ravel()
        return trimmed(soxr.resample(waveform, settings["audio"]["sample_rate"], RATE))


def _ipa(words: str, voice: str) -> str:
    """A voice knows only the symbols that it was trained on, and an American's may be British."""
    command = ["espeak-ng", "-q", "--ipa", "-v", voice]
    return subprocess.check_output(command, input=words, encoding="utf-8").strip()


@cache
def _load(name: str) -> tuple[onnxruntime.InferenceSession, dict[str, Any]]:
    stem = f"en/en_US/{name}/medium/en_US-{name}-medium.onnx"
    weights, settings = (
        hf_hub_download(_REPOSITORY, file, revision=_REVISION) for file in (stem, f"{stem}.json")
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(weights, options), json.loads(Path(settings).read_bytes())
