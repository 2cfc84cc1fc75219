import numpy as np
import pytest
import soundfile

pytest.importorskip("pyopenjtalk")

from eval.synthesis.corpus import Utterance, grow
from eval.synthesis.reading import read
from eval.synthesis.symbols import arpabet_symbols, japanese_symbols


def test_long_vowels_merge_within_a_word_only():
    assert read("ちょっと、コーヒーと箱を").phones() == "ch o q t o pau k o: h i: t o h a k o o"


def test_pauses_beside_short_phrases_are_dropped():
    reading = read("はい、こんにちは、さようなら、ね").without_short_phrases(5)
    assert reading.phones() == "h a i k o N n i ch i w a pau s a y o: n a r a n e"


def test_japanese_symbols_follow_their_neighbours():
    words = ["g i N k o:", "pau", "s u q p a i", "n i k u"]
    assert japanese_symbols(words) == "ɡʲiŋkoː, sɨʔpai ɲikɯ"


def test_english_stress_precedes_the_vowel():
    assert arpabet_symbols("AH0 B AW1 T") == "əbˈWt"


def test_a_resumed_corpus_equals_one_made_at_once(tmp_path):
    def draw(rng):
        return Utterance(rng.normal(size=800).astype(np.float32), "s", str(rng.random()), "a")

    grow(tmp_path / "once", range(3), draw, seed=0, margin=0.1)
    for count in (2, 3):
        grow(tmp_path / "twice", range(count), draw, seed=0, margin=0.1)
    manifest = (tmp_path / "twice/all.tsv").read_text()
    assert manifest == (tmp_path / "once/all.tsv").read_text()
    assert len(manifest.splitlines()) == 4
    assert soundfile.info(tmp_path / "twice/audio/00002.opus").duration == 0.25
