"""The gaps between a sentence's words: which may hold a pause, and what is known of each."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

from recognizer.pronunciation import heard
from recognizer.prosody.word_classes import is_bound, last_form, word_classes
from recognizer.results import TimedWord

SHORTEST_PAUSE = 0.1
MARKS = (None, "B1", "B2", "B3")

_NUCLEI = "aeiouAEIOU@269"  # how vowels begin in ARPAbet, SAMPA and the Japanese phones
_LEAN_FORWARD = ("determiner", "preposition", "conjunction", "particle")
_OPEN_A_PHRASE = ("preposition", "determiner", "pronoun", "particle")


@dataclass(frozen=True)
class Gap:
    """`motive` is the rule that makes the gap a candidate for a pause, if any does."""

    seconds: float
    mark: str | None
    motive: str | None
    features: dict[str, float | str]

    @property
    def is_pause(self) -> bool:
        return self.seconds >= SHORTEST_PAUSE


def gaps(
    words: Sequence[TimedWord], marks: Sequence[str | None], language: str | None
) -> list[Gap]:
    """Describe each gap by the text, and by the timing up to it. `marks[i]` follows word `i`."""
    given = dict(enumerate(marks))
    marks = [given.get(n) if given.get(n) in MARKS else None for n in range(len(words) - 1)]
    classes = word_classes([word.word for word in words], language)
    forms = [last_form(word.word, language) for word in words]
    spoken = [0, *itertools.accumulate(map(_syllables, words))]
    stops = [index + 1 for index, mark in enumerate(marks) if mark] + [len(words)]
    if language == "ja":
        rules = [None if is_bound(word.word) else "phrase" for word in words[1:]]
    else:
        rules = list(itertools.starmap(_motive, itertools.pairwise(classes)))
    motives = [mark or rule for mark, rule in zip(marks, rules, strict=True)]
    pace = _pace(words) or 1.0
    found = []
    last_mark = last_pause = last_candidate = 0
    for after, (mark, motive) in enumerate(zip(marks, motives, strict=True), 1):
        next_mark = next(stop for stop in stops if stop > after)
        next_candidate = next((n + 1 for n in range(after, len(marks)) if motives[n]), len(words))
        features: dict[str, float | str] = {
            # In a sentence without marks, a gap's having none says nothing.
            "mark": MARKS.index(mark) if len(stops) > 1 else -1,
            "motive": motive or "",
            "motive and word after": f"{motive} {forms[after]}",
            "motive and class after": f"{motive} {classes[after]}",
            "class before": classes[after - 1],
            "class after": classes[after],
            "classes": f"{classes[after - 1]} {classes[after]}",
            "word before": forms[after - 1],
            "word after": forms[after],
            "next phrase's end": forms[next_candidate - 1],
            "ends": f"{forms[after - 1]} {forms[next_candidate - 1]}",
            "syllables before": spoken[after],
            "syllables after": spoken[-1] - spoken[after],
            "syllables of the word": spoken[after] - spoken[after - 1],
            "syllables of the phrase": spoken[after] - spoken[last_candidate],
            "syllables of the next phrase": spoken[next_candidate] - spoken[after],
            "syllables since a mark": spoken[after] - spoken[last_mark],
            "syllables to a mark": spoken[next_mark] - spoken[after],
            "syllables since a pause": spoken[after] - spoken[last_pause],
            "lengthening": _pace(words[after - 1 : after]) / pace,
        }
        found.append(
            Gap(round(words[after].start - words[after - 1].end, 3), mark, motive, features)
        )
        last_mark = after if mark else last_mark
        last_pause = after if found[-1].is_pause else last_pause
        last_candidate = after if motive else last_candidate
    return found


def _motive(before: str, after: str) -> str | None:
    """The paper's rules (a conjunction, the finite verb), and the start of a phrase."""
    if after in ("conjunction", "subordinator"):
        return "conjunction"
    if before == "noun" and after in ("verb", "auxiliary"):
        return "verb"
    ends_phrase = before in ("noun", "verb", "adverb") or after in _OPEN_A_PHRASE
    return "phrase" if ends_phrase and before not in _LEAN_FORWARD else None


def _syllables(word: TimedWord) -> int:
    return max(1, sum(phone[0] in _NUCLEI for phone in heard(word.phones)))


def _pace(words: Sequence[TimedWord]) -> float:
    """Return the seconds that a phoneme takes."""
    phonemes = sum(max(1, len(heard(word.phones))) for word in words)
    return sum(word.end - word.start for word in words) / max(1, phonemes)
