"""When a stream gives its turns, and when it gives them again."""

import gc
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
import soxr

from recognizer import Options, Recognizer, RecognizerError, Result
from recognizer.audio import RATE, read_audio
from recognizer.options import NO_PROSODY
from recognizer.prosody import boundaries
from recognizer.prosody.boundaries import chance_of_final
from recognizer.prosody.contour import Contour
from recognizer.results import Reason
from tests.live_audio import GRAMMAR, SAMPLES, SLOTS, TEXT, raw, said, spliced

DRINK = "can i have a large latte"


@pytest.fixture(scope="module")
def coffee():
    return Recognizer(GRAMMAR, "en-gmm")


def turns(recognizer, samples, size=1600, rate=RATE):
    stream = recognizer.stream(rate)
    chunks = (samples[at : at + size] for at in range(0, len(samples), size))
    return [result for chunk in chunks for result in stream.feed(chunk)] + stream.finish()


def wait(result):
    return result.decided - result.best.words[-1].end


def test_a_sentence_that_cannot_go_on_closes_soon(coffee):
    results = turns(coffee, spliced(1, said(), 1.2, said(), 3))
    assert [result.best.slots for result in results] == [SLOTS, SLOTS]
    assert all(0.3 < wait(result) < 0.6 for result in results)
    assert results[0].end <= results[1].start
    assert Result.from_json(results[1].to_json()).decided == results[1].decided


@pytest.mark.parametrize("rate", [RATE, 44100])
def test_no_result_depends_on_the_chunks(coffee, rate):
    samples = soxr.resample(spliced(1, said(DRINK), 2.5, said(), 0.1), RATE, rate)
    whole, *others = (turns(coffee, samples, size, rate) for size in (len(samples), 4001, 97))
    assert [result.best.text for result in whole] == [DRINK, TEXT]
    assert all([r.to_json() for r in each] == [r.to_json() for r in whole] for each in others)


@pytest.mark.parametrize("lead", [1, 70])
def test_an_unfinished_sentence_is_waited_for(coffee, lead):
    samples = spliced(lead, said("can i have a large"), 2.2, said("latte with oat milk please"), 1)
    assert [result.best.text for result in turns(coffee, samples)] == [TEXT]


def test_an_abandoned_sentence_is_closed_after_some_seconds(coffee):
    (result,) = turns(coffee, spliced(1, said("can i have a large"), 6))
    assert 2.5 < result.decided - result.end < 3.5


@pytest.mark.parametrize(("chance", "texts"), [(0.0, [TEXT]), (1.0, [DRINK, TEXT])])
def test_the_boundary_decides_whether_a_sentence_is_given_early(coffee, monkeypatch, chance, texts):
    monkeypatch.setattr(boundaries, "chance_of_final", lambda *_: chance)
    results = turns(coffee, spliced(1, said(DRINK), 1.5, said("with oat milk please"), 4))
    assert [(result.turn, result.best.text) for result in results] == [(1, each) for each in texts]


def test_a_turn_is_settled_after_five_seconds(coffee):
    stream = coffee.stream()
    assert len(stream.feed(spliced(1, said(), 4.5))) == 1 and stream.settled == 0
    assert stream.feed(spliced(1.5)) == [] and stream.settled == 1


def test_a_short_pause_after_a_possible_end_is_no_end():
    (result,) = turns(Recognizer(GRAMMAR), spliced(read_audio(SAMPLES / "coffee.flac"), 1))
    assert result.best.text == TEXT


def test_without_prosody_the_wait_is_fixed(coffee):
    (result,) = turns(coffee.with_options(Options(**NO_PROSODY)), spliced(1, said(DRINK), 3))
    assert wait(result) == pytest.approx(1, abs=0.1)


def test_the_last_word_sounds_more_final_than_an_inner_one(coffee):
    samples = spliced(0.3, said(), 0.3)
    contour, words = Contour.of(samples), coffee.decode(samples).best.words
    assert chance_of_final(contour, words, "en") > 0.5 > chance_of_final(contour, words[:5], "en")


