"""Options that several commands take, singly or in groups that each make one argument."""

import contextlib
import inspect
import os
from collections.abc import Callable, Iterator
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple, TypedDict, get_args

from typer import Argument, Option

from recognizer.errors import RecognizerError
from recognizer.options import NO_PROSODY, PAPER, Options, Weights

if TYPE_CHECKING:
    from recognizer.acoustic.ctc import StoredScores

GRAMMAR_HELP = "A rule file, or the name of a shipped rule set such as en/an4."
MODEL_HELP = (
    "A shipped model (en, ja, en-gmm, ja-gmm), a model folder, an HTK hmmdefs file, or a CTC "
    "network such as facebook/wav2vec2-base-960h."
)
CORES = os.cpu_count() or 1
AUDIO_HELP = "Any audio or video file, or - for standard input."

_KEYWORD = inspect.Parameter.KEYWORD_ONLY


def lettered(name: str, about: str, default: str | bool = True) -> Any:
    """Return an option that also goes by its first letter, as --model does by -m."""
    return Option(f"--{name}", f"-{name[0]}", help=about, show_default=default)


GrammarArgument = Annotated[str, Argument(help=GRAMMAR_HELP)]
GrammarOption = Annotated[str, lettered("grammar", GRAMMAR_HELP)]
Manifest = Annotated[Path, Argument(help="A table of audio, and text, phones or slots.")]
ModelName = Annotated[str | None, lettered("model", MODEL_HELP, "by language")]
Tokens = Annotated[
    Path | None,
    Option(
        help="Decode .npy files of CTC scores, whose tokens this lists: one a line, or as "
        "NeMo, SentencePiece or Hugging Face save them."
    ),
]
Frame = Annotated[float, Option(help="Seconds from one frame of those scores to the next.")]
Lexicons = Annotated[
    list[Path] | None,
    Option(
        "--lexicon",
        help="A pronunciation dictionary. May be repeated.",
        show_default="the language's alone",
    ),
]
EncoderFolder = Annotated[
    Path | None,
    Option(
        "--encoder",
        envvar="RECOGNIZER_ENCODER",
        help="A folder with the encoder of a hybrid model that doesn't hold its own.",
        show_default="downloaded once",
    ),
]
Start = Annotated[
    list[str] | None,
    Option(help="A rule that sentences start from. May be repeated.", show_default="the grammar's"),
]
Overwrite = Annotated[
    bool, Option("--overwrite", "--force", help="Replace the files that this would write.")
]
Channel = Annotated[
    int | None, Option(min=1, help="Hear this channel alone, counted from 1.", show_default="all")
]
Json = Annotated[bool, Option("--json", help="Print JSON, one object a line.")]
Romaji = Annotated[bool, Option("--romaji", help="Write Japanese in the paper's romaji.")]
Jobs = Annotated[int, Option("--jobs", "-j", min=1, max=1024, help="How many cores to use.")]
Scheduler = Annotated[
    str | None,
    Option(
        metavar="ADDRESS",
        help="Use a Dask cluster, such as tcp://127.0.0.1:8786.",
        show_default="this machine",
    ),
]
Repairs = Annotated[bool, Option(help="Follow repairs, and skip asides, as decode does.")]
AsidesFile = Annotated[
    str | None,
    Option(metavar="FILE", help="A rule file of asides.", show_default="the language's"),
]
TextGridFile = Annotated[Path | None, Option(help="Also write this .TextGrid file, for Praat.")]

BySpeaker = Annotated[bool, Option("--by-speaker", help="Give each speaker's measures too.")]
Report = Annotated[Path | None, Option("--report", help="Also write this .html page.")]


class Group(NamedTuple):
    """Annotates an argument that `make` returns. Its parameters are options of the command."""

    make: Callable[..., Any]


def with_groups(function: Callable[..., Any]) -> Callable[..., Any]:
    """Return a function that takes each group's options in place of its argument, for typer."""
    groups, parameters = {}, list[inspect.Parameter]()
    for name, parameter in inspect.signature(function).parameters.items():
        match get_args(parameter.annotation):
            case (_, Group(make)):
                groups[name] = with_groups(make)
                parameters += inspect.signature(groups[name]).parameters.values()
            case _:
                parameters.append(parameter.replace(kind=_KEYWORD))

    def gather(**given: Any) -> Any:
        for name, make in groups.items():
            own = {key: given.pop(key) for key in inspect.signature(make).parameters}
            given[name] = make(**own)
        return function(**given)

    gather.__doc__ = function.__doc__
    vars(gather)["__signature__"] = inspect.Signature(parameters)
    return gather


