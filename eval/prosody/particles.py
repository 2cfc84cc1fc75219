"""Compare particle detectors on the calls, cross-validated by caller, and train the shipped one."""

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
from eval.prosody.particle_calls import NEAR, Call, load_calls, with_fillers
from eval.prosody.particle_labels import UNKNOWN, row_labels
from eval.prosody.particle_scores import Heard, best_thresholds, figures, judge, judge_folds
from recognizer.acoustic.folder import load_model
from recognizer.manifest import read_manifest
from recognizer.prosody.particles import FAMILIES, FILE

FORMAT = 1

_FOLDS = 5
_COUNTED = 8  # rows of the words beside a gap that are trained on


class System(NamedTuple):
    inputs: str
    build: Callable[[int], nn.Module]


SYSTEMS = {
    "plain": System("mfcc", networks.plain),
    "convolutional": System("mfcc", networks.Convolutional),
    "recurrent": System("mfcc", networks.Recurrent),
    "spectral": System("spectral", networks.Convolutional),
}


class Inputs(NamedTuple):
    """Standardises a detector's rows. It is fitted without labels, and without the test part."""

    name: str
    mean: np.ndarray
    deviation: np.ndarray

    @classmethod
    def fit(cls, name: str, calls: Sequence[Call]) -> "Inputs":
        sample = [call for call in calls if call.part != "test"][::4]
        rows = np.vstack([getattr(call, name)[::4] for call in sample])
        return cls(name, rows.mean(axis=0), rows.std(axis=0))

    def of(self, call: Call) -> np.ndarray:
        """Return the call's rows, with `NEAR` mean rows at either end."""
        rows = (getattr(call, self.name) - self.mean) / self.deviation
        return np.pad(rows, ((NEAR, NEAR), (0, 0)))


class Prepared(NamedTuple):
    """A call as one system hears it."""

    call: Call
    rows: np.ndarray
    examples: list[networks.Example]

    @property
    def fold(self) -> int:
        return zlib.crc32(self.call.row.speaker.encode()) % _FOLDS


def main(
    cache: Annotated[Path, typer.Argument(help="A folder for the calls' alignments.")],
    synthetic: Annotated[Path, typer.Option(help="The folder that holds en-fillers.")],
    out: Annotated[Path | None, typer.Option(help="A folder to write the detector to.")] = None,
    data: Path = DATA,
) -> None:
    torch.set_num_threads(1)
    if out:
        out.mkdir(parents=True, exist_ok=True)
    calls = load_calls(data, ("train", "dev", "test"), cache, load_model("en"))
    hosts = [call for call in calls if call.part != "test"]
    calls += with_fillers(hosts, read_manifest(synthetic / "en-fillers/all.tsv"))
    print(f"{sum(call.synthetic for call in calls)} synthetic fillers")
    print("Figures are recall / precision (hits, notes, finds).")
    for name, system in SYSTEMS.items():
        inputs = Inputs.fit(system.inputs, calls)
        prepared = [_prepare(call, inputs) for call in calls]
        gaps = judge_folds(_cross_validate(system, prepared))
        print(f"{name}, cross-validated", *figures(gaps), sep="\n  ", flush=True)
        if system.inputs == "mfcc":
            continue
        network, thresholds = _final(system, prepared)
        test = _hear(network, [each for each in prepared if each.call.part == "test"])
        title = f"{name}, as shipped, on the test part, at {thresholds}"
        print(title, *figures(judge(test, thresholds)), sep="\n  ", flush=True)
        if out:
            _save(network, inputs, thresholds, out / FILE)


def _final(system: System, calls: Sequence[Prepared]) -> tuple[nn.Module, dict[str, float]]:
    """Train the network to ship. Its thresholds need a cross-validation without the test part."""
    allowed = [each for each in calls if each.call.part != "test"]
    heard = [each for fold in _cross_validate(system, allowed) for each in fold]
    return _train(system, allowed), best_thresholds(heard)


def _cross_validate(system: System, calls: Sequence[Prepared]) -> list[list[Heard]]:
    return [
        _hear(
            _train(system, [each for each in calls if each.fold != fold]),
            [each for each in calls if each.fold == fold],
        )
        for fold in range(_FOLDS)
    ]


def _train(system: System, calls: Sequence[Prepared]) -> nn.Module:
    examples = [example for each in calls for example in each.examples]
    return networks.train(system.build, examples)


@torch.no_grad()
def _hear(network: nn.Module, calls: Sequence[Prepared]) -> list[Heard]:
    return [
        Heard(call, network(torch.tensor(rows))[NEAR:-NEAR].numpy())
        for call, rows, _ in calls
        if not call.synthetic
    ]


def _prepare(call: Call, inputs: Inputs) -> Prepared:
    rows = inputs.of(call)
    return Prepared(call, rows, list(_examples(call, rows)))


def _examples(call: Call, rows: np.ndarray) -> Iterator[networks.Example]:
    labels = np.pad(row_labels(call), NEAR, constant_values=UNKNOWN)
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
    first = (weights["input.weight"] / inputs.deviation).astype(np.float16)
    weights |= {"input.weight": first, "input.bias": -first @ inputs.mean}
    about = {"format": FORMAT, "thresholds": thresholds}
    safetensors.numpy.save_file(weights, path, {"detector": json.dumps(about)})


if __name__ == "__main__":
    typer.run(main)
