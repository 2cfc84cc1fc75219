"""Make the synthetic Japanese training corpora, OUT/ja-kokoro and OUT/ja-openjtalk."""

from dataclasses import replace
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from eval.synthesis.conversation import Conversation
from eval.synthesis.corpus import Utterance, grow
from eval.synthesis.jsut import jsut_readings
from eval.synthesis.reading import PAUSE_WORD, Reading, read
from eval.synthesis.speakers import japanese_kokoro_speaker, openjtalk_speaker

# Conversational sentences are the shorter ones, so their share of the time is smaller.
_CONVERSATIONAL_SHARE = 0.5
# People pause less in talk than in reading aloud.
_PAUSES_KEPT = 0.5
# Kokoro garbles a phrase of a few moras that it has to speak alone.
_FEWEST_KOKORO_MORAS = 6
_MARGIN = 0.2


class Engine(StrEnum):
    KOKORO = "kokoro"
    OPENJTALK = "openjtalk"


_SEEDS = {Engine.KOKORO: 1, Engine.OPENJTALK: 2}


def main(
    out: Path,
    engine: Annotated[Engine, typer.Option()],
    count: Annotated[int, typer.Option(min=1, help="Utterances in the finished corpus.")],
    data: Path = Path("../shared/data"),
    part: Annotated[int, typer.Option(min=0, help="This process's part, from 0.")] = 0,
    parts: Annotated[int, typer.Option(min=1, help="Processes that share the work.")] = 1,
) -> None:
    """Make or resume the synthetic Japanese corpus OUT/ja-ENGINE, on one core."""
    draw = partial(_draw, engine, jsut_readings(data / "pauses/ja-jsut.tsv.gz"), Conversation())
    grow(out / f"ja-{engine}", range(part, count, parts), draw, _SEEDS[engine], _MARGIN)


def _draw(
    engine: Engine, jsut: list[Reading], conversation: Conversation, rng: np.random.Generator
) -> Utterance:
    if rng.random() < _CONVERSATIONAL_SHARE:
        reading = read(conversation.sentence(rng))
    else:
        reading = jsut[rng.integers(len(jsut))]
    words = [word for word in reading.words if word != PAUSE_WORD or rng.random() < _PAUSES_KEPT]
    reading = replace(reading, words=tuple(words))
    if engine is Engine.KOKORO:
        reading = reading.without_short_phrases(_FEWEST_KOKORO_MORAS)
    voice = japanese_kokoro_speaker(rng) if engine is Engine.KOKORO else openjtalk_speaker(rng)
    return Utterance(voice.speak(reading), voice.name, reading.text, reading.phones())


if __name__ == "__main__":
    typer.run(main)
