"""QuickJS, set up to run the scripts of one sentence. It offers them nothing of the host."""

import json
import re
import time
from dataclasses import replace
from importlib.resources import files
from typing import Any

from recognizer.errors import ScriptError
from recognizer.grammar.model import Code

MOST_SECONDS = 1.0
MOST_MEGABYTES = 32

_STACK_BYTES = 256 * 1024
_SISR = (files(__package__) / "sisr.js").read_text("utf-8")
_LINE_IN_TAG = re.compile(r"at <eval> \(<input>:(\d+)")
_LIMITS = {
    "InternalError: interrupted": f"a sentence's scripts may take {MOST_SECONDS:g} s",
    "InternalError: out of memory": f"a sentence's scripts may take {MOST_MEGABYTES} MB",
}
# With no memory left for an error, QuickJS throws null.
_LIMITS["null"] = _LIMITS["InternalError: out of memory"]


class Engine:
    """No sentence or thread shares one with another, so scripts leave nothing behind."""

    def __init__(self) -> None:
        import quickjs  # Only a grammar with scripts needs it.

        self._context, self._failure = quickjs.Context(), quickjs.JSException
        self._context.set_memory_limit(MOST_MEGABYTES * 2**20)
        self._context.set_max_stack_size(_STACK_BYTES)
        self._command = self._context.eval(_SISR)
        self._files: dict[tuple[Code, ...], int] = {}
        self._seconds_left = MOST_SECONDS

    def syntax_error(self, source: str) -> str | None:
        """Return why a text is no script, if it isn't one. Nothing is run."""
        try:
            self._command("compile", json.dumps([source]))
        except self._failure as error:
            return _cause(error)
        return None

    def open(self, code: Code, text: str) -> int:
        """Begin an application of the rule that holds a tag, and return its number."""
        if code.header not in self._files:
            file = self._files[code.header] = len(self._files)
            for each in code.header:
                self.ask(each, "header", file, each.source)
        return self.ask(code, "open", self._files[code.header], text)[0]

    def ask(self, code: Code, command: str, *parameters: object) -> list[Any]:
        """Return the answer to a command of sisr.js, if any. A failure is placed at `code`."""
        self._context.set_time_limit(max(self._seconds_left, 0.0))
        began = time.thread_time()
        try:
            return json.loads(self._command(command, json.dumps(parameters)))
        except (self._failure, RecursionError) as error:
            found, position = _LINE_IN_TAG.search(str(error)), code.position
            if found and (further := int(found[1]) - 1):
                position = replace(position, line=position.line + further, column=1)
            raise ScriptError(f"{position}: the script failed: {_cause(error)}") from None
        finally:
            self._seconds_left -= time.thread_time() - began


def _cause(error: Exception) -> str:
    message = str(error).partition("\n")[0]
    return _LIMITS.get(message, message)
