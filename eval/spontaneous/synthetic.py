"""Synthetic commands with editing terms, asides, opposites, negations and cancellations.

In a script, `|` stands for a pause. The voice runs through a comma as it likes.
"""

import functools
import re
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.random import Generator

from eval.spontaneous.bench import Bench, Meaning, Trial
from eval.synthesis.openjtalk import OpenJTalkVoice
from eval.synthesis.piper import PiperVoice
from eval.synthesis.reading import read
from eval.synthesis.sound import in_faint_noise, silence
from recognizer import Recognizer

_DOMAINS = tomllib.loads(Path(__file__).with_name("domains.toml").read_text("utf-8"))
_ENGLISH = {"dev": PiperVoice("john"), "test": PiperVoice("ljspeech")}
_JAPANESE = {"dev": OpenJTalkVoice(1.0, -4, 1.05), "test": OpenJTalkVoice(1.1, -14, 1.2)}
_NAMES = {"en": "English", "ja": "Japanese"}
_PAUSES = (0.1, 0.4)  # seconds
_SLOT = re.compile(r"\{(\w+)\}")
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_HOURS = ["two", "three", "four", "five", "six", "seven", "eight", "nine"]


class Command:
    """A random sentence of a domain, divided round one slot, and another value for that slot."""

    def __init__(self, language: str, random: Generator, slots: Sequence[str]) -> None:
        domain = _DOMAINS[language]
        self.slot = str(random.choice(slots))
        template = random.choice([s for s in domain["sentences"] if f"{{{self.slot}}}" in s])
        values = {slot: random.permutation(each) for slot, each in domain["values"].items()}
        self.value, self.other = values[self.slot][:2]
        self.before, self.after = (
            _SLOT.sub(lambda slot: values[slot[1]][0], part)
            for part in template.split(f"{{{self.slot}}}")
        )
        self.text = f"{self.before}{self.value}{self.after}"


def repairs(bench: Bench, language: str) -> Iterator[Trial]:
    domain, recognizer = _DOMAINS[language], bench.recognizer(_grammar(language), language)
    for number in range(bench.count // (1 if language == "en" else 2)):
        random = bench.random(f"repair {language} {number}")
        said = Command(language, random, list(domain["values"]))
        term, opening, closing = (
            random.choice(domain[k]) for k in ("editing", "opening", "closing")
        )
        wrong, pause = f"{said.before}{said.other}", random.choice([" | ", ", "])
        scripts = {
            "editing term inside": f"{wrong} | {term}{pause}{said.value}{said.after}",
            "editing term after": f"{wrong}{said.after} | {term} | "
            + (said.text if number % 3 == 0 else said.value),
            "asides": f"{opening}{pause}{said.text}{pause}{closing}",
        }
        for kind, script in scripts.items():
            row = f"{_NAMES[language]}, synthetic: {kind}"
            yield spoken_trial(bench, row, recognizer, script, said.text)


def opposites(bench: Bench, language: str) -> Iterator[Trial]:
    """Commands as they are, for a grammar that lacks their value, negated, and taken back."""
    domain, recognizer = _DOMAINS[language], bench.recognizer(_grammar(language), language)
    name = f"{_NAMES[language]}, synthetic"
    for number in range(bench.count // (1 if language == "en" else 2)):
        said = Command(language, bench.random(f"opposite {language} {number}"), domain["opposed"])
        lacking = bench.recognizer(_grammar(language, said.value), language)
        yield spoken_trial(bench, f"{name}: plain", recognizer, said.text, said.text)
        yield spoken_trial(bench, f"{name}: opposite", lacking, said.text, None)
        for kind in ("negated", "cancelled"):
            script = domain[kind][number % len(domain[kind])].format(said.text)
            yield spoken_trial(bench, f"{name}: {kind}", recognizer, script, None)


def numbers(bench: Bench) -> Iterator[Trial]:
    """Repairs that a number's or a time's own grammar could take for one value."""
    for number in range(min(bench.count // 2, len(_TENS))):
        tens, hour, later = _TENS[number], _HOURS[number], _HOURS[(number + 1) % len(_HOURS)]
        for row, grammar, script, meant in [
            ("twenty, twenty", "en/numbers", f"{tens} | {tens}", tens),
            ("twenty two", "en/numbers", f"{tens} {hour}", f"{tens} {hour}"),
            ("seven, no, eight", "en/times", f"{hour} | no | {later}", later),
            ("seven oh eight", "en/times", f"{hour} oh {later}", f"{hour} oh {later}"),
        ]:
            yield spoken_trial(
                bench, f'Synthetic, like "{row}"', bench.recognizer(grammar), script, meant
            )


def _grammar(language: str, without: str = "") -> str:
    domain = _DOMAINS[language]

    def values(slot: re.Match[str]) -> str:
        return f"({' | '.join(v for v in domain['values'][slot[1]] if v != without)}) {slot[0]}"

    sentences = " | ".join(_SLOT.sub(values, sentence) for sentence in domain["sentences"])
    return f"#JSGF V1.0 UTF-8 {language};\ngrammar home;\npublic <command> = {sentences};"


def spoken_trial(
    bench: Bench, row: str, recognizer: Recognizer, script: str, meant: Meaning | None
) -> Trial:
    language, random = recognizer.model.language or "", bench.random(script)
    pieces = []
    for phrase in map(str.strip, script.split("|")):
        say = functools.partial(speak, language, bench.part, phrase)
        pieces += [bench.stored(f"{bench.part} {phrase}".encode(), say)] if phrase else []
        pieces += [silence(random.uniform(*_PAUSES))]
    samples = in_faint_noise(np.concatenate(pieces[:-1]), 0.3, random)
    return Trial(row, recognizer, bench.hear(samples, language), meant, script)


def speak(language: str, part: str, phrase: str) -> np.ndarray:
    if language == "en":
        return _ENGLISH[part].speak_english(phrase + "." * phrase[-1].isalpha())
    return _JAPANESE[part].speak(read(phrase.replace(" ", "")))
