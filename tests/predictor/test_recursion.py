import pytest

from recognizer.predictor.productions import Productions
from tests.references import grammar_of


@pytest.mark.parametrize(
    ("inner", "nests"),
    [("S | c", False), ("b S | c", False), ("S b | c", True), ("T b | c", False)],
)
def test_self_embedding(inner, nests):
    assert Productions(grammar_of(S="a T", T=inner)).is_self_embedding == nests
