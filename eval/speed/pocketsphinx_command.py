"""PocketSphinx as a command. It takes a JSGF grammar and recordings, and prints a line for each."""

import sys

import numpy as np
import soundfile
from pocketsphinx import Decoder

# Its default lattice pass is far slower, and its default beams lose many sentences.
SETTINGS = {"bestpath": False, "beam": 1e-80, "wbeam": 1e-60, "pbeam": 1e-80, "silprob": 0.1}


def transcribe(decoder: Decoder, samples: np.ndarray) -> str:
    decoder.start_utt()
    decoder.process_raw((32767 * samples.clip(-1, 1)).astype("int16").tobytes(), full_utt=True)
    decoder.end_utt()
    return best.hypstr if (best := decoder.hyp()) else ""


def main(grammar: str, *files: str) -> None:
    decoder = Decoder(jsgf=grammar, loglevel="FATAL", **SETTINGS)
    for file in files:
        samples, rate = soundfile.read(file, dtype="float32")
        assert rate == decoder.config["samprate"]
        print(transcribe(decoder, samples))


if __name__ == "__main__":
    main(*sys.argv[1:])
