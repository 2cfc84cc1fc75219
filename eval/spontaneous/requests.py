"""Synthetic requests, repairs and remarks, under four grammars of different shapes."""

import re
import tomllib
from collections.abc import Iterator
from pathlib import Path

from eval.spontaneous.bench import Bench, Meaning, Trial
from eval.spontaneous.synthetic import spoken_trial
from recognizer import Recognizer

_SCRIPTS = tomllib.loads(Path(__file__).with_name("requests.toml").read_text("utf-8"))
_GRAMMARS = {"home": "home-assistant.gram", "burger": "burger.gram"}
_PLAIN = 4  # words of an answer, at most
_WRITTEN = {"C O two": "CO2", "P M two point five": "PM2.5", "Tradfri": "TRÅDFRI"}


def requests(bench: Bench, domain: str) -> Iterator[Trial]:
    file = _GRAMMARS.get(domain)
    recognizer = bench.recognizer(
        str(bench.data.parent / "cases" / file) if file else f"en/{domain}"
    )
    for kind, scripts in _SCRIPTS[domain][bench.part].items():
        for entry in scripts:
            script, fluent = entry if kind == "repairs" else (entry, entry)
            row, meant = f"{domain}, synthetic: {kind}", None
            if domain == "yesno" and kind != "nothing":
                is_plain = len(script.split()) <= _PLAIN and "|" not in script
                row = f"{domain}, synthetic: {'plain' if is_plain else 'longer'} answers"
                meant = {"answer": kind}
            elif kind != "nothing":
                meant = _meaning(recognizer, fluent, domain == "home")
            yield spoken_trial(bench, row, recognizer, script, meant)


def _meaning(recognizer: Recognizer, text: str, has_intents: bool) -> Meaning:
    for spoken, written in _WRITTEN.items():
        text = text.replace(spoken, written)
    parse = recognizer.text_parser.parse(re.sub(r"[|,?!]|\.(?!\d)", " ", text))
    assert parse.accepted, text
    return [parse.intent, parse.slots] if has_intents else parse.slots
