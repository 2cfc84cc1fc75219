"""`python -m tests.fuzz` tries far more seeds."""

import pytest

from tests.fuzz.targets import outcome

SEEDS = {
    "grammars": 24,
    "templates": 24,
    "replies": 12,
    "ipa": 24,
    "lm": 12,
    "learn": 12,
    "tokens": 12,
    "scores": 12,
    "serve": 12,
}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("target", SEEDS)
def test_damaged_input_is_used_or_refused(target):
    assert {outcome(target, seed) for seed in range(SEEDS[target])} == {"used", "refused"}


@pytest.mark.parametrize("seed", range(6))
def test_a_stream_loses_nothing_to_odd_chunks_and_refused_calls(seed):
    assert outcome("stream", seed) == "used"


def test_the_language_server_answers_whatever_is_typed_or_sent():
    assert outcome("lsp", 1) == "used"
