"""Sentences with a slot of free text."""

import tomllib
from collections.abc import Iterator
from pathlib import Path

from eval.spontaneous.bench import Bench, Trial
from eval.spontaneous.synthetic import spoken_trial
from eval.tasks import TASKS

_SCRIPTS = tomllib.loads(Path(__file__).with_name("free_text.toml").read_text("utf-8"))
_SELECT = "#JSGF V1.0 UTF-8 en;\ngrammar r;\npublic <r> = please select the word <TEXT> {word};"
_VERBS = ("play", "who is", "announce", "is", "add", "call", "note", "find", "say", "tell me")


def rhymes(bench: Bench) -> Iterator[Trial]:
    """The set has only a dev part, so each part takes every other set of six words."""
    for row in bench.rows("rhymes/dev.tsv"):
        if int(row.audio.stem.split("-")[1]) % 2 == (bench.part == "test"):
            hearing, said = bench.hear(row.samples()), (row.text or "").split()[-1]
            yield Trial("Last words", bench.recognizer(_SELECT), hearing, {"word": said}, said)


def talk(bench: Bench) -> Iterator[Trial]:
    """Real sentences after their own first word, and under other short words before `<TEXT>`."""
    others = bench.recognizer(f"public <r> = ({' | '.join(_VERBS)}) <TEXT> {{rest}};")
    for row in bench.rows(TASKS["calls"].parts):
        hearing, (first, _, rest) = bench.hear(row.samples()), (row.text or "").partition(" ")
        own = bench.recognizer(f"public <r> = {first} <TEXT> {{rest}};")
        yield Trial("Calls after their first word", own, hearing, {"rest": rest}, row.text or "")
        if not (row.text or "").removeprefix("please ").startswith(_VERBS):
            yield Trial("Calls after another word", others, hearing, None, row.text or "")


def requests(bench: Bench) -> Iterator[Trial]:
    recognizer, scripts = bench.recognizer(_SCRIPTS["grammar"]), _SCRIPTS[bench.part]
    for kind in ("items", "own", "repairs"):
        for script, slots in scripts[kind].items():
            yield spoken_trial(bench, f"Free text, synthetic: {kind}", recognizer, script, slots)
    for kind in ("unmeant", "silent"):
        for script in scripts[kind]:
            yield spoken_trial(bench, f"Free text, synthetic: {kind}", recognizer, script, None)
