import threading
import tracemalloc
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from recognizer import Options, Recognizer, StoredScores
from recognizer.audio import RATE
from recognizer.decoding import compiled
from recognizer.decoding.decoder import Decoder
from recognizer.search.frame import FrameSearch
from recognizer.turns import endpointer
from tests.tones import ORDERS, chunks_of, say, tone_model

OTHER = "the weather has been very strange"


@pytest.fixture(scope="module")
def orders():
    return Recognizer(ORDERS, tone_model())


def outcomes(results):
    return [result.best.text if result.best else result.reason for result in results]


def decoded(recognizer, chunks):
    return endpointer.turns_of_tracks(
        recognizer.decoder, [SimpleNamespace(blocks=lambda: chunks, channel=None, seconds=0)]
    )


def streamed(recognizer, chunks):
    stream = recognizer.stream()
    return [result for chunk in chunks for result in stream.feed(chunk)] + stream.finish()


def standing(results):
    return [replace(result, decided=None) for result in {r.turn: r for r in results}.values()]


def stored(results):
    return [result.to_json() for result in results]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("a large latte 1 lock the door", ["a large latte", "lock the door"]),
        ("a large latte 0.3 a small mocha", ["a large latte", "a small mocha"]),
        ("lock the door 2 lock the door", ["lock the door"] * 2),
        ("lock the door 0.3 lock the door", ["lock the door"]),
        ("a 3 large 4 latte 2 with sugar", ["a large latte with sugar"]),
        ("i want a 8 large latte", ["i want a large latte"]),
        ("dial one two 2 five", ["dial one two five"]),
        (
            f"a large latte 2 {OTHER} 2 lock the door",
            ["a large latte", "unknown-speech", "lock the door"],
        ),
        ("don't 0.5 lock the door", ["unknown-speech"]),
        ("lock the door 0.5 never mind", ["cancelled"]),
        ("a small latte 1.5 no 0.2 a large latte", ["a large latte"]),
        ("i want a 6 lock the door", ["incomplete", "lock the door"]),
        ("lock the door 0.8 no wait", ["cancelled"]),
        ("lock the door 4 never mind", ["cancelled"]),
        ("do not 1.2 lock the door", ["unknown-speech"]),
        ("do not 2.5 lock the door", ["unknown-speech"]),
        (f"{OTHER} 1.5 lock the door", ["unknown-speech"]),
        ("a small latte 1.8 sorry 0.2 a large latte 60", ["a large latte"]),
        (
            "i want a small latte with sugar 1.8 sorry i want a large latte",
            ["i want a large latte"],
        ),
        ("a small latte 1.8 actually a large latte", ["a large latte"]),
        ("a small latte 7 sorry 0.2 a large latte", ["a small latte", "correction"]),
        ("dial one two 0.6 no 0.6 dial one five 0.6 two", ["dial one five two"]),
        ("3", ["no-speech"]),
    ],
)
def test_a_recording_and_a_stream_are_divided_alike(orders, script, expected):
    samples = say(script)
    results = list(orders.decode_turns(samples))
    assert outcomes(results) == expected
    assert [result.turn for result in results] == list(range(1, len(results) + 1))
    times = [0, *(time for r in results for time in (r.start, r.end)), len(samples) / RATE]
    assert times == sorted(times)
    assert standing(streamed(orders, [samples])) == [r for r in results if r.reason != "no-speech"]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("a large latte 2 with sugar 2", ["a large latte", "a large latte with sugar"]),
        ("lock the door 1.5 no wait 4", ["lock the door", "cancelled"]),
        ("a small latte 2 sorry 0.2 a large latte 2", ["a small latte", "a large latte"]),
    ],
)
def test_a_live_turn_is_given_again_when_the_speaker_changes_it(orders, script, expected):
    results = streamed(orders, [say(script)])
    assert outcomes(results) == expected and {result.turn for result in results} == {1}


PIECES = [
    *("lock the door", "a large latte", "a large", "latte", "with sugar", "dial one", "two five"),
    *("no", "no wait", "sorry", "never mind", "thank you", "um", "do not", OTHER),
]


