"""Noise, rooms, single words, poor microphones and rejection, with default settings.

python -m eval.robustness kitchen
python -m eval.robustness rooms
python -m eval.robustness words
python -m eval.robustness male FOLDER/test.tsv
python -m eval.robustness rejection
"""

import os
import string
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import soxr
import typer

from eval.conditions import Condition, band_limited, clean, in_noise, in_room
from eval.corpora import DATA, rooms, training_noises
from eval.near_misses import grammar_of
from eval.tasks import outcomes
from recognizer import Recognizer, align
from recognizer.acoustic.folder import load_model
from recognizer.audio import RATE, read_audio
from recognizer.evaluation.experiment import Evaluation
from recognizer.evaluation.outcome import Outcome
from recognizer.manifest import read_manifest

JOBS = os.cpu_count() or 1
DIGITS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
app = typer.Typer(add_completion=False)


@app.command()
def kitchen(data: Path = DATA, part: str = "test", model: str = "en") -> None:
    """Barista orders in kitchen noise, at 6 to 24 dB."""
    recognizer = Recognizer(data / "barista/barista.gram", model)
    noise, rows = read_audio(data / "barista/kitchen.flac"), []
    print("| SNR (dB) | Labelled slots right | All slots exact |\n|---|---:|---:|")
    for decibels in range(6, 25, 3):
        run = _evaluate(recognizer, data / f"barista/{part}.tsv", in_noise(noise, decibels))
        rows.append((100 * np.mean([*map(_has_labelled_slots, run.outcomes)]), run.ranks()[0]))
        print(f"| {decibels} | {rows[-1][0]:.1f} | {rows[-1][1]:.1f} |", flush=True)
    print("| Mean | {:.1f} | {:.1f} |".format(*np.mean(rows, axis=0)))


@app.command("rooms")
def in_rooms(data: Path = DATA, part: str = "test", model: str = "en") -> None:
    """Barista orders through the measured responses of buildings that training didn't use."""
    recognizer = Recognizer(data / "barista/barista.gram", model)
    run = _evaluate(recognizer, data / f"barista/{part}.tsv", in_room(rooms(data, part)))
    print(f"{run.ranks()[0]:.1f}% right, and {run.ranks(False)[0]:.1f}% without rejection")


@app.command()
def words(data: Path = DATA, part: str = "test", model: str = "en", count: int = 130) -> None:
    """AN4's digits and letters at 8 kHz, each cut out at the times that `en-gmm` gives it."""
    aligner, cuts = load_model("en-gmm"), []
    for utterance in read_manifest(data / f"an4/{part}.tsv")[:count]:
        narrow = soxr.resample(samples := utterance.samples(), RATE, 8000)
        timed = align(samples, utterance.text, aligner).words
        cuts += [(w.word, narrow[round(w.start * 8000) : round(w.end * 8000)]) for w in timed]
    print("| Words | Count | Right | Without rejection |\n|---|---:|---:|---:|")
    for name, listed in {"Digits": DIGITS, "Letters": list(string.ascii_lowercase)}.items():
        decode = Recognizer(grammar_of([[word] for word in listed], "en"), model).decode
        results = [(word, decode(cut, 8000)) for word, cut in cuts if word in listed]
        first = [[each.text for each in r.hypotheses[:1]] == [word] for word, r in results]
        right = np.array(first) & [result.accepted for _, result in results]
        print(
            f"| {name} | {len(results)} | {100 * right.mean():.1f} | {100 * np.mean(first):.1f} |"
        )


@app.command()
def male(manifest: Path, data: Path = DATA, model: str = "ja") -> None:
    """The Japanese sentences as `eval.synthesis.respeak` says them in a synthetic male voice."""
    folder = data / "ja-sentences"
    recognizer = Recognizer(folder / "phrases.rules", model, lexicon=folder / "words.dict")
    noise = read_audio(data / "barista/kitchen.flac")
    conditions = {
        "Clean": clean,
        "Band-limited": band_limited,
        "Kitchen noise at 12 dB": in_noise(noise, 12),
        "Both": in_noise(noise, 12, band_limited),
    }
    print("| Condition | Rank 1 | Rank 5 |\n|---|---:|---:|")
    for name, condition in conditions.items():
        ranks = _evaluate(recognizer, manifest, condition).ranks()
        print(f"| {name} | {ranks[0]:.1f} | {ranks[-1]:.1f} |", flush=True)


@app.command()
def rejection(data: Path = DATA, suffix: str = "") -> None:
    """How much speech outside a grammar, noise and silence is accepted. `--suffix=-gmm` works."""
    print("| Recordings | Grammar | Accepted |\n|---|---|---:|")
    barista, words = data / "barista/barista.gram", data / "calls/words.gram"
    for manifest, grammar in [("an4", barista), ("barista", words), ("barista", "en/digits")]:
        run = _evaluate(Recognizer(grammar, f"en{suffix}"), data / manifest / "test.tsv", clean)
        _print_accepted(f"{manifest}/test.tsv", grammar, [o.accepted for o in run.outcomes])
    sounds = _sounds_without_speech(data)
    for language, grammars in {"en": (words, "en/digits"), "ja": ("ja/yesno", "ja/turn")}.items():
        for grammar in grammars:
            decode = Recognizer(grammar, language + suffix).decode
            _print_accepted("Noise and silence", grammar, [decode(s).accepted for s in sounds])


def _evaluate(recognizer: Recognizer, manifest: Path, condition: Condition) -> Evaluation:
    return Evaluation(list(outcomes(recognizer, read_manifest(manifest), JOBS, condition)))


def _has_labelled_slots(outcome: Outcome) -> bool:
    best = outcome.result.best
    return best is not None and outcome.utterance.slots.items() <= best.slots.items()


def _sounds_without_speech(data: Path) -> list[np.ndarray]:
    """Stretches of 1 to 5 s: 40 of the kitchen, two of each training noise, hiss and silence."""
    random = np.random.default_rng(0)
    noises = [read_audio(data / "barista/kitchen.flac")] * 40 + training_noises(data) * 2
    noises += [random.normal(0, 0.01, 10 * RATE), np.zeros(10 * RATE)]
    return [
        noise[random.integers(len(noise) - 5 * RATE) :][: random.integers(RATE, 5 * RATE)]
        for noise in noises
    ]


def _print_accepted(recordings: str, grammar: str | Path, accepted: Sequence[bool]) -> None:
    name = grammar.name if isinstance(grammar, Path) else grammar
    print(f"| {recordings} | {name} | {sum(accepted)} of {len(accepted)} |", flush=True)


if __name__ == "__main__":
    app()
