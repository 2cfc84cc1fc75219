"""Scoring particle detectors. A hit is the same kind, or family, in the same gap between words."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from eval.prosody.particle_calls import Call
from recognizer.prosody.particles import FAMILIES, kinds_of_rows, stretches

_THRESHOLDS = np.arange(-3, 4.1, 0.25).tolist()
_LEAST_PRECISION = {"filler": 0.6, "click": 0.42, "breath": 0.42}


class Heard(NamedTuple):
    """A call, and the logits of a network that never heard its caller."""

    call: Call
    fold: int
    logits: np.ndarray


class _Gap(NamedTuple):
    call: Call
    noted: set[str]
    found: set[str]


def best_thresholds(heard: Sequence[Heard]) -> dict[str, float]:
    return _choose(_sweep(heard).sum(axis=0))


def figures(heard: Sequence[Heard]) -> Iterator[str]:
    """Give recall and precision. Each fold is scored at the thresholds that suit the others."""
    sweep = _sweep(heard)
    thresholds = [_choose(sweep.sum(axis=0) - own) for own in sweep]
    gaps = [
        _Gap(call, set(noted), set(kinds_of_rows(logits[first:end], thresholds[fold])))
        for call, fold, logits in heard
        for first, end, noted in call.gaps()
    ]
    callers = {
        "all callers": gaps,
        "callers noted in full": [gap for gap in gaps if gap.call.noted_in_full],
        "dev and test callers": [gap for gap in gaps if not gap.call.seen_by_aligner],
    }
    for name, own in callers.items():
        yield name
        for family, kinds in FAMILIES.items():
            rates = {family: [set(kinds)]}
            if len(kinds) > 1:
                rates |= {"same kind": [{kind} for kind in kinds]} | {k: [{k}] for k in kinds}
            yield "  " + "; ".join(f"{n} {_rates(own, groups)}" for n, groups in rates.items())


def _rates(gaps: Sequence[_Gap], groups: Sequence[set[str]]) -> str:
    """The kinds of one group count as the same."""
    noted, found = np.array(
        [(bool(gap.noted & kinds), bool(gap.found & kinds)) for gap in gaps for kinds in groups]
    ).T
    hits = (noted & found).sum()
    return f"{hits / noted.sum():.0%} / {hits / max(1, found.sum()):.0%} of {noted.sum()}"


def _sweep(heard: Sequence[Heard]) -> np.ndarray:
    """Count hits, notes and finds, for each fold, family and threshold."""
    counts = np.zeros((1 + max(each.fold for each in heard), len(FAMILIES), len(_THRESHOLDS), 3))
    for call, fold, logits in heard:
        for number, (family, kinds) in enumerate(FAMILIES.items()):
            for first, end, noted in call.gaps() if call.is_trusted(family) else ():
                is_noted = bool(set(noted) & set(kinds))
                counts[fold, number, :, 1] += is_noted
                for step, threshold in enumerate(_THRESHOLDS if end > first else ()):
                    if not any(stretches(logits[first:end], family, threshold)):
                        break
                    counts[fold, number, step] += is_noted, 0, 1
    return counts


def _choose(counts: np.ndarray) -> dict[str, float]:
    """Take the most hits at the least precision, or the best F if that gives more."""
    hits, noted, found = np.moveaxis(counts, -1, 0)
    least = np.array([[_LEAST_PRECISION[family]] for family in FAMILIES])
    f = hits / (noted + found)
    allowed = (hits >= least * found) | (f == f.max(axis=1, keepdims=True))
    best = (hits * allowed + f).argmax(axis=1)
    return {family: _THRESHOLDS[step] for family, step in zip(FAMILIES, best, strict=True)}
