"""Reading one file: from the cache, or by the reader of the notation that its content shows."""

import contextlib
import importlib
import re
import unicodedata
from itertools import islice
from pathlib import Path

import msgspec

from recognizer.errors import GrammarError
from recognizer.grammar.document import Document
from recognizer.grammar.faults import Faults
from recognizer.grammar.notations.arpa import HEADER as ARPA_HEADER
from recognizer.runtime.shipped import read_table
from recognizer.runtime.text import is_unsaved, read_text

WORD_LIST_SUFFIX = ".txt"
VALUE_LIST_SUFFIXES = (".csv", ".tsv")
LIST_SUFFIXES = (WORD_LIST_SUFFIX, *VALUE_LIST_SUFFIXES)
YAML_SUFFIXES = (".yaml", ".yml")
THRESHOLD = r"(?<![\d/])/ *[\d.]+(?:[eE][-+]?\d+)? */[^\S\n]*$"  # after a keyword of PocketSphinx's
MOST_MEGABYTES = 32
MOST_TOKENS = 3_000_000
FEWEST_CACHED_CHARACTERS = 100_000

# Each is imported when a file needs it, to keep commands quick to start.
_READERS = {
    "rules": ("rules", "RulesReader"),
    "jsgf": ("jsgf", "JsgfReader"),
    "abnf": ("abnf", "AbnfReader"),
    "xml": ("xml", "XmlReader"),
    "julius": ("julius", "JuliusReader"),
    "isolated": ("julius", "IsolatedWordsReader"),
    "arpa": ("arpa", "ArpaReader"),
    "templates": ("templates", "TemplateReader"),
    "words": ("word_lists", "WordListReader"),
    "keywords": ("word_lists", "WordListReader"),
    "values": ("value_lists", "ValueListReader"),
}
_UNCACHED = ("julius", "isolated", "templates")  # their readers open other files
_TOKEN = re.compile(r"<[^\s<>]*>|\w+|\S")
# The unnamed branch steps over comments.
_NOTATION = re.compile(
    r"""  ;[^\n]* | //[^\n]* | /\*.*?(?:\*/|\Z) | <!--.*?(?:-->|\Z)
        | (?P<abnf>  \#ABNF | ^[ \t\u3000]*(?:(?:public|private)[ \t\u3000]+)?\$\w+\s*= )
        | (?P<xml>   <\?xml | <!DOCTYPE\s | <grammar\s+[\w:-]+\s*= )
        | (?P<jsgf>  \#JSGF | ^[ \t\u3000]*(?:grammar[ \t\u3000]+\S+;|import\s*<|public\s*<)
                   | <[^\s<>]+>\s*= )
        | (?P<rules> ^[ \t\u3000]*\(\s*[<:] | <--> )""",
    re.VERBOSE | re.MULTILINE | re.DOTALL | re.IGNORECASE,
)
# Julius has no header, and these could be lines of a title, so the others go first.
_JULIUS = re.compile(r"^[^\S\n]*(?:[%％][^\S\n]*\w|S[^\S\n]*[:：])", re.MULTILINE)
PRONOUNCED_WORD = re.compile(
    r"""(?P<word>\S+) (?:\s+@\S+\s+\S+)? (?:\s+[\[{](?P<output>[^\]}]*)[\]}])?
        (?P<phonemes>(?:\s+(?:[A-Za-z]{1,2}[:012]?|axr|sil[BE]?)(?!\S))+) \s*""",
    re.VERBOSE,
)

_TEMPLATES = re.compile(r'^intents:\s*$|\A\{.*?"intents":', re.MULTILINE | re.DOTALL)
_HEAD = 4000  # characters, in which a format shows

# A Japanese keyboard gives full-width brackets.
_ANY_WIDE = re.compile("[（）［］｛｝＜＞｜；＝]")
# The unnamed branch steps over quotations, tags and comments. Other full-width signs may be words,
# so they count only beside a bracket.
_WIDE = re.compile(
    r"""  "[^"\n]*" | “[^”\n]*” | \{[^{}]*\} | //[^\n]*
        | (?P<tag> ｛[^{}｛｝\n]*[}｝] )
        | (?P<signs> [<＜][-－ー−]{2}[>＞] | [(（][:：] | [>＞][ \t\u3000]*＝ | [)）\]］>＞][＊＋]
                   | [（）［］｛｝＜＞｜；] )""",
    re.VERBOSE,
)
_NARROW = {ord(c): unicodedata.normalize("NFKC", c) for c in "（）［］｛｝＜＞｜；：＝＊＋－＾＠"}
_DASHES = str.maketrans("ー−", "--")


def notation_in(text: str) -> str | None:
    """Return the notation that a text's first rule or header is in. A file's name has none."""
    return next((m.lastgroup for m in _NOTATION.finditer(_narrowed(text)) if m.lastgroup), None)


