"""Scoring particle detectors. A hit is the same kind in the same gap between words."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from eval.prosody.particle_calls import Call
from recognizer.prosody.particles import FAMILIES, kinds_of_rows, stretches

_THRESHOLDS = np.arange(-3, 4.1, 0.25).tolist()
_LEAST_PRECISION = 0.45


class Heard(NamedTuple):
    """A call, and the logits of a network that never heard its caller."""

    call: Call
    fold: int
    logits: np.ndarray


def best_thresholds(heard: Sequence[Heard]) -> dict[str, float]:
    return _choose(_sweep(heard).sum(axis=0))


def figures(heard: Sequence[Heard]) -> Iterator[str]:
    """Each fold is scored at the thresholds that suit the other folds."""
    sweep = _sweep(heard)
    thresholds = [_choose(sweep.sum(axis=0) - own) for own in sweep]
    gaps = [
        (call, set(noted), set(kinds_of_rows(logits[first:end], thresholds[fold])))
        for call, fold, logits in heard
        for first, end, noted in call.gaps()
    ]
    unseen = [gap for gap in gaps if not gap[0].seen_by_aligner]
    for family, kinds in FAMILIES.items():
        yield f"{family}: {_rates(gaps, kinds)}; dev and test callers: {_rates(unseen, kinds)}"
        if len(kinds) > 1:
            yield from (f"  {kind}: {_rates(gaps, [kind])}" for kind in kinds)


def _rates(gaps: Sequence[tuple[Call, set[str], set[str]]], kinds: Sequence[str]) -> str:
    counts = [_count(noted & {*kinds}, found & {*kinds}) for _, noted, found in gaps]
    hits, noted, found = np.sum(counts, axis=0)
    return f"recall {hits / noted:.0%} ({hits} of {noted}), precision {hits / max(1, found):.0%}"


def _count(noted: set[str], found: set[str]) -> tuple[int, int, int]:
    return len(noted & found), len(noted), len(found)


def _sweep(heard: Sequence[Heard]) -> np.ndarray:
    """Count hits, notes and finds, for each fold, family and threshold."""
    counts = np.zeros((1 + max(each.fold for each in heard), len(FAMILIES), len(_THRESHOLDS), 3))
    for call, fold, logits in heard:
        for first, end, noted in call.gaps():
            for number, (family, kinds) in enumerate(FAMILIES.items()):
                own = set(noted) & set(kinds)
                counts[fold, number, :, 1] += len(own)
                for step, threshold in enumerate(_THRESHOLDS if end > first else ()):
                    found = {kind for *_, kind in stretches(logits[first:end], family, threshold)}
                    if not found:
                        break
                    counts[fold, number, step] += len(own & found), 0, len(found)
    return counts


def _choose(counts: np.ndarray) -> dict[str, float]:
    """Take the most hits at a precision of 45%, or the best F if that is never reached."""
    hits, noted, found = np.moveaxis(counts, -1, 0)
    f = 2 * hits / (noted + found)
    merit = np.where(hits >= _LEAST_PRECISION * found, hits, 0) + f
    return {
        family: _THRESHOLDS[best] for family, best in zip(FAMILIES, merit.argmax(1), strict=True)
    }
