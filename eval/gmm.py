"""Rebuild a shipped classic model.

python -m eval.gmm en OUT
python -m eval.gmm ja OUT --synthetic FOLDER
"""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import soxr
import typer

from eval.corpora import DATA, ENGLISH, JAPANESE, SYNTHETIC_JAPANESE, training_noises
from recognizer.acoustic.features import FrontEnd
from recognizer.acoustic.folder import check_vacant, save_model
from recognizer.acoustic.model import Tuning
from recognizer.audio import RATE
from recognizer.runtime.progress import track
from recognizer.runtime.workers import in_parallel
from recognizer.training.clips import Example
from recognizer.training.gmm import Recording, train_gmm
from recognizer.training.run import read_corpus

TUNINGS = {"en": Tuning(), "ja": Tuning(0.14, 0.0, 18.0)}
# The Japanese data has few speakers, so resampling stands in for other vocal tracts.
SPEEDS = {"en": (0.95, 1.05), "ja": (0.82, 1.18)}
NOISY_SHARE = 0.5
COMPONENTS = 32


def main(language: str, out: Path, data: Path = DATA, synthetic: Path = Path("synthetic")) -> None:
    check_vacant(out)
    manifests = [data / name for name in (ENGLISH if language == "en" else JAPANESE)]
    if language == "ja":
        manifests += [synthetic / name for name in SYNTHETIC_JAPANESE]
    examples = [e for manifest in manifests for e in read_corpus(manifest, (), language).examples]
    noises = training_noises(data)

    def load(numbered: tuple[int, Example]) -> Recording:
        random = np.random.default_rng(numbered[0])
        utterance, parts = numbered[1]
        samples = soxr.resample(utterance.samples(), random.uniform(*SPEEDS[language]), 1)
        if random.random() < NOISY_SHARE:
            samples = _in_noise(samples, noises[random.integers(len(noises))], random)
        return Recording(FrontEnd().features(samples), parts)

    jobs = os.cpu_count() or 1
    loaded = track(in_parallel(load, enumerate(examples), jobs), "Reading audio", len(examples))
    model = train_gmm(list(loaded), language, COMPONENTS, jobs, noises)
    save_model(replace(model, tuning=TUNINGS[language]), out)


def _in_noise(samples: np.ndarray, noise: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Add noise at 12 to 40 dB below the speech, running on a little before and after it."""
    padded = np.pad(samples, random.integers(RATE // 3, size=2))
    stretch = noise.take(random.integers(len(noise)) + np.arange(len(padded)), mode="wrap")
    gain = samples.std() / (stretch.std() + 1e-9) * 10 ** (-random.uniform(12, 40) / 20)
    return padded + np.float32(gain) * stretch


if __name__ == "__main__":
    typer.run(main)
