"""Alignments of a hypothesis with its reference, and the errors in them."""

from collections.abc import Sequence
from typing import NamedTuple

import kaldialign

Pair = tuple[str, str]  # what was said and what was heard; "" stands for nothing


class Errors(NamedTuple):
    """The edits that turn a reference of this `length` into a hypothesis."""

    length: int = 0
    substitutions: int = 0
    deletions: int = 0
    insertions: int = 0

    @classmethod
    def of(cls, pairs: Sequence[Pair]) -> "Errors":
        return cls(
            length=sum(bool(said) for said, _ in pairs),
            substitutions=sum(bool(said and heard) and said != heard for said, heard in pairs),
            deletions=sum(not heard for _, heard in pairs),
            insertions=sum(not said for said, _ in pairs),
        )

    @property
    def total(self) -> int:
        return self.substitutions + self.deletions + self.insertions

    @property
    def rate(self) -> float | None:
        return 100 * self.total / self.length if self.length else None

    def plus(self, other: "Errors") -> "Errors":
        return Errors(*(a + b for a, b in zip(self, other, strict=True)))


def aligned(reference: Sequence[str], hypothesis: Sequence[str]) -> list[Pair]:
    """Align with the costs of NIST's sclite: 4 for a substitution, and 3 for the other edits."""
    return kaldialign.align(list(reference), list(hypothesis), "", sclite_mode=True)