def read_document(path: Path, faults: Faults, linked: bool, text: str | None = None) -> Document:
    """Read one file, or its `text`. Only a file that another is `linked` to may be a word list."""
    if text is None:
        is_list = linked and path.suffix.lower() in LIST_SUFFIXES
        text = read_text(path, GrammarError, MOST_MEGABYTES, may_be_empty=is_list)
    faults.add_file(path, text)
    if len(text) < FEWEST_CACHED_CHARACTERS or is_unsaved(path):
        return _read(path, text, linked, faults)
    return _read_cached(path, text, linked, faults)


def _read_cached(path: Path, text: str, linked: bool, faults: Faults) -> Document:
    """Files are cached one by one, before linking, so an edit leaves the others' entries valid.

    The only paths in an entry are the file's own. They are left out, so the file may move.
    """
    from recognizer.runtime.cache import Compiled

    entry, earlier = Compiled("document", path.name, str(linked), text), len(faults)
    if stored := entry.load():
        return msgspec.json.decode(stored, type=Document, dec_hook=lambda kind, blank: path)
    document = _read(path, text, linked, faults)
    if len(faults) == earlier and document.notation not in _UNCACHED:
        # Too deep a nesting is refused later, with its place. JSON has no lone surrogates.
        with contextlib.suppress(RecursionError, UnicodeError):
            entry.store(msgspec.json.encode(document, enc_hook=lambda own_path: 0))
    return document


def read_rule_text(path: Path, faults: Faults, may_be_empty: bool = False) -> str:
    """Return the text of a file that is within the limits."""
    text = read_text(path, GrammarError, MOST_MEGABYTES, may_be_empty=may_be_empty)
    _check_size(path, text, MOST_TOKENS)
    faults.add_file(path, text)
    return text


def _check_size(path: Path, text: str, most: int) -> None:
    if len(text) > most and any(islice(_TOKEN.finditer(text), most, None)):
        fix = (
            "prune the language model, or rescore with it by --lm"
            if ARPA_HEADER.search(text)
            else f"a long list takes fewer as a {WORD_LIST_SUFFIX} word list"
        )
        raise GrammarError(f"{path}: the file is over the limit of {most:,} words and signs; {fix}")


def _read(path: Path, text: str, linked: bool, faults: Faults) -> Document:
    has_values = linked and path.suffix.lower() in VALUE_LIST_SUFFIXES
    _check_size(path, text, MOST_TOKENS * (2 if has_values else 1))
    notation = "values" if has_values else _notation(path, text, linked)
    if notation in ("rules", "jsgf", "abnf"):
        text = _narrowed(text)
    module, name = _READERS[notation]
    reader = getattr(importlib.import_module(f"{__package__}.{module}"), name)
    reader(document := Document(path, path.stem, notation), faults, text).read()
    return document


def _notation(path: Path, text: str, linked: bool) -> str:
    if ARPA_HEADER.search(text):
        return "arpa"
    if path.suffix.lower() in YAML_SUFFIXES or _TEMPLATES.search(text):
        return "templates"
    notation, is_keyword_file = notation_in(text), path.suffix.lower() in (".kws", ".kwlist")
    if not notation and (is_keyword_file or re.search(THRESHOLD, text[:4096], re.MULTILINE)):
        return "keywords"
    if not notation and linked and path.suffix.lower() == WORD_LIST_SUFFIX:
        return "words"
    if notation in (None, "xml") or path.suffix.lower() == ".ini":
        _refuse_other_formats(path, text)
    if notation:
        return notation
    if _JULIUS.search(text) or path.suffix.lower() in (".grammar", ".voca"):
        return "julius"
    lines = [line.strip() for line in text.split("\n") if line.strip()[:1] not in "#"]
    if 2 * sum(1 for line in lines if PRONOUNCED_WORD.fullmatch(line)) > len(lines):
        return "isolated"
    if path.suffix.lower() in VALUE_LIST_SUFFIXES:
        raise GrammarError(
            f"{path}: a word list is no grammar; use it from one, as in JSGF's "
            f"import <{path.stem}.*>;"
        )
    raise GrammarError(
        f"{path}: no rule was found; write rules as (<name> <--> (words)), "
        "or in JSGF as public <name> = words;"
    )


def _refuse_other_formats(path: Path, text: str) -> None:
    """Raise an error that names the file's format, if it is one of another program."""
    for name, each in read_table(Path(__file__).with_name("other_formats.toml")).items():
        if re.search(each["pattern"], text[:_HEAD], re.MULTILINE):
            problem = f"this is {name}, which is not read as a grammar"
            raise GrammarError(f"{path}: {problem}; {each['fix']}")


def _narrowed(text: str) -> str:
    """Return a rule file with ASCII brackets. Every character keeps its line and column."""
    return _WIDE.sub(_narrow, text) if _ANY_WIDE.search(text) else text


def _narrow(found: re.Match[str]) -> str:
    if found["signs"]:
        return found[0].translate(_NARROW | _DASHES)
    return found[0].translate(_NARROW) if found["tag"] else found[0]