@pytest.mark.parametrize("seed", range(36))
def test_what_stands_at_a_streams_end_is_what_the_file_gives(orders, seed):
    """Whatever the chunks, and whether silence follows or not. Some pieces are faint."""
    rng, pieces = np.random.default_rng(seed), []
    orders = orders.with_options(Options(spot=seed % 4 == 3))
    for words in rng.choice(PIECES, rng.choice([2, 3, 4, 7])):
        pause = rng.choice([0.3, 1, 2, 4, 12]) * rng.random()
        pieces.append(say(f"{words} {pause:.2f}", margin=0) * rng.choice([1, 1, 1, 1, 0.1]))
    samples = np.concatenate(pieces)
    samples = rng.normal(samples, rng.choice([0, 0.02])).astype(np.float32)
    whole = [result for result in orders.decode_turns(samples) if result.hypotheses]
    longer = np.pad(samples, (0, rng.integers(20 * RATE)))
    assert [result for result in orders.decode_turns(longer) if result.hypotheses] == whole
    live = streamed(orders, chunks_of(samples, seed))
    assert live == streamed(orders, [samples])
    for results in (live, streamed(orders, chunks_of(longer, seed))):
        assert [result for result in standing(results) if result.hypotheses] == whole


@pytest.mark.parametrize("pause", [0.7, 2])
def test_a_fluent_sentence_takes_one_search_that_is_resumed(orders, monkeypatch, pause):
    samples = say(f"a {pause} large {pause} latte {pause} with sugar 6")
    recognizer = orders.with_options(Options(beam=np.inf))
    stream, frames, advance = recognizer.stream(), Counter(), FrameSearch.advance
    whole = len(
        endpointer.single_turn(recognizer.decoder, recognizer.hear(samples)).frames.emissions
    )

    def counted(search, emissions):
        frames[search] += len(emissions)
        advance(search, emissions)

    monkeypatch.setattr(FrameSearch, "advance", counted)
    assert outcomes(stream.feed(samples))[-1] == "a large latte with sugar"
    assert list(frames.values()) == [whole]


@pytest.fixture
def judged(monkeypatch):
    spans, judge = [], Decoder.judge

    def noted(decoder, turn):
        spans.append((turn.start, turn.end))
        return judge(decoder, turn)

    monkeypatch.setattr(Decoder, "judge", noted)
    return spans


def test_a_speaker_who_keeps_going_on_is_waited_for(orders, judged):
    samples, stream = say("dial " + "one two 2 " * 8 + "4"), orders.stream()
    judged.clear()
    results = stream.feed(samples)
    assert [len(result.best.words) for result in results] == [3, 5, 17] and len(judged) == 3
    assert 2 < results[-1].decided - results[-1].best.words[-1].end < 3
    *_, last = streamed(orders, [say("dial " + "one two 2 " * 4 + "never mind 4")])
    assert last.reason == "cancelled" and last.decided < last.end + 0.5


@pytest.mark.parametrize("frame", ["", "[dial]"])
def test_nothing_is_scored_twice_where_no_other_sentence_can_show(frame):
    stream = Recognizer(f"public <s> = {frame} (one | two | five)+;", tone_model()).stream()
    heard = tone_model().scorer.heard
    heard.clear()
    stream.feed(say("one two five 0.9 " * 4 + "3"))
    assert len(heard) == 4


def test_no_speech_is_judged_twice(orders, judged):
    list(orders.decode_turns(say("lock the 1.2 no 1.2 a large 1.2 do not 1.2 latte 1.2 " * 2)))
    assert len(judged) == len(set(judged)) > 4


@pytest.mark.parametrize(
    "decode", [Recognizer.decode, lambda *each: [*Recognizer.decode_turns(*each)]]
)
def test_threads_judge_their_turns_side_by_side(decode):
    both = threading.Barrier(2, timeout=60)

    def meeting(candidates, _):
        both.wait()
        return candidates

    recognizer = Recognizer(ORDERS, tone_model(), rescorers=[meeting])
    with ThreadPoolExecutor(2) as pool:
        assert all(pool.map(decode, [recognizer] * 2, [say("lock the door")] * 2))


