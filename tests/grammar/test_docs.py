import re
from pathlib import Path

import pytest

from recognizer.grammar import check_grammar
from recognizer.predictor.parser import TextParser

DOCS = Path(__file__).parents[2] / "docs"
EXAMPLE = re.compile(r"```(?:lisp|jsgf|abnf|xml|julius|text(?=\n#))\n(.*?)```", re.DOTALL)
FILE_NAME = re.compile(r"^(?:;|//|#|<!--) (\S+\.[a-z]+)(?: -->)?$", re.MULTILINE)


@pytest.mark.parametrize(
    ("page", "text", "filled"),
    [
        ("rules.md", "fly to new york", {"city": "New York"}),
        ("rules.md", "turn on the front light", {"lamp": "lamp-7"}),
        ("srgs.md", "cuppa cake", {"items": ["tea", "cake"], "total": 5.5}),
        ("jsgf.md", "dim to one two", {"level": 12}),
        ("srgs.md", "two extra large mochas", {"count": 2, "size": "L", "drink": "mochas"}),
        ("julius.md", "蜜柑と林檎ください", {}),
        ("julius.md", "林檎ください", {"fruit": "林檎"}),
        ("rule-sets.md", "timer for twenty five minutes", {"wait": 25}),
    ],
)
def test_the_examples_load_without_a_fault_and_do_what_the_page_says(write, page, text, filled):
    paths = []
    for number, example in enumerate(EXAMPLE.findall((DOCS / page).read_text("utf-8"))):
        named = FILE_NAME.search(example)
        paths.append(write(example, named[1] if named else f"example{number}.gram"))
    checked = [check_grammar(path) for path in paths if path.suffix not in (".txt", ".csv")]
    assert [fault for _, faults in checked for fault in faults] == []
    parses = [TextParser(grammar).parse(text) for grammar, _ in checked]
    assert filled in [parse.slots for parse in parses if parse.accepted]
