"""The full-width brackets that a Japanese keyboard gives, read as the notation's own."""

import re
import unicodedata

_ANY = re.compile("[（）［］｛｝＜＞｜；＝]")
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


def narrowed(text: str) -> str:
    """Return a rule file with ASCII brackets. Every character keeps its line and column."""
    return _WIDE.sub(_narrow, text) if _ANY.search(text) else text


def _narrow(found: re.Match[str]) -> str:
    if found["signs"]:
        return found[0].translate(_NARROW | _DASHES)
    return found[0].translate(_NARROW) if found["tag"] else found[0]
