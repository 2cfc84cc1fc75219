"""The telephone calls, aligned and encoded once, and copies with synthetic fillers mixed in."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import python_speech_features as psf
import safetensors.numpy
import soundfile

from recognizer.acoustic.encoder import Encoder
from recognizer.acoustic.model import Model
from recognizer.audio import RATE
from recognizer.grammar import Word
from recognizer.manifest import Utterance, read_manifest
from recognizer.pronunciation import Lexicon, pronounce_all
from recognizer.prosody.particle_features import (
    ROW_SECONDS,
    encoder_rows,
    spectral_rows,
    telephone_band,
)
from recognizer.runtime.progress import track
from recognizer.search.timing import timing
from recognizer.search.transcript import Part, align_transcript, labels
from recognizer.training.noise import loudest_power

KIND_OF = {
    "[breath]": "inhalation",
    "[exhale]": "exhalation",
    "[uh]": "uh",
    "[um]": "um",
    "[click]": "click",
}
NEAR = 15  # rows of a word beside a gap that a detector can hear; other encoder rows aren't kept

# Breaths and clicks are noted far more often for these callers than for the others.
_NOTED_IN_FULL = (*range(39), *range(98, 146))
_FILLERS = ("[uh]", "[um]")
_LONGEST = 16  # seconds that the encoder hears at once; six recordings are longer
_MFCC_WINDOW, _MFCC_HOP = 0.093, 0.023
_FILLER_MARGIN = 0.1

Arrays = dict[str, np.ndarray]


@dataclass(frozen=True)
class Call:
    """One recording. Times are in rows.

    `plain` times the words from the text alone, as `align` does. `verbatim` times the words and
    the fillers. `encoded` holds the encoder's rows where `kept` is true. `part` is train, dev or
    test.
    """

    speaker: str
    tokens: list[str]
    plain: np.ndarray
    verbatim: np.ndarray
    spectral: np.ndarray
    mfcc: np.ndarray
    kept: np.ndarray
    encoded: np.ndarray
    part: str
    synthetic: bool = False

    @property
    def noted_in_full(self) -> bool:
        return int(self.speaker) in _NOTED_IN_FULL

    def is_trusted(self, family: str) -> bool:
        """Say whether a gap in which none of this family is noted counts as having none."""
        return family == "filler" or (self.noted_in_full and not self.synthetic)

    def gaps(self) -> Iterator[tuple[int, int, list[str]]]:
        """Yield each gap's first row, its end, and the kinds that the transcribers noted in it."""
        kinds: list[list[str]] = [[]]
        for token in self.tokens:
            if token in KIND_OF:
                kinds[-1].append(KIND_OF[token])
            elif not token.startswith("["):
                kinds.append([])
        edges = np.array([0, *self.plain.ravel(), len(self.spectral)]).reshape(-1, 2)
        for (first, end), noted in zip(edges.tolist(), kinds, strict=True):
            yield first, end, noted


def plain_encoder(model: Model) -> Encoder:
    """The model's adapters learnt from these calls, and change whenever it is retrained."""
    return replace(model.scorer.encoder, adapters={})


def load_calls(data: Path, fillers: Path, cache: Path, model: Model) -> list[Call]:
    synthetic = read_manifest(fillers)
    cache.mkdir(parents=True, exist_ok=True)
    rows = [
        (row, manifest.stem.rpartition("-")[2])
        for manifest in sorted((data / "calls").glob("*.tsv"))
        for row in read_manifest(manifest)
        if soundfile.info(row.audio).duration <= _LONGEST
    ]
    calls = []
    for row, part in track(rows, "Reading calls", len(rows)):
        tokens, samples = row.columns["verbatim"].split(), telephone_band(row.samples())
        path = cache / f"{row.audio.stem}.safetensors"
        if not path.exists():
            times = _align(model, samples, tokens)
            safetensors.numpy.save_file(times | _encode(model, samples, times, tokens), path)
        calls.append(_call(row, tokens, samples, safetensors.numpy.load_file(path), part))
    hosts = [(row, call) for (row, _), call in zip(rows, calls, strict=True) if call.part != "test"]
    return calls + list(_with_fillers(hosts, synthetic, model, cache))


