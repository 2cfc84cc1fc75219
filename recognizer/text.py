"""Text as users save and type it."""

import math
import re
import unicodedata
from pathlib import Path

import charset_normalizer

from recognizer.errors import RecognizerError

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp932", "euc_jp", "cp1252"]
_APOSTROPHES = str.maketrans("’‘ʼ", "'''")
_JAPANESE_WORD = re.compile(r"[\u3000-ヿ]|\b(?:[一-鿿０-ｚ]+|[ｦ-ﾟ]{2,})\b")


def read_text(path: Path, error: type[RecognizerError], most_megabytes: int = 512) -> str:
    """Return a text file's content with plain newlines, or raise `error` naming the cause."""
    data = _read_bytes(path, error, most_megabytes)
    readings = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=math.inf)
    decoded = min(readings, key=_doubt, default=None)
    if decoded is None or "\0" in str(decoded):
        raise error(f"{path}: this is not a text file; save it as UTF-8")
    text = "\n".join(str(decoded).splitlines())
    if not text.strip():
        raise error(f"{path}: the file is empty")
    return text


def fold(word: str) -> str:
    """Return the form under which words match, whatever their case and Unicode form."""
    if word.isascii():
        return word.lower()
    return unicodedata.normalize("NFKC", word).translate(_APOSTROPHES).casefold()


def _read_bytes(path: Path, error: type[RecognizerError], most_megabytes: int) -> bytes:
    data = bytearray()
    try:
        with path.open("rb") as file:
            # In pieces, since a pipe doesn't state its size.
            while piece := file.read(2**20):
                data += piece
                if len(data) > most_megabytes * 2**20:
                    raise error(f"{path}: the file is over the limit of {most_megabytes} MB")
    except OSError as cause:
        raise error(f"{path}: {cause.strerror}") from None
    return bytes(data)


def _doubt(reading: charset_normalizer.CharsetMatch) -> int:
    """Correct the library's ranking, which takes "£5" for EUC-JP and "crème" for "cr鑪e"."""
    if reading.encoding == "utf_8" and b"\0" not in reading.raw:
        return -1
    return int(reading.encoding in ("cp932", "euc_jp") and not _JAPANESE_WORD.search(str(reading)))
