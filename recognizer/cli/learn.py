"""`recognizer learn`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from recognizer.cli.options import GrammarArgument, Json, Lexicons, Overwrite, Start
from recognizer.cli.output import print_json, report
from recognizer.runtime.files import check_folder_of, check_replaceable

if TYPE_CHECKING:
    from recognizer.workbench.coverage import Miss
    from recognizer.workbench.learning.run import Learned

_MOST_LISTED = 5


def learn(
    grammar: GrammarArgument,
    texts: Annotated[Path, typer.Argument(help="A sentence on each line, or a manifest.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The file to write: .rules, or .gram for JSGF.")
    ],
    held_out: Annotated[
        Path | None,
        typer.Option(help="Texts to measure perplexity on.", show_default="a tenth of TEXTS"),
    ] = None,
    lexicon: Lexicons = None,
    start: Start = None,
    overwrite: Overwrite = False,
    json: Json = False,
) -> None:
    """Estimate a grammar's weights from sentences, and print perplexity before and after.

    The grammar keeps its sentences and their slots. Texts outside it are named and left out.
    """
    from recognizer.workbench.learning import run

    check_replaceable(output, overwrite, ".rules", *run.JSGF_SUFFIXES)
    check_folder_of(output)
    learned = run.learn(grammar, texts, held_out=held_out, start=start, lexicon=lexicon or ())
    learned.save(output)
    _report_misses(texts, learned.misses)
    if held_out and learned.held_out:
        _report_misses(held_out, learned.held_out.misses)
    if json:
        print_json(learned.to_json())
    else:
        _print_summary(learned, held_out)
        print(f"Wrote {output}")


def _report_misses(file: Path, misses: Sequence["Miss"]) -> None:
    from recognizer.workbench.wording import stop

    for miss in misses[:_MOST_LISTED]:
        report(f"{file}:{miss.line}: left out: {stop(miss.parse)}")
    if (more := len(misses) - _MOST_LISTED) > 0:
        report(f"{file}: {more:,} more are left out; --json gives all of their lines")


def _print_summary(learned: "Learned", held_out: Path | None) -> None:
    from recognizer.workbench.wording import counted, some_of

    def outside(misses: Sequence["Miss"]) -> str:
        return f"; left out {len(misses):,} outside the grammar" if misses else ""

    print(f"Learned from {counted(learned.sentences, 'sentence')}{outside(learned.misses)}")
    if learned.kept:
        rules = some_of([f"<{name}>" for name in learned.kept], _MOST_LISTED)
        print(f"Kept weights that decide an ambiguous sentence's meaning, in {rules}")
    if (measured := learned.held_out) is None:
        print("One sentence leaves none to measure perplexity on; name some with --held-out")
        return
    size = f"{counted(measured.sentences, 'sentence')}, {counted(measured.words, 'word')}"
    source = held_out or "a random tenth, with weights from the rest"
    print(f"Held out: {source} ({size}{outside(measured.misses)})")
    print(f"Perplexity per word: {measured.before:,.2f} before, {measured.after:,.2f} after")
    if measured.after > measured.before:
        print("The old weights do better: they may have been made from these sentences, or more")
