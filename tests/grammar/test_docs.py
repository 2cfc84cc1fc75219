import re
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize(
    ("page", "fence"),
    [("rules.md", "lisp"), ("jsgf.md", "jsgf"), ("rule-sets.md", "lisp"), ("rule-sets.md", "jsgf")],
)
def test_the_examples_load_without_a_fault(write, faults, page, fence):
    examples = re.findall(rf"```{fence}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)
    assert examples
    for example in examples:
        if named := re.match(r"(?:;|//) (\S+\.(?:rules|gram))\n", example):
            write(example, named[1])
        assert faults(example) == []
