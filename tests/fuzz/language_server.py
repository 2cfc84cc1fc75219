"""Sessions with `recognizer lsp`: damaged buffers, requests at any place, and damaged messages.

No well-formed request may fail inside the server, and it must outlive the malformed ones.
"""

import itertools
import json
import random
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from tests.fuzz.damage import PIECES, damage, damage_value
from tests.fuzz.grammars import EXAMPLES

_REQUESTS = "definition references rename completion hover documentSymbol codeAction"
_ODD_URIS = ["untitled:Untitled-1", "file://{}", "file://{}/" + "x" * 300]
_REFUSED_RENAME = -32803
_MOST_SECONDS = 120

Message = dict[str, Any]


def attempt(seed: int, folder: Path) -> None:
    rng, messages = random.Random(seed), []
    for number, example in enumerate(rng.sample(EXAMPLES, 3)):
        (own := folder / str(number)).mkdir()
        for name, text in example.items():
            (own / name).write_text(text, "utf-8")
        messages += _editing(own, example, rng)
    malformed = [damage_value(each, rng) for each in rng.sample(messages, 30)]
    answers = session([*messages, message("no/method", id="divider"), *malformed])
    check_answers(itertools.takewhile(lambda each: each.get("id") != "divider", answers))


def check_answers(answers: Iterable[Message]) -> None:
    for answer in answers:
        assert answer.get("method") != "window/showMessage", answer
        assert answer.get("error", {}).get("code") in (None, _REFUSED_RENAME), str(answer)[-1500:]


def session(messages: list[Message]) -> list[Message]:
    """Send the messages between a session's first and last ones, and return all that came back."""
    opening = [message("initialize", id="first", capabilities={}), message("initialized")]
    closing = [message("shutdown", id="last") | {"params": None}, message("exit")]
    bodies = (json.dumps(each).encode() for each in [*opening, *messages, *closing])
    sent = b"".join(b"Content-Length: %d\r\n\r\n%b" % (len(body), body) for body in bodies)
    command = [sys.executable, "-m", "recognizer", "lsp"]
    ran = subprocess.run(command, input=sent, capture_output=True, timeout=_MOST_SECONDS)
    answers = list(map(json.loads, re.split(rb"(?:Content-.*\r\n)+\r\n", ran.stdout)[1:]))
    assert any(each.get("id") == "last" for each in answers), ran.stderr.decode()[-1500:]
    return answers


def opened(uri: str, text: str) -> Message:
    document = {"uri": uri, "languageId": "", "version": 0, "text": text}
    return message("textDocument/didOpen", textDocument=document)


def message(method: str, id: int | str | None = None, **params: Any) -> Message:
    return {"jsonrpc": "2.0", "method": method, "params": params} | ({"id": id} if id else {})


def _editing(folder: Path, example: dict[str, str], rng: random.Random) -> Iterator[Message]:
    name, text = rng.choice([*example.items(), next(iter(example.items()))])
    uri = rng.choice(_ODD_URIS).format(folder) if rng.random() < 0.2 else (folder / name).as_uri()
    document = {"uri": uri, "version": 1}
    yield opened(uri, text)
    for _ in range(3):
        buffer = damage(text, rng).decode(errors="surrogateescape")
        changes = [{"text": buffer}]
        yield message("textDocument/didChange", textDocument=document, contentChanges=changes)
        for method in _REQUESTS.split() * 2:
            at = _place(buffer.split("\n"), rng)
            yield message(
                f"textDocument/{method}",
                id=rng.randrange(1, 2**31),
                textDocument=document,
                position=at,
                range={"start": at, "end": at},
                context={"includeDeclaration": True, "diagnostics": [], "triggerKind": 1},
                newName=rng.choice(["other", rng.choice(PIECES)]),
            )
        yield message("textDocument/didSave", textDocument=document)
    yield message("textDocument/didClose", textDocument=document)


def _place(lines: list[str], rng: random.Random) -> dict[str, int]:
    """Choose a place in a buffer, or at times one past its end."""
    line = rng.randrange(len(lines) + 1)
    return {"line": line, "character": rng.randrange(len([*lines, ""][line]) + 3)}
