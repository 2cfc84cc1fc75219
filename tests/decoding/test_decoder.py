import functools
import itertools
import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from recognizer.decoding import searching
from recognizer.grammar import Pause, trim
from recognizer.options import PAPER, Options
from tests.references import (
    PAUSE,
    decoder_of,
    grammar_of,
    heard,
    plant,
    random_grammar,
    sentences,
    symbols_of,
    toy_model,
)

OPEN = Options(
    repairs=False,
    pause_cost=0.5,
    beam=math.inf,
    most_tokens=10**9,
    global_beam=10**9,
    local_beam=10**9,
)
MODEL = toy_model("xyz")
LEXICON = {"a": [("x",), ("z", "z")], "b": [("y",)], "c": [("z", "x")]}
both_searches = pytest.mark.parametrize("search", ["frame", "phoneme"])


def decode(grammar, emissions, lexicon=LEXICON, model=MODEL, options=OPEN, **changes):
    return (
        decoder_of(grammar, lexicon, model, replace(options, **changes))
        .decode(heard(model, emissions))
        .hypotheses
    )


def plain_scorer(emissions, gap_cost):
    """Return what gives a terminal string's best score, by trying every division of the frames."""
    frames = len(emissions)

    def hold(scores, column, stay=0.0, leave=0.0):
        return [
            max(
                (
                    scores[start] + emissions[start:end, column].sum() + (end - start - 1) * stay
                    for start in range(end)
                ),
                default=-math.inf,
            )
            + leave
            for end in range(frames + 1)
        ]

    def say(scores, pronunciation):
        for phoneme in pronunciation:
            columns, moves = MODEL.topologies[phoneme]
            for state, column in enumerate(columns, 1):
                scores = hold(scores, column, *np.log(moves[state, state : state + 2]))
        return scores

    @functools.cache
    def after(terminals):
        if not terminals:
            return [0.0] + [-math.inf] * frames
        scores, cost = after(terminals[:-1]), gap_cost if terminals[:-1] else 0
        scores = np.maximum(scores, np.array(hold(scores, -1)) - cost)
        variants = [say(scores, v) for v in LEXICON.get(terminals[-1], ())] or [hold(scores, -1)]
        return np.max(variants, axis=0)

    return lambda terminals: max(after(terminals)[-1], hold(after(terminals), -1)[-1])


