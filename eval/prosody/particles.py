"""Compare particle detectors on the calls, cross-validated by caller, and train the shipped two."""

import json
import zlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np
import safetensors.numpy
import torch
import typer
from torch import nn

from eval.corpora import DATA
from eval.prosody import particle_networks as networks
from eval.prosody.particle_calls import NEAR, Call, load_calls, plain_encoder
from eval.prosody.particle_labels import UNKNOWN, row_labels
from eval.prosody.particle_scores import Heard, best_thresholds, figures, judge, judge_folds
from recognizer.acoustic.encoder import Encoder
from recognizer.acoustic.folder import load_model
from recognizer.prosody.particles import FAMILIES, FORMAT

_FOLDS = 5
_COMPONENTS = 96  # of the encoder's layers; few, for the few labels and against rounding errors
_NOISE, _ENCODER_NOISE = 0.1, 0.7  # in deviations of a column
_COUNTED = 8  # rows of the words beside a gap that are trained on


class System(NamedTuple):
    inputs: str
    build: Callable[[int], nn.Module]


SYSTEMS = {
    "plain": System("mfcc", networks.plain),
    "convolutional": System("mfcc", networks.Convolutional),
    "recurrent": System("mfcc", networks.Recurrent),
    "spectral": System("spectral", networks.Convolutional),
    "encoder": System("encoder", networks.Convolutional),
}


class Inputs(NamedTuple):
    """Standardises a detector's rows. It is fitted without labels, and without the test part."""

    name: str
    mean: np.ndarray
    projection: np.ndarray
    noise: torch.Tensor

    @classmethod
    def fit(cls, name: str, calls: Sequence[Call]) -> "Inputs":
        sample = [call for call in calls if call.part != "test"][::4]
        rows = np.vstack([_rows(call, name)[call.kept][::4] for call in sample])
        mean, own = rows.mean(axis=0), calls[0].spectral.shape[1] if name == "encoder" else None
        projection = np.diag(1 / rows.std(axis=0))[:, :own]
        noise = [_NOISE] * projection.shape[1]
        if own:
            variances, axes = np.linalg.eigh(np.cov(rows[:, own:].T, dtype=np.float32))
            whitening = (axes / np.sqrt(variances.clip(1e-9)))[:, -_COMPONENTS:]
            projection = np.hstack([projection, np.pad(whitening, ((own, 0), (0, 0)))])
            noise += [_ENCODER_NOISE] * _COMPONENTS
        return cls(name, mean, projection, torch.tensor(noise))

    def of(self, call: Call) -> np.ndarray:
        """Return the call's rows, with `NEAR` mean rows at either end."""
        rows = (_rows(call, self.name) - self.mean) @ self.projection
        rows[~call.kept] *= self.name != "encoder"
        return np.pad(rows, ((NEAR, NEAR), (0, 0)))


class Prepared(NamedTuple):
    """A call as one system hears it."""

    call: Call
    rows: np.ndarray
    examples: list[networks.Example]

    @property
    def fold(self) -> int:
        return zlib.crc32(self.call.speaker.encode()) % _FOLDS


def main(
    cache: Annotated[Path, typer.Argument(help="A folder for the aligned and encoded calls.")],
    synthetic: Annotated[Path, typer.Option(help="The folder that holds en-fillers.")],
    out: Annotated[Path | None, typer.Option(help="A folder to write the detectors to.")] = None,
    encoder: Annotated[Path | None, typer.Option(help="A folder that holds the encoder.")] = None,
    data: Path = DATA,
) -> None:
    torch.set_num_threads(1)
    if out:
        out.mkdir(parents=True, exist_ok=True)
    model = load_model("en", encoder)
    calls = load_calls(data, synthetic / "en-fillers/all.tsv", cache, model)
    print(f"{sum(call.synthetic for call in calls)} synthetic fillers")
    print("Figures are recall / precision (hits, notes, finds).")
    for name, system in SYSTEMS.items():
        inputs = Inputs.fit(system.inputs, calls)
        prepared = [_prepare(call, inputs) for call in calls]
        gaps = judge_folds(_cross_validate(system, inputs, prepared))
        print(f"{name}, cross-validated", *figures(gaps), sep="\n  ", flush=True)
        if system.inputs == "mfcc":
            continue
        network, thresholds = _final(system, inputs, prepared)
        test = _hear(network, [each for each in prepared if each.call.part == "test"])
        title = f"{name}, as shipped, on the test part, at {thresholds}"
        print(title, *figures(judge(test, thresholds)), sep="\n  ", flush=True)
        if out:
            path = out / f"particles-{name}.safetensors"
            _save(network, inputs, thresholds, plain_encoder(model), path)


