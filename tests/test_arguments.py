import json
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import recognizer as api
from recognizer import Options, Recognizer, RecognizerError, TextParser, load_grammar
from recognizer.cli import app
from recognizer.errors import ScriptError

SAMPLES = Path(__file__).parents[1] / "samples"
COFFEE = SAMPLES / "coffee.flac"
CAFE = """
public <order> = can i have a large <drinks> {drink} with oat milk please;
public <call> = call <names>;
<drinks> = latte; <names> = ann;
"""
FAILING = CAFE.replace("{drink}", "{out = rules.none.x}")


@pytest.fixture(scope="module")
def cafe():
    return Recognizer(CAFE, "en-gmm")


CALLS = {
    "no rule <2>": lambda r: r.decode(COFFEE, start=["order", 2]),
    "a list or a dict": lambda r: r.decode(COFFEE, words={"drinks": None}),
    "no rule <7>": lambda r: r.decode(COFFEE, words={7: ["tea"]}),
    "matches nothing": lambda r: r.decode(COFFEE, start="call", words={"names": []}),
    "n_best": lambda _: Options(n_best="3"),
    "whole number": lambda _: Options(most_tokens=2.5),
    "fillers": lambda _: Options(fillers="no"),
    "rate": lambda r: r.decode(np.zeros(800), "16000"),
    "channel": lambda r: r.decode(COFFEE, channel="left"),
    "audio|samples": lambda r: r.decode(None),
}
MISTYPED = [
    lambda _: Recognizer(None),
    lambda _: Recognizer(CAFE, 3),
    lambda _: Recognizer(CAFE, "en-gmm", lexicon=[None]),
    lambda _: Recognizer(CAFE, "en-gmm", rescorers=["lm"]).decode(COFFEE),
    lambda r: r.decode(COFFEE, options={"n_best": 2}),
    lambda r: r.decode(COFFEE, options=Options(weights={"pauses": 1})),
    lambda r: r.decode(COFFEE, words=["latte"]),
    lambda r: r.align(COFFEE, None),
    lambda r: r.parse(["call", "ann"]),
    lambda _: api.align(COFFEE, b"latte"),
    lambda _: TextParser("en/numbers"),
    lambda _: load_grammar(None),
]


@pytest.mark.parametrize("named", CALLS)
def test_a_bad_argument_is_named(cafe, named):
    with pytest.raises(RecognizerError, match=named):
        CALLS[named](cafe)


@pytest.mark.parametrize("call", MISTYPED)
def test_an_argument_of_the_wrong_type_gives_no_result(cafe, call):
    with pytest.raises((TypeError, AttributeError)):
        call(cafe)


def test_numpys_numbers_are_numbers():
    assert Options(n_best=np.int64(2), beam=np.float32(9), threshold=0).n_best == 2


def test_lists_for_one_call_may_have_values_or_be_empty(cafe):
    for value in 1, True, {"id": [7]}:
        words = {"drinks": {"Latte": value, "tea": 0}, "names": []}
        best = cafe.decode(COFFEE, start=["call", "order"], words=words).best
        assert (best.intent, repr(best.slots)) == ("order", repr({"drink": value}))
        assert [(span.value, span.text) for span in best.spans] == [(value, "Latte")]
    assert not cafe.decode(COFFEE, words={"drinks": {}}).accepted


def test_a_failing_script_is_reported_and_ends_no_batch(tmp_path):
    with pytest.raises(ScriptError, match="<string>:2:"):
        Recognizer(FAILING, "en-gmm").decode(COFFEE)
    grammar = tmp_path / "cafe.gram"
    grammar.write_text(FAILING)
    arguments = ["decode", "-g", grammar, "-m", "en-gmm", "--json", COFFEE, COFFEE]
    run = CliRunner().invoke(app, list(map(str, arguments)))
    errors = [json.loads(line)["hypotheses"][0]["error"] for line in run.stdout.splitlines()]
    assert (run.exit_code, len(errors), run.stderr.count("cafe.gram:2:")) == (2, 2, 2)
