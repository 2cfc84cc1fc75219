"""Options that several commands take."""

import functools
import inspect
import os
from collections.abc import Callable
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from recognizer.errors import RecognizerError
from recognizer.options import PAPER, Options
from recognizer.search.weights import NO_WEIGHTS, Weights

GRAMMAR_HELP = "A rule file, or the name of a shipped rule set such as en/an4."
MODEL_HELP = "A shipped model (en, ja, en-gmm, ja-gmm), a model folder, or an HTK hmmdefs file."
CORES = os.cpu_count() or 1

GrammarArgument = Annotated[str, Argument(help=GRAMMAR_HELP)]
GrammarOption = Annotated[str, Option("--grammar", "-g", help=GRAMMAR_HELP)]
Manifest = Annotated[Path, Argument(help="A table of audio, and text, phones or slots.")]
ModelName = Annotated[
    str | None, Option("--model", "-m", help=MODEL_HELP, show_default="by language")
]
Lexicons = Annotated[
    list[Path] | None, Option("--lexicon", help="A pronunciation dictionary. May be repeated.")
]
EncoderFolder = Annotated[
    Path | None,
    Option(
        "--encoder",
        envvar="RECOGNIZER_ENCODER",
        help="A folder with a hybrid model's encoder, in place of downloading it.",
    ),
]
Start = Annotated[
    list[str] | None, Option(help="A rule that sentences start from. May be repeated.")
]
Overwrite = Annotated[
    bool, Option("--overwrite", "--force", help="Replace the files that this would write.")
]
Json = Annotated[bool, Option("--json", help="Print JSON, one object a line.")]
Jobs = Annotated[int, Option("--jobs", "-j", min=1, max=1024, help="How many cores to use.")]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Use a Dask cluster, such as tcp://127.0.0.1:8786.")
]
TextGridFile = Annotated[Path | None, Option(help="Also write this .TextGrid file, for Praat.")]


class Search(StrEnum):
    FRAME = "frame"
    PHONEME = "phoneme"


class Preset(StrEnum):
    PAPER = "paper"


def _prosody(text: str, *names: str) -> Any:
    return Option(*names, help=text, show_default=False, rich_help_panel="Prosody")


def _search(text: str, *names: str, default: str | bool = False) -> Any:
    return Option(*names, help=text, show_default=default, rich_help_panel="Search")


def _search_options(
    n_best: Annotated[int, Option("--n-best", "-n", help="How many sentences to list.")] = 5,
    reject: Annotated[
        bool | None, Option("--reject/--no-reject", help="Reject speech outside the grammar.")
    ] = None,
    threshold: Annotated[
        float | None,
        Option(help="Reject below this match, from 0 to 1.", show_default=str(Options.threshold)),
    ] = None,
    preset: Annotated[
        Preset | None,
        _search(
            "The paper's set-up: phoneme search, strict pauses, no fillers, rejection or prosody."
        ),
    ] = None,
    search: Annotated[Search | None, _search("Step by frame or phoneme.", default="frame")] = None,
    beam: Annotated[
        float | None, _search("Drop paths this far below the best.", default="the model's")
    ] = None,
    global_beam: Annotated[
        int | None, _search("Hypotheses that the phoneme search keeps.", default="100")
    ] = None,
    local_beam: Annotated[
        int | None, _search("Branches that it keeps of each hypothesis.", default="12")
    ] = None,
    strict_pauses: Annotated[
        bool | None,
        _search("Allow pauses only where the grammar does, up to 1.35 s.", "--strict-pauses"),
    ] = None,
    fillers: Annotated[
        bool | None, _search("Allow uh, um and the like in pauses.", "--fillers/--no-fillers")
    ] = None,
    weights: Annotated[Path | None, _prosody("The weights that `tune` wrote.")] = None,
    pause_model: Annotated[
        str | None, _prosody("A model from `train-pauses`. Its weight is 1 without --weights.")
    ] = None,
    no_prosody: Annotated[
        bool | None, _prosody("Go by no mark and no prosodic score.", "--no-prosody")
    ] = None,
) -> Options:
    given = {name: value for name, value in locals().items() if value is not None}
    base = PAPER if given.pop("preset", None) else Options()
    if given.pop("no_prosody", None):
        if weights or pause_model:
            raise RecognizerError(
                "--no-prosody leaves nothing for --weights or --pause-model to do"
            )
        given |= {"weights": NO_WEIGHTS, "hard_marks": False}
    elif weights:
        given["weights"] = Weights.load(weights)
    elif pause_model:
        given["weights"] = replace(base.weights, pauses=1.0)
    return replace(base, **given)


def with_search_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the search's options, gathered into its `options` argument."""
    shared = inspect.signature(_search_options).parameters
    own = [p for p in inspect.signature(command).parameters.values() if p.name != "options"]

    @functools.wraps(command)
    def gather(**arguments: Any) -> None:
        options = _search_options(**{name: arguments.pop(name) for name in shared})
        command(options=options, **arguments)

    gather.__signature__ = inspect.Signature([*own, *shared.values()])  # type: ignore[attr-defined]
    return gather