def _final(
    system: System, inputs: Inputs, calls: Sequence[Prepared]
) -> tuple[nn.Module, dict[str, float]]:
    """Train the network to ship. Its thresholds need a cross-validation without the test part."""
    allowed = [each for each in calls if each.call.part != "test"]
    heard = [each for fold in _cross_validate(system, inputs, allowed) for each in fold]
    return _train(system, inputs, allowed), best_thresholds(heard)


def _cross_validate(system: System, inputs: Inputs, calls: Sequence[Prepared]) -> list[list[Heard]]:
    return [
        _hear(
            _train(system, inputs, [each for each in calls if each.fold != fold]),
            [each for each in calls if each.fold == fold],
        )
        for fold in range(_FOLDS)
    ]


def _train(system: System, inputs: Inputs, calls: Sequence[Prepared]) -> nn.Module:
    examples = [example for each in calls for example in each.examples]
    return networks.train(system.build, examples, inputs.noise)


@torch.no_grad()
def _hear(network: nn.Module, calls: Sequence[Prepared]) -> list[Heard]:
    return [
        Heard(call, network(torch.tensor(rows))[NEAR:-NEAR].numpy())
        for call, rows, _ in calls
        if not call.synthetic
    ]


def _prepare(call: Call, inputs: Inputs) -> Prepared:
    rows = inputs.of(call)
    return Prepared(call, rows, list(_examples(call, rows, inputs.name)))


def _rows(call: Call, inputs: str) -> np.ndarray:
    if inputs != "encoder":
        return getattr(call, inputs)
    encoded = np.zeros((len(call.kept), call.encoded.shape[1]), np.float32)
    encoded[call.kept] = call.encoded
    return np.hstack([call.spectral, encoded])


def _examples(call: Call, rows: np.ndarray, inputs: str) -> Iterator[networks.Example]:
    labels = row_labels(call)
    if inputs == "encoder":
        labels[~call.kept] = UNKNOWN
    labels = np.pad(labels, NEAR, constant_values=UNKNOWN)
    for first, end, noted in list(call.gaps())[: 1 if call.synthetic else None]:
        around = slice(first, end + 2 * NEAR)
        counted = np.full_like(labels[around], UNKNOWN)
        counted[NEAR - _COUNTED : _COUNTED - NEAR] = labels[around][
            NEAR - _COUNTED : _COUNTED - NEAR
        ]
        families = [end > first and bool(set(kinds) & set(noted)) for kinds in FAMILIES.values()]
        known = [call.is_trusted(family) for family in FAMILIES]
        if (counted != UNKNOWN).any():
            yield networks.Example(
                rows[around], counted, families, np.logical_or(known, families).tolist()
            )


def _save(
    network: nn.Module, inputs: Inputs, thresholds: dict[str, float], encoder: Encoder, path: Path
) -> None:
    """Fold the standardisation into the first layer."""
    weights = {name: value.numpy() for name, value in network.state_dict().items()}
    first = (weights["input.weight"] @ inputs.projection.T).astype(np.float16)
    weights |= {"input.weight": first, "input.bias": -first @ inputs.mean}
    about = {"format": FORMAT, "thresholds": thresholds, "encoder": None}
    if inputs.name == "encoder":
        about |= {"encoder": [encoder.repository, encoder.checksum], "taps": encoder.taps}
    safetensors.numpy.save_file(weights, path, {"detector": json.dumps(about)})


if __name__ == "__main__":
    typer.run(main)
