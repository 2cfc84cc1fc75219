"""Whole real recordings: fluent ones, and near misses that are made by changing the grammar."""

import re
from collections.abc import Iterator

from eval.conditions import clean, in_noise, in_room
from eval.corpora import rooms
from eval.spontaneous.bench import Bench, Trial
from eval.tasks import TASKS
from recognizer.audio import read_audio

# The words of the barista grammar's values, each with a like word that it lacks.
_LIKE = {
    **{"small": "tall", "large": "lounge", "eight": "eighteen", "twelve": "ten", "soy": "rice"},
    **{"sixteen": "sixty", "twenty": "thirty", "light": "white", "dark": "deep", "skim": "slim"},
    **{"single": "simple", "double": "bubble", "triple": "treble", "latte": "lassie"},
    **{"mocha": "cocoa", "iced": "spiced", "drip": "dry", "house": "home", "whole": "oat"},
    **{"almond": "lemon", "cream": "green", "brown": "cane", "sweetener": "cinnamon"},
}
_OPPOSITES = [
    *[("on", "off"), ("up", "down"), ("start", "stop"), ("yes", "no"), ("in", "out")],
    *[("can", "can't"), ("do", "don't"), ("with", "without"), ("more", "less"), ("go", "stay")],
    *[("fifty", "fifteen"), ("sixty", "sixteen"), ("thirty", "thirteen"), ("forty", "fourteen")],
    *[("before", "after"), ("first", "last"), ("good", "bad"), ("like", "dislike")],
]
_WITH_OPPOSITES = {"dev": "en-crowd/dev.tsv", "test": "an4/test.tsv"}
_COMMANDS = ("yes", "no", "on", "off", "up", "down", "left", "right", "stop", "go")
_LONGEST = 10  # words


def near_misses(bench: Bench) -> Iterator[Trial]:
    """Orders for their own grammar, and for one in which a spoken word is changed or missing."""
    for number, (_, hearing, decoded) in enumerate(bench.orders):
        yield Trial("Orders", bench.recognizer(bench.barista), hearing, decoded.slots, decoded.text)
        if spoken := [word.word for word in decoded.words if word.word in _LIKE]:
            word = str(bench.random(f"near miss {number}").choice(spoken))
            for kind, new in {"a like word": _LIKE[word], "the value missing": "<VOID>"}.items():
                recognizer = bench.recognizer(re.sub(rf"\b{word}\b", new, bench.barista))
                yield Trial(f"Orders, {kind}", recognizer, hearing, None, decoded.text)


def opposites(bench: Bench) -> Iterator[Trial]:
    """Sentences for the grammar of their transcript, and for that with one word's opposite."""
    opposite = dict(_OPPOSITES) | {second: first for first, second in _OPPOSITES}
    rows = [*bench.rows(_WITH_OPPOSITES[bench.part]), *bench.rows(TASKS["calls"].parts)]
    texts = ((row, (row.text or "").split()) for row in rows)
    usable = [
        (r, words) for r, words in texts if opposite.keys() & words and len(words) <= _LONGEST
    ]
    for row, words in usable[: bench.count]:
        at = next(n for n, word in enumerate(words) if word in opposite)
        text, changed = (
            " ".join(words),
            " ".join([*words[:at], opposite[words[at]], *words[at + 1 :]]),
        )
        hearing = bench.hear(row.samples())
        yield Trial("Real sentences", bench.listing([text]), hearing, text, text)
        yield Trial("Real sentences, opposite", bench.listing([changed]), hearing, None, text)


def accents(bench: Bench) -> Iterator[Trial]:
    """Learners and children. The set has no test part, so each part takes every other speaker."""
    recognizer = bench.recognizer(str(bench.data / "accents/sentences.gram"))
    rows = bench.rows("accents/dev.tsv")
    speakers = sorted({row.speaker or "" for row in rows})[bench.part == "test" :: 2]
    for row in [row for row in rows if row.speaker in speakers][: 2 * bench.count]:
        yield Trial("Accents", recognizer, bench.hear(row.samples()), row.text, row.text or "")


def rhymes(bench: Bench) -> Iterator[Trial]:
    """The last word is one of six that differ in one consonant. The set has only a dev part."""
    for row in bench.rows("rhymes/dev.tsv")[: 3 * bench.count]:
        hearing, (carrier, _, said) = bench.hear(row.samples()), (row.text or "").rpartition(" ")
        for name, meant in {"Rhymes": row.text, "Rhymes, without the word": None}.items():
            words = " | ".join(w for w in row.columns["set"].split() if meant or w != said)
            grammar = f"#JSGF V1.0 UTF-8 en;\ngrammar r;\npublic <r> = {carrier} ({words});"
            yield Trial(name, bench.recognizer(grammar), hearing, meant, said)


def commands(bench: Bench) -> Iterator[Trial]:
    """Single words, for the grammar of ten of them. The set has no test part."""
    recognizer, rows = bench.listing(_COMMANDS), bench.rows("commands/dev.tsv")
    for name, listed in {"Commands": True, "Other words": False}.items():
        for row in [r for r in rows if (r.text in _COMMANDS) == listed][: 6 * bench.count]:
            meant = row.text if listed else None
            yield Trial(name, recognizer, bench.hear(row.samples()), meant, row.text or "")


def fluent_orders(bench: Bench) -> Iterator[Trial]:
    noise = in_noise(read_audio(bench.data / "barista/kitchen.flac"), 6)
    room, recognizer = in_room(rooms(bench.data, bench.part)), bench.recognizer(bench.barista)
    conditions = {"Orders": clean, "Orders at 6 dB": noise, "Orders in rooms": room}
    for row in bench.rows(TASKS["orders"].parts)[: 2 * bench.count]:
        for name, condition in conditions.items():
            yield Trial(name, recognizer, bench.hear(condition(row)), row.slots, str(row.slots))


def fluent_sentences(bench: Bench, task: str, language: str) -> Iterator[Trial]:
    recognizer = TASKS[task].recognizer(bench.data, bench.models[language])
    for row in bench.rows(TASKS[task].parts)[: 2 * bench.count]:
        hearing = bench.hear(row.samples(), language)
        yield Trial(task.title(), recognizer, hearing, row.phones or row.text, row.text or "")
