"""Make the two synthetic recordings of the same words with the break in different places."""

from pathlib import Path

import numpy as np

from eval.synthesis.kokoro import KokoroVoice
from eval.synthesis.sound import in_faint_noise, write

SPOKEN = {"stamps-20": "twenty, two dollar stamps.", "stamps-22": "twenty two, dollar stamps."}

if __name__ == "__main__":
    for name, text in SPOKEN.items():
        speech = KokoroVoice("af_heart", pause=0.2).speak_english(text)
        write(Path(f"samples/{name}.flac"), in_faint_noise(speech, 0.2, np.random.default_rng(0)))
