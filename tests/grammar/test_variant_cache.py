import pytest

from recognizer.grammar import load_grammar, variants
from recognizer.grammar.variants import replace_words

RULES = "public <call> = call <names> <when>; public <wait> = wait <when>; <names> = a; <when> = b;"


@pytest.mark.parametrize(("start", "kept"), [("call", 3), ("wait", 16)])
def test_fewer_variants_are_kept_where_they_use_a_long_list(monkeypatch, start, kept):
    monkeypatch.setattr(variants, "MOST_PHRASES", 350)
    grammar = replace_words(load_grammar(RULES), "names", [f"name{n}" for n in range(100)])
    cache = variants.VariantCache(grammar, lambda variant, used: object())
    made = [cache.get(start, {"when": [f"day{n}"]}) for n in range(20)]
    again = [cache.get(start, {"when": [f"day{n}"]}) for n in reversed(range(20))]
    assert [each in made for each in again] == [True] * kept + [False] * (20 - kept)