@pytest.mark.parametrize("before", ["lock the door 2 " * 25, "dial one 2 " + "one two 2 " * 25])
def test_a_sentence_is_taken_back_after_a_minute_of_talk(orders, before):
    results = list(orders.decode_turns(say(f"{before} a large latte 2 no wait")))
    assert results[-1].start > 60 and results[-1].reason == "cancelled"
    assert all(result.accepted for result in results[:-1])


@pytest.mark.parametrize(("many", "tag", "count"), [(3, "", 2), (3, "{words}", 1), (200, "", 1)])
def test_only_dictation_is_cut_between_long_sentences(monkeypatch, many, tag, count):
    monkeypatch.setattr(compiled, "_OPEN_WORDS", many)
    recognizer = Recognizer(f"public <s> = ((one | two | five | nine)+) {tag};", tone_model())
    samples = say("one two five nine 1.2 nine five two one 1.2 two five")
    results = list(recognizer.decode_turns(samples))
    assert " ".join(outcomes(results)) == "one two five nine nine five two one two five"
    assert len(results) == count and standing(streamed(recognizer, [samples])) == results


def test_a_question_settles_a_turn_though_more_was_said(orders):
    stream = orders.stream()
    stream.feed(say("a large latte 2 um 1"))
    stream.expect(start="extra")
    assert stream.settled == 1
    *_, answer = stream.feed(say("soy milk 2"))
    assert (answer.turn, answer.best.text) == (2, "soy milk")


def test_a_faint_sentence_is_spotted_after_a_loud_one(orders):
    samples = np.append(say("lock the door 1"), say("open the door 7") / 10)
    results = streamed(orders.with_options(Options(spot=True)), [samples])
    assert outcomes(results) == ["lock the door", "open the door"]
    assert results[-1].decided < results[-1].end + 1


def test_talk_in_the_background_is_a_pause(orders):
    talk = say(f"{OTHER} {OTHER}", margin=0) * np.float32(10 ** (-14 / 20))
    samples = np.concatenate([talk, say("a large latte", margin=0.1), talk, talk, say("1")])
    for results in (orders.decode_turns(samples), standing(streamed(orders, [samples]))):
        assert [result.best.text for result in results if result.best] == ["a large latte"]


def test_a_faint_phrase_that_goes_on_with_the_sentence_belongs_to_it(orders):
    samples = np.append(say("a large latte 1"), say("with sugar") / 10)
    assert outcomes(orders.decode_turns(samples)) == ["a large latte with sugar"]
    assert orders.decode(samples).best.text == "a large latte with sugar"


def test_one_sentence_has_the_phrases_that_a_turn_would(orders):
    samples = np.append(say("a large latte 1"), say(f"{OTHER} 1 {OTHER}") / 10)
    first, *_ = orders.decode_turns(samples)
    assert first.accepted and orders.decode(samples).hypotheses == first.hypotheses


def test_one_sentence_outlasts_any_pause_and_is_never_cut(orders):
    assert orders.decode(say("a large 15 latte 15 with sugar")).best.text.endswith("with sugar")
    assert not orders.decode(say(f"{OTHER} 1 " * 8 + "15 lock the door")).accepted


@pytest.mark.parametrize("weak", range(3))
def test_a_word_of_one_weak_ctc_frame_is_speech(weak):
    recognizer = Recognizer("public <s> = (a | b | c)+;", StoredScores(["<blank>", "|", *"abc"]))
    scores = np.tile([12.0, 0, 0, 0, 0], (150, 1))
    for number in range(3):
        scores[25 + 50 * number] = (3.5 if number == weak else 12) * np.eye(5)[2 + number]
        scores[27 + 50 * number, :2] = 12
    results = [recognizer.decode(scores), *recognizer.decode_turns(scores)]
    assert outcomes(results) == ["a b c"] * 2


def test_a_sentence_keeps_its_words_when_a_louder_one_follows(orders):
    samples = np.append(say("i want a large latte 1.5 with sugar 1") / 8, say("lock the door"))
    expected = ["i want a large latte with sugar", "lock the door"]
    assert outcomes(orders.decode_turns(samples)) == expected


def test_unbroken_talk_is_rejected_a_piece_at_a_time(orders):
    results = streamed(orders, [say(f"{OTHER} " * 40)])
    assert set(outcomes(results)) == {"unknown-speech"}
    assert max(result.end - result.start for result in results) < 25
    assert sum(result.end - result.start for result in results) > 0.99 * results[-1].end


