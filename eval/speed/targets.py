"""The figures that have a target. Times are by the clock, so the machine must be quiet."""

import statistics
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from eval.speed import grammars, jobs
from eval.speed.grammars import RECORDING
from eval.speed.inputs import Inputs
from eval.speed.peers import DECODE, POCKETSPHINX, seconds_of, short_recording
from eval.speed.process import apart, measure
from recognizer.manifest import Utterance, read_manifest

_RUNS = 5
_LISTED = "#JSGF V1.0 UTF-8 ja; grammar long; import <sentences.*>; public <s> = <sentences>;"


def rows(inputs: Inputs, wanted: Callable[[str], object]) -> Iterator[list[str]]:
    yield ["What", "Measured", "Target"]
    for name in filter(wanted, _TARGETS):
        figure, target = _TARGETS[name]
        yield [name, figure(inputs), target]


def _short_file(inputs: Inputs) -> str:
    grammar = inputs.data / "barista/barista.gram"
    file = short_recording(read_manifest(inputs.data / "barista/test.tsv")).audio
    commands = [*DECODE, "-g", grammar, file], [*POCKETSPHINX, grammar, file]
    runs = [[measure(command) for command in commands] for _ in range(_RUNS)]
    own, peer = (statistics.median(run.seconds for run in each) for each in zip(*runs, strict=True))
    return (
        f"{own / peer:.1f} times: {own:.2f} s against {peer:.2f} s; {runs[0][0].megabytes:.0f} MB"
    )


def _first_run(inputs: Inputs) -> str:
    empty = str(inputs.folder / "empty-cache")
    command = [*DECODE, "-g", RECORDING.with_suffix(".gram"), RECORDING]
    return f"{measure(command, NUMBA_CACHE_DIR=empty, RECOGNIZER_CACHE=empty).seconds:.1f} s"


def _two_jobs(inputs: Inputs) -> str:
    one, two = jobs.costs(inputs.data, inputs.folder, 1000)
    speed, memory = one.seconds / two.seconds, two.megabytes / one.megabytes
    return (
        f"{speed:.2f} times as fast, in {memory:.2f} "
        f"times the memory: {two.seconds:.1f} s and {two.megabytes:.0f} MB against "
        f"{one.seconds:.1f} s and {one.megabytes:.0f} MB"
    )


def _many_names(_: Inputs) -> str:
    cold, warm = grammars.decoding_costs("list, two words", 100_000, "en")
    return f"{cold.megabytes:.0f} MB, and {warm.megabytes:.0f} MB once compiled"


def _a_million_names(inputs: Inputs) -> str:
    main, *_ = (
        inputs.written(*file) for file in grammars.CASES["list, two words"](1_000_000).items()
    )
    run = apart(grammars.compiled_run, main, 2)
    shares = " and ".join(f"{share:.2f}" for share in run.decode_shares)
    return f"{shares} of real time, after {run.compile_seconds:.0f} s; {run.megabytes:.0f} MB"


def _new_words(_: Inputs) -> str:
    kinds = {"one word": 1000, "two words": 500, "guessed": 1000}
    one, two, guessed = (1000 * apart(grammars.new_word_seconds, *kind) for kind in kinds.items())
    return f"{one:.0f} ms; {two:.0f} ms as two-word names; {guessed:.0f} ms if all are guessed"


def _long_sentences(inputs: Inputs) -> str:
    """Decode each set's own recordings, and compare the CPU time for a second of audio."""
    folder, spoken = inputs.data / "ja-sentences", read_manifest(inputs.data / "ja-crowd/dev.tsv")
    inputs.written("sentences.txt", "\n".join(row.text or "" for row in spoken))
    listed = inputs.written("long.gram", _LISTED)
    rules = [folder / "phrases.rules", "--lexicon", folder / "words.dict"]

    def rate(grammar: Sequence[str | Path], rows: Sequence[Utterance]) -> float:
        cost = measure([*DECODE, "-g", *grammar, *(row.audio for row in rows)])
        return cost.cpu_seconds / sum(map(seconds_of, rows))

    return f"{rate([listed], spoken) / rate(rules, read_manifest(folder / 'test.tsv')):.2f} times"


_TARGETS: dict[str, tuple[Callable[[Inputs], str], str]] = {
    "One short file with `en`, whole process, against PocketSphinx's": (_short_file, "2 times"),
    "The very first run, which compiles the search": (_first_run, "8 s"),
    "1,000 recordings with `--jobs 2`, against one job": (_two_jobs, "1.7 times, in twice"),
    "100,000 two-word names, with `en`": (_many_names, "300 MB"),
    "1,000,000 names, with `en-gmm`": (_a_million_names, "faster than real time, once compiled"),
    "1,000 new words for one call": (_new_words, "50 ms"),
    "A list of 156 long Japanese sentences, against 999 rules": (_long_sentences, "2 times"),
}
