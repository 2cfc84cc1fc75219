"""Finding words in a typed line by their spelling."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from recognizer.grammar.orthography import JAPANESE
from recognizer.predictor.sounds import Match

_JAPANESE = re.compile(JAPANESE)


class SpellingIndex:
    """An index from folded spellings to the words that have them."""

    def __init__(self, spelled_words: Iterable[tuple[str, str]]) -> None:
        self._words: dict[str, list[str]] = defaultdict(list)
        for spelling, word in spelled_words:
            for key in {_unspaced(spelling), spelling.replace("-", " ")}:
                self._words[key].append(word)
        # How many bounds a spelling may span. In ASCII they follow spaces alone.
        spans = (key.count(" ") + 2 if key.isascii() else len(key) for key in self._words)
        self._longest = max(spans, default=0)

    def __contains__(self, spelling: str) -> bool:
        return spelling in self._words

    def matches(self, line: str) -> Iterator[Match]:
        """Yield the words in a line, which is folded but for the moraic nasal N."""
        bounds = word_bounds(line, 0, len(line))
        for number, start in enumerate(bounds):
            for end in bounds[number + 1 : number + 1 + self._longest]:
                span = _unspaced(line[start:end].rstrip().replace("N", "n"))
                yield from (Match(start, end, word) for word in self._words.get(span, ()))


def word_bounds(line: str, first: int, last: int) -> list[int]:
    """Return where words may begin or end, from `first` to `last`. Japanese needs no spaces."""
    return [
        at
        for at in range(first, last + 1)
        if at in (0, len(line))
        or line[at - 1] == " "
        or (line[at] != " " and _JAPANESE.search(line[at - 1 : at + 1]))
    ]


def _unspaced(text: str) -> str:
    return text.replace(" ", "") if _JAPANESE.match(text) else text
