"""Alignments of a hypothesis with its reference, and the errors in them."""

from collections.abc import Sequence
from typing import NamedTuple

Pair = tuple[str, str]  # what was said and what was heard; "" stands for nothing

SUBSTITUTION, GAP = 4, 3  # sclite's costs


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
    """Align as NIST's sclite does. From the end, its ties go to a pair, then to an insertion.

    kaldialign has the same costs, but breaks ties otherwise, which changes the counts.
    """
    costs = _costs(reference, hypothesis)
    pairs, i, j = [], len(reference), len(hypothesis)
    while i or j:
        said, heard = reference[i - 1] if i else "", hypothesis[j - 1] if j else ""
        if i and j and costs[i][j] == costs[i - 1][j - 1] + SUBSTITUTION * (said != heard):
            pairs.append((said, heard))
            i, j = i - 1, j - 1
        elif j and costs[i][j] == costs[i][j - 1] + GAP:
            pairs.append(("", heard))
            j -= 1
        else:
            pairs.append((said, ""))
            i -= 1
    return pairs[::-1]


def _costs(reference: Sequence[str], hypothesis: Sequence[str]) -> list[list[int]]:
    """Return the least cost of aligning each beginning of the one with each of the other."""
    costs = [[GAP * j for j in range(len(hypothesis) + 1)]]
    for said in reference:
        above, row = costs[-1], [costs[-1][0] + GAP]
        for j, heard in enumerate(hypothesis):
            paired = above[j] + SUBSTITUTION * (said != heard)
            row.append(min(paired, above[j + 1] + GAP, row[j] + GAP))
        costs.append(row)
    return costs
