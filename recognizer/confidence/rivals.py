"""What the second pass's rivals are worth: whether they matter, and how the first pass hears them.

In noise the decoder guesses, and the first pass still prefers the sentence. On a near miss both
prefer the rival.
"""

import bisect
import re
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

from recognizer.acoustic.model import Model
from recognizer.confidence.misfit import FreeLoop
from recognizer.confidence.second_pass import Rival, SecondPass
from recognizer.grammar.orthography import join_words
from recognizer.predictor.roles import BREAKS, Role
from recognizer.pronunciation import Phonemes, heard
from recognizer.pronunciation.lexicon import OWN_PHONEMES
from recognizer.pronunciation.phonemes import concatenate
from recognizer.runtime.text import fold
from recognizer.search.alignment import Part, align_transcript
from recognizer.search.candidates import Candidate
from recognizer.search.pauses import Frames

COMPARED = 5  # the sentences that share the likelihood, however long the list is

_SURE = -3.0  # the gap of a word whose rival is none
_REACH = 0.5  # seconds beside its neighbours that a rival's alignment may take
# Noise may pass for "please".
_DISPENSABLE = {Role.OPENING, Role.HESITATION, Role.CLOSING, Role.GAP, Role.FILLER}
_IN_FULL = {"'d": "would", "'ll": "will", "'m": "am", "'re": "are", "'s": "is", "'ve": "have"}
_IN_FULL |= {"n't": "not", "gonna": "goingto", "wanna": "wantto", "gimme": "giveme"}
_CONTRACTED = re.compile(f"({'|'.join(_IN_FULL)})$")
_PLURAL = re.compile(r"(?<=[a-z]{4})s$")


class Evidence(NamedTuple):
    """The second pass's inputs to the verdict, for one word. All are 0 where it was not read."""

    is_read: float = 0
    surprise: float = 0
    gap: float = 0
    has_rival: float = 0
    odds: float = 0  # the decoder's, for the rival
    rival_surprise: float = 0
    gain: float = 0  # the first pass's
    is_unheard: float = 0  # The first pass can't pronounce the rival.
    is_respelled: float = 0  # The rival is in another script, and so may sound the same.
    growth: float = 0  # in phonemes
    unsureness: float = 0  # the surprise at the tokens that the decoder likes best


def evidence(
    candidates: Sequence[Candidate], second_pass: SecondPass, loop: FreeLoop
) -> dict[int, tuple[Evidence, str | None]]:
    """Weigh each step of the first candidate, and give the words of a rival that matters.

    One that makes another of the candidates doesn't, since that has its share of the list.
    """
    found: dict[int, tuple[Evidence, str | None]] = {}
    candidate, listed = candidates[0], set(map(_text, candidates[:COMPARED]))
    # An article may be all that a sentence says, or all that a made-up repair leaves.
    words = [fold(each.word) for each in candidate.words]
    is_wordy = any(word[1:] and word not in second_pass.minor for word in words)
    minor = second_pass.minor if is_wordy and not candidate.has(*BREAKS) else frozenset()
    misfitting = loop.misfitting(candidate)
    for step, (chance, gap, best, rival) in second_pass.opinions(candidate, misfitting).items():
        if not candidate.spoken[step].word:  # A filler or a cut-off word mustn't be a whole one.
            text = rival.text if rival and fold(rival.text) not in second_pass.minor else ""
            gain = compress(_gain_if_whole(step, text, candidate, loop))
            found[step] = Evidence(odds=gap, gain=gain, is_unheard=1), text or None
            continue
        own = Evidence(1, compress(-chance), compress(gap), unsureness=-best)
        found[step] = own, None
        if rival is None:
            continue
        is_new = _text(candidate, rival) not in listed
        if is_new and (weighed := _weighed(own, rival, candidate, minor, loop)):
            found[step] = weighed, _in_place_of(step, rival, candidate) if gap > 0 else None
        else:
            surprise = compress(-max(chance, rival.chance))
            found[step] = own._replace(surprise=surprise, gap=compress(min(gap, _SURE))), None
    return found


def _gain_if_whole(step: int, heard: str, candidate: Candidate, loop: FreeLoop) -> float:
    """Weigh the first word that the decoder hears for a cut-off one. It may go on to repeat it."""
    word, model = "".join(heard.split()[:1]), loop.model
    if not (sounds := sayable(model.lexicon().pronounce(word) if word else (), model)):
        return 0.0
    return _gain(Rival(word, step, step + 1, 0, 0), [sounds], candidate, model, loop.frames)


