"""Text as users save and type it."""

import math
import unicodedata
from pathlib import Path

import charset_normalizer

from recognizer.errors import RecognizerError

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp932", "euc_jp", "cp1252"]
_APOSTROPHES = str.maketrans("’‘ʼ", "'''")


def read_text(path: Path, error: type[RecognizerError]) -> str:
    """Return a text file's content with plain newlines, or raise `error` naming the cause."""
    try:
        data = path.read_bytes()
    except OSError as cause:
        raise error(f"{path}: {cause.strerror}") from None
    readings = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=math.inf)
    # The library may rank another reading above valid UTF-8: it takes "£5" for EUC-JP.
    utf8 = (each for each in readings if each.encoding == "utf_8" and b"\0" not in data)
    decoded = next(utf8, readings.best())
    if decoded is None or "\0" in str(decoded):
        raise error(f"{path}: this is not a text file; save it as UTF-8")
    text = "\n".join(str(decoded).splitlines())
    if not text.strip():
        raise error(f"{path}: the file is empty")
    return text


def fold(word: str) -> str:
    """Return the form under which words match, whatever their case and Unicode form."""
    return unicodedata.normalize("NFKC", word).translate(_APOSTROPHES).casefold()
