"""A recognizer in the standard library's process pools."""

import functools
import multiprocessing
import pickle
import threading
from concurrent.futures import ProcessPoolExecutor

import pytest

from recognizer import Options, Recognizer, RecognizerError
from tests.live_audio import GRAMMAR, SAMPLES, SLOTS

SOUND = SAMPLES / "coffee.flac"


@pytest.fixture(scope="module")
def coffee():
    return Recognizer(GRAMMAR, "en-gmm").with_options(Options(n_best=2))


@pytest.fixture(scope="module")
def pool():
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        yield pool


def test_a_pool_gives_the_same_results(coffee, pool):
    expected = coffee.decode(SOUND)
    results = pool.map_async(coffee.decode, [SOUND] * 2).get(300)
    assert [each.to_json() for each in results] == [expected.to_json()] * 2
    assert (results[0].best.slots, str(results[0].best.tree)) == (SLOTS, str(expected.best.tree))


def test_an_executor_takes_words_for_the_call(coffee):
    decode = functools.partial(coffee.decode, words={"drink": {"latte": 17}})
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        assert [each.best.slots["drink"] for each in executor.map(decode, [SOUND])] == [17]


def test_a_process_compiles_a_recognizer_once(coffee):
    first, second = (pickle.loads(pickle.dumps(coffee)) for _ in range(2))
    assert first.decoder is second.decoder is not coffee.decoder


def test_errors_come_back_and_hang_no_pool(coffee, pool, tmp_path):
    with pytest.raises(RecognizerError, match=r"gone\.wav"):
        pool.map_async(coffee.decode, [tmp_path / "gone.wav"]).get(300)
    (words := tmp_path / "my.dict").write_text("latte L AA T EY")
    orphan = Recognizer(GRAMMAR, "en-gmm", lexicon=words)
    words.unlink()
    with pytest.raises(RecognizerError, match=r"another process: .*my\.dict"):
        pool.map_async(orphan.decode, [SOUND]).get(300)


def test_a_rescorer_that_cannot_be_sent_is_named():
    lock = threading.Lock()
    recognizer = Recognizer(GRAMMAR, "en-gmm", rescorers=[lambda *_: lock])
    with pytest.raises(TypeError, match=r"pickle.*lock"):
        pickle.dumps(recognizer.decode)