def sayable(pronunciations: Sequence[Phonemes], model: Model) -> tuple[Phonemes, ...]:
    """Return a word's variants, or none if the model lacks a phoneme of any."""
    sounds = model.variants(pronunciations)
    return () if any(set(sound) - model.topologies.keys() for sound in sounds) else sounds


def _text(candidate: Candidate, rival: Rival | None = None) -> str:
    """Return all that a candidate takes to be said, without spaces, and with any rival in place."""
    words = [each.word for each in candidate.spoken]
    if rival:
        words[rival.first : rival.end] = [rival.text]
    return fold("".join(words)).replace(" ", "")


def compress(values: Any) -> Any:
    return np.copysign(np.log1p(np.abs(values)), values)


def _in_place_of(step: int, rival: Rival, candidate: Candidate) -> str:
    """A rival that only adds words is told with the word beside them."""
    beside = [candidate.spoken[step].word] * (rival.first == rival.end)
    return join_words([rival.text, *beside] if rival.first <= step else [*beside, rival.text])


def _weighed(
    own: Evidence, rival: Rival, candidate: Candidate, minor: Collection[str], loop: FreeLoop
) -> Evidence | None:
    """Return None for a rival that sounds or means the same."""
    model, alone = loop.model, own
    replaced = [each for each in candidate.spoken[rival.first : rival.end] if each.word]
    old, new = [fold(each.word) for each in replaced], fold(rival.text).split()
    roles = {step.entry.role for step in candidate.path.steps[rival.first : rival.end]}
    if _gist(old, minor) == _gist(new, minor) or (not new and roles <= _DISPENSABLE):
        return None
    own = own._replace(
        has_rival=1, odds=compress(rival.odds), rival_surprise=compress(-rival.chance)
    )
    lexicon, typed = model.lexicon(), rival.text.lower().split()
    # Kanji take an extra to read, on which no verdict may depend.
    is_foreign = model.language in OWN_PHONEMES and not rival.text.isascii()
    if is_foreign and not all(map(lexicon.pronounce, typed)):
        return own._replace(is_unheard=1, is_respelled=_scripts(old) != _scripts(new))
    if own.gap < 0 and not all(map(lexicon.pronounce, new)):
        return alone  # The runner-up is only a word's first piece.
    sounds = [sayable(lexicon.pronounce(word) or lexicon.guess(word), model) for word in typed]
    if not all(sounds):
        return own._replace(is_unheard=1)
    said = tuple(phoneme for each in replaced for phoneme in each.phones)
    if heard(said) in map(heard, concatenate(sounds)):
        return None
    growth = sum(len(variants[0]) for variants in sounds) - len(said)
    gain = _gain(rival, sounds, candidate, model, loop.frames)
    return own._replace(gain=compress(gain), growth=compress(growth))


def _gist(words: Sequence[str], minor: Collection[str]) -> str:
    """Return the letters that bear on the meaning, with contractions written out."""
    singular = (_PLURAL.sub("", word) if minor else word for word in words if word not in minor)
    return "".join(_CONTRACTED.sub(lambda m: _IN_FULL[m[0]], word) for word in singular)


def _scripts(words: Sequence[str]) -> set[int]:
    """Tell Latin letters, hiragana, katakana and kanji apart."""
    return {bisect.bisect("\u3040\u30a0\u3100", letter) for letter in "".join(words)}


def _gain(
    rival: Rival,
    sounds: Sequence[Sequence[Phonemes]],
    candidate: Candidate,
    model: Model,
    frames: Frames,
) -> float:
    """Return by how much the rival aligns better than the words. Their neighbours may give way."""
    spoken, steps = candidate.spoken, candidate.voiced()
    a, b = bisect.bisect_left(steps, rival.first), bisect.bisect_left(steps, rival.end)
    first, end = max(0, a - 1), min(len(steps), b + 1)
    start = max([spoken[steps[first]].start - _REACH, *(spoken[s].end for s in steps[:first][-1:])])
    stop = min([spoken[steps[end - 1]].end + _REACH, *(spoken[s].start for s in steps[end:][:1])])
    lowest, highest = np.searchsorted(frames.times, [start - 1e-3, stop - 1e-3])
    own = [[spoken[step].phones] for step in steps[first:end]]

    def score(words: Sequence[Sequence[Phonemes]]) -> float:
        parts = [Part("", variants) for variants in words]
        found = align_transcript(model, frames.emissions[lowest:highest], parts)
        return found.score if found else -100.0

    # The decoder may have spelled the next word its own way, and so have it twice.
    after = [*sounds[1:], *own[b - first :]]
    after = [[*variants, ()] for variants in after] if sounds[1:] else after
    return score([*own[: a - first], *sounds[:1], *after]) - score(own)
