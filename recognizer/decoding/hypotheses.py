"""Hypotheses: candidates as users get them, with slots, skipped speech and confidence.

A sentence's confidence is the list's match, times its meaning's share of the list's likelihood.
"""

import functools
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from recognizer.confidence.confusions import opposites_of
from recognizer.confidence.match import Fit, sentence_fit
from recognizer.confidence.misfit import FreeLoop
from recognizer.confidence.rivals import COMPARED, evidence
from recognizer.confidence.second_pass import SecondPass
from recognizer.decoding.compiled import CompiledGrammar
from recognizer.disfluency.repairs import FEW_WORDS, is_sentence
from recognizer.grammar import Tree
from recognizer.grammar.meaning.slots import Meaning, meaning
from recognizer.grammar.orthography import join_words
from recognizer.predictor.derivations import Derivations
from recognizer.predictor.roles import ASIDES, GARBAGE, SKIPPED_AS
from recognizer.results import Hypothesis, Skipped, Span, TimedWord, pauses_between
from recognizer.runtime.text import fold
from recognizer.search.candidates import Candidate

_NEGLIGIBLE = 1e-3  # a share of the likelihood


class _Parsed(NamedTuple):
    candidate: Candidate
    tree: Tree
    meant: Meaning


def hypotheses_of(
    candidates: Sequence[Candidate],
    loop: FreeLoop,
    second_pass: SecondPass | None,
    compiled: CompiledGrammar,
    count: int,
) -> tuple[list[Hypothesis], Fit]:
    """Return the first `count` candidates as hypotheses, and the fit of the first."""
    best, compared = candidates[0], candidates[:COMPARED]
    portions = shares([each.score for each in candidates], temperature_of(loop, second_pass))
    count_meant = max(count, sum(share > _NEGLIGIBLE for share in portions[:COMPARED]))
    parsed = [_parsed(each, loop, compiled.derivations) for each in candidates[:count_meant]]
    in_slots = {
        best.kept[n] for each in parsed[0].meant.filled for n in range(each.first, each.end)
    }
    read = evidence(candidates, second_pass, loop) if second_pass else None
    fit = sentence_fit(best, loop, in_slots, read, functools.partial(_is_pivotal, best, compiled))
    rivals = [(each.words, share) for each, share in zip(compared, portions, strict=False)]
    hypotheses = []
    for own, share in zip(parsed[:count], portions, strict=False):
        others = zip(parsed[:COMPARED], portions, strict=False)
        share += sum(s for other, s in others if s > _NEGLIGIBLE and _agree(own, other, loop))
        steps = fit.steps if own.candidate is best else [fit.match] * len(own.candidate.spoken)
        words = tuple(
            replace(word, confidence=round(steps[step] * max(share, _word_share(word, rivals)), 4))
            for step, word in zip(own.candidate.kept, own.candidate.words, strict=True)
        )
        hypotheses.append(_hypothesis(own, words, fit.match, min(1.0, share), loop))
    return hypotheses, fit


def temperature_of(loop: FreeLoop, second_pass: SecondPass | None) -> float:
    return ((second_pass and loop.model.judge) or loop.model.calibration).temperature


def shares(scores: Sequence[float], temperature: float) -> list[float]:
    """Return each sentence's likelihood, as a share of the first few's."""
    odds = np.exp((np.array(scores) - max(scores, default=0)) / temperature)
    return (odds / odds[:COMPARED].sum()).tolist()


def _parsed(candidate: Candidate, loop: FreeLoop, derivations: Derivations) -> _Parsed:
    tree = candidate.tree or derivations.best(candidate.leaves).tree
    texts = [loop.heard_in(w) if w.word == GARBAGE else w.word for w in candidate.words]
    return _Parsed(candidate, tree, meaning(tree, texts))


def _is_pivotal(candidate: Candidate, compiled: CompiledGrammar, step: int) -> bool:
    """Tell whether a step is an aside to very few words, or a word whose opposite fits too."""
    if step not in candidate.kept:
        return candidate.path.steps[step].entry.role in ASIDES and len(candidate.kept) <= FEW_WORDS
    words, at = [each.word for each in candidate.words], candidate.kept.index(step)
    others = opposites_of(words[at], compiled.model.language)
    return any(is_sentence(compiled.parser, [*words[:at], o, *words[at + 1 :]]) for o in others)


def _agree(own: _Parsed, other: _Parsed, loop: FreeLoop) -> bool:
    """Tell whether two sentences mean the same. A program may read a verb that fills no slot."""
    if own is other or not own.meant.slots:
        return False
    is_same = (own.meant.intent, own.meant.slots) == (other.meant.intent, other.meant.slots)
    return is_same and not loop.confusions.are_opposed(own.candidate.words, other.candidate.words)


def _hypothesis(
    parsed: _Parsed, words: Sequence[TimedWord], match: float, share: float, loop: FreeLoop
) -> Hypothesis:
    candidate, tree, meant = parsed
    spans = tuple(
        Span(each.slot, each.value, each.text, *_extent(words[each.first : each.end]))
        for each in meant.filled
    )
    sentence, skipped = tuple(w for w in words if w.word != GARBAGE), _skipped(candidate, loop)
    return Hypothesis(
        words=sentence,
        pauses=pauses_between(sentence, skipped),
        scores=candidate.scores,
        confidence=match * share,
        match=match,
        tree=tree,
        slots=meant.slots,
        also=candidate.also,
        parse=str(tree),
        prosody=candidate.prosody,
        intent=meant.intent,
        skipped=skipped,
        spans=spans,
        error=meant.error,
    )


def _extent(words: Sequence[TimedWord]) -> tuple[float | None, float | None, float | None]:
    """Return the start, end and confidence of a slot's words. A fixed value may have none."""
    if not words:
        return None, None, None
    least = min(word.confidence or 0.0 for word in words)
    return min(word.start for word in words), max(word.end for word in words), least


def _skipped(candidate: Candidate, loop: FreeLoop) -> tuple[Skipped, ...]:
    """List what the sentence leaves out. A repair runs on to the next word that is kept."""

    def kinds() -> Iterator[tuple[str | None, TimedWord]]:
        for step, (said, (entry, *_)) in enumerate(
            zip(candidate.spoken, candidate.path.steps, strict=True)
        ):
            if said.word == GARBAGE:
                yield "garbage", replace(said, word=loop.heard_in(said))
            elif step in candidate.kept:
                yield None, said
            elif entry.role in SKIPPED_AS:
                yield (
                    SKIPPED_AS[entry.role],
                    replace(said, word=said.word or f"{' '.join(said.phones)}-"),
                )

    runs = ((kind, [w for _, w in run]) for kind, run in itertools.groupby(kinds(), lambda e: e[0]))
    return tuple(
        Skipped(kind, join_words([w.word for w in run]) or None, run[0].start, run[-1].end)
        for kind, run in runs
        if kind
    )


def _word_share(word: TimedWord, rivals: Sequence[tuple[Sequence[TimedWord], float]]) -> float:
    """Return the part of the rivals' likelihood that has this word at this time.

    Unlisted sentences are left out: they have most words in common with the listed ones.
    """
    middle = (word.start + word.end) / 2

    def same(other: TimedWord) -> bool:
        return other.phones == word.phones or fold(other.word) == fold(word.word)

    agreeing = (
        share
        for words, share in rivals
        if any(same(other) for other in words if other.start <= middle <= other.end)
    )
    return sum(agreeing) / sum(share for _, share in rivals)
