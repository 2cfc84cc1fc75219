import itertools
import json
import subprocess
import sys

import pytest


class Editor:
    """A client of `recognizer lsp`. Its buffers differ from the files, which need not exist."""

    def __init__(self):
        command = [sys.executable, "-m", "recognizer", "lsp", "--stdio"]
        self.server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.folder, self.buffers, self.diagnostics = None, {}, {}
        self.ids = itertools.count()
        self.request("initialize", capabilities={})
        self.send("initialized", {})

    def send(self, method, params, **more):
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
        self.server.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self.server.stdin.flush()

    def receive(self):
        headers = dict(line.split(b": ") for line in iter(self.server.stdout.readline, b"\r\n"))
        message = json.loads(self.server.stdout.read(int(headers[b"Content-Length"])))
        assert message.get("method") != "window/showMessage", message
        if message.get("method") == "textDocument/publishDiagnostics":
            name = message["params"]["uri"].rpartition("/")[2]
            self.diagnostics[name] = message["params"]["diagnostics"]
        return message

    def request(self, method, **params):
        self.send(method, params, id=next(self.ids))
        while "id" not in (message := self.receive()):
            pass
        return message.get("error") or message["result"]

    def document(self, name, **more):
        return {"textDocument": {"uri": (self.folder / name).as_uri(), **more}}

    def open(self, name, text):
        self.buffers[name] = text
        self.send("textDocument/didOpen", self.document(name, languageId="", version=0, text=text))
        self.request("textDocument/documentSymbol", **self.document(name))

    def change(self, name, text):
        self.buffers[name] = text
        changes = {"contentChanges": [{"text": text}]}
        self.send("textDocument/didChange", self.document(name, version=1) | changes)
        while not self.receive()["params"]["uri"].endswith(name):
            pass
        self.request("textDocument/documentSymbol", **self.document(name))

    def ask(self, method, name, after, **params):
        """Make a request with the cursor after the first `after` in a buffer."""
        text = self.buffers[name]
        lines = text[: text.index(after) + len(after)].split("\n")
        at = {"line": len(lines) - 1, "character": len(lines[-1].encode("utf-16-le")) // 2}
        place = {"range": {"start": at, "end": at}} if method == "codeAction" else {"position": at}
        return self.request(f"textDocument/{method}", **self.document(name), **place, **params)

    def edited(self, name, edits):
        """Return a buffer's or file's text after some edits, which count in UTF-16."""
        text = self.buffers.get(name) or (self.folder / name).read_text("utf-8")
        lines = [line.encode("utf-16-le") for line in text.split("\n")]
        for edit in sorted(edits, key=lambda edit: -edit["range"]["start"]["character"]):
            start, end = edit["range"]["start"], edit["range"]["end"]
            line, new = lines[start["line"]], edit["newText"].encode("utf-16-le")
            lines[start["line"]] = (
                line[: 2 * start["character"]] + new + line[2 * end["character"] :]
            )
        return "\n".join(line.decode("utf-16-le") for line in lines)

    def applied(self, workspace_edit):
        changes = {uri.rpartition("/")[2]: each for uri, each in workspace_edit["changes"].items()}
        return {name: self.edited(name, edits) for name, edits in changes.items()}


@pytest.fixture(scope="module")
def running():
    editor = Editor()
    yield editor
    editor.send("shutdown", None, id=-1)
    editor.send("exit", None)
    editor.server.communicate(timeout=30)
    assert editor.server.returncode == 0


@pytest.fixture
def editor(running, tmp_path):
    running.folder = tmp_path
    yield running
    while running.buffers:
        running.send("textDocument/didClose", running.document(running.buffers.popitem()[0]))
