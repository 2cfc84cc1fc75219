"""Print the paper's tables beside its own figures, in Markdown."""

from collections import defaultdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from eval.paper.accuracy import Experiment, accuracy_column
from eval.paper.script import read_sentences
from eval.paper.size import size_column
from eval.paper.tables import PAPER_TABLE_4, PAPER_TABLE_5, markdown
from recognizer.cli.options import Jobs, ModelName, with_search_options
from recognizer.errors import RecognizerError
from recognizer.evaluation.in_memory import Evaluation
from recognizer.grammar import load_grammar
from recognizer.options import PAPER, Options

_EXTENSIONS = Path(__file__).with_name("real")
# The folder that the extensions include their rules from.
_REAL_SPEECH = Path(__file__).parents[3] / "shared/data/ja-sentences"


class RuleSet(StrEnum):
    PAUSE = "pause"
    EMPHASIS = "emphasis"
    TURN = "turn"
    BUNSETSU = "bunsetsu"
    SPONTANEOUS = "spontaneous"


Corpus = Annotated[Path, typer.Argument(help="The folder that eval.paper.speak fills.")]
Only = Annotated[list[RuleSet] | None, typer.Option(help="A rule set to run, of the five.")]
Dev = Annotated[bool, typer.Option("--dev", help="Decode the development part.")]


def table4(only: Only = None) -> None:
    """Rules, words, phoneme perplexity and coverage."""
    columns = {name: size_column(load_grammar(path)) for name, path in _grammars(only).items()}
    _show("Table 4: size and perplexity (the paper's)", markdown(columns, PAPER_TABLE_4))


def table5(
    options: Options,
    corpus: Corpus,
    model: ModelName = None,
    only: Only = None,
    dev: Dev = False,
    jobs: Jobs = 1,
) -> None:
    """Recognition rates on the synthetic recordings of the 118 sentences."""
    manifest = corpus / ("dev.tsv" if dev else "test.tsv")
    evaluations = Experiment(manifest, model, options, jobs).run(_grammars(only))
    columns = {name: accuracy_column(each) for name, each in evaluations.items()}
    setting = "the paper preset" if options == PAPER else f"the {options.search} search"
    title = f"Table 5: % right (the paper's), {model or 'default'} model, {setting}"
    _show(f"{title}, {_count(evaluations)} synthetic recordings", markdown(columns, PAPER_TABLE_5))


def spontaneous(
    options: Options, corpus: Corpus, model: ModelName = None, only: Only = None, jobs: Jobs = 1
) -> None:
    """Recognition rates on the synthetic recordings with desune, fragments and fillers."""
    evaluations = Experiment(corpus / "spontaneous.tsv", model, options, jobs).run(_grammars(only))
    columns = {name: accuracy_column(e) | _by_feature(e) for name, e in evaluations.items()}
    title = f"Spontaneous features: % right, {_count(evaluations)} synthetic recordings"
    _show(title, markdown(columns))


def real(options: Options, model: ModelName = None, dev: Dev = False, jobs: Jobs = 1) -> None:
    """What Emphasis and Turn rules cost on the human speech of ../shared/data/ja-sentences."""
    grammars = {
        "Phrases": str(_REAL_SPEECH / "phrases.rules"),
        "Emphasis": str(_EXTENSIONS / "emphasis.rules"),
        "Turn": str(_EXTENSIONS / "turn.rules"),
    }
    manifest = _REAL_SPEECH / ("dev.tsv" if dev else "test.tsv")
    experiment = Experiment(manifest, model, options, jobs, [_REAL_SPEECH / "words.dict"])
    evaluations = experiment.run(grammars)
    columns = {name: accuracy_column(each) for name, each in evaluations.items()}
    _show(f"Real speech: % right, {_count(evaluations)} recordings", markdown(columns))


def everything(corpus: Corpus, jobs: Jobs = 1) -> None:
    """Speak whatever CORPUS lacks, and print every table."""
    from eval.paper import speak  # only this command needs the synthesiser

    speak.main(corpus)
    table4()
    table5(PAPER, corpus, "ja-gmm", jobs=jobs)
    table5(Options(), corpus, jobs=jobs)
    spontaneous(Options(), corpus, jobs=jobs)
    real(Options(), jobs=jobs)


def _grammars(only: list[RuleSet] | None) -> dict[str, str]:
    return {name.title(): f"ja/{name}" for name in only or RuleSet}


def _by_feature(evaluation: Evaluation) -> dict[str, str]:
    features = {sentence.text: sentence.topic for sentence in read_sentences("spontaneous")}
    groups = defaultdict(list)
    for outcome in evaluation.outcomes:
        groups[features[str(outcome.utterance.text)]].append(outcome)
    return {
        f"Rank 1, {feature.lower()} ({len(group)})": f"{Evaluation(group).ranks()[0]:.1f}"
        for feature, group in groups.items()
    }


def _count(evaluations: dict[str, Evaluation]) -> int:
    return len(next(iter(evaluations.values())).outcomes)


def _show(title: str, table: str) -> None:
    print(f"{title}\n\n{table}\n", flush=True)


app = typer.Typer(help=__doc__, add_completion=False)
app.command("all")(everything)
app.command()(table4)
for command in (table5, spontaneous, real):
    app.command()(with_search_options(command))

if __name__ == "__main__":
    try:
        app()
    except RecognizerError as error:
        raise SystemExit(str(error)) from None
