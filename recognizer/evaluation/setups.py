"""How to build a recogniser, in a form that can be stored, checked and sent to other processes."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from recognizer.acoustic.ctc import StoredScores
from recognizer.acoustic.folder import SHIPPED
from recognizer.api import Recognizer
from recognizer.audio import RATE
from recognizer.errors import RecognizerError
from recognizer.evaluation.fingerprints import (
    file_checksum,
    files_checksum,
    model_checksum,
    versions,
)
from recognizer.evaluation.stored import RunError, Settings
from recognizer.options import Options
from recognizer.predictor.asides import load_asides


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
        shipped = not isinstance(self.model, str) or self.model in (
            path.name for path in SHIPPED.iterdir()
        )
        pauses, asides = self.options.pause_model, self.options.asides
        return replace(
            self,
            grammar=_anchored(self.grammar),
            model=self.model if shipped else _anchored(str(self.model)),
            lexicon=tuple(Path(path).absolute() for path in self.lexicon),
            options=replace(
                self.options,
                pause_model=pauses and _anchored(pauses),
                asides=asides and _anchored(asides),
                lm=self.options.lm and _anchored(self.options.lm),
            ),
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
        checksums = {kind: files_checksum(paths) for kind, paths in files.items() if paths}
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
        key = setup.grammar, setup.model, setup.lexicon, setup.start, setup.encoder
        if key not in loaded:
            loaded[key] = Recognizer(
                setup.grammar,
                setup.model,
                lexicon=setup.lexicon,
                start=setup.start,
                options=setup.options,
                encoder=setup.encoder,
            )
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
        scorer = recognizer.model.scorer
        scores = (
            random.normal(0, 3, (25, len(scorer.tokens)))
            if isinstance(scorer, StoredScores)
            else None
        )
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
