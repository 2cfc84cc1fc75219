"""Speak the sentences with free pauses, in the two voices that no model is trained on."""

import itertools
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import typer

from eval.paper.script import Phrase, Sentence, read_sentences
from eval.synthesis.kokoro import TEST_VOICES, KokoroVoice
from eval.synthesis.reading import count_moras, read
from eval.synthesis.sound import Samples, in_faint_noise, silence, write
from eval.synthesis.symbols import japanese_symbols
from recognizer.runtime.progress import track

_PAUSE_CHANCE = 0.5
_PAUSE_SECONDS = (0.12, 1.0)
# Kokoro garbles a shorter stretch unless it stands in a carrier phrase.
_FEWEST_MORAS = 5
_FILLER_SPEED = 0.7
_DEV_STRIDE = 3
_MARGIN = 0.3

Take = tuple[int, Sentence, str]  # a sentence with its number, and a voice


def main(out: Path) -> None:
    """Make or resume the manifests dev.tsv, test.tsv and spontaneous.tsv in OUT, on one core."""
    for part in ("dev", "test", "spontaneous"):
        rows = ["audio\tspeaker\ttext\tphones"]
        takes = _takes(part)
        for number, sentence, voice in track(takes, f"Speaking {part}", len(takes)):
            audio = f"{part}/{number:03d}-{voice}.flac"
            if not (out / audio).exists():
                rng = np.random.default_rng(zlib.crc32(audio.encode()))
                _save(out / audio, in_faint_noise(_speak(sentence, voice, rng), _MARGIN, rng))
            rows.append("\t".join([audio, voice, sentence.text, reference_phones(sentence)]))
        (out / f"{part}.tsv").write_text("\n".join(rows) + "\n", "utf-8")


def reference_phones(sentence: Sentence) -> str:
    """Return the phones that the synthesiser is given, without the fillers."""
    return " ".join(_word_phones([phrase for phrase in sentence.phrases if not phrase.filler]))


def interpausal_phrases(sentence: Sentence, rng: np.random.Generator) -> Iterator[list[Phrase]]:
    """Pause round each filler, and at random where neither side would be too short to speak."""
    for _, group in itertools.groupby(sentence.phrases, key=lambda phrase: phrase.filler):
        phrases, start = list(group), 0
        for end in range(1, len(phrases)):
            shorter = min(_moras(phrases[start:end]), _moras(phrases[end:]))
            if rng.random() < _PAUSE_CHANCE and shorter >= _FEWEST_MORAS:
                yield phrases[start:end]
                start = end
        yield phrases[start:]


def _takes(part: str) -> list[Take]:
    """Every sentence of a test part in both voices; some development sentences in one each."""
    numbered = list(enumerate(read_sentences(part), 1))
    voices = sorted(TEST_VOICES)
    if part == "dev":
        pairs = zip(numbered[::_DEV_STRIDE], itertools.cycle(voices))
        return [(number, sentence, voice) for (number, sentence), voice in pairs]
    return [(number, sentence, voice) for number, sentence in numbered for voice in voices]


def _speak(sentence: Sentence, voice: str, rng: np.random.Generator) -> Samples:
    *paused, last = interpausal_phrases(sentence, rng)
    parts = []
    for phrases in paused:
        seconds = np.exp(rng.uniform(*np.log(_PAUSE_SECONDS)))
        parts += [_speak_stretch(phrases, voice, ","), silence(seconds)]
    return np.concatenate([*parts, _speak_stretch(last, voice, "?" if sentence.question else ".")])


def _speak_stretch(phrases: Sequence[Phrase], name: str, punctuation: str) -> Samples:
    voice = KokoroVoice(name, _FILLER_SPEED if phrases[0].filler else 1.0)
    symbols = japanese_symbols(_word_phones(phrases))
    if _moras(phrases) < _FEWEST_MORAS:
        return voice.speak_between("soː desɨ", symbols, "tada.")
    return voice.speak_symbols(symbols + punctuation)


def _word_phones(phrases: Sequence[Phrase]) -> list[str]:
    return [word for phrase in phrases for word in read(phrase.spoken).word_phones()]


def _moras(phrases: Sequence[Phrase]) -> int:
    return sum(count_moras(word.kana) for phrase in phrases for word in read(phrase.spoken).words)


def _save(path: Path, samples: Samples) -> None:
    """Write under another name first, so that an interrupted run leaves no half file."""
    unfinished = path.with_stem("unfinished")
    write(unfinished, samples)
    unfinished.replace(path)


if __name__ == "__main__":
    typer.run(main)
