"""Commands on a whole grammar: `check`, `draw`, `convert`, `table`, `learn` and `lsp`."""

import importlib.metadata
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Exit, Option

from recognizer.cli import options as shared
from recognizer.cli.output import ANSWER_IS_NO, print_json, report
from recognizer.errors import RecognizerError
from recognizer.grammar import FaultyGrammarError, check_grammar, load_grammar
from recognizer.grammar.writing import jsgf_extensions, write_grammar
from recognizer.options import Options
from recognizer.predictor.productions import Productions
from recognizer.runtime.files import HTML, check_folder_of, check_replaceable, save_text, stamp
from recognizer.runtime.text import counted, some_of

if TYPE_CHECKING:
    from recognizer.workbench.check import Report
    from recognizer.workbench.learning.run import Learned
    from recognizer.workbench.parsing import Miss

_MOST_NAMED = 5
_POLL_SECONDS = 0.2

_Output = Annotated[Path | None, shared.lettered("output", "The file to write.", "standard output")]


def check(
    grammar: shared.GrammarArgument,
    sentences: Annotated[
        Path | None, Argument(help="A manifest, or a text file with a sentence on each line.")
    ] = None,
    lexicon: shared.Lexicons = None,
    model: Annotated[
        str | None, shared.lettered("model", "Load this model, and hold phonemes against its own.")
    ] = None,
    start: shared.Start = None,
    repairs: shared.Repairs = True,
    asides: shared.AsidesFile = None,
    thorough: Annotated[
        bool, Option("--thorough", help="Search and sample further, for some seconds.")
    ] = False,
    watch: Annotated[bool, Option("--watch", help="Check again at each save.")] = False,
    json: shared.Json = False,
) -> None:
    """Report every fault of a grammar, its size and perplexity, and the sentences it misses."""
    from recognizer.workbench import check as checks

    acoustic = None
    if model:
        from recognizer.acoustic.folder import load_model

        acoustic = load_model(model)

    def run() -> "Report":
        effort = checks.THOROUGH if thorough else checks.QUICK
        found = checks.check(
            grammar,
            sentences,
            start=start,
            lexicons=lexicon or (),
            model=acoustic,
            effort=effort,
            options=Options(repairs=repairs, asides=asides),
        )
        if json:
            print_json(checks.report_to_json(found))
        else:
            print(*checks.report_lines(found, thorough), sep="\n", flush=True)
        return found

    if watch:
        named = filter(None, [grammar, sentences, asides, *(lexicon or ())])
        _watch(run, set(map(Path, named)))
    raise Exit(ANSWER_IS_NO if run().errors else 0)


def _watch(run: Callable[[], "Report"], files: set[Path]) -> None:
    while True:
        # Stamped before the run, so that a save during it isn't lost.
        before = stamps(files)
        try:
            found = run()
            files |= set(found.files)
            faulty = found.errors > 0
        except RecognizerError as error:
            report(error)
            faulty = True
        # The fix may be to create a file that is missing.
        folders = {file.parent for file in files} if faulty else set()
        watched = stamps(files | folders) | before
        report("Watching for changes; Ctrl-C stops.\n")
        _wait_for_change(watched)


def draw(
    grammar: shared.GrammarArgument,
    output: _Output = None,
    overwrite: shared.Overwrite = False,
    start: shared.Start = None,
) -> None:
    """Draw the rules as railroad diagrams, on one HTML page."""
    from recognizer.report.diagrams import railroad_page

    check_replaceable(output, overwrite, *HTML)
    page = railroad_page(load_grammar(grammar, start), grammar)
    if output is None:
        print(page)
    else:
        save_text(output, page, "the page")


def convert(
    grammar: shared.GrammarArgument,
    to: Annotated[
        Literal["rules", "jsgf"], Option(case_sensitive=False, help="The notation to write.")
    ],
    output: _Output = None,
    overwrite: shared.Overwrite = False,
    start: shared.Start = None,
) -> None:
    """Write a grammar, with all that it includes, as one file of .rules or JSGF."""
    loaded, faults = check_grammar(grammar, start)
    if loaded is None:
        raise FaultyGrammarError(faults)
    text = write_grammar(loaded, to, output)
    if output:
        check_replaceable(output, overwrite)
        save_text(output, text, "the grammar")
    else:
        print(text, end="")
    report(*faults)
    if to == "jsgf" and (extensions := jsgf_extensions(loaded)):
        report(f"note: other programs won't understand this JSGF's {', '.join(extensions)}")


def table(
    grammar: shared.GrammarArgument,
    conflicts: Annotated[bool, Option("--conflicts", help="Print only those.")] = False,
    limit: Annotated[
        int, Option(min=1, help="Stop at the state that brings this many actions.")
    ] = 100_000,
    start: shared.Start = None,
) -> None:
    """Print the LR table, and its conflicts."""
    from recognizer.workbench.conflicts import FullTable

    full = FullTable(Productions(load_grammar(grammar, start)), limit)
    found = list(full.conflicts())
    for state in range(0 if conflicts else full.size):
        print("\n".join(full.state_lines(state)))
    for conflict in found:
        print(full.conflict_line(conflict))
    print(f"{counted(full.size, 'state')}, {counted(len(found), 'conflict')}")
    if not full.complete:
        print("The table goes on, and may have more lookaheads and conflicts; raise --limit.")


def learn(
    grammar: shared.GrammarArgument,
    texts: Annotated[Path, Argument(help="A sentence on each line, or a manifest.")],
    output: Annotated[
        Path, shared.lettered("output", "The file to write: .rules, or .gram for JSGF.")
    ],
    held_out: Annotated[
        Path | None, Option(help="Texts to measure perplexity on.", show_default="a tenth of TEXTS")
    ] = None,
    lexicon: shared.Lexicons = None,
    start: shared.Start = None,
    overwrite: shared.Overwrite = False,
    json: shared.Json = False,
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
    from recognizer.workbench.parsing import stop

    for miss in misses[:_MOST_NAMED]:
        report(f"{file}:{miss.line}: left out: {stop(miss.parse)}")
    if (more := len(misses) - _MOST_NAMED) > 0:
        report(f"{file}: {more:,} more are left out; --json gives all of their lines")


def _print_summary(learned: "Learned", held_out: Path | None) -> None:
    def outside(misses: Sequence["Miss"]) -> str:
        return f"; left out {len(misses):,} outside the grammar" if misses else ""

    print(f"Learned from {counted(learned.sentences, 'sentence')}{outside(learned.misses)}")
    if learned.kept:
        rules = some_of([f"<{name}>" for name in learned.kept], _MOST_NAMED)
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


def lsp(
    stdio: Annotated[bool, Option("--stdio", hidden=True)] = True,  # VS Code's client adds it
) -> None:
    """Serve an editor by the Language Server Protocol, on standard input and output."""
    try:
        from recognizer.editor.server import Server
    except ModuleNotFoundError:
        raise RecognizerError(
            "the language server needs an extra: pip install 'interpausal-recognizer[editor]'"
        ) from None
    # pygls closes the stream that it is given.
    with open(sys.stdout.fileno(), "wb", closefd=False) as output:
        Server(importlib.metadata.version("interpausal-recognizer")).start_io(stdout=output)


def stamps(files: Iterable[Path]) -> dict[Path, object]:
    return {file: stamp(file) for file in files}


def _wait_for_change(before: dict[Path, object]) -> None:
    """Return once a file has changed, and then rested: an editor may save in several steps."""
    latest = before
    while True:
        time.sleep(_POLL_SECONDS)
        previous, latest = latest, stamps(before)
        if before != latest == previous:
            return
