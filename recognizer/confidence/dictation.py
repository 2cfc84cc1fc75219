"""Whisper's decoder, left to itself for a stretch of a sentence: the words that it would write."""

import functools
import heapq
import itertools
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from recognizer.acoustic.hybrid import Memory
from recognizer.acoustic.whisper import Query, shipped_whisper
from recognizer.audio import RATE
from recognizer.confidence.second_pass import as_said
from recognizer.search.candidates import Candidate

_BEAM, _KEPT, _DEPTH = 6, 8, 7.0  # texts that are pursued and proposed; how far behind one may be
_CUT_SHORT = 3.0  # for ending where a word of the sentence should follow
_TOKENS_A_SECOND, _MOST_TOKENS = 9, 60  # Unbounded, the decoder may loop.
_WORD = re.compile(r"[^ ']+(?:'[^ ']+)*")  # without the apostrophes that quote it

Texts = Mapping[int, tuple[str, ...]]  # the words for some steps of a path


class Proposal(NamedTuple):
    chance: float  # as a log
    texts: Texts


class Dictation:
    """Writes for the sentences of one turn."""

    def __init__(self, memories: Sequence[Memory], language: str) -> None:
        self._memories, self._language = memories, language
        self._whisper, self._pieces = shipped_whisper(), shipped_whisper().wordpieces
        self._written = functools.cache(self._search)

    def proposals(self, candidate: Candidate, steps: Sequence[int]) -> list[Proposal]:
        """Return words for some steps, best first. A step gets none if the decoder hears none."""
        found = [Proposal(0.0, {})]
        for step, number in itertools.product(steps, range(len(self._memories))):
            own = self._in_phrase(candidate, step, number, found[0].texts)
            longer = (
                Proposal(chance + own[words], {**texts, step: texts.get(step, ()) + words})
                for (chance, texts), words in itertools.product(found, own)
            )
            found = heapq.nlargest(_KEPT, longer, key=lambda each: each.chance)
        return found

    def _in_phrase(
        self, candidate: Candidate, step: int, number: int, earlier: Texts
    ) -> dict[tuple[str, ...], float]:
        """The decoder is forced through the words before a step, and hears up to the one after."""
        memory, spoken, language = self._memories[number], candidate.spoken, self._language
        start, end = spoken[step].start * RATE, spoken[step].end * RATE
        if (seconds := (min(memory.end, end) - max(memory.start, start)) / RATE) <= 0:
            return {(): 0.0}
        said = {
            n: " ".join(earlier.get(n, [as_said(candidate, n, language)]))
            for n in candidate.voiced(fillers=False)
            if memory.start <= (spoken[n].start + spoken[n].end) / 2 * RATE < memory.end
        }
        lead, _ = self._pieces.spell([said[n] for n in said if n < step], language)
        after = [n for n in said if n > step][:1]
        onward, _ = self._pieces.spell([said[n] for n in after], language)
        stop = min([memory.end, *(spoken[n].end * RATE for n in after)])
        query = Query(memory.row_at(memory.start), memory.row_at(stop), (), 0, tuple(lead))
        most = min(_MOST_TOKENS, 2 + round(_TOKENS_A_SECOND * seconds))
        return self._written(number, query, (*onward, self._pieces.end)[0], most)

    def _search(
        self, number: int, query: Query, onward: int, most: int
    ) -> dict[tuple[str, ...], float]:
        """Search by a beam for up to `most` tokens, which the end or `onward` is to follow."""
        pieces, memory = self._pieces, self._memories[number]
        endings, is_spaced = pieces.alike(onward), pieces.is_spaced(self._language)
        going: list[tuple[float, tuple[int, ...]]] = [(0.0, ())]
        ended: dict[tuple[str, ...], float] = {}
        while going and len(going[0][1]) <= most:
            queries = (query._replace(tokens=tokens) for _, tokens in going)
            rows = self._whisper.following(memory, queries, self._language)
            longer: dict[bytes, tuple[float, tuple[int, ...]]] = {}  # by text, whatever its case
            for (chance, tokens), row in zip(going, rows, strict=True):
                words = tuple(_WORD.findall(pieces.text(tokens).lower()))
                ending = chance + np.logaddexp.reduce([*row[endings], row[pieces.end] - _CUT_SHORT])
                ended[words] = np.logaddexp(ended.get(words, -np.inf), ending)
                best = np.argpartition(-row[: pieces.end], 2 * _BEAM)[: 2 * _BEAM]
                for token in best[np.argsort(-row[best])].tolist():
                    key = b"".join(pieces.pieces[t] for t in (*tokens, token)).lower()
                    if key.startswith(b" ") or not is_spaced:
                        known, own = longer.get(key, (-np.inf, (*tokens, token)))
                        longer[key] = np.logaddexp(known, chance + row[token]), own
            floor = max(ended.values()) - _DEPTH
            going = [each for each in heapq.nlargest(_BEAM, longer.values()) if each[0] > floor]
        return {words: float(chance) for words, chance in ended.items() if chance > floor}
