"""Stored JSON files, which state their format so that every later release can open them."""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from recognizer.errors import RecognizerError
from recognizer.runtime.text import read_text

DAMAGE = (ValueError, LookupError, TypeError, AttributeError, RecursionError)


@contextlib.contextmanager
def stored_fields(
    path: Path, newest: int, error: type[RecognizerError], if_damaged: str
) -> Iterator[dict[str, Any]]:
    """Yield the fields other than `format`. If the block trips over them, the file is damaged."""
    text = read_text(path, error)
    try:
        fields = json.loads(text)
        if (version := fields.pop("format")) > newest:
            raise error(f"{path}: format {version} needs a later release")
        yield fields
    except DAMAGE:
        raise error(f"{path}: {if_damaged}") from None
