"""The second pass: Whisper's decoder is forced through all that a candidate takes to be said.

It reads each interpausal phrase by itself. A sentence's log probability joins its score. Where the
decoder prefers another token, it goes on by itself until it rejoins the sentence, and so proposes
a rival: words that the grammar may lack.
"""

import bisect
import itertools
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple, cast

import numpy as np

from recognizer.acoustic.hybrid import Memory
from recognizer.acoustic.model import Judge, Model
from recognizer.acoustic.whisper import MOST_TOKENS, Query, Reading, shipped_whisper
from recognizer.audio import RATE
from recognizer.confidence.confusions import stem_of
from recognizer.grammar.model import WILDCARDS
from recognizer.predictor.roles import BREAKS, GARBAGE, Role
from recognizer.pronunciation.spoken import spoken_forms
from recognizer.runtime.text import fold
from recognizer.search.candidates import Candidate
from recognizer.search.pauses import SPELLED_FILLERS, spelled_filler

_DEAREST_FRAGMENT = -8.0  # the log chance that a cut-off word gets at least
_NEVER = -6.0  # the log chance of a rival that doesn't count
_LEAST_GAP = 0.2  # by which the decoder prefers another token, for that to be followed up
_CLOSE = -3.0  # the gap at which a runner-up is still worth aligning
_MOST_RIVALS = 3  # in one passage
_MOST_STEPS, _REJOINS_WITHIN = 4, 6  # runs of the decoder for a rival; tokens that it may replace
# To add, drop or swap these changes no meaning.
_MINOR = {"en": frozenset(["a", "an", "the", *SPELLED_FILLERS["en"]])}


class Reach(NamedTuple):
    """How many sentences are read, and how far below the best they may score."""

    sentences: int
    depth: float


# The first pass is less sure among many words, and its costs for repairs are rough.
NARROW, WIDE = Reach(10, 6.0), Reach(20, 14.0)


class Passage(NamedTuple):
    """The words of one phrase. `steps` has the step of the path in which each token begins."""

    memory: int
    query: Query
    steps: list[int]
    in_talk: bool = False  # Other words may follow at once.
    after_talk: bool = False


class Rival(NamedTuple):
    """Other words for the steps `first` up to `end`. `odds` are the decoder's for them, as a log.

    `chance` is their own log probability.
    """

    text: str
    first: int
    end: int
    odds: float
    chance: float


class Opinion(NamedTuple):
    """Of one word. `gap` is the most by which another token beat one of its own."""

    chance: float  # as a log
    gap: float
    best: float  # the mean log probability of the best token, its own or not
    rival: Rival | None = None


