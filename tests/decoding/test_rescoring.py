import json
import math

import numpy as np
import pytest

from recognizer import Recognizer
from recognizer.errors import RecognizerError
from recognizer.options import Options, Weights
from recognizer.results import Result
from tests.references import decoder_of, grammar_of, heard, plant, toy_model
from tests.tones import ORDERS, say, tone_model

MODEL = toy_model("xyz")
LEXICON = {"a": [("x",)], "b": [("y",)], "bee": [("y",)], "c": [("z",)]}
WORDS = grammar_of(S="W W W", W="a | b | c")
ABA = plant(MODEL, ("x", 4), ("y", 4), ("x", 4), miss=-1.0)


def decode(grammar, rescorer, n_best=5):
    rescorers = [rescorer] if rescorer else []
    return decoder_of(grammar, LEXICON, MODEL, Options(n_best), *rescorers).decode(
        heard(MODEL, ABA)
    )


def favouring(text, amount=50.0):
    def rescorer(candidates, hearing):
        for candidate in candidates:
            yield candidate.rescored(amount * (" ".join(w.word for w in candidate.words) == text))

    return rescorer


def test_a_sentence_from_beyond_the_list_can_win_and_its_share_is_kept_apart():
    tenth = decode(WORDS, None, 10).hypotheses[-1]
    best, *others = decode(WORDS, favouring(tenth.text)).hypotheses
    assert (best.text, best.scores.rescoring, len(others)) == (tenth.text, 50, 4)
    assert best.score == pytest.approx(tenth.score + 50)
    assert best.scores.acoustic == tenth.scores.acoustic


def test_a_rescorer_says_which_spelling_of_one_sound_leads():
    grammar = grammar_of(S="a b a | a bee a")
    for first, other in (("a b a", "a bee a"), ("a bee a", "a b a")):
        [only] = decode(grammar, favouring(first)).hypotheses
        assert (only.text, only.also) == (first, (other,))


def test_the_list_is_filled_up_after_refusals():
    def only_c_last(candidates, hearing):
        return [candidate for candidate in candidates if candidate.words[-1].word == "c"]

    everything = [h.score for h in decode(WORDS, None, 27).hypotheses if h.text.endswith("c")]
    assert [h.score for h in decode(WORDS, only_c_last).hypotheses] == pytest.approx(everything[:5])


def test_refusing_all_of_an_endless_grammar_ends_in_rejection():
    result = decode(grammar_of(S="S W | W", W="a | b | c"), lambda *_: [])
    assert (result.accepted, result.hypotheses) == (False, ())


@pytest.mark.parametrize("rules", ["W W | W W W", "W <pause> W | W W | S <pause> c"])
def test_a_given_text_scores_as_it_does_in_the_list(rules):
    grammar = grammar_of(S=rules, W="a | b")
    hearing = heard(MODEL, np.random.default_rng(0).normal(size=(20, 7)).astype(np.float32))
    options = Options(8, beam=math.inf, repairs=False)
    decoder = decoder_of(grammar, LEXICON, MODEL, options, favouring("a b"))
    listed = decoder.decode(hearing).hypotheses
    scores = [decoder.score_parts(decoder.turn(hearing), h.text.split()).total for h in listed]
    assert scores == pytest.approx([h.score for h in listed])
    assert decoder.score_parts(decoder.turn(hearing), ["c"]) is None


def test_a_text_is_scored_though_pauses_nest_without_end():
    grammar = grammar_of(S="<pause> S b | a")
    hearing = heard(MODEL, np.random.default_rng(0).normal(size=(20, 7)).astype(np.float32))
    decoder = decoder_of(grammar, LEXICON, MODEL, Options(3, repairs=False, beam=math.inf))
    listed = decoder.decode(hearing).hypotheses
    assert decoder.score_parts(
        decoder.turn(hearing), listed[2].text.split()
    ).total == pytest.approx(listed[2].score)


def test_a_stored_result_reads_back():
    stored = json.loads(json.dumps(decode(WORDS, favouring("a b c")).to_json()))
    assert Result.from_json(stored).to_json() == stored


def test_weights_read_back(tmp_path):
    Weights(pauses=0.5).save(tmp_path / "w.json")
    assert Weights.load(tmp_path / "w.json") == Weights(pauses=0.5)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("pauses: 1", "not JSON"),
        ("[1]", "not weights"),
        ('{"format": 2}', "format 2 needs a later release"),
        ('{"format": 1, "weights": {"pause": 1}}', "no weight 'pause'"),
        ('{"format": 1, "weights": {"pauses": -1}}', "from 0 to"),
        ('{"format": 1, "weights": {"pauses": NaN}}', "from 0 to"),
        ('{"format": 1, "weights": {"pauses": "1"}}', "Expected `float`, got `str`"),
    ],
)
def test_bad_weights_are_named(tmp_path, text, cause):
    (tmp_path / "w.json").write_text(text)
    with pytest.raises(RecognizerError, match=rf"w\.json.*{cause}"):
        Weights.load(tmp_path / "w.json")


def test_a_recognizer_takes_a_users_own_scorer_and_rescorer():
    seen = []

    def no_large(candidates, hearing):
        seen.append((hearing.first, hearing.samples))
        return [each for each in candidates if "large" not in (w.word for w in each.words)]

    samples, options = say("a large latte"), Options(reject=False)
    assert Recognizer(ORDERS, tone_model()).decode(samples).best.text == "a large latte"
    rescorers = [no_large, favouring("i want a small latte", 500)]
    best = (
        Recognizer(ORDERS, tone_model(), options=options, rescorers=rescorers).decode(samples).best
    )
    assert (best.text, best.scores.rescoring) == ("i want a small latte", 500)
    first, own = seen[0]
    assert len(own) > 0.8 * len(samples)
    assert own == pytest.approx(samples[first:][: len(own)], abs=1e-4)