@pytest.mark.parametrize("seed", range(60))
def test_open_beams_give_the_list_that_enumeration_gives(seed):
    grammar = random_grammar(seed, pauses=seed % 2)
    frames, strict = 6 if seed % 2 else 9, seed % 4 == 1
    scores = np.random.default_rng(seed).normal(scale=2, size=(frames, 7)).astype(np.float32)
    emissions = MODEL.emissions(scores)
    gap_cost = OPEN.pause_cost
    if Pause() in symbols_of(trim(grammar)):
        gap_cost = math.inf if strict else OPEN.stray_pause_cost
    best, plain_score = {}, plain_scorer(emissions, gap_cost)
    for terminals, weight in sentences(grammar, frames if seed % 2 else frames // 2).items():
        words = [terminal for terminal in terminals if terminal != PAUSE]
        if len(words) + len(terminals) <= frames:
            score = weight + plain_score(terminals)
            best[" ".join(words)] = max(score, best.get(" ".join(words), -math.inf))
    expected = sorted((item for item in best.items() if item[1] > -math.inf), key=lambda i: -i[1])
    for search in ("frame", "phoneme"):
        found = decode(grammar, scores, search=search, strict_pauses=strict, n_best=6)
        assert [h.text for h in found] == [text for text, _ in expected[:6]]
        assert [h.score for h in found] == pytest.approx([s for _, s in expected[:6]], abs=1e-3)
        assert all(h.tree.words() == h.text.split() for h in found)


@both_searches
@pytest.mark.parametrize("rule", ["a <pause> b", "a b"])
@pytest.mark.parametrize(("frames", "passes"), [(1, True), (150, True), (151, False)])
def test_strict_pauses_last_1_to_150_frames(search, rule, frames, passes):
    stretches = [(PAUSE, 200), ("x", 4), (PAUSE, frames), ("y", 4), (PAUSE, 300)]
    emissions = plant(MODEL, *stretches, miss=-1000)
    found = decode(grammar_of(S=rule), emissions, search=search, strict_pauses=True)
    assert (found[0].scores.acoustic > -100) == passes
    (pause,) = found[0].pauses
    assert pause.end - pause.start == pytest.approx(0.009 * min(frames, 150))


@both_searches
def test_by_default_a_long_or_stray_pause_forces_no_words(search):
    emissions = plant(MODEL, ("x", 4), (PAUSE, 400), ("y", 4), (PAUSE, 30), ("x", 4))
    grammar = grammar_of(S="a <pause> b a | a <pause> c <pause> c <pause> b <pause> a")
    best = decode(grammar, emissions, options=Options(), search=search)[0]
    assert best.notation() == "a-P-b-P-a"
    assert (best.pauses[0].start, best.pauses[0].end) == (0.036, 3.636)
    assert best.scores.pause == -Options().stray_pause_cost


@both_searches
def test_sentences_that_sound_alike_are_one_entry(search):
    model = toy_model(["o", "o:", "k"])
    lexicon = {"wo": [("o",)], "oh": [("o:",)], "ou": [("o:",)], "ko": [("k", "o")]}
    emissions = np.maximum(plant(model, ("o:", 8)), plant(model, ("o", 8)) - 0.1)
    found = decode(grammar_of(S="oh | ou | wo wo | ko"), emissions, lexicon, model, search=search)
    assert [(h.text, h.also) for h in found] == [("oh", ("ou", "wo wo")), ("ko", ())]


def test_many_homophones_and_variants_do_not_swamp_the_list():
    lexicon = {"a": [("x",), ("z",)], "aa": [("x",)], "aaa": [("x",)], "b": [("y",)]}
    emissions = plant(MODEL, *[("x", 3), ("y", 3)] * 20, miss=-3)
    found = decode(grammar_of(S="S W | W", W="a | aa | aaa | b"), emissions, lexicon, beam=30)
    assert found[0].phones == ("x", "y") * 20
    assert len({h.phones for h in found}) == len({h.text for h in found}) == 5


def test_a_filler_is_part_of_a_pause_unless_the_preset_is_the_papers():
    model = toy_model(["AH", "M", "G", "OW"], language="en")
    lexicon, grammar = (
        {"go": [("G", "OW")], "mow": [("M", "OW")]},
        grammar_of(S="go go | go mow go"),
    )
    go = [("G", 4), ("OW", 4)]
    emissions = plant(model, *go, (PAUSE, 9), ("AH", 9), ("M", 9), (PAUSE, 9), *go)
    best = decode(grammar, emissions, lexicon, model, Options())[0]
    assert (best.notation(), best.phones) == ("go-P-go", ("G", "OW", "G", "OW"))
    assert best.scores.pause == -Options().filler_cost - Options().pause_cost
    assert decode(grammar, emissions, lexicon, model, PAPER)[0].score < best.score - 400


def test_a_narrow_beam_widens_until_the_list_is_full():
    found = decode(grammar_of(S="a | b | c"), plant(MODEL, ("x", 6), miss=-5), beam=4)
    assert [h.text for h in found] == ["a", "c", "b"]


@pytest.mark.parametrize("text", ["a b a b", "b b c a", "c c c c c c c"])
def test_a_long_text_gets_its_score_through_ever_wider_beams(text, monkeypatch):
    decoder = decoder_of(grammar_of(S="W | W S", W="a | b | c"), LEXICON, MODEL, Options(beam=1))
    hearing = heard(MODEL, plant(MODEL, *[("x", 6), ("y", 6)] * 2))
    without_a_beam = decoder.score_parts(decoder.turn(hearing), text.split())
    monkeypatch.setattr(searching, "_MOST_WITHOUT_BEAM", 0)
    assert decoder.score_parts(decoder.turn(hearing), text.split()) == without_a_beam
    assert (without_a_beam is None) == text.startswith("c")


@both_searches
def test_a_recording_shorter_than_every_sentence_has_no_hypothesis(search):
    assert decode(grammar_of(S="c c"), plant(MODEL, ("z", 3)), search=search) == ()


@both_searches
def test_results_depend_neither_on_order_nor_on_threads(search):
    grammar = grammar_of(S="a S b | S S | c | a")
    rng = np.random.default_rng(0)
    batch = [heard(MODEL, rng.integers(-2, 1, (30, 7)).astype(np.float32)) for _ in range(8)]
    options = Options(search=search, beam=8, global_beam=20)

    def lists(results):
        return [result.to_json() for result in results]

    alone = lists(decoder_of(grammar, LEXICON, MODEL, options).decode(scores) for scores in batch)
    assert (
        lists(map(decoder_of(grammar, LEXICON, MODEL, options).decode, batch[::-1]))[::-1] == alone
    )
    with ThreadPoolExecutor(4) as pool:
        assert lists(pool.map(decoder_of(grammar, LEXICON, MODEL, options).decode, batch)) == alone


def test_the_frame_search_makes_room_for_more_tokens():
    lexicon = {"".join(p): [p] for p in itertools.product("xyz", repeat=9)}
    emissions = plant(MODEL, *[(phoneme, 2) for phoneme in "xyzzyxzxy"])
    found = decode(grammar_of(S="|".join(lexicon)), emissions, lexicon, n_best=1)
    assert found[0].text == "xyzzyxzxy"
