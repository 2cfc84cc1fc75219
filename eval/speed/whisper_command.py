"""faster-whisper as a command. It takes a converted model and recordings, and prints their slots.

It runs whisper-base in int8 on one thread, greedily, with the coffee menu as its prompt. Patterns
then read the slots off the text.
"""

import json
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

REPOSITORY, REVISION = "openai/whisper-base", "e37978b90ca9030d5170a5c07aadb050351a65bb"
PROMPT = (
    "Can I have a twelve ounce dark roast triple shot americano, cappuccino, espresso, latte, iced "
    "mocha, drip coffee or house coffee with a little bit of skim, whole, soy or almond milk, "
    "cream, brown sugar and lots of sweetener."
)
_AMOUNT = "(?:(?:a little bit of|a bit of|some|a lot of|lots of) )?"
PATTERNS = {
    "size": "small|medium(?! roast)|large|(?:eight|twelve|sixteen|twenty) ounce",
    "roast": "(?:light|medium|dark) roast",
    "numberOfShots": "(?:single|double|triple) shot",
    "coffeeDrink": "americano|cappuccino|espresso|latte|(?:iced )?mocha|"
    "(?:(?:drip|house|iced) )?coffee",
    "milkAmount": _AMOUNT + "(?:(?:(?:skim|whole|soy|almond) )?milk|cream)",
    "sugarAmount": _AMOUNT + "(?:(?:brown )?sugar|sweetener)",
}
SPELLINGS = {"8": "eight", "12": "twelve", "16": "sixteen", "20": "twenty"}
SPELLINGS |= {"oz": "ounce", "ounces": "ounce", "ice": "iced", "expresso": "espresso"}


def convert(folder: Path) -> None:
    from ctranslate2.converters import TransformersConverter

    converter = TransformersConverter(REPOSITORY, copy_files=["tokenizer.json"], revision=REVISION)
    converter.convert(str(folder), quantization="int8", force=True)


def slots(text: str) -> dict[str, str]:
    plain = " ".join(SPELLINGS.get(word, word) for word in re.findall(r"[a-z]+|\d+", text.lower()))
    found = {slot: re.search(rf"\b(?:{pattern})\b", plain) for slot, pattern in PATTERNS.items()}
    return {slot: match[0] for slot, match in found.items() if match}


def transcriber(
    folder: Path, prompt: str | None = None, language: str = "en"
) -> Callable[[Any], str]:
    """Load a converted model, and return what turns samples into a text."""
    from faster_whisper import WhisperModel

    model = WhisperModel(str(folder), device="cpu", compute_type="int8", cpu_threads=1)
    options = {"beam_size": 1, "temperature": 0, "without_timestamps": True}

    def transcribe(samples: Any) -> str:
        segments, _ = model.transcribe(samples, language, initial_prompt=prompt, **options)
        return " ".join(segment.text for segment in segments)

    return transcribe


def main(folder: str, *files: str) -> None:
    if not Path(folder).exists():
        convert(Path(folder))
    import soundfile

    # faster-whisper would load these, and use neither.
    sys.modules["torch"] = sys.modules["transformers"] = None
    transcribe = transcriber(Path(folder), PROMPT)
    for file in files:
        samples, _ = soundfile.read(file, dtype="float32")
        print(json.dumps(slots(transcribe(samples))))


if __name__ == "__main__":
    main(*sys.argv[1:])
