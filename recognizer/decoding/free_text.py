"""Free text: the words for each `<TEXT>` of a sentence.

The first pass takes the stretch as any speech, and the second pass's decoder proposes words for it.
The sentence is then aligned with each proposal, and is scored and judged as any other is.
"""

import itertools
import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from recognizer.acoustic.hybrid import Memory
from recognizer.confidence.dictation import Dictation, Proposal, Texts
from recognizer.confidence.match import BESIDE_TEXT
from recognizer.confidence.misfit import FreeLoop
from recognizer.confidence.rivals import sayable
from recognizer.confidence.second_pass import SecondPass, length_gain
from recognizer.decoding.searching import Searcher
from recognizer.decoding.spontaneous import Readings
from recognizer.disfluency.reparanda import LEAST_PAUSE
from recognizer.disfluency.wording import ARTICLES
from recognizer.grammar import Word
from recognizer.grammar.model import GARBAGE, TEXT
from recognizer.predictor.roles import ASIDES, BREAKS, PAUSE, Role
from recognizer.predictor.trees import Entry
from recognizer.pronunciation import Phonemes
from recognizer.results import Reason
from recognizer.runtime.shipped import lexicon_table
from recognizer.search.alignment import Slot, align
from recognizer.search.backward import Step
from recognizer.search.candidates import Candidate, aligned, timed_slots
from recognizer.search.pauses import SPELLED_FILLERS, filled_pauses
from recognizer.text.tokeniser import FreeWord

_MOST_WRITTEN = 2  # of a turn's fluent readings, and as many of the others
_MOST_KEPT = 4  # proposals for each
_GAIN = 0.4  # that words may have over any speech, in each frame
_WORD_COST, _UNLISTED_COST = 1.0, 4.0  # of each free word, and more if no dictionary has it
_OWN_FIRST = 2.0  # more for each against another sentence, so that the grammar's own words win
_ACOUSTIC_WEIGHT = 0.2  # among the proposals for one stretch, which the decoder judges better
_PLAUSIBLE = 2.5  # below the best proposal, for one to show that the speech is no text
_LONE_FILLER = 4.0  # of its cost, that a filler gets back where it may be all that was said
_LEAST_FRAMES, _MOST_FRAMES = 5, 2000  # of speech, for a word and for all of a sentence's text
_FITTING, _GROSS = 5.0, 30.0  # the misfit of the other words, between which the decoder is asked
_LEEWAY = 1.0  # beyond what the verdict allows its gaps
_BEHIND = 8.0  # a sentence that has been written, for another not to be
_LONGEST_ASIDE = 5  # words


class _Place(NamedTuple):
    """A step to be aligned anew, the one that it comes from, and each way to say it, weighted."""

    step: Step
    origin: int
    ways: Mapping[Phonemes, float]


