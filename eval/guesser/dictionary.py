"""The whole CMU dictionary."""

from collections.abc import Iterator

from recognizer.pronunciation import Phonemes, cmu
from recognizer.runtime.shipped import LEXICON


def cmu_entries() -> Iterator[tuple[str, Phonemes]]:
    """Yield every word once for each of its variants."""
    for line in (LEXICON / "cmudict.dict").read_text("utf-8").strip().splitlines():
        word, *phonemes = line.partition("#")[0].split()
        yield word.partition("(")[0], cmu.plain_arpabet(phonemes)
