"""Where the rule sets and dictionaries that ship with the package are."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
# A wheel carries both folders inside the package; a checkout has them beside it.
_ROOT = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parent

GRAMMARS = _ROOT / "grammars"
LEXICON = _ROOT / "lexicon"
