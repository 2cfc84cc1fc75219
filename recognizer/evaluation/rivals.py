"""Each recording's drawn sentences with their prosodic fits, to rank under any weights."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from recognizer.api import Recognizer
from recognizer.evaluation.matching import is_right
from recognizer.manifest import Utterance
from recognizer.prosody.constraints import Constraints
from recognizer.search.confidence import Listener
from recognizer.search.rescoring import Candidate
from recognizer.search.weights import Weights

_FAINT = 1e-6  # a weight that runs a module and changes no ranking
# The weights of marks decide which parse a sentence gets, so it is parsed under several.
_MARK_WEIGHTS = (0.5, 1.0, 2.0, 4.0)


@dataclass(frozen=True)
class Rival:
    """One parse of one sentence. `score` is without prosody, and `fits` are unweighted."""

    text: str
    score: float
    fits: Mapping[str, float]
    right: bool
    accepted: bool

    def total(self, weights: Weights) -> float:
        return self.score + sum(getattr(weights, name) * x for name, x in self.fits.items())


def rivals(recognizer: Recognizer, utterance: Utterance) -> list[Rival]:
    """Decode a recording once, with every module that its grammar gives something to judge."""
    decoder, hearing = recognizer.decoder, recognizer.hear(utterance.samples())
    fits = recognizer.fits(hearing)

    def rescorer(weight: float) -> Constraints:
        options = replace(decoder.options, weights=Weights.all(weight))
        return Constraints(fits, decoder.derivations, options)

    def rival(candidate: Candidate | None, weight: float) -> Rival:
        assert candidate is not None, "hard marks don't depend on the weights"
        hypothesis = decoder.hypothesis(candidate, 1, [1] * len(candidate.timing.words))
        return Rival(
            hypothesis.text,
            round(hypothesis.score - hypothesis.scores.prosody, 6),
            {name: round(share / weight, 6) for name, share in hypothesis.prosody.items()},
            is_right(hypothesis, utterance, recognizer.lexicon),
            decoder.options.accepts(hypothesis.match),
        )

    found: list[Rival] = []
    listener = Listener(recognizer.model, hearing.emissions)
    for drawn in decoder.candidates(hearing.emissions, listener, 0, rescorer(_FAINT)):
        parses = [rival(drawn, _FAINT)]
        if decoder.derivations.marks:
            parses += [rival(decoder.rescored(drawn, rescorer(w)), w) for w in _MARK_WEIGHTS]
            deaf = rival(decoder.rescored(drawn, rescorer(0)), 0)
            if deaf.right != parses[0].right:
                parses.insert(0, replace(deaf, fits=_worse_marks(parses[0].fits)))
        found += [parse for at, parse in enumerate(parses) if parse not in parses[:at]]
    return found


def _worse_marks(fits: Mapping[str, float]) -> dict[str, float]:
    """Stand in for the fits of a parse that wins a tie only while marks have no weight."""
    return {name: fit - (name in ("boundaries", "prominence")) for name, fit in fits.items()}


def is_within(rank: int, drawn: Sequence[Rival], weights: Weights) -> bool:
    """Tell whether a recording is accepted, with a right sentence among the first `rank`."""
    listed: dict[str, Rival] = {}
    for rival in sorted(drawn, key=lambda rival: -round(rival.total(weights), 6)):
        listed.setdefault(rival.text, rival)
    first = list(listed.values())[:rank]
    return bool(first) and first[0].accepted and any(rival.right for rival in first)
