"""HTK's Standard Lattice Format, and the dictionary and configuration that HLRescore needs."""

import re
from collections.abc import Iterable, Iterator

from recognizer.decoding.word_graph import CLOSING, OPENING, WordGraph
from recognizer.errors import RecognizerError

# HLRescore has no default for the first two. The last keeps its output in UTF-8.
CONFIGURATION = (f"STARTWORD = {OPENING}", f"ENDWORD = {CLOSING}", "NONUMESCAPES = T")
_LONGEST_VALUE = 131  # bytes: HTK reads a longer one past the end of its buffer


def slf_lines(name: str, graph: WordGraph) -> Iterator[str]:
    """Words are on the links, and scores are natural logarithms: the format's default.

    HTK moves a link's word to its end node, so the links into a node must have the same word.
    """
    yield "VERSION=1.0"
    yield f"UTTERANCE={_escaped(name.encode()[-_LONGEST_VALUE:].decode(errors='ignore'))}"
    yield "lmscale=1.0 wdpenalty=0.0"
    yield f"N={len(graph.times)} L={len(graph.links)}"
    for number, time in enumerate(graph.times):
        yield f"I={number} t={time:.3f}"
    for number, (start, end, word, acoustic, language) in enumerate(graph.links):
        scores = f"a={acoustic:.4f} l={language:.4f}"
        yield f"J={number} S={start} E={end} W={_escaped(word)} v=1 {scores}"


def dictionary_lines(words: Iterable[str]) -> Iterator[str]:
    """List the words without phonemes. The silences have no output, so transcripts lack them."""
    yield from (f"{silence} []" for silence in (OPENING, CLOSING))
    yield from map(_escaped, sorted(set(words) - {OPENING, CLOSING}))


def _escaped(text: str) -> str:
    """HTK's strings end at white space, unless they begin with a quote. Escapes may be octal."""
    if len(text.encode()) > _LONGEST_VALUE:
        raise RecognizerError(
            f"'{text}' is longer than the {_LONGEST_VALUE} bytes that HTK allows a word; divide it"
        )
    text = re.sub(r"""\\|^['"]""", r"\\\g<0>", text)
    return re.sub(r"\s", lambda space: "".join(f"\\{b:03o}" for b in space[0].encode()), text)
