"""hassil's templates, and the replies of a mock of Home Assistant on loopback."""

import itertools
import json
import random
from pathlib import Path
from typing import Any
from unittest.mock import patch

import yaml

from eval.home.instance import TOKEN, Mock
from recognizer import TextParser, load_grammar
from recognizer.grammar import Grammar
from recognizer.grammar.generation import random_trees
from recognizer.grammar.meaning.slots import meaning, written
from recognizer.home_assistant import Instance
from recognizer.pronunciation.vocabulary import pronunciations_of
from tests.fuzz.damage import damage, damage_value

TEMPLATES = """\
language: en
settings: {ignore_whitespace: false}
skip_words: [kindly]
expansion_rules:
  turn: (turn|switch)
lists:
  device:
    values:
      - fan
      - {in: "[old] lamp", out: 7, context: {kind: lamp}}
  heat: {range: {from: 1, to: 3, step: 1, fractions: halves}}
  less: {range: {from: 0, to: 2, multiplier: -0.5, digits: false, words_language: en}}
  what: {wildcard: true}
intents:
  Switch:
    data:
      - sentences: ["<turn> (on;[the] {device}[s])", "heat {device} to {heat} {5..20,5:n}"]
        slots: &fixed {heat: 1, tags: [a, true]}
        requires_context: {kind: {value: lamp, slot: true}}
        excludes_context: {kind: [cooler]}
  Note:
    data:
      - sentences: ["note {what}", "[less] {less:by}"]
        slots: *fixed
"""
SECOND = "intents: {Note: {data: [{sentences: [stop]}]}}\nlists: {device: {values: [pump]}}\n"
# In place of the built-in templates, which take a second to read.
BUILT_IN = {
    "language": "en",
    "intents": {"On": {"data": [{"sentences": ["turn on {name} [in {area}] [on {floor}]"]}]}},
}


def attempt_templates(seed: int, folder: Path) -> None:
    rng = random.Random(seed)
    (folder / "b.yaml").write_text(SECOND)
    if seed % 2:
        (folder / "a.yaml").write_bytes(damage(TEMPLATES, rng))
    else:
        (folder / "a.yaml").write_text(yaml.safe_dump(damage_value(yaml.safe_load(TEMPLATES), rng)))
    _use(load_grammar(folder))


def attempt_replies(seed: int, _: Path) -> None:
    entities, aliases = {"light.a": "Lamp (left)", "fan.b": ""}, {"light.a": [None, "Glow"]}
    mock = Mock("en", entities, {"Den": ["Snug"]}, {"Top": ["Up"]}, aliases, set(), ["beam {a} up"])
    sound, rng = mock.results(list(entities)), random.Random(seed)
    results = damage_value(sound, rng) if seed % 2 else _with_damaged_text(sound, rng)
    with (
        patch.object(mock, "results", lambda _: results if isinstance(results, dict) else {}),
        patch("recognizer.home_assistant.built_in", lambda _: json.loads(json.dumps(BUILT_IN))),
        mock.running() as url,
    ):
        _use(Instance(url).home(TOKEN).grammar())


def _with_damaged_text(value: Any, rng: random.Random) -> Any:
    """Damage some of a JSON value's strings, and keep its form."""
    match value:
        case dict():
            return {key: _with_damaged_text(each, rng) for key, each in value.items()}
        case list():
            return [_with_damaged_text(each, rng) for each in value]
        case str() if value and rng.random() < 0.2:
            return damage(value, rng).decode(errors="surrogateescape")
    return value


def _use(grammar: Grammar) -> None:
    """What a client would be sent can be written as strict JSON in UTF-8."""
    parser = TextParser(grammar)
    for tree in itertools.islice(random_trees(grammar, 0), 8):
        parser.parse(" ".join(tree.words()))
        sent = written(tree), meaning(tree).intent, meaning(tree).slots
        json.dumps(sent, ensure_ascii=False, allow_nan=False).encode()
    if grammar.language == "en":
        pronunciations_of(grammar, ())
