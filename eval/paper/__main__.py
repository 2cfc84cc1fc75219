"""Print the paper's results beside its own figures, in Markdown."""

from dataclasses import replace
from typing import Annotated

import typer

from eval.paper.accuracy import accuracy_column
from eval.paper.conditions import Recordings, rule_set
from eval.paper.size import size_column
from eval.paper.tables import FORCED, PAPER_RATES, PAPER_SIZES, markdown
from recognizer.errors import RecognizerError
from recognizer.grammar import load_grammar
from recognizer.options import PAPER

_PAUSE_SECONDS = 0.4  # The paper's transcripts count a silence as a pause from this length.
_AUDIBLE_SECONDS = 0.1

app = typer.Typer(help=__doc__, add_completion=False)


@app.command()
def rates(
    model: Annotated[str, typer.Option("--model", "-m")] = "ja",
    weighted: Annotated[
        bool, typer.Option("--weighted", help="Keep rule weights and the cost of a word.")
    ] = False,
    dev: Annotated[bool, typer.Option("--dev", help="Decode the development part.")] = False,
    dither: Annotated[
        int | None, typer.Option(metavar="SEED", help="Add noise at -140 dB, to see what moves.")
    ] = None,
) -> None:
    """Forced pauses against free ones, and Table 5, on the corpus ja-sentences."""
    recordings = Recordings("dev" if dev else "test", model, dither)
    joints = recordings.joints()
    gaps = [joint.end - joint.start for each in joints.values() for joint in each]
    print(
        f"{len(recordings)} recordings have {len(gaps)} joints between bunsetsu. The readers pause "
        f"for {_AUDIBLE_SECONDS} s or more at {sum(gap >= _AUDIBLE_SECONDS for gap in gaps)}.\n"
    )
    read, spliced = recordings.heard(), recordings.heard(joints, _PAUSE_SECONDS)
    conditions = {
        "Pause": ("Pause", read),
        FORCED: ("Bunsetsu", spliced),
        "Pause, spliced": ("Pause", spliced),
        "Bunsetsu": ("Bunsetsu", read),
        "Emphasis": ("Emphasis", read),
        "Turn": ("Turn", read),
    }
    options = PAPER if weighted else replace(PAPER, word_cost=0.0, grammar_weight=0.0)
    found = {
        name: recordings.decode(speech, rule_set(rules), options)
        for name, (rules, speech) in conditions.items()
    }
    columns = {name: accuracy_column(each, found["Pause"]) for name, each in found.items()}
    print("% right (the paper's), and each column against the first\n")
    print(markdown(columns, PAPER_RATES))


@app.command()
def sizes() -> None:
    """Table 4 for the shipped rule sets: rules, words, phoneme perplexity and coverage."""
    columns = {name: size_column(load_grammar(f"ja/{name.lower()}")) for name in PAPER_SIZES}
    print(markdown(columns, PAPER_SIZES))


if __name__ == "__main__":
    try:
        app()
    except RecognizerError as error:
        raise SystemExit(str(error)) from None
