"""`recognizer lsp`, as an editor talks to it. A figure includes the collection that follows."""

import json
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from eval.speed.grammars import known_words
from eval.speed.growth import Timing
from eval.speed.inputs import NOTATIONS, RULES, Inputs
from eval.speed.process import RECOGNIZER, Cost, cost_of

_KEYSTROKES = 6
_PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
# Each is asked at a rule's name.
_REQUESTS: dict[str, dict[str, Any]] = {
    "hover": {},
    "completion": {},
    "definition": {},
    "references": {"context": {"includeDeclaration": True}},
    "rename": {"newName": "renamed"},
    "documentSymbol": {},
}


def timings(inputs: Inputs, wanted: Callable[[str], object]) -> Iterator[Timing]:
    command = [sys.executable, *RECOGNIZER, "lsp"]
    inputs.written("buffer.voca", inputs.voca)
    for notation in filter(wanted, NOTATIONS):
        uri = (inputs.folder / f"buffer.{'grammar' if notation == 'Julius' else 'txt'}").as_uri()
        with subprocess.Popen(command, **_PIPES) as server:
            client, text = _Client(server, uri), inputs.rules_in(notation)
            yield Timing(f"{notation}: opening", RULES, client.cost(client.open, text))
            costs = [client.cost(client.change, *each) for each in _keystrokes(text)]
            yield Timing(f"{notation}: a keystroke", RULES, statistics.median_low(costs))
            for name, more in _REQUESTS.items() if notation == "JSGF" else ():
                ask = partial(client.ask, name, position={"line": 51, "character": 9}, **more)
                yield Timing(f"{notation}: `{name}`", RULES, client.cost(ask))


def _keystrokes(text: str) -> Iterator[tuple[str, bool]]:
    """Each changes a word. Every other one leaves a reference undefined, and the last does not."""
    for number, word in enumerate(known_words()[:_KEYSTROKES], 1):
        text, broken = text.replace(word, f"{word}'s"), number % 2
        yield "r50x".join(text.rsplit("r50", broken)), bool(broken)


class _Client:
    def __init__(self, server: subprocess.Popen, uri: str) -> None:
        self._server, self._uri = server, uri
        self._request("initialize", {"capabilities": {}})

    def cost(self, action: Callable[..., object], *arguments: object) -> Cost:
        return cost_of(partial(action, *arguments), self._server.pid)

    def open(self, text: str) -> None:
        document = {"uri": self._uri, "languageId": "", "version": 0, "text": text}
        self._send("textDocument/didOpen", {"textDocument": document})
        self._wait()

    def change(self, text: str, broken: bool) -> None:
        document, changes = {"uri": self._uri, "version": 1}, [{"text": text}]
        self._send("textDocument/didChange", {"textDocument": document, "contentChanges": changes})
        while (published := self._receive()["params"])["uri"] != self._uri:
            pass
        assert any(each["severity"] == 1 for each in published["diagnostics"]) == broken, published
        self._wait()

    def ask(self, name: str, **more: object) -> None:
        assert self._request(f"textDocument/{name}", {"textDocument": {"uri": self._uri}, **more})

    def _wait(self) -> None:
        """Messages are handled in order, so all is done once an unknown request is refused."""
        self._request("$/nothing", {})

    def _request(self, method: str, params: dict[str, Any]) -> Any:
        self._send(method, params, id=0)
        while "id" not in (message := self._receive()):
            pass
        return message.get("result")

    def _send(self, method: str, params: dict[str, Any], **more: object) -> None:
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
        self._server.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self._server.stdin.flush()

    def _receive(self) -> dict[str, Any]:
        answers = self._server.stdout
        headers = dict(line.split(b": ") for line in iter(answers.readline, b"\r\n"))
        return json.loads(answers.read(int(headers[b"Content-Length"])))
