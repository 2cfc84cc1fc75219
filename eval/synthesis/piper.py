"""Piper's English voices, which are quick enough to speak a test set on one core."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import soxr
from huggingface_hub import hf_hub_download

from eval.synthesis.sound import RATE, Samples, trimmed
from eval.synthesis.symbols import english_symbols

_REPOSITORY = "rhasspy/piper-voices"
_REVISION = "787e2bde51f316fdd6727dbe37b765f37c766413"
# From Kokoro's symbols to eSpeak's, in this order.
_ESPEAK = {
    **{"əɹ": "ɚ", "ɜɹ": "ɜː", "ˈi": "ˈiː", "u": "uː", "ɑ": "ɑː", "ɔ": "ɔː", "ʧ": "tʃ", "ʤ": "dʒ"},
    **{"W": "aʊ", "I": "aɪ", "A": "eɪ", "O": "oʊ", "Y": "ɔɪ"},
}


@dataclass(frozen=True)
class PiperVoice:
    """An American voice of medium quality. It is given no noise, so it always speaks alike."""

    name: str

    def speak_english(self, text: str) -> Samples:
        """Speak words of the CMU dictionary, and their punctuation."""
        session, settings = _load(self.name)
        symbols, numbers = english_symbols(text), settings["phoneme_id_map"]
        for old, new in _ESPEAK.items():
            symbols = symbols.replace(old, new)
        tokens = [numbers[symbol][0] for symbol in "_".join(f"^{symbols}$")]
        inputs = {
            "input": np.array([tokens]),
            "input_lengths": np.array([len(tokens)]),
            "scales": np.array([0, 1, 0], np.float32),  # noise, length, noise of the durations
        }
        waveform = session.run(None, inputs)[0].ravel()
        return trimmed(soxr.resample(waveform, settings["audio"]["sample_rate"], RATE))


@cache
def _load(name: str) -> tuple[onnxruntime.InferenceSession, dict[str, Any]]:
    stem = f"en/en_US/{name}/medium/en_US-{name}-medium.onnx"
    weights, settings = (
        hf_hub_download(_REPOSITORY, file, revision=_REVISION) for file in (stem, f"{stem}.json")
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(weights, options), json.loads(Path(settings).read_bytes())
