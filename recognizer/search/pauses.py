"""The pause model: how long a pause may last, what may be said in one, and what it is evidence of.

A pause is one HMM state with a counter. Between interpausal phrases it is scored without the
acoustic model. Its length so far scores two more units, of one frame each: the interruption before
a repair, and the end of a turn.
"""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from recognizer.acoustic.hmms import Hmms
from recognizer.acoustic.model import Model, column_of
from recognizer.options import Options
from recognizer.predictor.roles import GARBAGE, INTERRUPTION, PAUSE, TURN_END
from recognizer.pronunciation import Phonemes
from recognizer.pronunciation.phonemes import variants

LONGEST_SECONDS = 150 * 0.009  # the paper's limit, which holds with strict pauses

_FILLERS: dict[str | None, tuple[str, ...]] = {
    "en": ("[uh]", "[um]", "AH", "AH M", "ER", "HH M"),
    "ja": ("[uh]", "[um]", "e:", "e: t o", "e: t o:", "e q t o", "e: q t o", "a n o:", "u: N"),
}
# Many words begin as these do, so they are fillers only before a pause of so many frames.
_BEFORE_PAUSE: dict[str | None, tuple[str, ...]] = {"en": ("AA", "AA M", "AO", "AO M")}
_PAUSE_FRAMES = 6
_IN_IPA = "[uh]", "[um]", "ə", "ə m", "ɛ", "ɛ m", "ø"
SPELLED_FILLERS: dict[str | None, tuple[str, ...]] = {
    "en": ("uh", "um", "ah", "er", "hm"),
    "ja": ("えー", "うーん", "えーと", "えっと", "あのー"),
}
_SILENT_FRAMES = 4  # stand for a silence of any length, unless pauses are counted
_WORD_IN_SILENCE = -30.0  # for each of those frames
_FAINTER = 16.0  # decibels below the speaker, for a voice to be in the background
_NEARBY_SECONDS = 0.3  # within which nothing may be louder than that
# Talk need not be so faint if it lasts so long before the speaker, after, or on both sides.
_TALK_FAINTER, _TALK_SECONDS = 11.0, (1.0, 2.5, 0.3)
_TALK_DIP = 9.0  # decibels below the loudest stretch, for a stretch to count towards that
_NEARLY_BEST = 1.0  # a frame counts as pause where the pause scores within this of garbage
_SPEECH_REACH, _SPEECH_GAIN = 0.05, 3.0  # seconds round a frame, and what speech gains in them
_SHRINKING = 0.75  # of a frame at most, where a lag is taken off
# The lengths of pause, in seconds, at which each unit costs most and at which it costs nothing.
_EVIDENCE = {INTERRUPTION: ((0.0, 0.12), 5.0), TURN_END: ((0.05, 0.25), 12.0)}


class Stretch(NamedTuple):
    """A phrase's start in seconds, and each of its frames' scores and level in decibels."""

    start: float
    scores: np.ndarray
    levels: np.ndarray


class Frames(NamedTuple):
    """Emissions as the search takes them, and the time of each boundary between two frames."""

    emissions: np.ndarray
    times: np.ndarray
    paused: np.ndarray  # for how many seconds a pause has lasted, by the end of each frame
    faintness: np.ndarray  # of each frame, in decibels below the speaker
    background: np.ndarray  # whether a frame may be taken for a faint voice in a pause


def frames_of(model: Model, phrases: Sequence[Stretch], options: Options) -> Frames:
    """Join phrases by the silences between them."""
    step = model.scorer.frame_seconds
    most = hmms_of(model, options).longest_pause + 1 if options.strict_pauses else _SILENT_FRAMES
    blocks: list[np.ndarray] = []
    times, levels = [np.array([phrases[0].start])], []
    for (start, scores, own), following in itertools.zip_longest(phrases, phrases[1:]):
        blocks.append(model.emissions(scores))
        times.append(start + step * np.arange(1, len(scores) + 1))
        levels.append(own)
        end = times[-1][-1]
        silent = min(most, round((following.start - end) / step)) if following else 0
        if (closing := len(model.closing)) and (silent or not following):
            blocks.append(model.emissions(model.closing))
            times.append(np.full(closing, end))
            levels.append(np.full(closing, own[-1]))
        if silent:
            blocks.append(np.full((silent, blocks[-1].shape[1]), _WORD_IN_SILENCE, np.float32))
            blocks[-1][:, [column_of(PAUSE), column_of(GARBAGE)]] = 0
            times.append(np.linspace(end, following.start, silent + 1)[1:])
            levels.append(np.full(silent, following.levels.min()))
    emissions = np.vstack(blocks)
    boundaries = np.concatenate(times)
    faintness, background = _admit_background(emissions, np.concatenate(levels), model)
    paused = _weigh_pauses(emissions, boundaries, options)
    boundaries = _without_lag(boundaries, emissions, model.lag) if model.lag else boundaries
    return Frames(emissions, boundaries, paused, faintness, background)


def speech_gain(emissions: np.ndarray, frame_seconds: float) -> np.ndarray:
    """Return how much better each frame scores as speech than as a pause. A click gains nothing."""
    gain = emissions[:, column_of(GARBAGE)] - emissions[:, column_of(PAUSE)]
    nearby = _sums(gain.clip(0), round(_SPEECH_REACH / frame_seconds))
    return gain.clip(0) * (nearby > _SPEECH_GAIN)


