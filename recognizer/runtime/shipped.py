"""Where the rule sets and dictionaries that ship with the package are."""

import functools
import json
import tomllib
from pathlib import Path
from typing import Any

_PACKAGE = Path(__file__).parents[1]
# A wheel carries both folders inside the package; a checkout has them beside it.
_ROOT = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parent

GRAMMARS = _ROOT / "grammars"
LEXICON = _ROOT / "lexicon"


@functools.cache
def read_table(path: Path) -> dict[str, Any]:
    """Return the content of a TOML or JSON file that ships with the package."""
    return (json if path.suffix == ".json" else tomllib).loads(path.read_text("utf-8"))


def lexicon_table(name: str) -> dict[str, Any]:
    return read_table(LEXICON / f"{name}.toml")
