"""Make the synthetic recordings in samples/."""

from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from eval.synthesis.kokoro import KokoroVoice
from eval.synthesis.sound import Samples, in_faint_noise, silence, write
from eval.synthesis.symbols import japanese_symbols

_MARGIN = 0.3
_LICHT = "dˈɪmə das lˈɪçt ɪm bˈɑːt, nˈaɪn, ɪm flˈuːɾ aʊf ˈaɪnʊnttsvˌantsɪç pɾoːtsˈɛnt."
_ORDERS = {
    "coffee": "can i have a large latte, with oat milk please.",
    "repair": "can i have a small, sorry, a large latte.",
    "near-miss": "can i have a large latte with rice milk.",
}


def main(out: Annotated[Path, typer.Argument()] = Path("samples")) -> None:
    """Write the coffee orders, kaigi.flac and licht.flac to OUT."""
    voice = KokoroVoice("af_heart", pause=0.5)
    orders = {name: voice.speak_english(text) for name, text in _ORDERS.items()}
    licht = KokoroVoice("ff_siwis").speak_symbols(_LICHT)  # It has no German voice.
    for name, speech in (orders | {"kaigi": _kaigi(), "licht": licht}).items():
        write(out / f"{name}.flac", in_faint_noise(speech, _MARGIN, np.random.default_rng(0)))


def _kaigi() -> Samples:
    def phrase(words: list[str], ending: str) -> Samples:
        return KokoroVoice("jf_tebukuro").speak_symbols(japanese_symbols(words) + ending)

    return np.concatenate(
        [
            phrase(["k a i g i", "n o"], ","),
            silence(0.4),
            phrase(["a N n a i sh o", "w a"], ","),
            silence(0.3),
            phrase(["o m o ch i", "d e s u", "k a"], "?"),
        ]
    )


if __name__ == "__main__":
    typer.run(main)
