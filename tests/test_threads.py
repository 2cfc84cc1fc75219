import random
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import threadpoolctl

from recognizer import PAPER, Recognizer
from recognizer.audio import read_audio

SAMPLES = Path(__file__).parents[1] / "samples"
SOUND = read_audio(SAMPLES / "coffee.flac")
SAID = "can i have a large latte with oat milk please"
CALLS = [
    lambda r: r.decode(SOUND),
    lambda r: r.decode(SOUND, options=PAPER),
    lambda r: r.decode(SOUND, start="drink"),
    lambda r: r.decode(SOUND, words={"drink": ["latte", "zorbaccino"]}),
    lambda r: r.decode(SOUND, words={"drink": ["zorbaccino", "tea"]}),
    lambda r: r.align(SOUND, SAID),
    lambda r: r.prosody(SOUND),
]


def test_threads_that_share_a_new_recognizer_get_what_one_alone_does():
    shared, alone = (Recognizer(SAMPLES / "coffee.gram", "en-gmm") for _ in range(2))
    calls = random.Random(0).sample(CALLS * 2, 2 * len(CALLS))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-4)
    with threadpoolctl.threadpool_limits(1):
        try:
            with ThreadPoolExecutor(len(calls)) as pool:
                results = list(pool.map(lambda call: call(shared).to_json(), calls))
        finally:
            sys.setswitchinterval(interval)
        expected = {call: call(alone).to_json() for call in CALLS}
    assert results == [expected[call] for call in calls]
    assert shared.guesses == alone.guesses