def model_or_scores(
    model: ModelName = None, tokens: Tokens = None, frame: Frame = 0.02
) -> "str | StoredScores | None":
    """Return what the options --model, --tokens and --frame ask for."""
    if tokens is None:
        return model
    if model:
        raise RecognizerError("--tokens is for scores that are made already, so leave out --model")
    from recognizer.acoustic.ctc import StoredScores

    return StoredScores(tokens, frame)


ModelOrScores = Annotated["str | StoredScores | None", Group(model_or_scores)]


def _setting_options() -> Iterator[inspect.Parameter]:
    """Yield an option for each setting of `Options`. One that isn't given is None."""
    for setting in (each for each in fields(Options) if each.metadata):
        kind: Any = setting.type
        flag, default = setting.name.replace("_", "-"), setting.default
        flags, shown = setting.metadata["flags"], str(default)
        if kind is bool:
            flags, shown = [f"--{flag}/--no-{flag}"], flag if default else f"no-{flag}"
        elif default is None:
            shown = "the language's" if kind == str | None else "the model's"
            shown = "none" if setting.name == "lm" else shown
        about, group = setting.metadata["about"], setting.metadata["group"]
        metavar = "FILE" if kind == str | None else None
        option = Option(
            *flags, help=about, show_default=shown, rich_help_panel=group, metavar=metavar
        )
        annotation = Annotated[kind | None, option]  # type: ignore[valid-type]
        yield inspect.Parameter(setting.name, _KEYWORD, default=None, annotation=annotation)


def _given(**settings: Any) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if value is not None}


vars(_given)["__signature__"] = inspect.Signature(list(_setting_options()))


def _prosody(text: str, *names: str, **more: Any) -> Any:
    return Option(*names, help=text, rich_help_panel="Prosody", **more)


def _options(
    given: Annotated[dict[str, Any], Group(_given)],
    preset: Annotated[
        Literal["paper"] | None,
        Option(
            help="The paper's set-up: phoneme search, strict pauses, and no fillers, repairs, "
            "rejection, second pass or prosody.",
            rich_help_panel="Search",
        ),
    ] = None,
    weights: Annotated[Path | None, _prosody("The weights that `tune` wrote.")] = None,
    weight: Annotated[
        list[str] | None,
        _prosody(
            "One module's weight. May be repeated.",
            metavar="NAME=NUMBER",
            show_default=", ".join(f"{name}={value:g}" for name, value in vars(Weights()).items()),
        ),
    ] = None,
    no_prosody: Annotated[
        bool, _prosody("Go by no mark, pause length or prosodic score.", "--no-prosody")
    ] = False,
) -> Options:
    base = PAPER if preset else Options()
    if no_prosody:
        if weights or weight or "pause_model" in given:
            raise RecognizerError(
                "--no-prosody leaves nothing for --weights or --pause-model to do"
            )
        return replace(base, **given, **NO_PROSODY)
    chosen = Weights.load(weights) if weights else base.weights
    if "pause_model" in given and not weights:
        chosen = replace(chosen, pauses=1.0)
    return replace(base, **given, weights=replace(chosen, **dict(map(_weight, weight or ()))))


def _weight(written: str) -> tuple[str, float]:
    name, _, number = written.replace("-", "_", 1).partition("=")
    with contextlib.suppress(ValueError):
        if name in vars(Weights()):
            return name, float(number)
    raise RecognizerError(f"{written}: write NAME=NUMBER with one of {', '.join(vars(Weights()))}")


class Settings(TypedDict):
    """The arguments of a recogniser that every command which decodes takes alike."""

    lexicon: tuple[Path, ...]
    encoder: Path | None
    start: tuple[str, ...]
    options: Options


def _settings(
    options: Annotated[Options, Group(_options)],
    lexicon: Lexicons = None,
    encoder: EncoderFolder = None,
    start: Start = None,
) -> Settings:
    files, starts = tuple(lexicon or ()), tuple(start or ())
    return Settings(lexicon=files, encoder=encoder, start=starts, options=options)


Decoding = Annotated[Settings, Group(_settings)]
