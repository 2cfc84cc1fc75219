"""`<TEXT>`, typed and on the synthetic samples."""

import json

import numpy as np
import pytest

from recognizer import Options, Recognizer, RecognizerError, TextParser, align, load_grammar
from recognizer.audio import RATE, read_audio
from recognizer.grammar.writing import write_grammar
from recognizer.results import Reason
from recognizer.server import Service
from tests.live_audio import GRAMMAR, SAMPLES, TEXT, said, spliced

INSIDE = "public <order> = can i have a <TEXT> {drink} with (oat | soy) {milk} milk [please];"
AT_END = "public <order> = can i have <TEXT> {wish};"
XML = """<grammar xmlns="http://www.w3.org/2001/06/grammar" version="1.0" xml:lang="en" root="r">
<rule id="r">note <ruleref special="TEXT"/></rule></grammar>"""


@pytest.fixture(scope="module")
def inside():
    return Recognizer(INSIDE)


@pytest.fixture(scope="module")
def at_end():
    return Recognizer(AT_END)


@pytest.mark.parametrize(
    "rules",
    [
        "public <r> = note <TEXT>;",
        "(<r> <--> (note <TEXT>))",
        "#ABNF 1.0;\nlanguage en; root $r; $r = note $TEXT;",
        XML,
    ],
)
@pytest.mark.parametrize("notation", ["rules", "jsgf"])
def test_every_notation_has_one_or_more_words(rules, notation):
    for grammar in (own := load_grammar(rules)), load_grammar(write_grammar(own, notation)):
        parse = TextParser(grammar).parse
        assert parse("note, Call Zebedee").tree.words() == ["note", "Call", "Zebedee"]
        assert parse("note").reason is Reason.INCOMPLETE


def test_a_rule_of_that_name_comes_first():
    grammar = load_grammar("public <r> = note <TEXT>; <TEXT> = this;")
    assert not TextParser(grammar).parse("note that").accepted
    assert "<TEXT> = this;" in write_grammar(grammar, "jsgf")


def test_typed_words_of_the_grammar_are_no_free_text():
    rules = "public <a> = play <TEXT> {title} [in the hall {room}]; public <b> = play the news;"
    parse = TextParser(load_grammar(rules)).parse
    assert parse("play the news").intent == "b"
    assert parse("play the blues in the hall").slots == {"title": "the blues", "room": "hall"}


def test_the_slot_has_its_words_with_times_and_a_confidence(inside):
    best = inside.decode(SAMPLES / "coffee.flac").best
    known = Recognizer(GRAMMAR).decode(SAMPLES / "coffee.flac").best
    assert (best.text, best.slots) == (TEXT, {"drink": "large latte", "milk": "oat"})
    assert [w.start for w in best.words] == pytest.approx([w.start for w in known.words], abs=0.03)
    assert (best.spans[0].start, best.spans[0].end) == (best.words[4].start, best.words[5].end)
    assert 0.5 < best.spans[0].confidence <= 1


def test_a_result_can_be_written_as_json(inside):
    stored = json.loads(json.dumps(inside.decode(SAMPLES / "coffee.flac").to_json()))
    assert stored["hypotheses"][0]["slots"]["drink"] == "large latte"


def test_a_known_text_scores_as_it_does_in_the_list(inside):
    best = inside.decode(SAMPLES / "coffee.flac").best
    assert inside.score_text(SAMPLES / "coffee.flac", TEXT) == pytest.approx(best.score, abs=1)
    assert inside.score_text(SAMPLES / "coffee.flac", TEXT.replace("latte", "tea")) < best.score


def test_the_words_round_the_slot_are_judged_as_ever(inside):
    result = inside.decode(SAMPLES / "near-miss.flac")
    assert (result.reason, result.doubt.heard) == (Reason.DOUBTFUL_WORD, "rice")


def test_a_short_word_before_the_slot_is_not_heard_into_other_talk():
    recognizer = Recognizer("public <a> = (is | add | call | find | note) <TEXT> {rest};")
    parts = "can i have a large latte", "i have a large latte", "a large latte", "with oat milk"
    assert not any(recognizer.decode(spliced(0.5, said(each), 0.5)).best for each in parts)


def test_a_spoken_sentence_of_the_grammar_wins():
    both = Recognizer(f"{AT_END} public <own> = can i have a large latte;")
    assert both.decode(spliced(0.5, said("can i have a large latte"), 0.5)).best.intent == "own"
    assert both.decode(SAMPLES / "near-miss.flac").best.slots == {
        "wish": "a large latte with rice milk"
    }