@pytest.mark.parametrize("pause", [0.4, 2])
def test_a_corrected_sentence_is_not_given_up_for_the_next(orders, pause):
    found = outcomes(
        orders.decode_turns(say(f"a small latte 0.5 sorry large {pause} open the door"))
    )
    assert found in (["a large latte", "open the door"], ["unknown-speech"])


def long_script(seed):
    rng = np.random.default_rng(seed)
    meant = {
        "i want a large cappuccino with almond milk": "i want a large cappuccino with almond milk",
        "a small 0.2 no 0.2 large 1 mocha please": "a large mocha",
        "open 0.7 the door": "open the door",
    }
    said = rng.choice(list(meant), 30)
    return " ".join(f"{each} {rng.uniform(1, 4):.2f}" for each in said), [meant[s] for s in said]


@pytest.mark.parametrize(("seed", "level", "noise"), [(0, 1, 1e-4), (1, 1e-3, 0), (2, 1, 0.03)])
def test_any_chunking_of_a_long_recording_gives_the_same_results(orders, seed, level, noise):
    script, expected = long_script(seed)
    samples = say(script, margin=0, noise=noise) * np.float32(level)
    whole = list(decoded(orders, [samples]))
    assert len(samples) > 120 * RATE and outcomes(whole) == expected
    assert stored(decoded(orders, chunks_of(samples, seed))) == stored(whole)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("spot", [False, True])
def test_any_chunking_of_a_short_recording_gives_the_same_results(orders, seed, spot):
    rng, recognizer = np.random.default_rng(seed), orders.with_options(Options(spot=spot))
    pieces = rng.choice(["lock the door", "a large", "latte", "no", "0.3", "1.5", OTHER], 5)
    samples = say(" ".join(pieces), noise=rng.choice([0, 0.1]))[rng.integers(9000) :]
    whole = stored(decoded(recognizer, [samples]))
    assert stored(decoded(recognizer, chunks_of(samples, seed))) == whole
    assert stored(recognizer.decode_turns(samples)) == whole
    assert stored(recognizer.decode_turns(recognizer.hear(samples))) == whole


@pytest.mark.parametrize("script", ["i want a large cappuccino 1.5", f"{OTHER} 0.5"])
def test_turns_are_given_out_on_the_way_in_flat_memory(orders, script, monkeypatch):
    for limit in ("WINDOW", "_UNSETTLED", "LONGEST_TURN"):  # so that a short recording will do
        monkeypatch.setattr(endpointer, limit, getattr(endpointer, limit) / 3)
    chunk, held, results = np.tile(say(script, margin=0), 3), [], []

    def chunks():
        for _ in range(9):
            held.append((tracemalloc.get_traced_memory()[0], len(results)))
            yield chunk

    tracemalloc.start()
    try:
        results.extend(result.end for result in decoded(orders, chunks()))
    finally:
        tracemalloc.stop()
    sizes, given = zip(*held, strict=True)
    assert 0 < given[4] < given[-1]
    assert max(sizes[5:]) < 1.5 * max(sizes[:5])


def test_pauses_are_not_scored(orders):
    heard = tone_model().scorer.heard
    heard.clear()
    assert orders.decode(say("5 lock 4 the door 5")).best.text == "lock the door"
    assert len(heard) == 2 and sum(heard) < 2 * RATE


def test_spotting_finds_the_sentences_in_running_talk(orders):
    spotter = orders.with_options(Options(spot=True))
    found = list(spotter.decode_turns(say(f"{OTHER} a large latte {OTHER} lock the door {OTHER}")))
    assert outcomes(found) == ["a large latte", "lock the door"]
    assert found[0].best.words[0].start == pytest.approx(len(say(OTHER)) / RATE - 0.3, abs=0.02)
    assert list(spotter.decode_turns(say(f"{OTHER} a large {OTHER}"))) == []


def test_spotting_finds_each_sentence_of_a_long_recording_once(orders):
    samples = say(f"{OTHER} 0.5 {OTHER} open the door " * 20)
    found = orders.with_options(Options(spot=True)).decode_turns(samples)
    assert outcomes(found) == ["open the door"] * 20