def test_the_next_sentence_ends_the_wait(coffee, monkeypatch):
    monkeypatch.setattr(boundaries, "chance_of_final", lambda *_: 0.0)
    first, second = turns(coffee, spliced(1, said(DRINK), 1.2, said(), 1))
    assert (first.best.text, second.best.text) == (DRINK, TEXT)
    assert first.decided < second.best.words[-1].start


def test_a_late_correction_is_no_new_order(tmp_path):
    asides = tmp_path / "asides.rules"
    asides.write_text("(<opening> <--> (large))\n(<editing> <--> (large))\n(:start <opening>)")
    recognizer = Recognizer(GRAMMAR, "en-gmm", options=Options(asides=str(asides)))
    correction = said("large"), 0.2, said()
    results = turns(recognizer, spliced(1, said(), 6, *correction, 12, *correction, 1))
    assert [result.reason for result in results] == [None, Reason.CORRECTION, None]


def test_partial_words_grow_and_are_cleared(coffee):
    stream, seen = coffee.stream(), []
    for chunk in np.array_split(spliced(1, said(), 1), 50):
        stream.feed(chunk)
        seen.append(stream.partial)
    assert seen[0] == seen[-1] == ""
    assert any(words.startswith("can i have") and "milk" not in words for words in seen)
    assert any(words.startswith(f"{DRINK} with oat") for words in seen)


def test_the_grammar_changes_between_turns(coffee):
    stream = coffee.stream()
    stream.expect(start="drink", words={"drink": ["latte", "green tea"]})
    (first,) = stream.feed(spliced(1, said("latte"), 2))
    stream.expect()
    (second,) = stream.feed(spliced(said(), 1))
    assert (first.best.text, second.best.text) == ("latte", TEXT)


def test_the_answer_to_a_question_is_a_new_turn():
    stream = Recognizer("public <s> = latte+;", "en-gmm").stream()
    (first,) = stream.feed(spliced(1, said("latte"), 2.5))
    stream.expect()
    (second,) = stream.feed(spliced(said("latte"), 2.5))
    assert [(each.turn, each.best.text) for each in (first, second)] == [(1, "latte"), (2, "latte")]


def test_spotting_gives_only_sentences(coffee):
    samples = spliced(1, said("oat milk"), said("large"), said(), 3, said("oat milk"), 3)
    results = turns(coffee.with_options(replace(coffee.options, spot=True)), samples)
    assert [result.best.slots for result in results] == [SLOTS]


@pytest.mark.parametrize("words", ["oat milk", "large", "with"])
def test_a_few_words_that_fit_no_sentence_get_a_result(words):
    (result,) = turns(Recognizer(GRAMMAR), spliced(1, said(words), 4))
    assert not result.accepted and result.reason is not Reason.NO_SPEECH


def test_silence_gives_no_turn(coffee):
    assert turns(coffee, spliced(5)) == turns(coffee, np.zeros(RATE)) == turns(coffee, []) == []


def test_memory_is_flat(coffee):
    stream, scene, sizes = coffee.stream(), spliced(1, said(), 4), []
    stream.feed(scene)
    tracemalloc.start()
    for _ in range(2):
        assert sum(len(stream.feed(scene)) for _ in range(5)) == 5
        gc.collect()
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[1] - sizes[0] < scene.nbytes / 4


def test_raw_bytes_are_heard_as_their_samples_are(coffee):
    pcm = raw(spliced(1, said(), 1))
    (result,) = turns(coffee, memoryview(pcm), size=3201)
    assert result.best.slots == SLOTS
    assert [result] == turns(coffee, np.frombuffer(pcm, "<i2"))


def test_misuse_is_refused(coffee):
    stream = coffee.stream()
    with pytest.raises(RecognizerError, match="must be numbers"):
        stream.feed("order.wav")
    with pytest.raises(RecognizerError, match="acoustic model"):
        stream.use(Recognizer("ja/yesno", "ja-gmm").decoder)
    stream.finish()
    with pytest.raises(RecognizerError, match="finished"):
        stream.feed(np.zeros(10))
