"""Scoring particle detectors. A hit is the same kind, or family, in the same gap between words."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from eval.prosody.particle_calls import Call
from recognizer.prosody.particles import FAMILIES, kinds_of_rows, stretches

_THRESHOLDS = np.arange(-3, 4.1, 0.25).tolist()
_AIMS = {"filler": (0.6, 0.6), "click": (0.3, 0.4), "breath": (0.7, 0.4)}  # recall and precision


class Heard(NamedTuple):
    """A call, the logits of a network that never heard its caller, and any of an acoustic model."""

    call: Call
    logits: np.ndarray
    fillers: np.ndarray | None = None


class Gap(NamedTuple):
    call: Call
    at_edge: bool
    noted: set[str]
    found: set[str]


def best_thresholds(heard: Sequence[Heard]) -> dict[str, float]:
    return _choose(_sweep(heard))


def judge(heard: Sequence[Heard], thresholds: Mapping[str, float]) -> list[Gap]:
    return [
        Gap(
            call,
            first == 0 or end == len(logits),
            set(noted),
            set(
                kinds_of_rows(
                    logits[first:end], thresholds, None if fillers is None else fillers[first:end]
                )
            ),
        )
        for call, logits, fillers in heard
        for first, end, noted in call.gaps()
    ]


def judge_folds(folds: Sequence[Sequence[Heard]]) -> list[Gap]:
    """Judge each fold at the thresholds that suit the others."""
    sweeps = [_sweep(fold) for fold in folds]
    return [
        gap
        for fold, own in zip(folds, sweeps, strict=True)
        for gap in judge(fold, _choose(np.sum(sweeps, axis=0) - own))
    ]


def figures(gaps: Sequence[Gap]) -> Iterator[str]:
    """Give recall / precision (hits, notes, finds) for groups of callers and of gaps."""
    full = [gap for gap in gaps if gap.call.noted_in_full]
    groups = {
        "all callers": gaps,
        "callers noted in full": full,
        "the same, at a recording's edges": [gap for gap in full if gap.at_edge],
        "the same, between words": [gap for gap in full if not gap.at_edge],
        "other callers": [gap for gap in gaps if not gap.call.noted_in_full],
        "callers new to the aligner": [gap for gap in gaps if gap.call.part != "train"],
    }
    for name, own in groups.items():
        yield f"{name}: {len({id(gap.call) for gap in own})} recordings"
        for family, kinds in FAMILIES.items():
            rates = {family: [set(kinds)]}
            if len(kinds) > 1:
                rates |= {"same kind": [{kind} for kind in kinds]} | {k: [{k}] for k in kinds}
            yield "  " + "; ".join(f"{n} {_rates(own, alike)}" for n, alike in rates.items())


def _rates(gaps: Sequence[Gap], alike: Sequence[set[str]]) -> str:
    """The kinds of one set count as the same."""
    cases = [(bool(gap.noted & kinds), bool(gap.found & kinds)) for gap in gaps for kinds in alike]
    hits = cases.count((True, True))
    notes, finds = hits + cases.count((True, False)), hits + cases.count((False, True))
    return f"{hits / max(1, notes):.0%} / {hits / max(1, finds):.0%} ({hits}, {notes}, {finds})"


def _sweep(heard: Sequence[Heard]) -> np.ndarray:
    """Count hits of the same kind, notes and finds, for each family and threshold."""
    counts = np.zeros((len(FAMILIES), len(_THRESHOLDS), 3))
    for call, logits, _ in heard:
        for number, (family, kinds) in enumerate(FAMILIES.items()):
            for first, end, noted in call.gaps() if call.is_trusted(family) else ():
                counts[number, :, 1] += len(set(noted) & set(kinds))
                for step, threshold in enumerate(_THRESHOLDS if end > first else ()):
                    found = {kind for *_, kind in stretches(logits[first:end], family, threshold)}
                    if not found:
                        break
                    counts[number, step] += len(found & set(noted)), 0, len(found)
    return counts


def _choose(counts: np.ndarray) -> dict[str, float]:
    """Take the threshold at which the worse of recall and precision, against its aim, is best."""
    rates = counts[..., :1] / counts[..., 1:].clip(1)
    aims = np.array([[_AIMS[family]] for family in FAMILIES])
    best = (rates / aims).min(axis=2).argmax(axis=1)
    return {family: _THRESHOLDS[step] for family, step in zip(FAMILIES, best, strict=True)}
