"""Home Assistant's templates and houses, past their limits or built to be slow."""

import json
from collections.abc import Callable
from pathlib import Path

from eval.home.instance import TOKEN, Mock
from recognizer import TextParser
from recognizer.home_assistant import Instance

MB = 2**20


def templates(*sentences: str, rest: str = "", block: str = "") -> dict[str, str]:
    intents = f"intents: {{A: {{data: [{{sentences: {json.dumps(sentences)}, {block}}}]}}}}"
    return {"a.yaml": f"{rest}\n{intents}"}


def aliases(form: str) -> dict[str, str]:
    """Each level holds the one before it twice."""
    levels = (f"x{n + 1}: &x{n + 1} " + form.replace("*", f"*x{n}") for n in range(40))
    return templates("a", rest="\n".join(["x0: &x0 {a: a}", *levels]), block="slots: {s: *x40}")


def rules(form: str, count: int, last: str = "a") -> dict[str, str]:
    """Each rule is `form`, with the next rule for its asterisks."""
    bodies = {f"r{n}": form.replace("*", f"<r{n + 1}>") for n in range(count)}
    return templates("<r0>", rest=f"expansion_rules: {json.dumps(bodies | {f'r{count}': last})}")


def listed(sentence: str = "{x}", **kind: object) -> dict[str, str]:
    return templates(sentence, rest=f"lists: {json.dumps({'x': kind})}")


def defaults(count: int) -> dict[str, str]:
    sentence = " ".join(f"[{{1..2:s{n}}}]" for n in range(count))
    return templates(sentence, block=f"slots: {json.dumps({f's{n}': 1 for n in range(count)})}")


def house(entities: int, name: str = "lamp", aliases: int = 0, trigger: str = "") -> dict[str, str]:
    return {"house.json": json.dumps([entities, name, aliases, trigger])}


def ask(described: Path) -> None:
    count, name, more, trigger = json.loads(described.read_text())
    entities = {f"light.n{n}": f"{name} {n}" for n in range(count)}
    mock = Mock("en", entities, aliases={"light.n0": [f"glow {n}" for n in range(more)]})
    mock.triggers = [trigger] if trigger else []
    with mock.running() as url:
        TextParser(Instance(url).home(TOKEN).grammar())


TEMPLATES: dict[str, Callable[[], dict[str, str]]] = {
    "a 40 MB file": lambda: templates("a", rest="#" * 40 * MB),
    "a template of 30 MB": lambda: templates("a" * 30 * MB),
    "a template of 100,000 words": lambda: templates("a " * 100_000),
    "a template of 2,000 words": lambda: templates("a " * 2_000),
    "1,000,000 templates": lambda: {
        "a.yaml": "intents:\n A:\n  data:\n  - sentences:" + "\n    - a" * 10**6
    },
    "20,000 templates": lambda: templates(*(f"[please] say {n}" for n in range(20_000))),
    "a list of 50,000 values": lambda: listed(values=[f"lamp {n}" for n in range(50_000)]),
    "YAML 100,000 deep": lambda: templates("a", rest="x: " + "[" * 100_000 + "]" * 100_000),
    "brackets 100,000 deep": lambda: templates("(" * 100_000 + "a" + ")" * 100_000),
    "brackets 1,000 deep": lambda: templates("(" * 1000 + "a" + ")" * 1000),
    "2^40 values by aliases": lambda: aliases("[*, *]"),
    "2^40 keys by merged aliases": lambda: aliases("{<<: [*, *]}"),
    "an alias inside itself": lambda: templates("a", block="slots: &s {s: *s}"),
    "a permutation of 12": lambda: templates(f"({';'.join('abcdefghijkl')})"),
    "a permutation of 7": lambda: templates(f"({';'.join('abcdefg')})"),
    "a permutation of 1,000": lambda: templates(f"({';'.join('a' * 1000)})"),
    "4^30 joined choices": lambda: templates("(a|b|c|d)" * 30),
    "a range of 10^12": lambda: listed(range={"from": 0, "to": 10**12}),
    "a range of 10^9 halves": lambda: listed(range={"from": 0, "to": 10**9, "fractions": "halves"}),
    "a range of 99,000 words": lambda: listed(range={"from": 0, "to": 99_000, "digits": False}),
    "a range of 99,000 tenths": lambda: listed(
        range={"from": 0, "to": 99_000, "fractions": "tenths"}
    ),
    "an inline range of 5,000 digits": lambda: templates("{1.." + "9" * 5000 + ":n}"),
    "a rule inside itself": lambda: rules("a * *", 1, "<r0>"),
    "a list inside itself": lambda: listed(values=["a {x}"]),
    "rules 10,000 deep": lambda: rules("a *", 10_000),
    "2^40 words by rules": lambda: rules("* *", 40),
    "2^40 letters by rules": lambda: rules("**", 40),
    "20 slots with defaults": lambda: defaults(20),
    "7 slots with defaults": lambda: defaults(7),
    "5,000 unknown rules": lambda: templates(*(f"<rule{n}>" for n in range(5000))),
}
HOUSES: dict[str, Callable[[], dict[str, str]]] = {
    "500 entities": lambda: house(500),
    "5,000 entities": lambda: house(5000),
    "25,000 entities": lambda: house(25_000),
    "200,000 aliases": lambda: house(1, aliases=200_000),
    "a name of 1 MB": lambda: house(1, "a " * (MB // 2)),
    "a reply of 70 MB": lambda: house(70, "a" * MB),
    "a trigger with a permutation of 12": lambda: house(1, trigger=f"({';'.join('abcdefghijkl')})"),
}
