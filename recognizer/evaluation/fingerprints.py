"""Checksums and versions of all that a result depends on."""

import functools
import hashlib
import importlib.metadata
import json
import stat
import sys
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from recognizer.acoustic.ctc import CtcModel
from recognizer.acoustic.hub import TransformersScorer
from recognizer.acoustic.model import Model
from recognizer.acoustic.scorers import describe_scorer

_LIBRARIES = (
    "av",
    "interpausal-recognizer",
    "numba",
    "numpy",
    "onnxruntime",
    "scipy",
    "soxr",
)


@functools.cache
def versions() -> dict[str, str]:
    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    return {name: _version(name) for name in _LIBRARIES} | {"python": python}


def file_checksum(path: Path) -> str | None:
    """Return a file's SHA-256, or None if it is no readable file."""
    try:
        status = path.stat()
        state = status.st_size, status.st_mtime_ns, status.st_ctime_ns
        return _read_checksum(path.absolute(), state) if stat.S_ISREG(status.st_mode) else None
    except (OSError, ValueError):
        return None


def files_checksum(paths: Iterable[Path]) -> str:
    return values_checksum(map(file_checksum, paths))


def values_checksum(values: Iterable[Any]) -> str:
    digest = hashlib.sha256()
    for value in values:
        digest.update(json.dumps(value, sort_keys=True).encode())
    return digest.hexdigest()


def model_checksum(model: Model) -> str:
    """Hash a model as it was loaded, from whatever format, but for its tuning."""
    if isinstance(model, CtcModel):
        ctc = model.scorer
        weights = ctc.checksum() if isinstance(ctc, TransformersScorer) else None
        return values_checksum([list(ctc.tokens), ctc.frame_seconds, weights, model.language])
    scorer, files = describe_scorer(model.scorer)
    numbers = hashlib.sha256(b"".join(files.values())).hexdigest()
    hmms = [
        (name, list(map(int, columns)), transitions.tolist())
        for name, (columns, transitions) in model.topologies.items()
    ]
    pause = list(map(int, model.pause_columns))
    return values_checksum(
        [scorer, numbers, hmms, pause, model.language, asdict(model.calibration)]
    )


@functools.lru_cache(256)
def _read_checksum(path: Path, state: tuple[int, int, int]) -> str:
    """`state` is for the cache alone, which spares reading a long file for each stretch of it."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _version(distribution: str) -> str:
    try:
        return importlib.metadata.version(distribution)
    except importlib.metadata.PackageNotFoundError:
        return "not installed"
