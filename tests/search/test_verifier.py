import math

import numpy as np
import pytest

from recognizer.acoustic.features import FrontEnd
from recognizer.acoustic.gmm import GmmScorer, Mixture
from recognizer.acoustic.hmms import Topology, one_state, pack, reverse
from recognizer.search.alignment import Slot, align
from recognizer.search.verifier import Band, Observations, verify

FRAMES = 25


def verified(evidence, entry):
    """Return the scores with which the first HMM ends."""
    return verify(evidence, 0, entry, -np.inf)


def random_hmm(hmmlearn, rng, states):
    """A left-to-right HMM with skips that leaves from its last state, and its twin in hmmlearn."""
    moves = np.triu(rng.uniform(0.1, 1, (states, states)))
    moves /= moves.sum(axis=1, keepdims=True)
    twin = hmmlearn.GMMHMM(states, n_mix=3, covariance_type="diag")
    twin.startprob_, twin.transmat_ = rng.dirichlet(np.ones(states)), moves
    twin.weights_ = rng.dirichlet(np.ones(3), states)
    twin.means_, twin.covars_ = rng.normal(size=(states, 3, 4)), rng.uniform(0.5, 2, (states, 3, 4))
    transitions = np.pad(moves, 1)
    transitions[0, 1:-1], transitions[-2, -1] = twin.startprob_, 0.25
    mixtures = list(map(Mixture, twin.weights_, twin.means_, twin.covars_))
    return (
        pack([Topology(range(states), transitions), one_state(0, True)]),
        GmmScorer(FrontEnd(), mixtures),
        twin,
    )


def hmmlearn_viterbi(twin, features):
    """Decode with hmmlearn, forcing the last frame into the final state."""
    likelihoods = type(twin)._compute_log_likelihood(twin, features)
    likelihoods[-1, :-1] = -np.inf
    twin._compute_log_likelihood = lambda _: likelihoods
    score, path = twin.decode(features, algorithm="viterbi")
    return score + math.log(0.25), path


@pytest.mark.parametrize("seed", range(10))
def test_scores_and_paths_agree_with_hmmlearn(seed, hmmlearn):
    rng = np.random.default_rng(seed)
    hmms, scorer, twin = random_hmm(hmmlearn, rng, states=2 + seed % 4)
    features = rng.normal(size=(FRAMES, 4))
    emissions, reference = scorer.log_likelihoods(features), np.zeros(FRAMES + 1)
    entry = Band(2, rng.normal(size=3))
    first, scores = verified(Observations(hmms, emissions, reference), entry)
    for end in (6, 13, FRAMES):
        starts = enumerate(entry.scores, entry.first)
        expected = max(w + hmmlearn_viterbi(twin, features[at:end])[0] for at, w in starts)
        assert scores[end - first] == pytest.approx(expected, abs=1e-3)

    score, path = hmmlearn_viterbi(twin, features)
    alignment = align(hmms, emissions, [Slot([[0]])], math.inf)
    assert alignment.score == pytest.approx(score, abs=1e-3)
    assert alignment.state.tolist() == path.tolist()
    backwards = Observations(reverse(hmms), emissions[::-1].copy(), reference)
    reversed_score = verified(backwards, Band(0, np.zeros(1))).scores[-1]
    assert reversed_score == pytest.approx(alignment.score)


@pytest.mark.parametrize("longest", [1, 4, 150])
def test_the_pause_model_takes_the_best_start_in_reach(longest):
    rng = np.random.default_rng(longest)
    hmms = pack([one_state(0, True)])._replace(longest_pause=longest)
    emissions = rng.normal(size=(400, 1)).astype(np.float32)
    entry = Band(0, rng.normal(scale=5, size=200))
    first, scores = verified(Observations(hmms, emissions, np.zeros(401)), entry)
    expected = [
        max(entry.scores[s] + emissions[s:end].sum() for s in range(200) if 0 < end - s <= longest)
        for end in range(1, 200 + longest)
    ]
    assert first == 1
    assert scores == pytest.approx(expected, abs=1e-3)
