"""Program-made transcripts of English recordings that have none, by NVIDIA's Parakeet."""

import os
from pathlib import Path

import numpy as np
import torch

from recognizer.audio import RATE
from recognizer.manifest import read_manifest
from recognizer.runtime.files import save_durably
from recognizer.runtime.progress import track

TEACHER, REVISION = "nvidia/parakeet-ctc-0.6b", "ad09ba1cc62743fbc9814de5d2016fca9096485a"
_BATCH = 12  # recordings of like length


def transcribed(manifest: Path, store: Path, precision: torch.dtype) -> Path:
    """Write the manifest to `store` with a `text` column, unless an earlier run has."""
    if store.exists():
        return store
    import transformers

    processor = transformers.AutoProcessor.from_pretrained(TEACHER, revision=REVISION)
    network = transformers.AutoModelForCTC.from_pretrained(TEACHER, revision=REVISION)
    network, rows = network.to(precision).eval(), read_manifest(manifest)
    sounds, texts = [row.samples() for row in rows], {}
    order = np.argsort([len(sound) for sound in sounds]).tolist()
    batches = [order[first : first + _BATCH] for first in range(0, len(order), _BATCH)]
    for batch in track(batches, "Transcribing", len(batches)):
        heard = processor([sounds[n] for n in batch], sampling_rate=RATE, return_tensors="pt")
        with torch.inference_mode():
            tokens = network.generate(**heard.to(precision))
        texts |= zip(batch, processor.batch_decode(tokens, skip_special_tokens=True), strict=True)
    lines = (
        f"{os.path.relpath(row.audio, store.parent)}\t{texts[n]}\n" for n, row in enumerate(rows)
    )
    save_durably(store, [("audio\ttext\n" + "".join(lines)).encode()])
    return store
