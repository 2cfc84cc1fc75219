"""Random speakers for training data. The test voices are never among them."""

import numpy as np

from eval.synthesis.kokoro import KokoroVoice, training_voices
from eval.synthesis.openjtalk import OpenJTalkVoice

_SPEEDS = (0.85, 1.35)
_PAUSES = (0.08, 0.5)


def japanese_kokoro_speaker(rng: np.random.Generator) -> KokoroVoice:
    """Draw a Japanese voice, a blend of one with a foreign voice, or a foreign voice."""
    japanese = rng.choice([name for name in training_voices() if name[0] == "j"])
    foreign = [name for name in training_voices() if name[0] != "j"]
    # The three Japanese voices that training may use are all female.
    male = rng.choice([name for name in foreign if name[1] == "m"])
    other = rng.choice(foreign)
    names = [japanese, f"{japanese}+{male}", f"{japanese}+{other}", male, other]
    name = rng.choice(names, p=[0.17, 0.28, 0.05, 0.15, 0.35])
    return KokoroVoice(str(name), rng.uniform(*_SPEEDS), rng.uniform(*_PAUSES))


def english_kokoro_speaker(rng: np.random.Generator) -> KokoroVoice:
    """Draw an American or a British voice."""
    name = rng.choice([name for name in training_voices() if name[0] in "ab"])
    return KokoroVoice(str(name), rng.uniform(*_SPEEDS))


def openjtalk_speaker(rng: np.random.Generator) -> OpenJTalkVoice:
    """Draw a male-like or a female-like variant of Mei, whose own voice is high."""
    male = rng.random() < 0.5
    semitones = rng.integers(-20, -11) if male else rng.integers(-8, 2)
    tract = rng.uniform(1.12, 1.3) if male else rng.uniform(0.96, 1.1)
    return OpenJTalkVoice(rng.uniform(*_SPEEDS), int(semitones), round(tract, 2))
