"""`python -m eval.fuzz` tries far more seeds."""

from eval import fuzz


def test_damaged_files_are_refused_or_decode(tmp_path):
    outcomes = {fuzz.exercise(fuzz.write_example(seed, tmp_path)) for seed in range(25)}
    assert outcomes == {"refused", "decoded"}
