from pathlib import Path
from types import SimpleNamespace

import pytest

from recognizer.evaluation.matching import is_right
from recognizer.manifest import Utterance
from recognizer.pronunciation import Lexicon

ENGLISH = SimpleNamespace(
    text="go to", also=(), phones=("G", "OW", "T", "UW"), slots={"n": 2, "way": "Left"}
)
JAPANESE = SimpleNamespace(text="本 を 追う", also=(), phones=tuple("hoNoou"), slots={})


@pytest.mark.parametrize(
    ("hypothesis", "reference", "right"),
    [
        (ENGLISH, {"text": "Go, <pause> TO."}, True),
        (ENGLISH, {"text": "go two"}, True),
        (ENGLISH, {"text": "go"}, False),
        (ENGLISH, {"phones": ("g", "ow1", "t", "uw1")}, True),
        (ENGLISH, {"text": "go two", "phones": ("G", "OW", "T", "AH")}, False),
        (ENGLISH, {"slots": {"n": "2", "way": "left"}}, True),
        (ENGLISH, {"slots": {"n": 2}}, False),
        (ENGLISH, {"text": "stop", "slots": {"n": 2, "way": "Left"}}, False),
        (JAPANESE, {"text": "本を追う。"}, True),
        (JAPANESE, {"phones": ("h", "o", "N", "o:", "u")}, True),
        (JAPANESE, {"phones": ("h", "o", "N", "o", "u")}, False),
    ],
)
def test_words_or_phonemes_decide_and_else_slots(hypothesis, reference, right):
    fields = {"text": None, "phones": None, "slots": None} | reference
    utterance = Utterance(Path("a.wav"), speaker=None, line=2, columns={}, **fields)
    assert (
        is_right(hypothesis, utterance, Lexicon("en" if hypothesis is ENGLISH else "ja")) == right
    )
