"""`recognizer lsp`."""

import sys
from typing import Annotated

import typer

from recognizer.errors import RecognizerError


def lsp(
    stdio: Annotated[bool, typer.Option("--stdio", hidden=True)] = True,  # VS Code's client adds it
) -> None:
    """Serve an editor by the Language Server Protocol, on standard input and output."""
    import importlib.metadata

    try:
        from recognizer.editor.server import Server
    except ModuleNotFoundError:
        raise RecognizerError(
            "the language server needs an extra: pip install 'interpausal-recognizer[editor]'"
        ) from None
    # pygls closes the stream that it is given.
    with open(sys.stdout.fileno(), "wb", closefd=False) as output:
        Server(importlib.metadata.version("interpausal-recognizer")).start_io(stdout=output)
