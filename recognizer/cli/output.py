"""What the commands print alike, such as results and tables of measures, and their statuses."""

import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from recognizer.errors import RecognizerError
from recognizer.evaluation.rates import percent
from recognizer.pronunciation import to_romaji
from recognizer.results import Hypothesis, Reason, Result

if TYPE_CHECKING:
    from recognizer.api import Recognizer

ANSWER_IS_NO = 1
UNUSABLE_INPUT = 2
# As a shell reports SIGINT and SIGPIPE.
INTERRUPTED = 130
CLOSED_PIPE = 141

_GUESSES_SHOWN = 5

Row = Sequence[str]
Measures = dict[str, Any]

# Each rate's label, and its heading where that must be short.
_RATES = {
    "rank_1_by_spelling": ("Rank 1 by spelling", "By spelling"),
    "wer": ("Word error rate", "WER"),
    "oracle_wer": ("Oracle word error rate", "Oracle"),
    "cer": ("Character error rate", "CER"),
    "per": ("Phoneme error rate", "PER"),
    "verbatim_rank_1": ("Verbatim: rank 1", "Verbatim"),
    "verbatim_wer": ("Verbatim: word error rate", "Verbatim WER"),
    "verbatim_cer": ("Verbatim: character error rate", "Verbatim CER"),
    "slot_accuracy": ("Slot accuracy", "Slots"),
    "coverage": ("Grammar coverage", "Coverage"),
}
_COUNTS = {
    "rejected": "Rejected",
    "false_accepts": "False accepts",
    "false_rejects": "False rejects",
}

_WHY: dict[Reason | None, str] = {
    Reason.NO_SPEECH: "no speech was heard",
    Reason.INCOMPLETE: "the sentence is unfinished",
    Reason.CANCELLED: "the speaker took it back",
    Reason.CORRECTION: "it corrects a turn that was already settled",
}


def report(*problems: object) -> None:
    for problem in problems:
        print(problem, file=sys.stderr)


def report_guesses(guesses: Sequence[object]) -> None:
    """Show only the first few, since a list of names may have thousands."""
    report(*guesses[:_GUESSES_SHOWN])
    if len(guesses) > _GUESSES_SHOWN:
        report(
            f"These are {_GUESSES_SHOWN} of {len(guesses):,} guessed words; "
            "`recognizer check GRAMMAR`, with the same --lexicon, lists them all."
        )


def to_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def print_json(value: Any) -> None:
    print(to_json(value), flush=True)


def chosen(summary: Measures, by_speaker: bool, speed: bool) -> Measures:
    """Leave out of a summary what was not asked for."""
    measures = {k: v for k, v in summary.items() if k != "speakers" and (speed or k != "speed")}
    if by_speaker:
        speakers = summary["speakers"].items()
        measures["speakers"] = {name: chosen(each, False, speed) for name, each in speakers}
    return measures


def print_table(header: Row, *sections: Iterable[Row]) -> None:
    """Print sections of rows. A figure is never cut or wrapped to fit the terminal."""
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(
        header[0], box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0)
    )
    for name in header[1:]:
        table.add_column(name, justify="right")
    for section in sections:
        for row in section:
            table.add_row(*row)
        table.add_section()
    Console(markup=False, highlight=False, emoji=False, width=sys.maxsize).print(table)


def print_columns(names: Sequence[str], columns: Sequence[Measures]) -> None:
    """Print every measure, with a column for each name."""
    from recognizer.evaluation.measures import finest_causes

    curves = list(enumerate(zip(*(column["curve"] for column in columns), strict=False), 1))
    size = columns[0]["utterances"]
    ranks = [[str(k), *(percent(p["rate"]) for p in points)] for k, points in curves]
    intervals = [[f"Rank {k}, 95% interval", *map(_interval, points)] for k, points in curves]
    rates = [
        [label, *(percent(column[key]) for column in columns)]
        for key, (label, _) in _RATES.items()
        if any(column[key] is not None for column in columns)
    ]
    rates += [[label, *(str(column[key]) for column in columns)] for key, label in _COUNTS.items()]
    if any(column["rejected"] for column in columns):
        unrejected = (percent(column["ranks_without_rejection"][0]) for column in columns)
        rates.append(["Rank 1 without rejection", *unrejected])
    if any(column["failed"] for column in columns):
        rates.append(["Not decoded", *(str(column["failed"]) for column in columns)])
    if "speed" in columns[0]:
        rates.append(["CPU seconds per second", *map(_speed, columns)])
    counts = list(map(finest_causes, columns))
    causes = [
        [f"Wrong, cause: {cause}", *(str(each[cause]) for each in counts)]
        for cause in counts[0]
        if any(each[cause] for each in counts)
    ]
    print(f"Recognition rate (%) on {size} recordings")
    print_table(["Rank", *names], ranks, rates, intervals, causes)
    for name, column in zip(names, columns, strict=True):
        if speakers := column.get("speakers"):
            print(f"\nBy speaker, with {name}")
            print_rows("Speaker", speakers, counts="utterances")


