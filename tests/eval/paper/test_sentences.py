import numpy as np
import pytest

from eval.paper.script import read_sentences
from eval.paper.size import covered
from recognizer.grammar import load_grammar
from recognizer.predictor.parser import TextParser
from recognizer.predictor.voicing import lexicon_of
from recognizer.pronunciation import heard


@pytest.fixture
def speak():
    pytest.importorskip("pyopenjtalk")
    return pytest.importorskip("eval.paper.speak")


def test_there_are_118_test_sentences_and_none_is_for_development():
    test, dev = ({sentence.text for sentence in read_sentences(part)} for part in ("test", "dev"))
    assert len(test) == 118
    assert not test & dev


@pytest.mark.parametrize("name", ["pause", "spontaneous"])
def test_every_sentence_is_covered_wherever_the_speaker_pauses(name):
    grammar = load_grammar(f"ja/{name}")
    sentences = read_sentences("dev") + read_sentences("test")
    assert covered(grammar, sentences) == sentences
    parser = TextParser(grammar)
    paused = (sentence.text.replace(" ", " <pause> ") for sentence in sentences)
    assert [text for text in paused if not parser.parse(text).accepted] == []


@pytest.mark.parametrize(
    ("name", "topics"),
    [
        ("pause", {"Fillers"}),
        ("emphasis", {"Fillers", "The emphasis marker"}),
        ("turn", {"Fillers", "Fragments"}),
        ("spontaneous", {"Fillers", "The emphasis marker", "Fragments", "Several at once"}),
    ],
)
def test_each_extension_covers_its_own_feature(name, topics):
    sentences = read_sentences("spontaneous")
    inside = covered(load_grammar(f"ja/{name}"), sentences)
    missed = {sentence.topic for sentence in sentences if sentence not in inside}
    assert {sentence.topic for sentence in sentences} - missed == topics


def test_the_synthesiser_and_the_dictionary_agree_on_every_reading(speak):
    grammar = load_grammar("ja/spontaneous")
    parser, lexicon = TextParser(grammar), lexicon_of(grammar)
    for sentence in (s for part in ("dev", "test", "spontaneous") for s in read_sentences(part)):
        left = {heard(speak.reference_phones(sentence).split())}
        for word in parser.parse(sentence.text).tree.words():
            sounds = [heard(variant) for variant in lexicon.pronounce(word)]
            left = {rest[len(s) :] for rest in left for s in sounds if rest[: len(s)] == s}
        assert () in left, sentence.text


def test_pauses_fall_round_a_filler_and_keep_every_phrase(speak):
    sentence = next(s for s in read_sentences("spontaneous") if s.text.startswith("この 道を"))
    divisions = set()
    for seed in range(8):
        stretches = list(speak.interpausal_phrases(sentence, np.random.default_rng(seed)))
        assert tuple(phrase for stretch in stretches for phrase in stretch) == sentence.phrases
        divisions.add("|".join("".join(p.written for p in stretch) for stretch in stretches))
    assert divisions == {"この道を|えー|まっすぐ行ってください"}
