"""How to build a recogniser, in a form that can be stored, checked and sent to other processes.

A sweep is a set-up for each combination of some settings' values.
"""

import contextlib
import functools
import hashlib
import math
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from importlib.metadata import distributions
from itertools import islice, product
from pathlib import Path
from typing import Any

import numpy as np

from recognizer.acoustic.ctc import CtcModel, StoredScores
from recognizer.acoustic.folder import describe_scorer, shipped_models
from recognizer.acoustic.hub import TransformersScorer
from recognizer.acoustic.model import Model
from recognizer.api import Recognizer
from recognizer.audio import RATE
from recognizer.disfluency.asides import load_asides
from recognizer.errors import RecognizerError
from recognizer.evaluation.stored import RunError, Settings, file_checksum, values_checksum
from recognizer.options import Options, Weights

_LIBRARIES = ("av", "interpausal-recognizer", "numba", "numpy", "onnxruntime", "scipy", "soxr")

MOST_POINTS = 100
_FARTHEST = 1e6


@dataclass(frozen=True)
class Setup:
    """A name, and `Recognizer`'s arguments."""

    name: str
    grammar: str
    model: str | StoredScores | None = None
    lexicon: tuple[Path, ...] = ()
    start: str | tuple[str, ...] | None = None
    options: Options = field(default_factory=Options)
    encoder: Path | None = None

    def anchored(self) -> "Setup":
        """Return this with absolute paths, for a worker in another folder. Shipped names stay."""
        shipped = not isinstance(self.model, str) or self.model in shipped_models()
        given = {name: getattr(self.options, name) for name in ("pause_model", "asides", "lm")}
        files: dict[str, Any] = {name: file and _anchored(file) for name, file in given.items()}
        return replace(
            self,
            grammar=_anchored(self.grammar),
            model=self.model if shipped else _anchored(str(self.model)),
            lexicon=tuple(Path(path).absolute() for path in self.lexicon),
            options=replace(self.options, **files),
            encoder=self.encoder and Path(self.encoder).absolute(),
        )

    def settings(self, recognizer: Recognizer, manifest: Path) -> Settings:
        """Describe the recogniser that was built from this."""
        setup = self.anchored()
        pauses = setup.options.pause_model
        scores = setup.model if isinstance(setup.model, StoredScores) else None
        files = {
            "grammar": recognizer.grammar.files,
            "lexicon": (*recognizer.grammar.lexicons, *setup.lexicon),
            "pause model": (Path(pauses),) if pauses else (),
            "language model": (Path(setup.options.lm),) if setup.options.lm else (),
            "tokens": (scores.file,) if scores and scores.file else (),
            "asides": load_asides(None, setup.options.asides).grammar.files,
        }
        decoding = {
            "grammar": setup.grammar,
            "model": str(scores.file) if scores else setup.model or recognizer.model.language,
            **({"frame": scores.frame_seconds} if scores else {}),
            "encoder": setup.encoder and str(setup.encoder),
            "lexicon": list(map(str, setup.lexicon)),
            "pause_model": pauses,
            "files": {str(p.absolute()): file_checksum(p) for each in files.values() for p in each},
        }
        checksums = {kind: values_checksum(map(file_checksum, p)) for kind, p in files.items() if p}
        return Settings(
            self.name,
            manifest.absolute(),
            self.options.n_best,
            recognizer.model.language,
            decoding,
            {"start": list(recognizer.grammar.starts), **_numbers(recognizer, setup.options)},
            versions(),
            checksums | {"model": model_checksum(recognizer.model)},
        )


def build(setups: Sequence[Setup]) -> Iterator[Recognizer]:
    """Yield each set-up's recogniser. Those that differ only in numbers share what was loaded."""
    loaded: dict[tuple[Any, ...], Recognizer] = {}
    for setup in setups:
        inputs = {k: v for k, v in vars(setup).items() if k not in ("name", "options")}
        if (key := tuple(inputs.values())) not in loaded:
            loaded[key] = Recognizer(**inputs, options=setup.options)
        yield loaded[key].with_options(setup.options)


def rebuild(setups: Sequence[Setup], expected: Sequence[Settings]) -> list[Recognizer]:
    """Build the recognisers again in a worker, and check that they came out the same."""
    advice = "every worker needs the same files at the same paths, and the same versions"
    try:
        recognizers = list(build(setups))
        warm_up(recognizers)
    except RecognizerError as error:
        raise RunError(f"on a worker: {error}\n{advice}") from None
    for setup, recognizer, settings in zip(setups, recognizers, expected, strict=True):
        if differences := setup.settings(recognizer, settings.manifest).differences(settings):
            raise RunError(f"a worker has {'; '.join(differences)}: {advice}")
    return recognizers


