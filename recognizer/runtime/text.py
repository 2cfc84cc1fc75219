"""Text as users save and type it."""

import math
import re
import unicodedata
from pathlib import Path

import charset_normalizer

from recognizer.errors import RecognizerError

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp932", "euc_jp", "cp1252"]
_APOSTROPHES = str.maketrans("’‘ʼ", "'''")
_JAPANESE_WORD = re.compile(r"[\u3000-ヿ]|(?<![A-Za-z一-鿿])[一-鿿０-ｚ]++(?![A-Za-z])|[ｦ-ﾟ]{3}")
_RARE_IN_WESTERN_TEXT = re.compile("[‚ƒ†‡ˆ‰‹˜›¤]")


def read_text(
    path: Path, error: type[RecognizerError], most_megabytes: int = 512, may_be_empty: bool = False
) -> str:
    """Return a text file's content with plain newlines, or raise `error` naming the cause."""
    data = _read_bytes(path, error, most_megabytes)
    readings = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=math.inf)
    encodings = (name for reading in readings for name in reading.could_be_from_charset)
    encoding = min(encodings, key=lambda name: _doubt(name, data), default=None)
    if encoding is None or "\0" in (decoded := data.decode(encoding)):
        raise error(f"{path}: this is not a text file; save it as UTF-8")
    text = "\n".join(decoded.removeprefix("\ufeff").splitlines())
    if not (may_be_empty or text.strip()):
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


def _doubt(encoding: str, data: bytes) -> int:
    """Correct the library's ranking, which takes "£5" for EUC-JP and "crème" for "cr鑪e"."""
    match encoding:
        case "utf_8":
            return 0 if b"\0" not in data else 4
        case "cp932" | "euc_jp":
            # The kanji from E0 on are rare, and are what accented letters turn into.
            words = _JAPANESE_WORD.finditer(data.decode(encoding))
            return 1 if any(word[0].encode("cp932", "replace") < b"\xe0" for word in words) else 3
        case "cp1252":
            return 4 if _RARE_IN_WESTERN_TEXT.search(data.decode(encoding)) else 2
    # UTF-8 with a stray NUL may pass for UTF-16, but then it loses its line ends.
    is_wide = b"\0" in data and (b"\n" in data) == ("\n" in data.decode(encoding))
    return 0 if encoding in ("utf_16", "utf_32") or is_wide else 5
