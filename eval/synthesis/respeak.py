"""Speak the sentences of a Japanese manifest in one synthetic voice."""

import csv
import re
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from eval.synthesis.kokoro import KokoroVoice
from eval.synthesis.reading import read
from eval.synthesis.sound import Samples, in_faint_noise, write

_MARGIN = 0.3


def main(
    manifest: Path,
    out: Path,
    voice: Annotated[str, typer.Option(help="A Kokoro voice, such as jm_kumo.")],
    speed: Annotated[float, typer.Option(min=0.5, max=2)] = 1.0,
) -> None:
    """Speak each row's phones, or else its text, to a manifest of the same name in OUT."""
    if out.resolve() == manifest.parent.resolve():
        raise typer.BadParameter("OUT is the manifest's own folder; name another")
    with manifest.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    for number, row in enumerate(rows):
        speech = _speak(row, KokoroVoice(voice, speed))
        row.update(audio=f"audio/{manifest.stem}-{number:04d}.flac", speaker=voice)
        write(out / row["audio"], in_faint_noise(speech, _MARGIN, np.random.default_rng(number)))
    lines = ["\t".join(rows[0]), *("\t".join(row.values()) for row in rows)]
    (out / manifest.name).write_text("\n".join(lines) + "\n", "utf-8")


def _speak(row: dict[str, str], voice: KokoroVoice) -> Samples:
    # Open JTalk would pause at the spaces that divide a transcript's words.
    text = re.sub(r"\s", "", row.get("text", ""))
    phones = row.get("phones")
    if not text:
        return voice.speak_phones([row["phones"]])
    reading = read(text)
    # Kokoro sounds best when told the word divisions, which the phones alone don't show.
    if not phones or phones == reading.phones():
        return voice.speak(reading)
    return voice.speak_phones([phones], reading.question)


if __name__ == "__main__":
    typer.run(main)