class Writer:
    """Writes the free text of one turn."""

    def __init__(self, memories: Sequence[Memory], loop: FreeLoop, searcher: Searcher) -> None:
        self._dictation = Dictation(memories, language := searcher.model.language or "")
        self._reader = SecondPass(memories, language)
        self._loop, self._searcher = loop, searcher
        self._model, self._sounds = searcher.model, dict[str, Sequence[Phonemes]]()
        self._fillers = set(SPELLED_FILLERS.get(self._model.language, ()))
        self._dangling = lexicon_table("dangling").get(language, "").split()
        self._parser, self._costs = searcher.compiled.parser, dict[str, float]()

    def written(self, readings: Readings) -> Readings:
        """Replace the sentences that have `<TEXT>` by the best of them, with words in its place."""
        candidates, failure = sorted(readings.candidates, key=lambda c: -c.score), readings.failure
        found, tried = [each for each in candidates if not _free_steps(each)], list[bool]()
        leaders: list[tuple[float, int]] = []  # the first scores and frames of those written
        for candidate in filter(_free_steps, candidates):
            steps = candidate.path.steps
            runs = [steps[n : n + 1 + _is_attached(steps, n + 1)] for n in _free_steps(candidate)]
            frames = [self._loop.speech[run[0].start : run[-1].end].sum() for run in runs]
            is_fluent = not candidate.has(*ASIDES, *BREAKS)
            may_win = all(each.score < candidate.score + _GAIN * sum(frames) for each in found)
            # Text gains as much in one sentence as in another.
            may_win &= all(
                score - _BEHIND < candidate.score + _GAIN * max(0, sum(frames) - its)
                for score, its in leaders
            )
            if min(frames) < _LEAST_FRAMES:
                if is_fluent and candidate is candidates[0]:  # as in "play … in the kitchen"
                    return Readings(found, failure or (Reason.INCOMPLETE, candidate))
            elif may_win and sum(frames) <= _MOST_FRAMES and tried.count(is_fluent) < _MOST_WRITTEN:
                is_hopeless = self._is_hopeless(candidate)
                own, unfinished = Readings([]) if is_hopeless else self._sentences(candidate)
                leaders += [(candidate.score, sum(frames))] * bool(own)
                found, failure = found + own, failure or (None if tried else unfinished)
                tried.append(is_fluent)
        best = max(found, key=lambda each: each.score, default=None)
        is_void = failure and best and failure is readings.failure and _explains(best, failure[1])
        return Readings(found, None if is_void else failure)

    def given(self, candidate: Candidate, texts: Sequence[Sequence[str]]) -> Candidate | None:
        """Return a sentence with known texts, at the cost that written ones would have."""
        self._pronounce({word for own in texts for word in own})
        steps = zip(_free_steps(candidate), map(tuple, texts), strict=True)
        new = self._with_texts(candidate, dict(steps))
        return new and new.adding(second_pass=-_OWN_FIRST * sum(map(len, texts)))

    def _is_hopeless(self, candidate: Candidate) -> bool:
        """Tell whether the other words are so unlikely that no text could save a sentence."""
        if not _FITTING < (misfit := self._loop.worst_stretch(candidate)) < _GROSS:
            return misfit >= _GROSS
        read = self._reader.opinions(candidate, ())
        allowed = sum(BESIDE_TEXT * len(candidate.spoken[step].phones) for step in read)
        return sum(max(own.gap, 0) for own in read.values()) > allowed + _LEEWAY

    def _sentences(self, candidate: Candidate) -> Readings:
        """Return none if a likely proposal is empty or unfinished, or holds an aside."""
        proposals = self._dictation.proposals(candidate, _free_steps(candidate))
        chance, texts = proposals[0]
        for step in (n for n in texts if _is_attached(candidate.path.steps, n + 1)):
            # The decoder takes a lone filler for a word, as in "play, um".
            proposals.append(Proposal(chance + _LONE_FILLER, {**texts, step: ()}))
        self._pronounce({word for _, texts in proposals for own in texts.values() for word in own})
        pairs = ((chance, self._with_texts(candidate, texts)) for chance, texts in proposals)
        scored = sorted(((_merit(new) + c, new) for c, new in pairs if new), key=lambda p: -p[0])
        for new in (new for score, new in scored if score > scored[0][0] - _PLAUSIBLE):
            if new.tree is None or self._dangles(new):
                return Readings([], (Reason.INCOMPLETE, new))
            if _holds_aside(new, self._searcher.asides):
                return Readings([])
        # The best competes with other sentences as any does. The rest follow it by twice their
        # difference in merit, which the list's temperature halves.
        kept = [(score - scored[0][0], new) for score, new in scored if new.tree][:_MOST_KEPT]
        extra = [new.score + length_gain(new, self._model) - _merit(new) for _, new in kept]
        level = extra[0] - _OWN_FIRST * len(kept[0][1].free) if kept else 0.0
        shifts = (level - own + behind for own, (behind, _) in zip(extra, kept, strict=True))
        shifted = (new.adding(second_pass=next(shifts)) for _, new in kept)
        return Readings([each for new in shifted for each in self._meanings(new)])

    def _meanings(self, said: Candidate) -> list[Candidate]:
        """A correction may replace a text or only its end. If both can be, they tie."""
        for old, new in itertools.pairwise(filter(None, said.texts)):
            is_restart = said.kept[0] > old[0] and said.kept[0] not in said.free
            if old[0] in said.kept or new[0] not in said.free or is_restart:
                continue
            was, now = ([said.spoken[n].word for n in text] for text in (old, new))
            if standing := old[: _standing(was, now, self._dangling)]:
                at = said.kept.index(new[0])
                kept = [*said.kept[:at], *standing, *said.kept[at:]]
                part = self._parsed(replace(said, kept=kept), {*said.free, *standing})
                is_anchored = was.count(now[0]) == 1 and now[0] not in ARTICLES
                is_sure = is_anchored and len(standing) + len(now) == len(was)
                return [part] if is_sure else [part, said]
        return [said]

    def _parsed(self, said: Candidate, free: Collection[int]) -> Candidate:
        """Give a sentence its tree. Words that the grammar has there are not free after all."""
        leaves = [(FreeWord if n in free else Word)(said.spoken[n].word) for n in said.kept]
        tree = self._parser.parse_words(leaves).tree
        parsed = (leaf for leaf in tree.walk() if isinstance(leaf, Word)) if tree else ()
        still = [
            n for n, leaf in zip(said.kept, parsed, strict=False) if isinstance(leaf, FreeWord)
        ]
        return replace(said, tree=tree, free=still)

    def _dangles(self, candidate: Candidate) -> bool:
        """Tell whether a text ends the turn with "the", or with how the grammar could go on."""
        said, last = candidate.spoken, candidate.words[-1].word
        *words, end = (TEXT if n in candidate.free else said[n].word for n in candidate.kept)
        goes_on = words[-1:] == [TEXT] and self._parser.state_after([*words, last]) is not None
        return end == TEXT and (goes_on or last in self._dangling)

    def _pronounce(self, words: set[str]) -> None:
        """A word that can't be said stays any speech."""
        lexicon = self._model.lexicon()
        known = lexicon.look_up(words - self._sounds.keys())
        guessed = lexicon.guess_all(word for word in known if not known[word])
        for word, sounds in (known | guessed).items():
            is_letter = len(word.removesuffix("'s")) == 1 and word not in "aioy"
            self._costs[word] = _WORD_COST + _UNLISTED_COST * (is_letter or not known[word])
            self._sounds[word] = sayable(sounds, self._model) or [(GARBAGE,)]

    def _with_texts(self, candidate: Candidate, texts: Texts) -> Candidate | None:
        """Return the sentence with its texts, if they fit in. With an empty one it has no tree."""
        model, frames, hmms = self._model, self._loop.frames, self._searcher.hmms
        texts = {n: tuple(w for w in own if w not in self._fillers) for n, own in texts.items()}
        places, silence = list(self._places(candidate, texts)), Slot([model.units((PAUSE,)), ()])
        slots = [Slot([*map(model.units, ways)], [*ways.values()]) for _, _, ways in places]
        alignment = align(hmms, frames.emissions, [silence, *slots, silence], math.inf)
        if alignment is None:
            return None
        timed = timed_slots(alignment, [""] * (len(places) + 2), frames.times, model)[1:-1]
        bounds = itertools.pairwise(np.searchsorted(alignment.slot, range(1, len(timed) + 2)))
        steps, moved, gaps = list[Step](), [list[int]() for _ in candidate.spoken], 0.0
        for (step, origin, ways), said, (start, end) in zip(places, timed, bounds, strict=True):
            entry, gaps = step.entry._replace(phonemes=said.phones), gaps + ways[said.phones]
            if entry.role is Role.GAP and said.phones != (PAUSE,):
                entry = entry._replace(role=Role.FILLER)
            moved[origin] += [len(steps)] * entry.is_speech
            steps += [step._replace(entry=entry, start=start, end=end)] * bool(said.phones)
        new = aligned(candidate.path._replace(steps=tuple(steps)), frames, model, hmms)
        kept = [n for old in candidate.kept for n in moved[old]]
        repeated = [n for old in candidate.repeated for n in moved[old]]
        own = [moved[old] for old in sorted(texts)]
        scores = replace(candidate.scores, acoustic=new.alignment.score)
        new = replace(new, kept=kept, repeated=repeated, texts=own, scores=scores)
        new = self._parsed(new, {*itertools.chain(*own)}) if all(texts.values()) else new
        cost = sum(self._costs[new.spoken[n].word] for n in new.free)
        return replace(new, prosody=candidate.prosody).adding(grammar=-cost, pause=gaps)

    def _places(self, candidate: Candidate, texts: Texts) -> Iterator[_Place]:
        """Give each free word a step, with room for a pause or a filler on either side."""
        options = self._searcher.options
        fillers = dict.fromkeys(filled_pauses(self._model) * options.fillers, -options.filler_cost)
        gaps: dict[Phonemes, float] = {(): 0.0, (PAUSE,): -options.pause_cost, **fillers}
        for number, step in enumerate(candidate.path.steps):
            if number not in texts:
                is_loose = step.entry.role is Role.GAP or _is_attached(candidate.path.steps, number)
                ways = {step.entry.phonemes: 0.0} | ({(): -step.weight} if is_loose else {})
                yield _Place(step, number, ways)
                continue
            yield (gap := _Place(step._replace(entry=Entry("", (), role=Role.GAP)), number, gaps))
            for word in texts[number]:
                ways = dict.fromkeys(self._sounds[word], 0.0)
                yield from (_Place(step._replace(entry=Entry(word, ())), number, ways), gap)


