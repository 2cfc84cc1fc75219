"""Whether a stream ends as a file does, and follows a speaker who goes on or takes back."""

import gc
import itertools
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from eval.live.scenes import background, orders
from recognizer import Recognizer, Result
from recognizer.audio import RATE
from recognizer.manifest import Utterance, read_manifest

_TRIALS, _REPEATS = 30, 3
_LEVEL = 0.05
_DIGITS = {"zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"}


def standing(results: Iterable[Result]) -> list[Result]:
    """Return each turn's last result, as a file would give it."""
    return [replace(result, decided=None) for result in {r.turn: r for r in results}.values()]


def fed(recognizer: Recognizer, samples: np.ndarray, sizes: Iterable[int]) -> list[Result]:
    """Stream samples in chunks of these sizes."""
    stream, results, at = recognizer.stream(), [], 0
    for size in sizes:
        results += stream.feed(samples[at : (at := at + size)])
        if at >= len(samples):
            break
    return results + stream.finish()


def agreement(recognizer: Recognizer, utterances: Sequence[Utterance]) -> Iterator[str]:
    """Hold each file's turns against a stream's, and time both on the same samples."""
    random, same, seconds = np.random.default_rng(0), np.zeros(3, int), np.zeros(2)
    fed(recognizer, utterances[0].samples(), [RATE * 60])
    for utterance in utterances:
        turns, samples = list(recognizer.decode_turns(utterance.audio)), utterance.samples()
        longer, sizes = np.pad(samples, (0, 7 * RATE)), random.integers(1, 9000, 1000)
        times = [time.process_time()]
        list(recognizer.decode_turns(samples))
        times.append(time.process_time())
        live = fed(recognizer, samples, itertools.repeat(RATE // 50))
        seconds += np.diff([*times, time.process_time()])
        others = live, fed(recognizer, longer, sizes), recognizer.decode_turns(longer)
        same += [standing(each) == turns for each in others]
    yield f"Of {len(utterances)} files, the very same turns come from"
    yield f"- a stream in chunks of 20 ms: {same[0]}"
    yield f"- a stream in random chunks, with 7 s of silence after it: {same[1]}"
    yield f"- the file with that silence: {same[2]}"
    yield f"A stream takes {seconds[1] / seconds[0]:.2f} times the CPU time of the same samples."


def long_turns(data: Path, model: str) -> Iterator[str]:
    """Time speech that goes on and on. Each is decoded once before, as the first pass compiles."""
    yield "| Speech | Seconds | Results given | Same turns | A stream's CPU time to a file's |"
    yield "|---|---:|---:|---|---:|"
    for name, grammar, samples in _long_scenes(data):
        recognizer, seconds = Recognizer(grammar, model), []
        fed(recognizer, samples, [len(samples)])
        for _ in range(_REPEATS):
            gc.collect()  # A full collection takes a third as long as some of these scenes.
            times = [time.process_time()]
            turns = list(recognizer.decode_turns(samples))
            times.append(time.process_time())
            live = fed(recognizer, samples, itertools.repeat(RATE // 50))
            seconds.append(np.diff([*times, time.process_time()]))
        file, stream = np.min(seconds, axis=0)
        figures = f"{len(samples) / RATE:.0f} | {len(live)} | {standing(live) == turns}"
        yield f"| {name} | {figures} | {stream / file:.2f} |"


def _long_scenes(data: Path) -> Iterator[tuple[str, str, np.ndarray]]:
    talk = read_manifest(data / "en-crowd/dev.tsv")[:14]
    yield "Unbroken talk", "en/yesno", _LEVEL * np.hstack(list(map(_spoken, talk)))
    words, strings = (
        [row.samples() for row in read_manifest(data / name) if set(row.text.split()) <= _DIGITS]
        for name in ("commands/dev.tsv", "an4/train.tsv")
    )
    singles = (_LEVEL * each / each.std() for each in words[:: len(words) // 40][:40])
    yield "Single digits, one a second", "en/digits", np.hstack(list(singles))
    for pause in (0.5, 1, 2, 4):
        parts = [part for each in strings[:10] for part in (each, background(each, pause))]
        yield f"Ten strings of digits, with {pause} s more between", "en/digits", np.hstack(parts)


def revisions(recognizer: Recognizer, utterances: Sequence[Utterance], data: Path) -> Iterator[str]:
    """Splice real orders. The retractions are synthetic, and the talk is read speech."""
    from eval.synthesis.piper import PiperVoice

    def accepted(samples: np.ndarray) -> list[dict[str, object]]:
        results = standing(fed(recognizer, samples, itertools.repeat(RATE // 10)))
        return [result.best.slots for result in results if result.best]

    known, random = list(orders(recognizer, utterances[::3])), np.random.default_rng(0)
    paused = [(o, s) for o in known if (s := o.paused_before("with", 2)) is not None][:_TRIALS]
    whole = sum(accepted(samples) == [order.best.slots] for order, samples in paused)
    yield f'With 2 s before "with", {whole} of {len(paused)} orders stand whole.'
    voices = itertools.product(map(PiperVoice, ("john", "ljspeech")), ("no wait.", "never mind."))
    terms = itertools.cycle([voice.speak_english(term) for voice, term in voices])
    back = [order.followed_by(next(terms), random.uniform(0.4, 4)) for order in known[:_TRIALS]]
    stand = sum(bool(accepted(samples)) for samples in back)
    yield f'With "no wait" or "never mind" 0.4 to 4 s later, {stand} of {len(back)} stand.'
    talk = read_manifest(data / "en-crowd/dev.tsv")
    found = [
        (order, accepted(order.over(np.hstack([_spoken(u) for u in talk[4 * n :][:4]]), 15)))
        for n, order in enumerate(known[:_TRIALS])
    ]
    right = sum(slots == [order.best.slots] for order, slots in found)
    wrong = sum(any(each != order.best.slots for each in slots) for order, slots in found)
    yield f"Over talk that is 15 dB fainter, {right} of {len(found)} are right and {wrong} wrong."


def _spoken(utterance: Utterance) -> np.ndarray:
    """Return a recording without the quiet at its ends, at one level."""
    samples = utterance.samples()
    loud = np.flatnonzero(np.abs(samples) > np.abs(samples).max() / 10)
    return samples[loud[0] : loud[-1]] / samples[loud[0] : loud[-1]].std()
