"""The product beside its peers, as whole processes on one core: `python -m eval.speed.peers`.

Each command first runs on one file, to warm the caches, and then again, which times start-up.
"""

import itertools
import json
import os
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import typer

from eval.corpora import DATA
from eval.speed.process import measure
from recognizer.audio import RATE
from recognizer.grammar import load_grammar
from recognizer.manifest import Utterance, read_manifest
from recognizer.predictor.parser import TextParser
from recognizer.pronunciation import heard

DECODE = ["-m", "recognizer", "decode", "--json"]
SHORT_SECONDS = 3


class Entrant(NamedTuple):
    name: str
    arguments: Sequence[str | Path]
    manifest: Path
    is_right: Callable[[list[str], Utterance], bool]  # of the lines printed for a recording
    every: int = 1  # recording is used


def main(data: Path = DATA, part: str = "test", only: str = "") -> None:
    """`--only` names the decoders to run beside PocketSphinx, such as `en,ja`."""
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    print(
        "| Decoder | Recordings | Right (%) | CPU s | For a second of audio | Against PocketSphinx "
        "| Start-up aside | Peak MB | One file, s |\n|---|---|" + "---:|" * 7
    )
    peer = None
    scratch = tempfile.TemporaryDirectory()
    for name, arguments, manifest, is_right, every in _entrants(data, part, Path(scratch.name)):
        if peer and only and name.strip("`") not in only.split(","):
            continue
        utterances = read_manifest(manifest)[::every]
        lengths = [len(utterance.samples()) / RATE for utterance in utterances]
        short = min(range(len(lengths)), key=lambda n: abs(lengths[n] - SHORT_SECONDS))
        _, one = (measure([*arguments, utterances[short].audio]) for _ in range(2))
        whole = measure([*arguments, *(utterance.audio for utterance in utterances)])
        right = sum(is_right(*pair) for pair in zip(_by_file(whole.lines), utterances, strict=True))
        rate = whole.cpu_seconds / sum(lengths)
        running = (whole.cpu_seconds - one.cpu_seconds) / (sum(lengths) - lengths[short])
        peer = peer or (rate, running)
        print(
            f"| {name} | {manifest.parent.name}, {len(utterances)} "
            f"| {100 * right / len(utterances):.1f} "
            f"| {whole.cpu_seconds:.1f} | {rate:.4f} | {rate / peer[0]:.2f} "
            f"| {running / peer[1]:.2f} | {whole.megabytes:.0f} "
            f"| {one.seconds:.1f} for {lengths[short]:.1f} |",
            flush=True,
        )


def _by_file(lines: list[str]) -> list[list[str]]:
    """This recogniser prints a line for each turn, and names the file. The peers print one."""
    names = (json.loads(line)["audio"] if '"audio"' in line else n for n, line in enumerate(lines))
    groups = itertools.groupby(zip(names, lines, strict=True), lambda named: named[0])
    return [[line for _, line in group] for _, group in groups]


def _entrants(data: Path, part: str, scratch: Path) -> list[Entrant]:
    grammar, orders = data / "barista/barista.gram", data / f"barista/{part}.tsv"
    # No Recognizer: a child's peak memory counts this process's too, so this one stays small.
    parse = TextParser(load_grammar(grammar)).parse
    folder = data / "ja-sentences"
    japanese = [*DECODE, "-g", folder / "phrases.rules", "--lexicon", folder / "words.dict"]
    sentences, calls = folder / f"{part}.tsv", data / f"calls/sentences-{part}.tsv"
    return [
        Entrant(
            "PocketSphinx",
            ["-m", "eval.speed.pocketsphinx_command", grammar],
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


if __name__ == "__main__":
    typer.run(main)
