"""Time and memory for large grammars, at two sizes: `python -m eval.speed.grammars [CASE...]`.

The names are made from the CMU dictionary's words. One of them is said in samples/coffee.flac. Each
grammar is compiled by a new process with an empty cache, and then again by another, which decodes.
"""

import os
import random
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

from recognizer.pronunciation import cmu

SIZES = (10_000, 100_000)
RECORDING = Path(__file__).parents[2] / "samples" / "coffee.flac"
SAID = "can i have a large latte with oat milk please"
HEADER = """\
| Grammar | Size | Compile, s | Cached, s | First decoding | Later ones | Peak MB | Rank |
|---|---|---|---|---|---|---|---|"""


class Run(NamedTuple):
    compile_seconds: float
    decode_shares: list[float]  # CPU time over the recording's length
    megabytes: float
    rank: int | None


@cache
def known_words() -> list[str]:
    words = sorted({word for word, _ in cmu.entries() if word.isalpha() and len(word) > 3})
    return random.Random(0).sample(words, len(words))


def unknown_words(count: int) -> list[str]:
    """Join the beginning of one word to the end of another."""
    rng, words = random.Random(0), set()
    while len(words) < count:
        head, tail = rng.choices(known_words(), k=2)
        if not cmu.look_up(word := head[: len(head) // 2] + tail[len(tail) // 2 :]):
            words.add(word)
    return rng.sample(sorted(words), count)


def names(count: int, length: int, known: bool) -> list[str]:
    """Every name ends in a word of its own. Of two words, the first is shared by about ten."""
    words = known_words()[:count] if known else unknown_words(count)
    if length == 1:
        return [*words[1:], "latte"]
    firsts = random.Random(0).choices(words[: count // 10], k=count)
    return [*map(" ".join, zip(firsts[1:], words[1:], strict=True)), "large latte"]


def name_grammar(notation: str, length: int, known: bool, count: int) -> dict[str, str]:
    """Return the files' texts, the main one first."""
    listed = names(count, length, known)
    sentence = SAID.replace(listed[-1], "<names>")
    if notation == "JSGF":
        return {"main.gram": f"public <s> = {sentence};\n<names> = " + "\n| ".join(listed) + ";"}
    main = f"(<s> <--> ({sentence}))\n"
    if notation == "rules":
        return {"main.rules": main + "\n".join(f"(<names> <--> ({name}))" for name in listed)}
    return {"main.rules": main + "(:include names.txt)", "names.txt": "\n".join(listed)}


def many_rules(count: int) -> dict[str, str]:
    """A tenth as many named rules as words, each with a slot, a choice and an optional part."""
    words = iter(known_words())
    rule = "public <r{}> = {} {} ({} | {} | {} | {}) {{slot}} [{} {}] {} {};"
    rules = [rule.format(n, *(next(words) for _ in range(10))) for n in range(count // 10)]
    return {"main.gram": "\n".join([*rules, f"public <said> = {SAID};"])}


CASES: dict[str, Callable[[int], dict[str, str]]] = {
    "list, one word": partial(name_grammar, "list", 1, True),
    "list, two words": partial(name_grammar, "list", 2, True),
    "JSGF, one guessed word": partial(name_grammar, "JSGF", 1, False),
    "JSGF, two words": partial(name_grammar, "JSGF", 2, True),
    "rules, two guessed words": partial(name_grammar, "rules", 2, False),
    "JSGF, ten words a rule": many_rules,
}


def measure(grammar: Path, decodings: int) -> Run:
    from recognizer import Recognizer

    os.environ["RECOGNIZER_CACHE"] = str(grammar.parent / "cache")
    small = Recognizer(RECORDING.with_suffix(".gram"), "en-gmm")
    if decodings:
        small.decode(RECORDING)  # loads the kernels
    start = time.process_time()
    recognizer = Recognizer(grammar, small.model)
    compile_seconds, shares, texts = time.process_time() - start, [], []
    for _ in range(decodings):
        start = time.process_time()
        result = recognizer.decode(RECORDING)
        shares.append((time.process_time() - start) / result.end)
        texts = [hypothesis.text for hypothesis in result.hypotheses]
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return Run(compile_seconds, shares, megabytes, texts.index(SAID) + 1 if SAID in texts else None)


def row(case: str, size: int) -> str:
    files = CASES[case](size)
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool,
    ):
        for name, text in files.items():
            Path(folder, name).write_text(text, "utf-8")
        cold, warm = pool.map(partial(measure, Path(folder, next(iter(files)))), (0, 2))
    seconds = (f"{run.compile_seconds:.1f}" for run in (cold, warm))
    shares = (f"{share:.2f}" for share in warm.decode_shares)
    peak = f"{max(cold.megabytes, warm.megabytes):.0f}"
    return f"| {' | '.join([case, f'{size:,}', *seconds, *shares, peak, str(warm.rank)])} |"


if __name__ == "__main__":
    print(HEADER)
    for case in sys.argv[1:] or CASES:
        for size in SIZES:
            print(row(case, size), flush=True)
