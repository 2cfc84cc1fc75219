"""The Python interface and the stream, each feature in a new process, and start-up aside."""

import functools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import soundfile

import recognizer
from eval.speed import inputs as sizes
from eval.speed.grammars import RECORDING, SAID
from eval.speed.growth import Timing
from eval.speed.inputs import AN4, Inputs
from eval.speed.process import Cost, apart, cost_of
from recognizer import Recognizer

_CHUNK = 320  # samples: 20 ms


def _fed(heard: Recognizer, audio: Path, partial: bool = False) -> None:
    stream = heard.stream()
    for chunk in soundfile.blocks(audio, _CHUNK, dtype="int16"):
        stream.feed(chunk)
        _ = partial and stream.partial
    stream.finish()


def _repaired(heard: Recognizer, text: str) -> None:
    assert heard.parse(text.replace(SAID, SAID.replace("large", "small no large"))).accepted


# A feature's size; its grammar and inputs, as attributes of `Inputs`; and the call that is timed.
_Features = list[tuple[str, str, str, Callable[..., object]]]
_PYTHON: _Features = [
    ("`Recognizer`", sizes.RULES, "an4 rules", lambda r, rules: Recognizer(rules, r.model)),
    ("`parse`", sizes.TEXT, "orders_grammar orders_text", Recognizer.parse),
    ("`parse`, with repairs", sizes.TEXT, "orders_grammar orders_text", _repaired),
    ("`decode`", sizes.SENTENCE, "orders_grammar orders", Recognizer.decode),
    ("`score_text`", sizes.SENTENCE, "orders_grammar orders orders_text", Recognizer.score_text),
    ("`align`", sizes.SENTENCE, "orders_grammar orders orders_text", Recognizer.align),
    ("`prosody`", sizes.SENTENCE, "orders_grammar orders", Recognizer.prosody),
    ("`decode_turns`", sizes.TALK, "an4 talk", lambda r, talk: list(r.decode_turns(talk))),
    ("`evaluate`", sizes.RECORDINGS, "an4 manifest", lambda *each: recognizer.evaluate(*each)),
    (
        "`align_manifest`",
        sizes.RECORDINGS,
        "an4 manifest",
        lambda r, manifest: recognizer.align_manifest(manifest, r.model),
    ),
    ("`learn`", sizes.TEXTS, "an4 texts", lambda r, texts: recognizer.learn(r.grammar, texts)),
]
_STREAM: _Features = [
    ("Chunks of 20 ms", sizes.TALK, "an4 talk", _fed),
    ("Chunks of 20 ms", sizes.SENTENCE, "orders_grammar orders", _fed),
    (
        "With `partial`",
        sizes.SENTENCE,
        "orders_grammar orders",
        functools.partial(_fed, partial=True),
    ),
]
_FEATURES = {"python": _PYTHON, "stream": _STREAM}


def timings(interface: str, inputs: Inputs, wanted: Callable[[str], object]) -> Iterator[Timing]:
    for number, (name, size, needed, _) in enumerate(_FEATURES[interface]):
        if wanted(name):
            arguments = (AN4 if each == "an4" else getattr(inputs, each) for each in needed.split())
            yield Timing(name, size, apart(_cost, interface, number, *arguments))


def _cost(interface: str, number: int, grammar: str | Path, *arguments: Any) -> Cost:
    heard = Recognizer(grammar)
    heard.decode(RECORDING)
    return cost_of(functools.partial(_FEATURES[interface][number][-1], heard, *arguments))
