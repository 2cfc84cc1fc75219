"""When a stream gives its turns, and what that costs: `python -m eval.live`."""

import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np
import typer

from eval.corpora import DATA, training_noises
from eval.live.baselines import Baselines
from eval.live.noise import everyday_noise, quiet_room
from eval.live.revisions import agreement, long_turns, revisions
from eval.live.scenes import Line, spliced
from eval.tasks import TASKS
from recognizer import Options, Recognizer, Result
from recognizer.audio import RATE
from recognizer.manifest import Utterance, read_manifest
from recognizer.options import NO_PROSODY

_CHUNK = RATE // 50
_SLACK = 0.1  # seconds, by which a turn may end before its last word does
_CALLS = 30  # sentences, since their grammar is slow to search


class Run(NamedTuple):
    """A stream's turns, how late computing makes each, and its share of a core.

    A turn is late by what its deciding chunk takes, and by any work left over from earlier ones.
    """

    results: list[Result]
    deciding: list[float]
    load: float


def main(
    tables: Annotated[
        list[str] | None, typer.Argument(help="orders, calls, noise, revisions, agreement, long.")
    ] = None,
    data: Path = DATA,
    part: str = "dev",
    model: str = "en",
    count: Annotated[int | None, typer.Option(help="Recordings, or minutes of noise.")] = None,
) -> None:
    for name in tables or ("orders", "calls", "noise", "revisions", "agreement", "long"):
        if name == "long":
            print("", *long_turns(data, model), sep="\n", flush=True)
            continue
        if name in ("revisions", "agreement"):
            for task in ("orders", "calls")[: 1 + (name == "agreement")]:
                recognizer = TASKS[task].recognizer(data, model)
                own = recognizer, read_manifest(TASKS[task].manifest(data, part))[:count]
                lines = agreement(*own) if name == "agreement" else revisions(*own, data)
                print(f"\n{task} of the {part} part, `{model}`\n", *lines, sep="\n", flush=True)
            continue
        if name == "noise":
            _noise_table(TASKS["orders"].recognizer(data, model), data, 60 * (count or 60))
            continue
        utterances = read_manifest(TASKS[name].manifest(data, part))
        most = count or (_CALLS if name == "calls" else len(utterances))
        chosen = utterances[:: max(1, len(utterances) // most)][:most]
        print(f"\n{len(chosen)} {name} of the {part} part, `{model}`\n")
        _turns_table(TASKS[name].recognizer(data, model), chosen)


def _turns_table(recognizer: Recognizer, utterances: Sequence[Utterance]) -> None:
    scene = spliced(recognizer, utterances)
    baselines, ours = Baselines(recognizer, scene), streamed(recognizer, [scene.samples])
    plain = recognizer.with_options(Options(**NO_PROSODY))
    print("| End of a turn | Right, in one turn (%) | In one turn (%) | Wrong accepts ", end="")
    print("| Median wait (s) | 90th percentile (s) |\n|---|" + "---:|" * 5)
    for name, results in {
        "Grammar and prosody": ours.results,
        "`--no-prosody`": streamed(plain, [scene.samples]).results,
        "PocketSphinx's endpointer": baselines.pocketsphinx(),
        **{f"Time-out of {seconds} s": baselines.time_out(seconds) for seconds in (0.5, 1, 2)},
        "Known ends": baselines.known_ends(),
    }.items():
        print(f"| {name} | {' | '.join(figures(scene.lines, list(results)))} |", flush=True)
    milliseconds = 1000 * np.percentile(ours.deciding, 95)
    print(f"\nComputing after the deciding chunk, 95th percentile: {milliseconds:.0f} ms")
    print(f"CPU: {ours.load:.1%} of a core")


def _noise_table(recognizer: Recognizer, data: Path, seconds: float) -> None:
    print("\n| Nobody speaks | Minutes | Turns accepted | Turns rejected | CPU (% of a core) |")
    print("|---|---:|---:|---:|---:|")
    for name, length, audio in (
        ("Steady synthetic hiss", seconds / 12, quiet_room(seconds / 12)),
        ("Everyday noises", seconds, everyday_noise(training_noises(data), seconds)),
    ):
        results, _, load = streamed(recognizer, audio)
        accepted = sum(result.accepted for result in results)
        counts = f"{accepted} | {len(results) - accepted}"
        print(f"| {name} | {length / 60:.3g} | {counts} | {100 * load:.1f} |", flush=True)


def streamed(recognizer: Recognizer, audio: Iterable[np.ndarray]) -> Run:
    stream, results, deciding, spent, read = recognizer.stream(), [], [], 0.0, 0
    late = 0.0
    for samples in audio:
        for first in range(0, len(samples), _CHUNK):
            before = time.process_time()
            closed = stream.feed(samples[first : first + _CHUNK])
            seconds = time.process_time() - before
            spent, late = spent + seconds, max(0, late - _CHUNK / RATE) + seconds
            deciding += [late] * len(closed)
            results += closed
        read += len(samples)
    return Run(results + stream.finish(), deciding, spent * RATE / read)


def figures(lines: Sequence[Line], results: Sequence[Result]) -> list[str]:
    """Score the turns that stand. A line is in one turn if it shares no turn, and has no second.

    Its wait lasts until the first result that reaches its end.
    """
    given, results = results, list({result.turn: result for result in results}.values())
    meets = np.array(
        [[turn.start < line.end and line.start < turn.end for turn in results] for line in lines]
    )
    says = np.array([[_says(turn, line.utterance) for turn in results] for line in lines]) & meets
    alone = meets & (meets.sum(axis=0) == 1) & (meets.sum(axis=1, keepdims=True) == 1)
    wrong = np.array([turn.accepted for turn in results]) & ~says.any(axis=0)
    reaching = ([r for r in given if r.start < line.end < r.end + _SLACK] for line in lines)
    waits = [own[0].decided - line.end for line, own in zip(lines, reaching, strict=True) if own]
    shares = (f"{100 * each.sum() / len(lines):.1f}" for each in (alone & says, alone))
    return [*shares, str(wrong.sum()), *(f"{wait:.2f}" for wait in np.percentile(waits, [50, 90]))]


def _says(turn: Result, utterance: Utterance) -> bool:
    if turn.best is None:
        return False
    if utterance.text:
        return utterance.text in (turn.best.text, *turn.best.also)
    return turn.best.slots == utterance.slots


if __name__ == "__main__":
    typer.run(main)
