"""The product beside its peers, as whole processes on one core.

Each command first runs on one file, to warm the caches, and then again, which times start-up.
"""

import contextlib
import itertools
import json
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import soundfile

from eval.speed.process import RECOGNIZER, measure
from recognizer.grammar import load_grammar
from recognizer.manifest import Utterance, read_manifest
from recognizer.pronunciation import heard
from recognizer.text.parser import TextParser

DECODE = [*RECOGNIZER, "decode", "--json"]
POCKETSPHINX = ["-m", "eval.speed.pocketsphinx_command"]
SHORT_SECONDS = 3


class Entrant(NamedTuple):
    name: str
    arguments: Sequence[str | Path]
    manifest: Path
    is_right: Callable[[list[str], Utterance], bool]  # of the lines printed for a recording
    every: int = 1  # recording is used


def rows(data: Path, scratch: Path, wanted: Callable[[str], object]) -> Iterator[list[str]]:
    """PocketSphinx runs even if it is not wanted, since the others are held against it."""
    times = ["CPU s", "For a second of audio", "Against PocketSphinx", "Start-up aside"]
    yield ["Decoder", "Recordings", "Right (%)", *times, "Peak MB", "One file, s"]
    peer = None
    for name, arguments, manifest, is_right, every in _entrants(data, scratch):
        if peer and not wanted(name):
            continue
        utterances = read_manifest(manifest)[::every]
        short = short_recording(utterances)
        with _on_one_core():
            _, one = (measure([*arguments, short.audio]) for _ in range(2))
            whole = measure([*arguments, *(utterance.audio for utterance in utterances)])
        right = sum(is_right(*pair) for pair in zip(_by_file(whole.lines), utterances, strict=True))
        seconds = sum(map(seconds_of, utterances))
        rate = whole.cpu_seconds / seconds
        running = (whole.cpu_seconds - one.cpu_seconds) / (seconds - seconds_of(short))
        peer = peer or (rate, running)
        yield [
            name,
            f"{manifest.parent.name}, {len(utterances)}",
            f"{100 * right / len(utterances):.1f}",
            f"{whole.cpu_seconds:.1f}",
            f"{rate:.4f}",
            f"{rate / peer[0]:.2f}",
            f"{running / peer[1]:.2f}",
            f"{whole.megabytes:.0f}",
            f"{one.seconds:.1f} for {seconds_of(short):.1f}",
        ]


def short_recording(utterances: Sequence[Utterance]) -> Utterance:
    return min(utterances, key=lambda each: abs(seconds_of(each) - SHORT_SECONDS))


def seconds_of(utterance: Utterance) -> float:
    return soundfile.info(utterance.audio).duration


@contextlib.contextmanager
def _on_one_core() -> Iterator[None]:
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cores)])
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def _by_file(lines: list[str]) -> list[list[str]]:
    """This recogniser prints a line for each turn, and names the file. The peers print one."""
    names = (json.loads(line)["audio"] if '"audio"' in line else n for n, line in enumerate(lines))
    groups = itertools.groupby(zip(names, lines, strict=True), lambda named: named[0])
    return [[line for _, line in group] for _, group in groups]


def _entrants(data: Path, scratch: Path) -> list[Entrant]:
    grammar, orders = data / "barista/barista.gram", data / "barista/test.tsv"
    parse = TextParser(load_grammar(grammar)).parse
    folder = data / "ja-sentences"
    japanese = [*DECODE, "-g", folder / "phrases.rules", "--lexicon", folder / "words.dict"]
    sentences, calls = folder / "test.tsv", data / "calls/sentences-test.tsv"
    return [
        Entrant(
            "PocketSphinx",
            [*POCKETSPHINX, grammar],
            orders,
            lambda lines, utterance: parse(lines[0]).slots == utterance.slots,
        ),
        Entrant(
            "faster-whisper",
            ["-m", "eval.speed.whisper_command", scratch / "whisper-base"],
            orders,
            lambda lines, utterance: json.loads(lines[0]) == utterance.slots,
            every=4,
        ),
        Entrant("`en`", [*DECODE, "-g", grammar], orders, _has_slots),
        Entrant("`en-gmm`", [*DECODE, "-g", grammar, "-m", "en-gmm"], orders, _has_slots),
        Entrant("`en`", [*DECODE, "-g", data / "calls/pairs.rules"], calls, _has_text),
        Entrant("`en`", [*DECODE, "-g", grammar], data / "librispeech/all.tsv", _is_rejected, 70),
        Entrant("jnas-mono", [*japanese, "-m", data / "jnas-mono"], sentences, _has_phones),
        Entrant("`ja`", japanese, sentences, _has_phones),
    ]


def _accepted(lines: list[str]) -> list[dict]:
    return [turn["hypotheses"][0] for turn in map(json.loads, lines) if turn["accepted"]]


def _has_slots(lines: list[str], utterance: Utterance) -> bool:
    return [best["slots"] for best in _accepted(lines)] == [utterance.slots]


def _has_text(lines: list[str], utterance: Utterance) -> bool:
    return [best["text"] for best in _accepted(lines)] == [utterance.text]


def _has_phones(lines: list[str], utterance: Utterance) -> bool:
    return [heard(best["phones"].split()) for best in _accepted(lines)] == [heard(utterance.phones)]


def _is_rejected(lines: list[str], _: Utterance) -> bool:
    return not _accepted(lines)
