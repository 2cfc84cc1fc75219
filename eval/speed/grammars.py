"""Time and memory for large grammars.

The names are made from the CMU dictionary's words. One of them is said in samples/coffee.flac. Each
grammar is compiled by a new process with an empty cache, and then again by another, which decodes.
"""

import contextlib
import itertools
import os
import random
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from eval.guesser.dictionary import cmu_entries
from eval.speed.process import RECOGNIZER, Cost, apart, cost_of, measure, peak_megabytes
from recognizer.pronunciation import cmu

SIZES = (10_000, 100_000)
MILLION = 1_000_000
RECORDING = Path(__file__).parents[2] / "samples" / "coffee.flac"
SAID = "can i have a large latte with oat milk please"
REPAIRED = "can i have a large no large latte with oat milk please"
Row = list[str]


class Run(NamedTuple):
    compile_seconds: float
    decode_shares: list[float]  # CPU time over the recording's length
    megabytes: float
    rank: int | None


@cache
def known_words() -> list[str]:
    words = sorted({word for word, _ in cmu_entries() if word.isalpha() and len(word) > 3})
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
    """Names end in words of their own, while there are any. About ten share a first word."""
    words = known_words()[:count] if known else unknown_words(count)
    if length == 1:
        return [*words[1:], "latte"]
    rng, found = random.Random(0), {"large latte": None}
    firsts = words[: count // 10]
    while len(found) < count:
        found[f"{rng.choice(firsts)} {words[len(found) % len(words)]}"] = None
    return [*reversed(found)]


def name_grammar(notation: str, length: int, known: bool, count: int) -> dict[str, str]:
    """Return the files' texts, the main one first."""
    listed = names(count, length, known)
    sentence = SAID.replace(listed[-1], "<names>")
    if notation == "JSGF":
        return {"main.gram": f"public <s> = {sentence};\n<names> = " + "\n| ".join(listed) + ";"}
    if notation == "values":
        rows = (f"{name},{number}\n" for number, name in enumerate(listed))
        main = f"import <names.*>;\npublic <s> = {sentence.replace('>', '> {who}')};"
        return {"main.gram": main, "names.csv": "said,value\n" + "".join(rows)}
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
    "values, two words": partial(name_grammar, "values", 2, True),
    "JSGF, one guessed word": partial(name_grammar, "JSGF", 1, False),
    "JSGF, two words": partial(name_grammar, "JSGF", 2, True),
    "rules, two guessed words": partial(name_grammar, "rules", 2, False),
    "JSGF, ten words a rule": many_rules,
}
OF_A_MILLION = ("list, two words", "values, two words")
OF_NAMES = (*OF_A_MILLION, "JSGF, two words")
NEW_WORDS = ("one word", "two words", "guessed", "one word, beside 100,000 names")
# Each runs in the grammar's folder.
COMMANDS = {
    "check": ["check", "main.gram"],
    "parse": ["parse", "main.gram", SAID],
    "parse a repair": ["parse", "main.gram", REPAIRED],
    "next": ["next", "main.gram", "can i have a"],
    "generate": ["generate", "main.gram"],
    "generate --count": ["generate", "main.gram", "--count"],
    "convert": ["convert", "main.gram", "--to", "rules", "-o", "converted.rules"],
    "learn": ["learn", "main.gram", "texts.txt", "-o", "learned.rules"],
    "table": ["table", "main.gram"],
}


def compiling_rows(cases: Sequence[str] = (*CASES,)) -> Iterator[Row]:
    """Yield a header, and a row for each grammar and size."""
    seconds = ["Compile, s", "Cached, s", "First decoding", "Later ones"]
    yield ["Grammar", "Size", *seconds, "Peak MB", "Rank"]
    for case in cases:
        for size in _sizes(case):
            with _written(CASES[case](size)) as grammar:
                cold, warm = (apart(compiled_run, grammar, decodings) for decodings in (0, 2))
            yield [
                case,
                f"{size:,}",
                *(f"{run.compile_seconds:.1f}" for run in (cold, warm)),
                *(f"{share:.2f}" for share in warm.decode_shares),
                f"{max(cold.megabytes, warm.megabytes):.0f}",
                str(warm.rank),
            ]


def memory_rows(cases: Sequence[str] = OF_NAMES) -> Iterator[Row]:
    """Yield the whole process of `decode`, and how much of its peak ten names don't need."""
    cached = ["Cached, s", "Cached, MB", "Of that for the names"]
    yield ["Grammar", "Model", "Size", "First run, s", "First run, MB", *cached]
    for case, model in itertools.product(cases, ("en", "en-gmm")):
        base = decoding_costs(case, 10, model)[1].megabytes
        for size in _sizes(case):
            cold, warm = decoding_costs(case, size, model)
            cells = [(f"{each.cpu_seconds:.1f}", f"{each.megabytes:.0f}") for each in (cold, warm)]
            yield [case, model, f"{size:,}", *cells[0], *cells[1], f"{warm.megabytes - base:.0f}"]


