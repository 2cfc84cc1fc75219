"""Rescorers: what ranks a turn's sentences anew after the search."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from recognizer.decoding.candidates import Candidate
from recognizer.decoding.hearing import Hearing

MORE_DRAWN = 15  # sentences beyond the list, where there is a rescorer
MOST_REFUSED = 20  # for each sentence wanted, before the search gives up


class Rescorer(Protocol):
    """Judges one turn's sentences. Threads may share one."""

    def __call__(self, candidates: Sequence[Candidate], hearing: Hearing) -> Iterable[Candidate]:
        """Yield `candidate.rescored(amount)` for each, or leave a candidate out to refuse it."""


def rescore(
    rescorers: Sequence[Rescorer], candidates: list[Candidate], hearing: Hearing
) -> list[Candidate]:
    for rescorer in rescorers:
        candidates = list(rescorer(candidates, hearing))
    return candidates