def _without_lag(times: np.ndarray, emissions: np.ndarray, lag: float) -> np.ndarray:
    """Begin each frame of speech earlier, and shrink those before it. A pause begins as it did."""
    spoken = np.append(emissions[:, column_of(GARBAGE)] > emissions[:, column_of(PAUSE)], False)
    following = np.minimum.accumulate(np.where(spoken, times, np.inf)[::-1])[::-1]
    shift = np.minimum(lag - _SHRINKING * (following - times), _SHRINKING * (times - times[0]))
    return times - shift.clip(0)


def _admit_background(
    emissions: np.ndarray, levels: np.ndarray, model: Model
) -> tuple[np.ndarray, np.ndarray]:
    """Let the pause pass over a voice that is much fainter than the speaker's, at a small cost.

    Faint words that do fit the grammar still score better. Return each frame's faintness, and
    whether this has changed it.
    """
    pause, garbage = emissions[:, column_of(PAUSE)], emissions[:, column_of(GARBAGE)]
    spoken = garbage > pause
    heard = np.sort(levels[spoken] if spoken.any() else levels)
    faintness = heard[-1 - len(heard) // 20] - levels  # The loudest twentieth may be clatter.
    step = model.scorer.frame_seconds
    reach = round(_NEARBY_SECONDS / step)
    background = spoken & (_sums(faintness <= _FAINTER, reach) == 0)
    sound = 10 ** (-faintness / 10)
    sustained = _sums(power := sound * spoken, reach)
    is_near = sustained >= sustained.max() * 10 ** (-_TALK_DIP / 10)
    first, *_, last = np.flatnonzero(is_near).repeat(2)
    beside = np.r_[:first, last + 1 : len(power)]
    talk, near = power[beside[spoken[beside]]], power[spoken & is_near]
    # A model takes much of such talk for a pause, so any sound that is about as loud prolongs it.
    goes_on = spoken | (sound > (talk.mean() / 2 if len(talk) else np.inf))
    before, after = goes_on[:first].sum(), goes_on[last + 1 :].sum()
    seconds = step * np.array([before, after, min(before, after)])
    is_talk = (seconds >= _TALK_SECONDS).any()
    if is_talk and near.mean() > talk.mean() * 10 ** (_TALK_FAINTER / 10):
        # The speaker's own weak sounds lie between, or just beside, those that outdo the talk.
        louder = np.flatnonzero(is_near & (power > min(np.quantile(talk, 0.98), near.max() / 2)))
        own = np.zeros(len(power), bool)
        for run in np.split(louder, 1 + np.flatnonzero(np.diff(louder) > 2 * reach)):
            own[max(0, run[0] - reach // 4) : run[-1] + reach // 4 + 1] = True
        background |= spoken & ~own
    pause[background] = garbage[background] + model.tuning.garbage_cost / 2
    return faintness, background


def _sums(values: np.ndarray, reach: int) -> np.ndarray:
    """Sum the values within so many frames of each."""
    return np.convolve(values, np.ones(2 * reach + 1))[reach:][: len(values)]


def _weigh_pauses(emissions: np.ndarray, times: np.ndarray, options: Options) -> np.ndarray:
    """Fill in the columns that depend on a pause's length, and return those lengths."""
    pause = emissions[:, column_of(PAUSE)]
    spoken = pause < emissions[:, column_of(GARBAGE)] - _NEARLY_BEST
    paused = times[1:] - np.maximum.accumulate(np.where(spoken, times[1:], times[0]))
    for unit, (seconds, cost) in _EVIDENCE.items():
        emissions[:, column_of(unit)] = pause - np.interp(paused, seconds, (cost, 0))
    if not options.pause_evidence:
        emissions[:, column_of(INTERRUPTION)] = pause - _EVIDENCE[INTERRUPTION][1] / 2
    return paused


def hmms_of(model: Model, options: Options) -> Hmms:
    """Return the model's HMMs, with the pause's counter set if pauses are strict."""
    if not options.strict_pauses:
        return model.hmms
    return model.hmms._replace(longest_pause=round(LONGEST_SECONDS / model.scorer.frame_seconds))


def spelled_filler(phonemes: Phonemes, language: str) -> str:
    """Write a filler as the language's first one, or as its second if it is hummed."""
    is_hummed = not {"[um]", "M", "m", "N"}.isdisjoint(phonemes)
    return SPELLED_FILLERS.get(language, SPELLED_FILLERS["en"])[is_hummed]


def fillers_of(model: Model) -> list[Phonemes]:
    """Return the fillers of the model's language that it has the phonemes for."""
    if model.spells:
        spell = model.lexicon().pronounce
        fillers = [way for word in SPELLED_FILLERS.get(model.language, ()) for way in spell(word)]
    else:
        fillers = [tuple(filler.split()) for filler in _FILLERS.get(model.language, _IN_IPA)]
    return _usable(fillers, model)


def filled_pauses(model: Model) -> list[Phonemes]:
    """Return the fillers as the search takes them: alone, and with a pause after them."""
    written = () if model.spells else _BEFORE_PAUSE.get(model.language, ())
    paused = [own + (PAUSE,) * _PAUSE_FRAMES for own in _usable(variants(*written), model)]
    return [own + rest for own in fillers_of(model) for rest in ((), (PAUSE,))] + paused


def _usable(fillers: Sequence[Phonemes], model: Model) -> list[Phonemes]:
    return list(model.variants(f for f in fillers if set(f) <= model.topologies.keys()))
