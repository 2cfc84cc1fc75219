"""Text as users save and type it, and the words of a typed sentence."""

import contextlib
import gzip
import math
import os.path
import re
import unicodedata
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextvars import ContextVar
from pathlib import Path

from recognizer.errors import RecognizerError

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp932", "euc_jp", "cp1252"]
_APOSTROPHES = str.maketrans("’‘ʼ", "'''")
_JAPANESE_WORD = re.compile(r"[\u3000-ヿ]|(?<![A-Za-z一-鿿])[一-鿿０-ｚ]++(?![A-Za-z])|[ｦ-ﾟ]{3}")
_RARE_IN_WESTERN_TEXT = re.compile("[‚ƒ†‡ˆ‰‹˜›¤]")
_DECLARED = re.compile(
    rb"""^[ \t]*(?:\#(?:JSGF|ABNF)[ \t]+V?1\.0[ \t]+|<\?xml[^>]*encoding\s*=\s*["'])([\w.-]+)""",
    re.MULTILINE | re.IGNORECASE,
)
# Java's names, and the supersets that Windows saves under a standard's name.
_MEANT = {
    **dict.fromkeys(("shiftjis", "sjis", "xsjis", "windows31j"), "cp932"),
    **dict.fromkeys(("iso88591", "latin1"), "cp1252"),
    "gb2312": "gbk",
    "jis": "iso2022_jp",
}
_unsaved: ContextVar[Mapping[Path, str]] = ContextVar("unsaved")

_SPOKEN_PUNCTUATION = "#%&@"
_SPOKEN_SIGNS = _SPOKEN_PUNCTUATION + "*+=×÷°$£€¥"


def read_text(
    path: Path, error: type[RecognizerError], most_megabytes: int = 512, may_be_empty: bool = False
) -> str:
    """Return a text file's content with plain newlines, or raise `error` naming the cause."""
    if is_unsaved(path):
        return with_newlines(_unsaved.get()[path.resolve()])
    data = _read_bytes(path, error, most_megabytes)
    encoding = _declared(data) or _detected(data)
    if encoding is None or "\0" in (decoded := data.decode(encoding)):
        raise error(f"{path}: this is not a text file; save it as UTF-8")
    text = with_newlines(decoded.removeprefix("\ufeff")).removesuffix("\n")
    if not (may_be_empty or text.strip()):
        raise error(f"{path}: the file is empty")
    return text


def with_newlines(text: str) -> str:
    """Unify the line ends that editors count. `splitlines` would add form feeds and the like."""
    return text.replace("\r\n", "\n").replace("\r", "\n")


@contextlib.contextmanager
def unsaved(buffers: Mapping[Path, str]) -> Iterator[None]:
    """Let an editor's buffers, under their resolved paths, stand in for the files."""
    previous = _unsaved.set(buffers)
    try:
        yield
    finally:
        _unsaved.reset(previous)


def is_unsaved(path: Path) -> bool:
    buffers = _unsaved.get({})
    return bool(buffers) and "\0" not in str(path) and Path(os.path.realpath(path)) in buffers


def is_readable(path: Path) -> bool:
    """Unlike Path.is_file, this never raises, not even for a name that is too long."""
    return os.path.isfile(path) or is_unsaved(path)  # noqa: PTH113


def fold(word: str) -> str:
    """Return the form under which words match, whatever their case and Unicode form."""
    if word.isascii():
        return word.lower()
    return unicodedata.normalize("NFKC", word).translate(_APOSTROPHES).casefold()


def _read_bytes(path: Path, error: type[RecognizerError], most_megabytes: int) -> bytes:
    data = bytearray()
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            # In pieces, since a pipe doesn't state its size.
            while piece := file.read(2**20):
                data += piece
                if len(data) > most_megabytes * 2**20:
                    raise error(f"{path}: the file is over the limit of {most_megabytes} MB")
    except (gzip.BadGzipFile, EOFError, zlib.error) as cause:
        raise error(f"{path}: the compressed file is damaged: {cause}") from None
    except OSError as cause:
        raise error(f"{path}: {cause.strerror}") from None
    return bytes(data)


def _declared(data: bytes) -> str | None:
    """Return the encoding that a grammar's header names, unless an editor saved it in another."""
    found = _DECLARED.search(data, 0, 4096)
    if not found or (not data.isascii() and data.decode("utf_8", "ignore").encode() == data):
        return None
    name = found[1].decode()
    name = _MEANT.get(re.sub("[-_]", "", name.lower()), name)
    with contextlib.suppress(LookupError, ValueError):
        if found[0].decode("latin_1") in data.decode(name):
            return name
    return None


def _detected(data: bytes) -> str | None:
    with contextlib.suppress(UnicodeDecodeError):
        if "\0" not in data.decode():
            return "utf_8"
    import charset_normalizer  # slow to load

    readings = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=math.inf)
    encodings = (name for reading in readings for name in reading.could_be_from_charset)
    return min(encodings, key=lambda name: _doubt(name, data), default=None)


def _doubt(encoding: str, data: bytes) -> int:
    """Correct the library's ranking, which takes "£5" for EUC-JP and "crème" for "cr鑪e"."""
    match encoding:
        case "utf_8":
            return 4  # It has a NUL.
        case "cp932" | "euc_jp":
            # The kanji from E0 on are rare, and are what accented letters turn into.
            words = _JAPANESE_WORD.finditer(data.decode(encoding))
            return 1 if any(word[0].encode("cp932", "replace") < b"\xe0" for word in words) else 3
        case "cp1252":
            return 4 if _RARE_IN_WESTERN_TEXT.search(data.decode(encoding)) else 2
    # UTF-8 with a stray NUL may pass for UTF-16, but then it loses its line ends.
    is_wide = b"\0" in data and (b"\n" in data) == ("\n" in data.decode(encoding))
    return 0 if encoding in ("utf_16", "utf_32") or is_wide else 5


def words_of(text: str) -> list[str]:
    """Split text at white space and Japanese punctuation, and drop the punctuation round words."""
    spaced = text.translate(str.maketrans(dict.fromkeys("、。，！？「」", " ")))
    return [word for token in spaced.split() if (word := bare(token))]


def bare(token: str) -> str:
    """Return a word without the punctuation round it."""
    marks = (c for c in token if unicodedata.category(c)[0] == "P" and c not in _SPOKEN_PUNCTUATION)
    return token.strip("".join(marks))


def is_silent(token: str) -> bool:
    """Tell whether a token has only signs that need not be said, such as a dash or an emoji."""
    if token[:1].isalnum():
        return False
    signs = unicodedata.normalize("NFKC", "".join(token.strip("™℠").split()))
    kinds = ("P", "S", "M", "Cf")  # the last two are parts of emoji
    return all(unicodedata.category(c).startswith(kinds) and c not in _SPOKEN_SIGNS for c in signs)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def some_of(items: Sequence[str], most: int) -> str:
    """List the first few items, and say how many more there are."""
    more = len(items) - most
    return ", ".join(items[:most]) + (f" and {more:,} more" if more > 0 else "")
