"""Grammar formats of other programs, which are not read but are named in the error."""

import re
from pathlib import Path

from recognizer.errors import GrammarError

_AS_JSGF = "write it in JSGF, as in public <name> = words;"
_FORMATS = (
    (
        r"<GRAMMAR[\s>]|<RULE\s+(?:NAME|ID)\b|<grammar\s[^>]*\b(?i:langid)\s*=",
        "Microsoft's SAPI 5 format",
        "write it in SRGS, where <RULE> is <rule>, <L> is <one-of>, <P> is <item> and <O> is "
        '<item repeat="0-1">',
    ),
    (r"<vxml[\s>]", "a VoiceXML document", "save its <grammar> element as a file of its own"),
    (r"\A(?:\s*<[?!][^>]*>)*\s*<lexicon\s", "a PLS lexicon", "give the grammar that uses it"),
    (r"^FSG_BEGIN\b", "Sphinx's finite-state format", "give the JSGF that it was made from"),
    (
        r"\A(?:\d+ -?\d+ -?\d+ \d+ \d+(?:\n|\Z)){2}",
        "Julius's compiled automaton",
        "give its .grammar",
    ),
    (r"^intents:\s*$", "Home Assistant's sentence format", _AS_JSGF),
    (
        r"\A(?:[ \t]*(?:#.*)?\n)*\[\w+\][ \t]*\n",
        "Rhasspy's sentences.ini",
        "write each [Intent] in JSGF, as public <Intent> = one sentence | another; with "
        "<colors> for $colors, and two {^value=2} for two:2",
    ),
)
_HEAD = 4000  # characters, in which a format shows


def refuse_other_formats(path: Path, text: str) -> None:
    """Raise an error that names the file's format, if it is one of another program."""
    for pattern, name, fix in _FORMATS:
        if re.search(pattern, text[:_HEAD], re.MULTILINE):
            raise GrammarError(f"{path}: this is {name}, which is not read as a grammar; {fix}")
