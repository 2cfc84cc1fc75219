"""Make the corpora of synthetic fillers, OUT/en-fillers and OUT/ja-fillers."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from eval.synthesis.corpus import Utterance, grow
from eval.synthesis.reading import Reading, Word
from eval.synthesis.speakers import (
    english_kokoro_speaker,
    japanese_kokoro_speaker,
    openjtalk_speaker,
)
from eval.synthesis.symbols import japanese_symbols


@dataclass(frozen=True)
class _EnglishFiller:
    text: str
    phones: str
    symbols: str


_ENGLISH = [
    _EnglishFiller("uh", "AH", "ˈʌ"),
    _EnglishFiller("um", "AH M", "ˈʌm"),
    _EnglishFiller("er", "ER", "ˈɜɹ"),
    _EnglishFiller("hmm", "HH M", "hˈəm"),
]
_ENGLISH_SHARES = [0.4, 0.4, 0.1, 0.1]
_JAPANESE = [
    Reading(text, (Word(kana),))
    for text, kana in [
        ("eeto", "エート"),
        ("eetto", "エーット"),
        ("anoo", "アノー"),
        ("ee", "エー"),
        ("uun", "ウーン"),
    ]
]
_SPEEDS = (0.45, 0.85)  # people drawl their fillers
_OPENJTALK_SHARE = 0.6
_MARGIN = 0.1


def main(
    out: Path, count: Annotated[int, typer.Option(min=1, help="Fillers in each language.")] = 200
) -> None:
    """Make or resume OUT/en-fillers and OUT/ja-fillers, a filler to a file."""
    grow(out / "en-fillers", range(count), _draw_english, seed=3, margin=_MARGIN)
    grow(out / "ja-fillers", range(count), _draw_japanese, seed=4, margin=_MARGIN)


def _draw_english(rng: np.random.Generator) -> Utterance:
    filler = _ENGLISH[rng.choice(len(_ENGLISH), p=_ENGLISH_SHARES)]
    voice = replace(english_kokoro_speaker(rng), speed=rng.uniform(*_SPEEDS))
    speech = voice.speak_between("ɪts lˈIk", filler.symbols, "tˈu.")
    return Utterance(speech, voice.name, filler.text, filler.phones)


def _draw_japanese(rng: np.random.Generator) -> Utterance:
    reading = _JAPANESE[rng.integers(len(_JAPANESE))]
    speed = rng.uniform(*_SPEEDS)
    if rng.random() < _OPENJTALK_SHARE:
        mei = replace(openjtalk_speaker(rng), speed=speed)
        return Utterance(mei.speak(reading), mei.name, reading.text, reading.phones())
    voice = replace(japanese_kokoro_speaker(rng), speed=speed)
    speech = voice.speak_between("soː desɨ", japanese_symbols(reading.word_phones()), "tada.")
    return Utterance(speech, voice.name, reading.text, reading.phones())


if __name__ == "__main__":
    typer.run(main)