def new_word_rows(kinds: Sequence[str] = NEW_WORDS) -> Iterator[Row]:
    """Yield what `words=` adds to one call, for entries that the recognizer has never seen."""
    yield ["New entries", *(f"{count:,}, ms" for count in (100, 1_000, 10_000))]
    for kind in kinds:
        yield [
            kind,
            *(f"{1000 * apart(new_word_seconds, kind, n):.0f}" for n in (100, 1_000, 10_000)),
        ]


def command_rows(commands: Sequence[str] = (*COMMANDS,)) -> Iterator[Row]:
    """Yield each command's whole process, on a cached list of two-word names with values."""
    yield ["Command", *(f"{size:,} names, {unit}" for size in SIZES for unit in ("s", "MB"))]
    with contextlib.ExitStack() as stack:
        files = (
            CASES["values, two words"](size) | {"texts.txt": f"{SAID}\n" * 9} for size in SIZES
        )
        folders = [stack.enter_context(_written(each)).parent for each in files]
        for folder in folders:
            _command(folder, COMMANDS["check"])
        for name in commands:
            costs = (_command(folder, COMMANDS[name]) for folder in folders)
            yield [name, *(cell for s, mb, *_ in costs for cell in (f"{s:.1f}", f"{mb:.0f}"))]


def _sizes(case: str) -> Sequence[int]:
    return (*SIZES, MILLION) if case in OF_A_MILLION else SIZES


def decoding_costs(case: str, size: int, model: str) -> list[Cost]:
    """Run `decode` twice: it compiles the grammar, and then finds it in the cache."""
    with _written(CASES[case](size)) as grammar:
        command = [*RECOGNIZER, "decode", "-m", model, "-g", grammar, RECORDING]
        costs = [measure(command, RECOGNIZER_CACHE=str(grammar.parent / "cache")) for _ in range(2)]
    assert all(cost.lines[1] == f"1: {SAID}" for cost in costs), costs
    return costs


@contextlib.contextmanager
def _written(files: Mapping[str, str]) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            Path(folder, name).write_text(text, "utf-8")
        yield Path(folder, next(iter(files)))


def compiled_run(grammar: Path, decodings: int) -> Run:
    from recognizer import Recognizer

    small = Recognizer(RECORDING.with_suffix(".gram"), "en-gmm")
    small.decode(RECORDING)  # loads the kernels
    os.environ["RECOGNIZER_CACHE"] = str(grammar.parent / "cache")
    start = time.process_time()
    recognizer = Recognizer(grammar, small.model)
    compile_seconds, shares, texts = time.process_time() - start, [], []
    for _ in range(decodings):
        start = time.process_time()
        result = recognizer.decode(RECORDING)
        shares.append((time.process_time() - start) / result.end)
        texts = [hypothesis.text for hypothesis in result.hypotheses]
    rank = texts.index(SAID) + 1 if SAID in texts else None
    return Run(compile_seconds, shares, peak_megabytes(), rank)


def new_word_seconds(kind: str, count: int, calls: int = 5) -> float:
    """Return the median CPU time of a call with new words, less that of its decoding alone."""
    from recognizer import Recognizer

    sentence = SAID.replace("latte", "<names>")
    if "beside" in kind:
        others = " | ".join(names(100_000, 2, True))
        sentence = sentence.replace("oat", f"(oat | {others})")
    recognizer = Recognizer(f"public <s> = {sentence}; <names> = latte;", "en-gmm")
    hearing = recognizer.hear(RECORDING)
    recognizer.decode(hearing)
    length = 2 if kind == "two words" else 1
    needed = calls * count * length
    words = unknown_words(needed) if kind == "guessed" else known_words()[-needed:]
    entries = [" ".join(words[at : at + length]) for at in range(0, needed, length)]
    added = []
    with tempfile.TemporaryDirectory() as folder:
        os.environ["RECOGNIZER_CACHE"] = folder
        for call in range(calls):
            lists = {"names": ["latte", *entries[call::calls][1:]]}
            first = cost_of(partial(recognizer.decode, hearing, words=lists))
            again = cost_of(partial(recognizer.decoder_for(words=lists).decode, hearing))
            added.append(first.cpu_seconds - again.cpu_seconds)
    return statistics.median(added)


def _command(folder: Path, arguments: list[str]) -> Cost:
    with contextlib.chdir(folder):
        return measure([*RECOGNIZER, *arguments], RECOGNIZER_CACHE=str(folder / "cache"))