class SecondPass:
    """Reads the sentences of one turn, which may have been `spotted` in other talk."""

    def __init__(self, memories: Sequence[Memory], language: str, spotted: bool = False) -> None:
        self._memories, self._language, self._spotted = memories, language, spotted
        self._whisper, self.minor = shipped_whisper(), _MINOR.get(language, frozenset())
        self._pieces = self._whisper.wordpieces
        self._readings = [dict[Query, Reading]() for _ in memories]

    def rescored(self, candidates: list[Candidate], model: Model, reach: Reach) -> list[Candidate]:
        """Add the second pass's score. Those too far behind to be read get the least of any."""
        judge = cast(Judge, model.judge)
        gains = [length_gain(each, model) for each in candidates]
        scores = [each.score + gain for each, gain in zip(candidates, gains, strict=True)]
        best = sorted(scores)[-reach.sentences :] or [0.0]
        depth = WIDE.depth if any(each.has(*BREAKS) for each in candidates) else reach.depth
        order = sorted(range(len(scores)), key=lambda n: -scores[n])
        judged = (n for n in order if scores[n] >= max(best[0], best[-1] - depth))
        ways = {n: self._ways(candidates[n]) for n in judged}
        self._read([passage for both in ways.values() for own in both for passage in own])
        chances = {n: max(map(self._total, both)) for n, both in ways.items()}
        least = min(chances.values(), default=0.0)
        added = (float(judge.weight * chances.get(n, least) + gain) for n, gain in enumerate(gains))
        return [each.adding(second_pass=next(added)) for each in candidates]

    def opinions(self, candidate: Candidate, misfitting: Container[int]) -> dict[int, Opinion]:
        """Return one for each step that was read. A phrase's end counts for its last word.

        Only where the first pass fits badly can it prefer a rival, so only there is one pursued.
        """
        passages = list(map(self._led, self._passages(candidate, candidate.voiced())))
        opinions, pursuits = dict[int, Opinion](), []
        for passage, reading in zip(passages, self._read(passages), strict=True):
            gaps, steps = reading.rival - reading.own, np.array(passage.steps)
            # A token that would lengthen the word before it is that word's fault.
            lengthens = np.array([not self._pieces.begins_word(t) for t in reading.rivals])
            lengthens &= (gaps > 0) & self._pieces.is_spaced(self._language)
            owners = np.where(lengthens, np.append(steps[0], steps[:-1]), steps)
            worst = {s: int(np.where(owners == s, gaps, -np.inf).argmax()) for s in {*owners}}
            for step in set(passage.steps):
                gap = gaps[worst[step]] if step in worst else 0.0
                best = np.maximum(reading.own, reading.rival)[steps == step].mean()
                opinions[step] = Opinion(reading.own[owners == step].sum(), gap, best)
            for step, at in sorted(worst.items(), key=lambda p: -gaps[p[1]])[:_MOST_RIVALS]:
                swap = self._swap(passage, reading, at)
                own = fold(candidate.spoken[step].word)
                is_minor = swap and {own, fold(swap.text)} <= self.minor
                if gaps[at] > _LEAST_GAP and step in misfitting and not is_minor:
                    pursuits.append((step, _Pursuit(passage, reading, at, lengthens[at])))
                elif gaps[at] > _CLOSE and swap and swap.first == step:
                    opinions[step] = opinions[step]._replace(rival=swap)
        going = [pursuit for _, pursuit in pursuits]
        while going:
            readings = self._read([pursuit.passage for pursuit in going])
            going = [p for p, reading in zip(going, readings, strict=True) if p.goes_on(reading)]
        for step, pursuit in pursuits:
            opinions[step] = opinions[step]._replace(rival=pursuit.rival())
        return opinions

    def _ways(self, candidate: Candidate) -> list[list[Passage]]:
        """The decoder writes fillers, or leaves them out, as it likes."""
        ways = dict.fromkeys(tuple(candidate.voiced(fillers)) for fillers in (True, False))
        return [list(self._passages(candidate, steps)) for steps in ways]

    def _total(self, passages: Sequence[Passage]) -> float:
        """The surer the decoder is of some word, the less likely is a cut-off one."""
        floors = (-np.inf if each.query.tokens else _DEAREST_FRAGMENT for each in passages)
        return sum(map(max, (float(each.own.sum()) for each in self._read(passages)), floors))

    def _swap(self, passage: Passage, reading: Reading, at: int) -> Rival | None:
        """Take a rival token for a whole word in a word's place, which needs no further run."""
        token, step = int(reading.rivals[at]), passage.steps[at]
        text = self._pieces.text([token])
        if at != passage.steps.index(step) or not text.startswith(" "):
            return None
        return Rival(
            text.strip(), step, step + 1, (reading.rival - reading.own)[at], reading.rival[at]
        )

    def _read(self, passages: Sequence[Passage]) -> list[Reading]:
        for number in {passage.memory for passage in passages}:
            known = self._readings[number]
            new = [p.query for p in passages if p.memory == number and p.query not in known]
            known |= self._whisper.read(self._memories[number], new, self._language)
        readings = ((p, self._readings[p.memory][p.query]) for p in passages)
        return [self._open_ended(own) if passage.in_talk else own for passage, own in readings]

    def _led(self, passage: Passage) -> Passage:
        """Few sentences begin with a keyword. So let the decoder say a word first, if it would."""
        if not passage.after_talk or (alone := self._read([passage])[0]).rival[0] < alone.own[0]:
            return passage
        led = passage._replace(query=passage.query._replace(lead=(int(alone.rivals[0]),)))
        return max(passage, led, key=lambda each: self._total([each]))

    def _open_ended(self, reading: Reading) -> Reading:
        """Take any further word as an end."""
        if not self._pieces.begins_word(reading.rivals[-1]):
            return reading
        own, rival = np.append(reading.own[:-1], 0), np.append(reading.rival[:-1], _NEVER)
        return Reading(own, reading.rivals, rival)

    def _passages(self, candidate: Candidate, steps: Sequence[int]) -> Iterator[Passage]:
        """Divide the speech by phrase, and round wildcards. A cut-off word is read as no word."""
        spoken, language = candidate.spoken, self._language
        texts = {step: as_said(candidate, step, language) for step in steps}
        said = [beyond := GARBAGE * self._spotted, *(spoken[step].word for step in steps), beyond]
        middles = [(spoken[step].start + spoken[step].end) / 2 * RATE for step in steps]
        ends = [bisect.bisect(middles, memory.end) for memory in self._memories[:-1]]
        bounds = itertools.pairwise([0, *ends, len(steps)])
        for number, (memory, (first, end)) in enumerate(zip(self._memories, bounds, strict=True)):
            runs = itertools.groupby(range(first, end), lambda n: bool(texts[steps[n]]))
            for has_text, own in ((key, list(run)) for key, run in runs):
                # A word may reach across the seam between two windows.
                start = min(memory.start, spoken[steps[own[0]]].start * RATE)
                stop = max(memory.end, spoken[steps[own[-1]]].end * RATE)
                start = max([start, *(spoken[s].end * RATE for s in steps[: own[0]][-1:])])
                stop = min([stop, *(spoken[s].start * RATE for s in steps[own[-1] + 1 :][:1])])
                rows, last = (memory.row_at(start), memory.row_at(stop)), steps[own[-1]]
                if has_text:
                    tokens, words = self._pieces.spell([texts[steps[n]] for n in own], language)
                    if 0 < len(tokens) <= MOST_TOKENS:
                        owners = [*(steps[own[word]] for word in words), last]
                        in_talk = said[own[-1] + 2] in WILDCARDS, said[own[0]] in WILDCARDS
                        yield Passage(number, Query(*rows, tuple(tokens)), owners, *in_talk)
                elif candidate.path.steps[last].entry.role is Role.CUT_OFF:
                    yield Passage(number, Query(*rows, ()), [last])


