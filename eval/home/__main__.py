"""Hold the templates against hassil, and time the server: python -m eval.home agreement|serve"""

import asyncio
import itertools
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from typing import Any, Literal

import hassil
import numpy as np
import typer

from eval.home.instance import HOUSE, TOKEN, Mock
from recognizer import TextParser
from recognizer.grammar.generation import random_trees
from recognizer.grammar.meaning.slots import written
from recognizer.grammar.model import TEXT
from recognizer.grammar.notations.templates import built_in
from recognizer.home_assistant import Instance

app = typer.Typer()
_FREE_TEXT = "blue moon"
_SILENCE = 0.7  # seconds
_HERE = "the satellite's area"


class Matcher:
    """hassil, called as Home Assistant calls it, with lists that are made as it makes them."""

    def __init__(self, mock: Mock) -> None:
        self._intents = hassil.Intents.from_dict(built_in(mock.language))
        lists = {
            "name": [(n, n, {"domain": key.split(".")[0]}) for key, n in mock.entities.items()],
            "area": [(name, name) for name in mock.areas],
            "floor": [(name, name) for name in mock.floors],
        }
        self._lists: Any = {k: hassil.TextSlotList.from_tuples(v, False) for k, v in lists.items()}

    def __call__(self, text: str) -> tuple[str, dict[str, Any]] | None:
        context = {"area": _HERE}
        found = hassil.recognize_best(
            text, self._intents, self._lists, intent_context=context, best_slot_name="name"
        )
        slots = {k: e.value for k, e in found.entities.items() if e.value != _HERE} if found else {}
        return found and (found.intent.name, slots)


def disagreements(language: str, count: int, seed: int = 0) -> Iterator[str]:
    """Yield the drawn sentences whose transcript means something else to hassil."""
    with (mock := Mock.of_house(language)).running() as url:
        grammar = Instance(url).home(TOKEN).grammar()
    parser, match = TextParser(grammar), Matcher(mock)
    for tree in itertools.islice(random_trees(grammar, seed), count):
        parse = parser.parse(said := " ".join(tree.words()).replace(TEXT, _FREE_TEXT))
        theirs = parse.tree and match(written(parse.tree))
        if theirs != (parse.intent, parse.slots):
            yield f"{said}: {parse.intent} {parse.slots}, against {theirs}"


@app.command()
def agreement(count: int = 500, seed: int = 0) -> None:
    """Draw sentences as `generate` does, and write them as `serve` does."""
    for language in ("en", "de", "fr"):
        found = list(disagreements(language, count, seed))
        print(f"{language}: {count - len(found)} of {count} agree", *found, sep="\n  ")


@app.command()
def serve(
    part: Literal["dev", "test"] = "dev", command: str = "recognizer", paced: bool = False
) -> None:
    """Run the command on one core, and send it synthetic speech, each request all at once.

    If `paced`, it comes as it is spoken, with the silence that Home Assistant waits for.
    """
    from eval.speed.server import ask
    from eval.spontaneous.synthetic import speak
    from eval.synthesis.sound import in_faint_noise

    scripts, random = HOUSE[part], np.random.default_rng(0)
    texts = [*scripts["commands"], *scripts["others"]]
    sounds = [
        in_faint_noise(
            speak("en", part, t.replace(".", " point ")), _SILENCE if paced else 0.3, random
        )
        for t in texts
    ]
    match = Matcher(mock := Mock.of_house("en"))
    with mock.running() as url, tempfile.TemporaryDirectory() as folder:
        uri, began = f"unix://{folder}/socket", time.monotonic()
        words = ["taskset", "-c", "0", command, "serve", "--home-assistant", url, "--uri", uri]
        environment = os.environ | {"HOME_ASSISTANT_TOKEN": TOKEN}
        with subprocess.Popen(words, stderr=subprocess.PIPE, text=True, env=environment) as server:
            try:
                next(line for line in server.stderr or () if "Listening" in line)
                print(f"Listening after {time.monotonic() - began:.1f} s")
                requests = [(sound * 32767).astype(np.int16) for sound in sounds]
                heard, waits = zip(*asyncio.run(ask(uri, requests, paced)), strict=True)
            finally:
                server.terminate()
    meant = [*map(match, scripts["commands"]), *[None] * len(scripts["others"])]
    assert all(meant[: len(scripts["commands"])]), "hassil must match each command's script"
    kinds = [
        "right" if match(h) == m else "wrong" if h else "rejected"
        for h, m in zip(heard, meant, strict=True)
    ]
    for text, transcript, kind, wait in zip(texts, heard, kinds, waits, strict=True):
        if kind != "right" or wait > 0.5:
            print(f"  {kind}, {wait:.2f} s: {text} -> {transcript}", file=sys.stderr)
    for name, own in {
        "Commands": np.s_[: len(scripts["commands"])],
        "Others": np.s_[len(scripts["commands"]) :],
    }.items():
        counts = ", ".join(f"{kinds[own].count(k)} {k}" for k in ("right", "wrong", "rejected"))
        times = "median {:.2f} s, 90% {:.2f} s, longest {:.2f} s".format(
            *np.quantile(waits[own], [0.5, 0.9, 1])
        )
        print(f"{name}: {counts}; {times}")


if __name__ == "__main__":
    app()