def print_rows(title: str, rows: Mapping[str, Measures], counts: str) -> None:
    """Print the main measures with a row for each name. `counts` is `utterances` or a cause."""
    rates = [key for key in _RATES if any(row[key] is not None for row in rows.values())]

    def cells(row: Measures) -> dict[str, str]:
        first, last = row["curve"][0], row["curve"][-1]
        counted = {"utterances": row["utterances"], **row["causes"]}[counts]
        return {
            "Recordings" if counts == "utterances" else f"Cause: {counts}": str(counted),
            "Rank 1": percent(first["rate"]),
            "95% interval": _interval(first),
            f"Rank {last['rank']}": percent(last["rate"]),
            **{_RATES[key][1]: percent(row[key]) for key in rates},
            **{label: str(row[key]) for key, label in _COUNTS.items()},
            **({"CPU s/s": _speed(row)} if "speed" in row else {}),
        }

    table = {name: cells(row) for name, row in rows.items()}
    header = [title, *next(iter(table.values()))]
    print_table(header, ([name, *row.values()] for name, row in table.items()))


def _interval(point: Mapping[str, Any]) -> str:
    return "–".join(map(percent, point["interval"]))


def _speed(measures: Measures) -> str:
    return "" if measures["speed"] is None else f"{measures['speed']:.4f}"


class Style:
    """How results are written: as JSON or for people, and Japanese perhaps in romaji."""

    def __init__(self, recognizer: "Recognizer", json: bool, romaji: bool) -> None:
        if romaji and recognizer.model.language != "ja":
            raise RecognizerError("--romaji needs a Japanese model")
        self.json, self._romaji = json, romaji
        # The paper writes sentences with hyphens, and P for a pause.
        self._hyphens = recognizer.model.language == "ja" or recognizer.options.strict_pauses

    def text(self, result: Result, audio: str, heading: str) -> str:
        if self._romaji:
            result = replace(result, hypotheses=tuple(map(_in_romaji, result.hypotheses)))
        if self.json:
            return to_json({"audio": audio, **result.to_json()})
        return "\n".join([heading, *_described(result, self._hyphens)])


def _in_romaji(hypothesis: Hypothesis) -> Hypothesis:
    """Spell the words as they were heard."""
    words = (replace(word, word=to_romaji(word.phones)) for word in hypothesis.words)
    return replace(hypothesis, words=tuple(words), also=())


def _described(result: Result, hyphens: bool) -> list[str]:
    ranked = enumerate(result.hypotheses, 1)
    lines = [f"{rank}: {each.notation() if hyphens else each.text}" for rank, each in ranked]
    if (best := result.best) is None:
        nearest = ["nearest in the grammar:", *lines] if lines and result.heard else []
        return [f"rejected: {_why(result)}", *nearest]
    if best.also:
        lines.append(f"sounds the same as 1: {', '.join(best.also)}")
    lines += [f"skipped {each.kind}: {each.text or '…'}" for each in best.skipped]
    if best.slots:
        lines.append(f"slots: {to_json(best.slots)}")
    return [*lines, f"confidence: {best.confidence:.2f}"]


def _why(result: Result) -> str:
    heard = f"heard {' '.join(result.heard)}"
    if doubt := result.doubt:
        slot = f" for the slot {doubt.slot}" if doubt.slot else ""
        others = " or ".join(f"'{value}'" for value in doubt.alternatives)
        heard = f"heard '{doubt.heard}'" if doubt.heard else heard
        instead = f"it may be {others}" if others and not doubt.heard else heard
        return f"the word at {doubt.start:.1f} s{slot} may not be '{doubt.word}'; {instead}"
    return _WHY.get(result.reason, heard)