def length_gain(candidate: Candidate, model: Model) -> float:
    """Words that are given up count too. Asides don't, or noise would pass for them.

    Nor does a last phoneme that makes a word its rival, since the next word could lend it.
    """
    said = zip(candidate.spoken, candidate.path.steps, strict=True)
    words = [w.phones for w, step in said if step.entry.role is Role.WORD and w.word != GARBAGE]
    phonemes, judge = sum(len(stem_of(model, own)) for own in words), cast(Judge, model.judge)
    return judge.per_phoneme * phonemes + judge.per_word * len(words)


def as_said(candidate: Candidate, step: int, language: str) -> str:
    """Return a word or a filler in letters, or "" if nothing says how to write it."""
    word, phones = candidate.spoken[step].word, candidate.spoken[step].phones
    if candidate.path.steps[step].entry.role is Role.FILLER:
        return spelled_filler(phones, language)
    if word.isalpha():
        return word
    forms = (*spoken_forms(fold(word), language), word) * (word not in WILDCARDS)
    return next((form for form in forms if not any(map(str.isdigit, form))), "")


class _Pursuit:
    """Follows the decoder from the token `at`, which it would replace, back into the sentence.

    Each run guesses where it rejoins, so that the last run also scores the whole rival.
    """

    def __init__(self, passage: Passage, reading: Reading, at: int, lengthens: bool) -> None:
        self._passage, self._before, self._at, self._lengthens = passage, reading, at, lengthens
        self._pieces, self._own = shipped_whisper().wordpieces, passage.query.tokens
        steps = passage.steps
        self._new: tuple[int, ...] = ()
        self._rejoins = next(
            (n for n in range(at, len(steps)) if steps[n] > steps[at]), len(self._own)
        )
        self._runs_left, self._after = _MOST_STEPS, reading
        self._take(int(reading.rivals[at]))

    @property
    def passage(self) -> Passage:
        tokens = (*self._own[: self._at], *self._new, *self._own[self._rejoins :])
        query = self._passage.query._replace(tokens=tokens, given=self._at)
        return self._passage._replace(query=query)

    def goes_on(self, reading: Reading) -> bool:
        self._after, joint = reading, self._at + len(self._new)
        self._runs_left -= 1
        if not self._runs_left or reading.own[joint] >= reading.rival[joint]:
            return False
        self._take(int(reading.rivals[joint]))
        return True

    def rival(self) -> Rival:
        """Give whole words in place of whole steps."""
        steps, own, count = self._passage.steps, self._own, len(self._own)
        first, end, new = self._at, self._rejoins, self._new
        if new and first and self._lengthens:
            first -= 1
        while 0 < first < count and steps[first - 1] == steps[first]:
            first -= 1
        while first < end < count and steps[end - 1] == steps[end]:
            end += 1
        text = self._pieces.text([*own[first : self._at], *new, *own[self._rejoins : end]])
        first_step = steps[first] + (first == count)
        end_step = steps[end - 1] + 1 if first < end else first_step
        # A rival that is still unfinished is judged by its first token.
        joint, before, after = self._at + len(new), self._before, self._after
        odds = after.own.sum() - before.own[self._at :].sum()
        if after.own[joint] < after.rival[joint]:
            odds = max(odds, before.rival[self._at] - before.own[self._at])
        chance = after.own[self._at : joint + 1].sum()
        return Rival(text.strip(), first_step, end_step, odds, chance)

    def _take(self, token: int) -> None:
        """Take the decoder's next token: one of the sentence's, its end, or a new one."""
        ahead = [*self._own[self._at : self._at + _REJOINS_WITHIN]]
        alike = [n for n, each in enumerate(ahead) if each in self._pieces.alike(token)]
        if token == self._pieces.end or alike:
            self._rejoins, self._runs_left = self._at + alike[0] if alike else len(self._own), 1
        else:
            self._new += (token,)
