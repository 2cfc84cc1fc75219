"""Decode trials, and print what came of them as Markdown."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from eval.spontaneous.bench import Bench, Trial
from recognizer.audio import RATE
from recognizer.pronunciation import heard
from recognizer.results import Hypothesis, Reason, Result

_THRESHOLDS = (0.1, 0.3, 0.5, 0.7, 0.9)


class Outcome(NamedTuple):
    trial: Trial
    turns: list[Result]

    def is_meant(self, hypothesis: Hypothesis) -> bool:
        meant = self.trial.meant
        if isinstance(meant, tuple):
            return heard(hypothesis.phones) == heard(meant)
        slots = hypothesis.slots
        return meant in (slots, [hypothesis.intent, slots], hypothesis.text, *hypothesis.also)

    @property
    def first(self) -> bool:
        """Whether what was meant heads a list, accepted or not."""
        return any(self.is_meant(turn.hypotheses[0]) for turn in self.turns if turn.hypotheses)

    @property
    def right(self) -> bool:
        return [self.is_meant(turn.best) for turn in self.turns if turn.best] == [True]

    @property
    def wrong(self) -> bool:
        return any(not self.is_meant(turn.best) for turn in self.turns if turn.best)

    @property
    def confidence(self) -> float:
        """The threshold up to which a turn would be accepted."""
        judged = (None, Reason.DOUBTFUL_WORD, Reason.UNKNOWN_SPEECH)
        turns = (turn for turn in self.turns if turn.hypotheses and turn.reason in judged)
        return max((turn.hypotheses[0].confidence for turn in turns), default=0)


Rows = Mapping[str, Sequence[Outcome]]


def decoded(trials: Iterable[Trial], changes: Mapping[str, Any]) -> Rows:
    """Decode as the command does, with these changes to the options."""
    rows = defaultdict(list)
    for trial in trials:
        recognizer = trial.recognizer.with_options(replace(trial.recognizer.options, **changes))
        turns = list(recognizer.decode_turns(trial.hearing))
        rows[trial.row].append(Outcome(trial, turns))
    return rows


def table(settings: Mapping[str, Rows]) -> Iterator[str]:
    """Yield a row for each kind of trial, and for each setting the same three columns."""
    columns = [f"{name}: first | right | wrong" for name in settings]
    yield from _heading(["Set | Trials | Minutes", *columns])
    for name, outcomes in next(iter(settings.values())).items():
        minutes = sum(each.trial.hearing.end for each in outcomes) / RATE / 60
        cells = [_cells(rows[name]) for rows in settings.values()]
        yield _line([name, str(len(outcomes)), f"{minutes:.1f}", *cells])


def curve(rows: Rows) -> Iterator[str]:
    """Yield the right sentences that are lost and the others that are accepted, by threshold."""
    yield from _heading(["`--threshold`", *map(str, _THRESHOLDS)])
    for name, outcomes in rows.items():
        if outcomes[0].trial.meant is None:
            cells = (_percent([o.confidence > t for o in outcomes]) for t in _THRESHOLDS)
            yield _line([f"{name}: accepted", *cells])
        else:
            cells = (
                _percent([o.confidence <= t for o in outcomes if o.first]) for t in _THRESHOLDS
            )
            yield _line([f"{name}: lost", *cells])


def beside_peers(rows: Rows, bench: Bench) -> Iterator[str]:
    """Yield the percent right and wrong of this recogniser and of each peer."""
    from eval.spontaneous import peers

    def is_meant(trial: Trial, text: str) -> bool:
        parse = trial.recognizer.text_parser.parse(text)
        return trial.meant is not None and trial.meant in (text, parse.slots)

    yield from _heading(["Right; wrong", "Trials", "This recogniser", *peers.NAMES])
    for name, outcomes in rows.items():
        columns = [[(each.right, each.wrong) for each in outcomes]]
        for texts in zip(*(peers.answers(bench, each.trial) for each in outcomes), strict=True):
            meant = (
                text and is_meant(o.trial, text) for o, text in zip(outcomes, texts, strict=True)
            )
            columns.append([(each is True, each is False) for each in meant])
        cells = ("; ".join(map(_percent, zip(*column, strict=True))) for column in columns)
        yield _line([name, str(len(outcomes)), *cells])


def failures(rows: Rows) -> Iterator[str]:
    for name, outcomes in rows.items():
        for each in outcomes:
            if each.wrong or (each.trial.meant and not each.right):
                yield f"- {name}: {each.trial.said} → {'; '.join(map(_described, each.turns))}"


def _described(turn: Result) -> str:
    first = (
        f"{h.text} {[s.text for s in h.skipped] or ''} {h.confidence:.2f}"
        for h in turn.hypotheses[:1]
    )
    return " ".join(
        [f"({turn.reason or 'accepted'})", *first, *filter(None, [turn.doubt and turn.doubt.heard])]
    )


def _cells(outcomes: Sequence[Outcome]) -> str:
    first, right, wrong = zip(*((o.first, o.right, o.wrong) for o in outcomes), strict=True)
    meant = f"{_percent(first)} | {_percent(right)}" if outcomes[0].trial.meant else " | "
    return f"{meant} | {_percent(wrong)}" + f" ({sum(wrong)})" * any(wrong)


def _percent(flags: Sequence[bool]) -> str:
    return f"{100 * sum(flags) / len(flags):.0f}" if flags else ""


def _heading(cells: Sequence[str]) -> list[str]:
    line = _line(cells)
    return ["", line, "|---" * (line.count("|") - 1) + "|"]


def _line(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"
