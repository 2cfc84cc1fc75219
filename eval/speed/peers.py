"""The product beside PocketSphinx, as whole processes on one core: `python -m eval.speed.peers`.

Each command first runs on one file, to warm the caches, and then again, which times start-up.
"""

import json
import os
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
    is_right: Callable[[str, Utterance], bool]


def main(data: Path = DATA, part: str = "test") -> None:
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    print(
        "| Decoder | Recordings | Right (%) | CPU s | For a second of audio | Against PocketSphinx "
        "| Start-up aside | Peak MB | One file, s |\n|---|---|" + "---:|" * 7
    )
    peer = None
    for name, arguments, manifest, is_right in _entrants(data, part):
        utterances = read_manifest(manifest)
        lengths = [len(utterance.samples()) / RATE for utterance in utterances]
        short = min(range(len(lengths)), key=lambda n: abs(lengths[n] - SHORT_SECONDS))
        _, one = (measure([*arguments, utterances[short].audio]) for _ in range(2))
        whole = measure([*arguments, *(utterance.audio for utterance in utterances)])
        right = sum(is_right(*pair) for pair in zip(whole.lines, utterances, strict=True))
        rate = whole.cpu_seconds / sum(lengths)
        running = (whole.cpu_seconds - one.cpu_seconds) / (sum(lengths) - lengths[short])
        peer = peer or (rate, running)
        print(
            f"| {name} | {manifest.parent.name} | {100 * right / len(utterances):.1f} "
            f"| {whole.cpu_seconds:.1f} | {rate:.4f} | {rate / peer[0]:.2f} "
            f"| {running / peer[1]:.2f} | {whole.megabytes:.0f} "
            f"| {one.seconds:.1f} for {lengths[short]:.1f} |",
            flush=True,
        )


def _entrants(data: Path, part: str) -> list[Entrant]:
    grammar, orders = data / "barista/barista.gram", data / f"barista/{part}.tsv"
    # No Recognizer: a child's peak memory counts this process's too, so this one stays small.
    parse = TextParser(load_grammar(grammar)).parse
    folder = data / "ja-sentences"
    japanese = [*DECODE, "-g", folder / "phrases.rules", "--lexicon", folder / "words.dict"]
    sentences = folder / f"{part}.tsv"
    return [
        Entrant(
            "PocketSphinx",
            ["-m", "eval.speed.pocketsphinx_command", grammar],
            orders,
            lambda text, utterance: parse(text).slots == utterance.slots,
        ),
        Entrant("`en`", [*DECODE, "-g", grammar], orders, _has_slots),
        Entrant("`en-gmm`", [*DECODE, "-g", grammar, "-m", "en-gmm"], orders, _has_slots),
        Entrant("jnas-mono", [*japanese, "-m", data / "jnas-mono"], sentences, _has_phones),
        Entrant("`ja`", japanese, sentences, _has_phones),
    ]


def _has_slots(line: str, utterance: Utterance) -> bool:
    result = json.loads(line)
    return result["accepted"] and result["hypotheses"][0]["slots"] == utterance.slots


def _has_phones(line: str, utterance: Utterance) -> bool:
    result, said = json.loads(line), heard(utterance.phones)
    return result["accepted"] and heard(result["hypotheses"][0]["phones"].split()) == said


if __name__ == "__main__":
    typer.run(main)
