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
from eval.prosody.particle_calls import NEAR, Call, load_calls
from eval.prosody.particle_labels import UNKNOWN, row_labels
from eval.prosody.particle_scores import Heard, best_thresholds, figures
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
    """Standardises a detector's rows. It is fitted without labels, on all callers."""

    name: str
    mean: np.ndarray
    projection: np.ndarray
    noise: torch.Tensor

    @classmethod
    def fit(cls, name: str, calls: Sequence[Call]) -> "Inputs":
        rows = np.vstack([_rows(call, name)[call.kept][::4] for call in calls[::4]])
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


def main(
    cache: Annotated[Path, typer.Argument(help="A folder for the aligned and encoded calls.")],
    synthetic: Annotated[Path, typer.Option(help="The folder that holds en-fillers.")],
    out: Annotated[Path | None, typer.Option(help="A folder to write the detectors to.")] = None,
    data: Path = DATA,
) -> None:
    torch.set_num_threads(1)
    calls = load_calls(data, synthetic / "en-fillers/all.tsv", cache)
    for name in SYSTEMS:
        run(name, calls, out)


def run(name: str, calls: Sequence[Call], out: Path | None) -> None:
    system = SYSTEMS[name]
    inputs = Inputs.fit(system.inputs, calls)
    rows = [inputs.of(call) for call in calls]
    examples = [list(_examples(*each, inputs.name)) for each in zip(calls, rows, strict=True)]
    folds = [zlib.crc32(call.speaker.encode()) % _FOLDS for call in calls]

    def trained(left_out: int | None) -> nn.Module:
        chosen = (own for own, fold in zip(examples, folds, strict=True) if fold != left_out)
        return networks.train(system.build, [each for own in chosen for each in own], inputs.noise)

    heard = []
    for fold in range(_FOLDS):
        network = trained(fold)
        for call, own, its_fold in zip(calls, rows, folds, strict=True):
            if its_fold == fold and not call.synthetic:
                with torch.no_grad():
                    heard.append(Heard(call, fold, network(torch.tensor(own))[NEAR:-NEAR].numpy()))
    print(name, *figures(heard), sep="\n  ", flush=True)
    if out and system.inputs != "mfcc":
        _save(trained(None), inputs, best_thresholds(heard), out / f"particles-{name}.safetensors")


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


def _save(network: nn.Module, inputs: Inputs, thresholds: dict[str, float], path: Path) -> None:
    """Fold the standardisation into the first layer."""
    weights = {name: value.numpy() for name, value in network.state_dict().items()}
    first = (weights["input.weight"] @ inputs.projection.T).astype(np.float16)
    weights |= {"input.weight": first, "input.bias": -first @ inputs.mean}
    about = {"format": FORMAT, "thresholds": thresholds, "encoder": None}
    if inputs.name == "encoder":
        encoder = load_model("en").scorer.encoder
        about |= {"encoder": [encoder.repository, encoder.checksum], "taps": encoder.taps}
    safetensors.numpy.save_file(weights, path, {"detector": json.dumps(about)})


if __name__ == "__main__":
    typer.run(main)