def warm_up(recognizers: Sequence[Recognizer]) -> None:
    """Decode a little noise with each model, so that no recording is charged for loading it.

    A model that can't run fails here, and not once for each recording.
    """
    random = np.random.default_rng(0)
    noise = random.normal(0, 0.01, RATE // 2)
    for recognizer in {id(each.model.scorer): each for each in recognizers}.values():
        model, scores = recognizer.model, None
        if isinstance(model, CtcModel) and isinstance(model.scorer, StoredScores):
            scores = random.normal(0, 3, (25, model.columns.width))
            scores[::2, model.columns.blank] += 30
        hearing = recognizer.hear(noise if scores is None else scores)
        with contextlib.suppress(RecognizerError):
            recognizer.decode(hearing)


def _numbers(recognizer: Recognizer, chosen: Options) -> dict[str, Any]:
    """Return the options, prosodic weights and the model's tuning, as they take effect."""
    options, tuning = asdict(chosen), asdict(recognizer.model.tuning)
    del options["pause_model"]
    weights = options.pop("weights")
    unset = {name: value for name, value in tuning.items() if options.get(name) is None}
    return options | weights | unset


def _anchored(name: str) -> str:
    return str(Path(name).absolute()) if os.path.exists(name) else name  # noqa: PTH110 (never raises)


@functools.cache
def versions() -> dict[str, str]:
    installed = {n: each.version for n in _LIBRARIES for each in islice(distributions(name=n), 1)}
    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    return dict.fromkeys(_LIBRARIES, "not installed") | installed | {"python": python}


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
    fitted = [asdict(each) for each in (model.calibration, model.judge) if each]
    return values_checksum([scorer, numbers, hmms, pause, model.language, *fitted])


_KINDS = {
    setting.name: number
    for setting in (*fields(Options), *fields(Weights))
    for number in (int, float)
    # The length of the lists is no setting to vary: a run gives every rank already.
    if setting.type in (number, number | None) and setting.name != "n_best"
}
_SEARCH_OF = {"most_tokens": "frame", "global_beam": "phoneme", "local_beam": "phoneme"}

Point = Mapping[str, float]


def read_grid(axes: Sequence[str]) -> list[Point]:
    """Return every combination of axes such as `beam=10,15,20`. The last varies fastest."""
    grid = dict(map(_read_axis, axes))
    if len(grid) < len(axes):
        raise RecognizerError("a setting is varied twice; give all its values at once")
    if (size := math.prod(map(len, grid.values()))) > MOST_POINTS:
        raise RecognizerError(f"a sweep has at most {MOST_POINTS} combinations, not {size}")
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]


def varied(setup: Setup, point: Point) -> Setup:
    """Return the set-up with a point's values, named after them."""
    for name in point:
        if (search := _SEARCH_OF.get(name, setup.options.search)) != setup.options.search:
            raise RecognizerError(f"{name} does nothing without --search {search}")
    if "lm_weight" in point and not setup.options.lm:
        raise RecognizerError("lm_weight does nothing without --lm FILE")

    weights: dict[str, Any] = {n: value for n, value in point.items() if hasattr(Weights, n)}
    others: dict[str, Any] = {n: value for n, value in point.items() if n not in weights}
    options = replace(setup.options, weights=replace(setup.options.weights, **weights), **others)
    name = ",".join(f"{name}={value:.15g}" for name, value in point.items())
    return replace(setup, name=name, options=options)


def _read_axis(axis: str) -> tuple[str, list[float]]:
    written, _, listed = axis.partition("=")
    name = written.strip().lower().replace("-", "_")
    if name not in _KINDS:
        raise RecognizerError(f"{axis}: write NAME=VALUE,VALUE with one of {', '.join(_KINDS)}")
    number = _KINDS[name]
    try:
        values: list[float] = [number(value) for value in listed.replace(",", " ").split()]
    except ValueError:
        values = []
    if not values or not all(abs(value) <= _FARTHEST for value in values):
        kind = "whole numbers" if number is int else "numbers"
        raise RecognizerError(f"{axis}: give {kind} of up to a million, as in {name}=5,10")
    return name, list(dict.fromkeys(values))