def _merit(candidate: Candidate) -> float:
    return candidate.score - (1 - _ACOUSTIC_WEIGHT) * candidate.scores.acoustic


def _standing(was: Sequence[str], now: Sequence[str], joining: Collection[str]) -> int:
    """Count the words of a text that its correction may be meant to leave."""
    if now[0] in was:
        return max(n for n, word in enumerate(was) if word == now[0])
    if now[0] in joining and now[0] not in ARTICLES:
        return len(was)
    return len(was) - len(now) if len(was) > len(now) + 1 else 0


def _free_steps(candidate: Candidate) -> list[int]:
    return [step for step, said in enumerate(candidate.spoken) if said.word == TEXT]


def _is_attached(steps: Sequence[Step], number: int) -> bool:
    """What seems a filler right after free text may be its end, as in "sum"."""
    is_filler = 0 < number < len(steps) and steps[number].entry.role is Role.FILLER
    return is_filler and steps[number - 1].entry.word == TEXT


def _holds_aside(candidate: Candidate, asides: Sequence[Entry]) -> bool:
    """Tell whether free words, in any spelling, correct, take back or close what was said.

    Without a pause, only a term of several words does, or a last word such as "please".
    """
    words, is_free = candidate.words, [n in candidate.free for n in candidate.kept]
    gaps = [0.0, *(b.start - a.end for a, b in itertools.pairwise(words)), math.inf]
    known = {form for each in asides for form in (each.word.replace(" ", ""), each.phonemes)}
    for first, end in itertools.combinations(range(len(words) + 1), 2):
        if end - first > _LONGEST_ASIDE or not all(is_free[first:end]):
            continue
        own, goes_on = words[first:end], first > 0 and is_free[first - 1]
        forms = "".join(w.word for w in own), sum((w.phones for w in own), ())
        is_apart = gaps[first] >= LEAST_PAUSE and (goes_on or gaps[end] >= LEAST_PAUSE)
        for term, phonemes, _, role in () if known.isdisjoint(forms) else asides:
            if role is not Role.OPENING and (term.replace(" ", "") in forms or phonemes in forms):
                is_term = role in (Role.EDITING, Role.CANCELLING) and " " in term
                is_closing = role is Role.CLOSING and " " not in term and end == len(words)
                is_term |= role is Role.EDITING and LEAST_PAUSE <= gaps[end] < math.inf
                if is_apart or (goes_on and (is_term or is_closing)):
                    return True
    return False


def _explains(sentence: Candidate, reading: Candidate) -> bool:
    """Tell whether free words fit better than a reading that is no sentence, or hold its asides."""
    free = [sentence.spoken[n] for n in sentence.free]
    steps = zip(reading.spoken, reading.path.steps, strict=True)
    middles = [(said.start + said.end) / 2 for said, step in steps if step.entry.role in ASIDES]
    frames = sum(step.end - step.start for step in reading.path.steps if step.entry.word == TEXT)
    is_better = sentence.score - sentence.scores.second_pass > reading.score + _GAIN * frames
    holds = middles and all(any(w.start <= at <= w.end for w in free) for at in middles)
    return bool(free and (is_better or holds))
