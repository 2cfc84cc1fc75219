"""Try grammars past the limits, under a cap on memory and time: `python -m eval.limits [CASE...]`.

Each cell has a job's outcome and CPU seconds. The status is 1 if any ends other than by a refusal
or a result.
"""

import multiprocessing
import resource
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from recognizer import Recognizer, RecognizerError, TextParser, load_grammar
from recognizer.predictor.conflicts import FullTable
from recognizer.predictor.productions import Productions
from recognizer.workbench.check import check
from recognizer.workbench.outline import outline

MOST_BYTES = 2 * 2**30
MOST_SECONDS = 20
RECORDING = Path(__file__).parents[1] / "samples" / "coffee.flac"
_WORDS = "can i have a large latte with oat milk please two tea hot cup more less one sip me my"
WORDS = _WORDS.split()
REFUSED = 3


def rules(*lines: str) -> dict[str, str]:
    return {"main.rules": "\n".join(lines)}


def doubling(last: str) -> dict[str, str]:
    levels = (f"(<a{n}> <--> (<a{n + 1}> <a{n + 1}>))" for n in range(60))
    return rules("(<s> <--> (<a0> a))", *levels, f"(<a60> <--> {last})")


def exponential_table() -> dict[str, str]:
    """After Ukkonen: a state for each set of words that has not been heard yet."""
    sides = (
        f"(<s> <--> (<a{n}>)) (<a{n}> <--> ({word}))"
        + "".join(f"(<a{n}> <--> ({other} <a{n}>))" for other in WORDS if other != word)
        for n, word in enumerate(WORDS)
    )
    return rules(*sides)


def entities() -> dict[str, str]:
    levels = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    rule = '<grammar version="1.0" xml:lang="en" root="s"><rule id="s">&e9;</rule></grammar>'
    return {"main.grxml": f'<!DOCTYPE grammar [<!ENTITY e0 "a ">{levels}]>{rule}'}


CASES: dict[str, Callable[[], dict[str, str]]] = {
    "a 40 MB file": lambda: rules("(<s> <--> (a))", ";" * 40 * 2**20),
    "4,000,000 words": lambda: rules("(<s> <--> (", "a " * 4_000_000, "))"),
    "nesting 10,000 deep": lambda: rules("(<s> <-->", "(" * 10_000, "a", ")" * 10_001),
    "100,000 open tags": lambda: {"main.gram": "public <s> = a" + " {x" * 100_000},
    "1,000 repeats of 1,000": lambda: rules(*["(<s> <--> (:repeat 0-1000 a))"] * 1000),
    "an import cycle": lambda: {
        "main.gram": "import <other.*>; public <s> = <t>;",
        "other.gram": "import <main.*>; public <t> = a | <s>;",
    },
    "includes 100 deep": lambda: {f"{n}.rules": f"(:include {n + 1})" for n in range(100)},
    "XML entity expansion": entities,
    "an exponential table": exponential_table,
    "a sentence of 2^60 words": lambda: doubling("(a)"),
    "2^60 optional words": lambda: doubling("(:optional a)"),
    "1,000 optional words": lambda: rules("(<s> <--> (:repeat 1000 (:optional (:or a i))))"),
    "a repeat of a repeat": lambda: rules("(<s> <--> (:repeat 0-1000 (:repeat 0-1000 (:or a i))))"),
    "full ambiguity": lambda: rules(
        "(<s> <--> (<s> <s>))", *(f"(<s> <--> (:or {w} ({w} <s> {w})))" for w in WORDS)
    ),
}


def parse(grammar: Path) -> None:
    if tree := TextParser(load_grammar(grammar)).parse("a " * 20).tree:
        list(outline(tree))


def check_strictly(grammar: Path) -> None:
    if check(grammar).errors:
        raise RecognizerError


JOBS: dict[str, Callable[[Path], object]] = {
    "check": check_strictly,
    "table": lambda grammar: list(
        FullTable(Productions(load_grammar(grammar)), 100_000).conflicts()
    ),
    "parse": parse,
    "decode": lambda grammar: Recognizer(grammar, "en-gmm").decode(RECORDING),
}


def capped(job: str, grammar: Path) -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (MOST_SECONDS, MOST_SECONDS))
    try:
        JOBS[job](grammar)
    except RecognizerError:
        sys.exit(REFUSED)


def outcome(job: str, grammar: Path) -> str:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    process = multiprocessing.get_context("fork").Process(target=capped, args=(job, grammar))
    process.start()
    process.join()
    seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    verdict = {0: "done", REFUSED: "refused"}.get(process.exitcode, "FAILED")
    return f"{verdict}, {seconds:.1f}"


def main(cases: list[str]) -> int:
    JOBS["decode"](RECORDING.with_suffix(".gram"))  # loads the kernels, once for all
    print(f"| Grammar | {' | '.join(JOBS)} |\n|---{'|---' * len(JOBS)}|", flush=True)
    failed = False
    for case in cases:
        files = CASES[case]()
        with tempfile.TemporaryDirectory() as folder:
            for name, text in files.items():
                Path(folder, name).write_text(text, "utf-8")
            cells = " | ".join(outcome(job, Path(folder, next(iter(files)))) for job in JOBS)
        print(f"| {case} | {cells} |", flush=True)
        failed |= "FAILED" in cells
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or list(CASES)))