@pytest.mark.parametrize("noise", [0, 0.01])
def test_silence_in_the_slot_gives_no_words(inside, at_end, noise):
    gap = np.random.default_rng(0).normal(0, noise, RATE)
    assert not inside.decode(spliced(0.5, said("can i have a"), gap, said("with oat milk"))).best
    assert not at_end.decode(spliced(0.5, said("can i have"), gap)).best


def test_a_text_that_breaks_off_is_unfinished(at_end):
    result = at_end.decode(spliced(0.5, said("can i have a large latte with"), 0.5))
    assert result.reason is Reason.INCOMPLETE


def test_a_repair_and_a_closing_are_no_part_of_the_text(at_end):
    best = at_end.decode(SAMPLES / "repair.flac").best
    assert (best.slots, best.skipped[0].kind) == ({"wish": "a large latte"}, "repair")
    assert at_end.decode(SAMPLES / "coffee.flac").best.slots["wish"].endswith("oat milk")


def corrected(recognizer, text, correction):
    """Say a text, the "sorry" of the sample with a repair, and a correction."""
    samples = read_audio(SAMPLES / "repair.flac")
    sorry = align(samples, "can i have a small sorry a large latte", "en-gmm").words[5]
    term = samples[round(sorry.start * RATE) : round(sorry.end * RATE)]
    return recognizer.decode(spliced(0.5, said(text), 0.3, term, 0.3, said(correction), 0.5))


def test_a_correction_that_begins_as_a_texts_end_does_replaces_that_end(at_end):
    best = corrected(at_end, "can i have a large latte with oat milk", "with oat milk").best
    assert best.slots == {"wish": "a large latte with oat milk"}


@pytest.mark.parametrize(
    ("text", "correction"),
    [("a large latte with oat milk", "oat"), ("a large latte", "with oat milk")],
)
def test_a_correction_that_may_be_of_a_part_of_a_text_is_a_doubt(at_end, text, correction):
    result = corrected(at_end, f"can i have {text}", correction)
    part, whole = (each.slots["wish"] for each in result.hypotheses[:2])
    assert not result.accepted
    assert part == f"a large latte {'with ' * (correction == 'oat')}{whole}"


@pytest.mark.parametrize("pause", [0, 0.2])
def test_other_words_before_a_sentence_are_not_given_up_as_free_text(pause):
    both = Recognizer("public <a> = <TEXT> in five minutes; public <b> = a large latte;")
    assert both.decode(spliced(0.5, said("a large latte"), 0.5)).best
    assert not both.decode(spliced(0.5, said("can i have"), pause, said("a large latte"), 0.5)).best


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("i hate, a large latte", None),
        ("i hate, no, a large latte", "a large latte"),
        ("play the blues, play", None),
        ("play loud the blues, play it", "play it"),
    ],
)
def test_typed_free_text_is_given_up_only_by_a_term_or_a_restart(text, meant):
    rules = "public <a> = [play loud] <TEXT> in five minutes; public <b> = a large latte | play it;"
    parse = Recognizer(rules).parse(text)
    assert (" ".join(parse.tree.words()) if parse.accepted else None) == meant


def test_a_stream_ends_as_the_file_does(at_end):
    samples = spliced(0.5, said("can i have a large latte"), 0.8, said("with oat milk"), 1)
    stream = at_end.stream()
    live = [turn for chunk in np.array_split(samples, 40) for turn in stream.feed(chunk)]
    [whole] = at_end.decode_turns(samples)
    assert [*live, *stream.finish()][-1].best == whole.best
    assert whole.best.slots == {"wish": "a large latte with oat milk"}


@pytest.mark.parametrize("pause", [0.4, 1.5])
def test_a_second_command_is_no_part_of_the_text(at_end, pause):
    samples = spliced(0.5, said(), pause, said("can i have a large latte"), 0.5)
    wishes = [turn.best.slots["wish"] for turn in at_end.decode_turns(samples)]
    assert wishes == ["a large latte with oat milk", "a large latte"]
    assert Service(at_end, [].append).transcript(samples).text == ""


@pytest.mark.parametrize("settings", [{"model": "en-gmm"}, {"options": Options(second_pass=False)}])
def test_it_needs_the_second_pass(settings):
    with pytest.raises(RecognizerError, match="<TEXT> needs the second pass"):
        Recognizer(AT_END, **settings)