def _align(model: Model, samples: np.ndarray, tokens: list[str]) -> Arrays:
    emissions = model.emissions(model.scorer.score(samples))
    words = [token for token in tokens if not token.startswith("[")]
    sounds = pronounce_all(
        map(Word, words), Lexicon("en"), model.topologies, on_guess=lambda _: None
    )
    sounds |= {filler: ((filler,),) for filler in _FILLERS}

    def times(spoken: list[str]) -> np.ndarray:
        parts = [Part(token, sounds[token]) for token in spoken]
        timed = timing(align_transcript(model, emissions, parts), labels(parts), model)
        return np.array([(word.start, word.end) for word in timed.words])

    return {"plain": times(words), "verbatim": times(aligned(tokens))}


def aligned(tokens: list[str]) -> list[str]:
    """Return the tokens that the aligner has HMMs for."""
    return [token for token in tokens if token in _FILLERS or not token.startswith("[")]


def _encode(model: Model, samples: np.ndarray, times: Arrays, tokens: list[str]) -> Arrays:
    rows = encoder_rows(samples, plain_encoder(model))
    in_gap = np.ones(len(rows))
    for token, (first, end) in zip(aligned(tokens), _in_rows(times["verbatim"]), strict=True):
        in_gap[first:end] = token in _FILLERS
    kept = np.convolve(in_gap, np.ones(2 * NEAR + 1))[NEAR:-NEAR] > 0
    return {"kept": kept, "rows": rows[kept].astype(np.float16)}


def _call(
    row: Utterance, tokens: list[str], samples: np.ndarray, stored: Arrays, part: str
) -> Call:
    spectral = spectral_rows(samples)
    plain, verbatim = (_in_rows(stored[n]).clip(0, len(spectral)) for n in ("plain", "verbatim"))
    mfcc = _mfcc(samples, len(spectral))
    return Call(
        row.speaker, tokens, plain, verbatim, spectral, mfcc, stored["kept"], stored["rows"], part
    )


def _in_rows(seconds: np.ndarray) -> np.ndarray:
    return np.rint(seconds / ROW_SECONDS).astype(int)


def _mfcc(samples: np.ndarray, rows: int) -> np.ndarray:
    """The slides' 13 coefficients. Each row takes the frame whose centre is nearest."""
    narrow = samples[::2] / np.abs(samples).max()
    frames = psf.mfcc(narrow, RATE // 2, _MFCC_WINDOW, _MFCC_HOP, nfft=1024, winfunc=np.hanning)
    nearest = ((np.arange(rows) + 0.5) * ROW_SECONDS - _MFCC_WINDOW / 2) / _MFCC_HOP
    return frames[np.rint(nearest).astype(int).clip(0, len(frames) - 1)].astype(np.float32)


def _with_fillers(
    hosts: list[tuple[Utterance, Call]], fillers: list[Utterance], model: Model, cache: Path
) -> Iterator[Call]:
    """Mix each filler into the silence before a call's first word, where there is room."""
    random = np.random.default_rng(0)
    for filler in fillers:
        token, sound = f"[{filler.text}]", telephone_band(filler.samples())
        seconds = len(sound) / RATE
        roomy = [
            (row, call)
            for row, call in hosts
            if call.plain[0, 0] * ROW_SECONDS > seconds and not call.tokens[0].startswith("[")
        ]
        if token not in _FILLERS or not roomy:
            continue
        row, host = roomy[random.integers(len(roomy))]
        samples = telephone_band(row.samples())
        start = max(0, host.plain[0, 0] * ROW_SECONDS - seconds - random.uniform(0, 0.3))
        gain = (loudest_power(samples) / loudest_power(sound)) ** 0.5 * random.uniform(0.25, 0.9)
        samples[int(start * RATE) :][: len(sound)] += gain * sound
        tokens = [token, *host.tokens]
        path = cache / f"filler-{filler.audio.stem}.safetensors"
        if not path.exists():
            heard = start + _FILLER_MARGIN, start + seconds - _FILLER_MARGIN
            verbatim = np.vstack([heard, host.verbatim * ROW_SECONDS])
            times = {"plain": host.plain * ROW_SECONDS, "verbatim": verbatim}
            safetensors.numpy.save_file(times | _encode(model, samples, times, tokens), path)
        stored = safetensors.numpy.load_file(path)
        yield replace(_call(row, tokens, samples, stored, host.part), synthetic=True)
