"""Sentences without audio: the lines of a text file, or the texts of a manifest."""

import re
from pathlib import Path

from recognizer.errors import ManifestError
from recognizer.manifest.json_rows import is_json
from recognizer.manifest.kaldi import is_kaldi
from recognizer.manifest.reading import AUDIO_COLUMNS, TEXT_COLUMNS, read_manifest
from recognizer.runtime.text import fold, read_text

_COLUMNS = {"audio", "text", "phones", "slots", "speaker"}


def read_sentences(path: Path, most_megabytes: int = 256) -> dict[int, str]:
    """Return a manifest's texts, or a text file's lines but its # comments, by line number."""
    text = "" if is_kaldi(path) else read_text(path, ManifestError, most_megabytes)
    lines = [line.strip() for line in text.split("\n")]
    if not text or is_json(path, lines) or any(map(_is_header, lines)):
        texts = {row.line: row.text for row in read_manifest(path) if row.text}
    else:
        texts = {n: line for n, line in enumerate(lines, 1) if line and not line.startswith("#")}
    if not texts:
        raise ManifestError(f"{path}: there are no sentences, on lines or in a 'text' column")
    return texts


def _is_header(line: str) -> bool:
    """Tell a table's header, even one that a manifest can't have, from a sentence."""
    cells = [cell.strip(' "') for cell in re.split(r"[\t,;|]", fold(line))]
    named = _COLUMNS.intersection(cells)
    is_foreign = all(set(names).intersection(cells) for names in (AUDIO_COLUMNS, TEXT_COLUMNS))
    return len(named) > 1 or (bool(named) and "\t" in line) or is_foreign
