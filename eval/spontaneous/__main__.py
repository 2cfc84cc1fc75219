"""Measure repairs, asides, rejection and spotting: python -m eval.spontaneous SET... --part dev"""

import argparse
import tempfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from eval.corpora import DATA
from eval.spontaneous import free_text, real, spliced, synthetic, tables, talk
from eval.spontaneous.bench import Bench, Trial
from eval.spontaneous.requests import requests
from recognizer.options import NO_PROSODY

SETS: dict[str, Callable[[Bench], Iterable[Trial]]] = {
    "spliced-orders": spliced.orders,
    "spliced-calls": spliced.calls,
    "spliced-ja": spliced.japanese,
    "synthetic-en": partial(synthetic.repairs, language="en"),
    "synthetic-ja": partial(synthetic.repairs, language="ja"),
    "numbers": synthetic.numbers,
    **{name: partial(requests, domain=name) for name in ("home", "burger", "digits", "yesno")},
    "near-misses": real.near_misses,
    "opposites-real": real.opposites,
    "opposites-en": partial(synthetic.opposites, language="en"),
    "opposites-ja": partial(synthetic.opposites, language="ja"),
    "accents": real.accents,
    "rhymes": real.rhymes,
    "commands": real.commands,
    "text-rhymes": free_text.rhymes,
    "text-requests": free_text.requests,
    "text-talk": free_text.talk,
    "talk": talk.orders,
    "keywords": talk.keywords,
    "ordinary-words": talk.ordinary_words,
    "fluent-orders": real.fluent_orders,
    "fluent-calls": partial(real.fluent_sentences, task="calls", language="en"),
    "fluent-ja": partial(real.fluent_sentences, task="japanese", language="ja"),
}
_CURVED = ("near-misses", "opposites", "accents", "rhymes", "commands", "fluent")
WITHOUT = {
    "prosody": NO_PROSODY,
    "repairs": {"repairs": False},
    "second-pass": {"second_pass": False},
}


def report(name: str, bench: Bench, given: argparse.Namespace) -> Iterator[str]:
    trials = list(SETS[name](bench))
    changes: dict[str, Any] = {"Default": {}} | {
        f"`--no-{part}`": WITHOUT[part] for part in given.without
    }
    settings = {label: tables.decoded(trials, each) for label, each in changes.items()}
    rows = settings["Default"]
    yield from tables.table(settings)
    if name.startswith(_CURVED):
        yield from tables.curve(rows)
    if given.peers:
        yield from tables.beside_peers(rows, bench)
    if given.failures:
        yield from ["", *tables.failures(rows)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", choices=[*SETS, "all"])
    parser.add_argument("--part", choices=["dev", "test"], required=True)
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--model", default="en", help="for English")
    parser.add_argument("--ja-model", default="ja")
    parser.add_argument("--count", type=int, default=40, help="trials in most rows")
    parser.add_argument("--work", type=Path, help="keep clips and scores here for the next run")
    for part in WITHOUT:
        adding = {"dest": "without", "action": "append_const", "const": part, "default": []}
        parser.add_argument(f"--no-{part}", help="add columns with this option", **adding)
    parser.add_argument("--failures", action="store_true", help="list the trials that went wrong")
    parser.add_argument("--peers", action="store_true", help="run peers.py's too, in English")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        work, models = given.work or Path(scratch), {"en": given.model, "ja": given.ja_model}
        work.mkdir(parents=True, exist_ok=True)
        bench = Bench(given.data, given.part, given.count, models, work)
        for name in SETS if "all" in given.sets else given.sets:
            print(*report(name, bench, given), sep="\n", flush=True)


if __name__ == "__main__":
    main()
