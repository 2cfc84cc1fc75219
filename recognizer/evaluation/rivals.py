"""Each recording's drawn sentences with their prosodic fits, to rank under any weights."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from recognizer.api import Recognizer
from recognizer.evaluation.matching import is_right
from recognizer.manifest import Utterance
from recognizer.prosody.constraints import Constraints
from recognizer.search.confidence import Listener
from recognizer.search.weights import Weights

# The weights of marks decide which parse a sentence gets, so it is parsed under several.
_MARK_WEIGHTS = (1e-6, 0.5, 1.0, 2.0, 4.0)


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
    trials = _MARK_WEIGHTS if decoder.derivations.marks else _MARK_WEIGHTS[:1]
    rescorers = {
        w: Constraints(
            fits, decoder.derivations, replace(decoder.options, weights=Weights(w, w, w, w, w))
        )
        for w in trials
    }
    listener = Listener(recognizer.model, hearing.emissions)
    found = {}
    for drawn in decoder.candidates(hearing.emissions, listener, 0, rescorers[trials[0]]):
        for weight, rescorer in rescorers.items():
            candidate = drawn if weight == trials[0] else decoder.rescored(drawn, rescorer)
            assert candidate is not None, "hard marks don't depend on the weights"
            hypothesis = decoder.hypothesis(candidate, 1, [1] * len(candidate.timing.words))
            found[hypothesis.parse, str(hypothesis.slots)] = Rival(
                hypothesis.text,
                hypothesis.score - hypothesis.scores.prosody,
                {name: share / weight for name, share in hypothesis.prosody.items()},
                is_right(hypothesis, utterance, recognizer.lexicon),
                decoder.options.accepts(hypothesis.match),
            )
    return list(found.values())


def is_within(rank: int, drawn: Sequence[Rival], weights: Weights) -> bool:
    """Tell whether a recording is accepted, with a right sentence among the first `rank`."""
    listed: dict[str, Rival] = {}
    for rival in sorted(drawn, key=lambda rival: -round(rival.total(weights), 6)):
        listed.setdefault(rival.text, rival)
    first = list(listed.values())[:rank]
    return bool(first) and first[0].accepted and any(rival.right for rival in first)
