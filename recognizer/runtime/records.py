"""Stored JSON records, which state their format so that every later release can open them.

msgspec checks a record against its dataclass. The text is read and written by `json`, which can
keep the lone surrogates of a file name that is not UTF-8.
"""

import json
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from recognizer.errors import RecognizerError
from recognizer.runtime.text import read_text

T = TypeVar("T")

# What reading a damaged record may raise.
DAMAGE = (msgspec.MsgspecError, ValueError, LookupError, TypeError, AttributeError, RecursionError)


def read_record(
    path: Path, kind: type[T], newest: int, error: type[RecognizerError], if_damaged: str
) -> T:
    """Read a file whose `format` is at most `newest`, or raise `error` with the cause."""
    text = read_text(path, error)
    try:
        stored = json.loads(text)
        if (version := checked(stored, _Versioned).format) > newest:
            raise error(f"format {version} needs a later release")
        return checked(stored, kind)
    except json.JSONDecodeError as cause:
        raise error(f"{path}:{cause.lineno}: {if_damaged} (not JSON: {cause.msg})") from None
    except DAMAGE as cause:
        raise error(f"{path}: {if_damaged} ({cause})") from None
    except RecognizerError as cause:
        raise error(f"{path}: {cause}") from None


def record_text(fields: dict[str, Any], version: int, indent: int | None = None) -> str:
    """Return the content of a file for `read_record`."""
    return json_text({"format": version, **fields}, indent)


def json_text(value: Any, indent: int | None = None) -> str:
    return json.dumps(value, ensure_ascii=False, indent=indent, default=Path.__fspath__) + "\n"


def checked(value: Any, kind: type[T]) -> T:
    """Convert parsed JSON to a type, or raise one of DAMAGE."""
    return msgspec.convert(value, kind, dec_hook=lambda custom, stored: custom(stored))


class _Versioned(msgspec.Struct):
    format: int
