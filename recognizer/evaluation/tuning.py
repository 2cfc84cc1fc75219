"""Tuning the prosodic weights on recordings with references.

A weight is fitted to make the right sentences likely, which is a smoother aim than fewer errors.
It is kept only if it then puts right more recordings than chance would, by a sign test.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from recognizer.api import Recognizer
from recognizer.confidence.rivals import COMPARED
from recognizer.decoding.hypotheses import hypotheses_of, shares, temperature_of
from recognizer.decoding.nbest import ranked, rescore
from recognizer.evaluation.assessment import recording
from recognizer.evaluation.comparison import SIGNIFICANCE, chance_of_gain
from recognizer.evaluation.matching import is_right
from recognizer.manifest import Utterance
from recognizer.options import Weights
from recognizer.search.candidates import Candidate
from recognizer.turns.endpointer import single_turn

_FAINT = 1e-6  # a weight that runs a module and changes no ranking
# The weights of marks decide which parse a sentence gets, so it is parsed under several.
_MARK_WEIGHTS = (0.5, 1.0, 2.0, 4.0)
_GRID = (0.0, 0.1, 0.2, 0.35, 0.5, 0.7, 1.0, 1.5, 2.0, 3.0, 4.0)
_TEMPERATURES = 2.0 ** np.arange(-1, 4.5, 0.5)


@dataclass(frozen=True)
class ListEntry:
    """One parse of one sentence. `score` is without prosody, and `fits` are unweighted.

    Even if `accepted`, its `meaning` needs more than `least_share` of the list's likelihood.
    """

    text: str
    score: float
    fits: Mapping[str, float]
    right: bool
    accepted: bool
    meaning: str = ""
    least_share: float = 0.0
    temperature: float = 1.0

    def total(self, weights: Weights) -> float:
        return self.score + sum(getattr(weights, name) * x for name, x in self.fits.items())


Recordings = Sequence[Sequence[ListEntry]]


def tuning_list(recognizer: Recognizer, utterance: Utterance) -> list[ListEntry]:
    """Decode a recording once, with every module that its grammar gives something to judge."""
    hearing, options = recognizer.hear(recording(utterance)), recognizer.options
    if not hearing.phrases:
        return []
    decoders = {
        weight: recognizer.decoder_for(options=replace(options, weights=Weights.all(weight)))
        for weight in (_FAINT, 0, *_MARK_WEIGHTS)
    }
    decoder = decoders[_FAINT]
    turn, derivations = single_turn(decoder, hearing), decoder.compiled.derivations
    _, drawn = decoder.fluent(turn)
    drawn = ranked(decoder.read(decoder.spontaneous(turn, drawn).candidates + drawn, turn))

    def entry(candidate: Candidate, weight: float) -> ListEntry:
        listed = [candidate, *(each for each in drawn if each.path is not candidate.path)]
        [hypothesis], _ = hypotheses_of(listed, turn.loop, turn.second_pass, decoder.compiled, 1)
        return ListEntry(
            hypothesis.text,
            round(hypothesis.score - hypothesis.scores.prosody, 6),
            {name: round(share / weight, 6) for name, share in hypothesis.prosody.items()},
            is_right(hypothesis, utterance, recognizer.lexicon),
            not options.reject or hypothesis.match > options.threshold,
            str((hypothesis.intent, hypothesis.slots)) if hypothesis.slots else hypothesis.text,
            options.reject * options.threshold / (hypothesis.match or 1),
            temperature_of(turn.loop, turn.second_pass),
        )

    # Hard marks don't depend on the weights, so every column has the same sentences.
    columns = [
        [entry(each, weight) for each in rescore(decoders[weight].rescorers, drawn, turn.hearing)]
        for weight in (decoders if derivations.marks else [_FAINT])
    ]
    found: list[ListEntry] = []
    for faint, *others in zip(*columns, strict=True):
        parses = [faint, *others[1:]]
        if others and others[0].right != faint.right:
            # These stand in for the fits of a parse that wins a tie only if marks have no weight.
            worse = {n: fit - (n in ("boundaries", "prominence")) for n, fit in faint.fits.items()}
            parses.insert(0, replace(others[0], fits=worse))
        found += [parse for at, parse in enumerate(parses) if parse not in parses[:at]]
    return found


def is_won(drawn: Sequence[ListEntry], weights: Weights) -> bool:
    """Tell whether a recording's best entry is right, with a confidence above the threshold."""
    parses: dict[str, ListEntry] = {}
    for entry in sorted(drawn, key=lambda entry: -round(entry.total(weights), 6)):
        parses.setdefault(entry.text, entry)
    listed = list(parses.values())[:COMPARED]
    if not (listed and (best := listed[0]).accepted and best.right):
        return False
    portions = shares([entry.total(weights) for entry in listed], best.temperature)
    return np.dot(portions, [e.meaning == best.meaning for e in listed]).item() > best.least_share


@dataclass(frozen=True)
class Trial:
    """What a module's fitted weight did at rank 1, and the chance of so much gain by luck."""

    module: str
    weight: float
    fixed: int
    broken: int
    chance: float
    kept: bool


def tune(recordings: Recordings, weights: Weights) -> tuple[Weights, list[Trial]]:
    """Try each module in turn, starting from `weights`."""
    trials = []
    for module in measured_modules(recordings):
        weight = fitted_weight(recordings, weights, module)
        changed = replace(weights, **{module: weight})
        gains = [is_won(r, changed) - is_won(r, weights) for r in recordings]
        fixed, broken, chance = gains.count(1), gains.count(-1), chance_of_gain(gains)
        trials.append(Trial(module, weight, fixed, broken, chance, chance < SIGNIFICANCE))
        if trials[-1].kept:
            weights = changed
    return weights, trials


def measured_modules(recordings: Recordings) -> list[str]:
    measured = {name for drawn in recordings for entry in drawn for name in entry.fits}
    return [name for name in vars(Weights()) if name in measured]


def fitted_weight(recordings: Recordings, weights: Weights, module: str) -> float:
    """Return the weight under which the right sentences are likeliest; of equals, the least."""
    winnable = [drawn for drawn in recordings if any(entry.right for entry in drawn)]
    fits = [_likelihood(winnable, replace(weights, **{module: weight})) for weight in _GRID]
    return _GRID[int(np.argmax(np.round(fits, 3)))]


def _likelihood(recordings: Recordings, weights: Weights) -> float:
    """Scores are not calibrated, so take the temperature that suits them best."""
    sums = np.zeros(len(_TEMPERATURES))
    for drawn in recordings:
        scores = np.outer([entry.total(weights) for entry in drawn], 1 / _TEMPERATURES)
        right = [entry.right for entry in drawn]
        sums += np.logaddexp.reduce(scores[right]) - np.logaddexp.reduce(scores)
    return sums.max()
