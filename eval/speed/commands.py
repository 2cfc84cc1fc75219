"""Every command as a whole process, start-up included."""

import os
import shlex
import tempfile
from collections.abc import Callable, Iterator

from eval.speed import inputs as sizes
from eval.speed.grammars import RECORDING
from eval.speed.growth import Timing
from eval.speed.inputs import AN4, Inputs
from eval.speed.process import RECOGNIZER, measure

# `{i.name}` is an attribute of `Inputs`, and `{out}` an empty folder.
_COMMANDS = {
    sizes.RULES: {
        "check": "check {i.rules}",
        "parse": "parse {i.rules} {i.sentence}",
        "next": "next {i.rules} please",
        "generate": "generate {i.rules}",
        "draw": "draw {i.rules}",
        "convert": "convert {i.rules} --to rules",
        "table": "table {i.rules}",
        "decode": "decode -g {i.rules} {sample}",
    },
    sizes.TEXT: {"parse": "parse {i.orders_grammar} {i.orders_text}"},
    sizes.TEXTS: {
        "check": "check {an4} {i.texts}",
        "learn": "learn {an4} {i.texts} -o {out}/learned.rules",
    },
    sizes.SENTENCE: {
        "decode": "decode -g {i.orders_grammar} {i.orders}",
        "decode --search phoneme": "decode -g {i.orders_grammar} --search phoneme {i.orders}",
    },
    sizes.BIGRAMS: {
        "decode --lm": "decode -g {i.orders_grammar} --lm {i.bigrams} {sample}",
        "decode -g ARPA": "decode -g {i.bigrams} {sample}",
    },
    sizes.TALK: {
        "decode": "decode -g {an4} {i.talk}",
        "decode -m en-gmm": "decode -g {an4} -m en-gmm {i.talk}",
        "decode --spot": "decode -g en/digits --spot {i.talk}",
        "decode --tokens": "decode -g {an4} --tokens {i.tokens} {i.scores}",
        "listen": "listen -g {an4} -",
        "align --text": "align {i.talk} --text {i.transcript}",
        "prosody": "prosody {i.talk} --text {i.transcript}",
        "train-pauses": "train-pauses {i.talk_manifest} -o {out}/pauses.json --jobs 1",
    },
    sizes.RECORDINGS: {
        "eval": "eval -g {an4} {i.manifest} --run {out}/run",
        "sweep": "sweep -g {an4} {i.manifest} --vary beam=10,20",
        "export -f lattice": "export {i.run} -f lattice -o {out}",
        "align": "align {i.manifest} -o {out}",
        "tune": "tune -g {an4} {i.manifest} -o {out}/weights.json",
        "train": "train {i.manifest} -o {out}/model --jobs 1 --components 4",
    },
    sizes.STORED: {
        "score": "score {i.references} --lists {i.references}",
        "compare": "compare {i.stored} {i.stored}",
        "export": "export {i.stored} -o {out}",
    },
}


def timings(inputs: Inputs, wanted: Callable[[str], object]) -> Iterator[Timing]:
    for size, commands in _COMMANDS.items():
        for name in filter(wanted, commands):
            with tempfile.TemporaryDirectory() as out:
                names = {"i": inputs, "out": out, "an4": AN4, "sample": RECORDING}
                arguments = [part.format(**names) for part in shlex.split(commands[name])]
                stdin = inputs.raw if "-" in arguments else os.devnull
                yield Timing(f"`{name}`", size, measure([*RECOGNIZER, *arguments], stdin))
