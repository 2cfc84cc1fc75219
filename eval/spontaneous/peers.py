"""Two peers on the same trials. Both get the grammar as an automaton, so it must be regular.

- PocketSphinx has no verdict. It accepts whenever its best path reaches the grammar's end.
- faster-whisper writes a text, with no prompt. The matcher finds the grammar's nearest sentence by
  the letters' edit distance, and accepts it if that is within a share of the text's letters.
"""

import functools
import heapq
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from pocketsphinx import Decoder
from unicode_rbnf import RbnfEngine

from eval.speed import whisper_command
from eval.speed.pocketsphinx_command import SETTINGS, transcribe
from eval.spontaneous.bench import Bench, Trial
from recognizer import Recognizer

TOLERANCES = (0.0, 0.05, 0.1, 0.2, 0.3)
NAMES = ["PocketSphinx", *(f"faster-whisper, within {share:.0%}" for share in TOLERANCES)]
_NUMBERS = RbnfEngine.for_language("en")


class Automaton(NamedTuple):
    """Each state's words with their targets. State 0 is the first."""

    arcs: list[dict[str, int]]
    finals: set[int]


def answers(bench: Bench, trial: Trial) -> Iterator[str | None]:
    """Yield the sentence that each of `NAMES` accepts, if any."""
    samples, automaton = trial.hearing.samples, automaton_of(trial.recognizer)
    text = transcribe(_pocketsphinx(trial.recognizer), samples)
    yield text if trial.recognizer.text_parser.parse(text).accepted else None
    text = bench.stored(b"whisper" + samples.tobytes(), lambda: _whisper(bench)(samples))
    letters = letters_of(text)
    errors, words = nearest(automaton, letters, int(max(TOLERANCES) * len(letters))) or (None, ())
    for share in TOLERANCES:
        yield " ".join(words) if errors is not None and errors <= share * len(letters) else None


@functools.cache
def automaton_of(recognizer: Recognizer) -> Automaton:
    parser, words = recognizer.text_parser, sorted(recognizer.grammar.spellings())
    states, arcs = [0], []
    for state in states:  # which grows
        targets = {w: after for w in words if (after := parser.after(state, w)) is not None}
        states += sorted({*targets.values()} - {*states})
        arcs.append({word: states.index(target) for word, target in targets.items()})
    return Automaton(arcs, {n for n, state in enumerate(states) if parser.is_final(state)})


def letters_of(text: str) -> str:
    """Spell numbers out, mend Whisper's usual spellings, and keep the letters alone."""
    words = re.findall(r"[a-z]+|\d{1,9}", text.lower())
    spelled = (_NUMBERS.format_number(int(w)).text if w.isdigit() else w for w in words)
    return re.sub("[^a-z]", "", "".join(whisper_command.SPELLINGS.get(w, w) for w in spelled))


def nearest(automaton: Automaton, letters: str, most: int) -> tuple[int, Sequence[str]] | None:
    """Return the least edit distance to a sentence and its words, unless that is above `most`."""
    # Each item: errors, letters read, state, letters to come before that state, and the words.
    agenda: list[tuple[int, int, int, str, tuple[str, ...]]] = [(0, 0, 0, "", ())]
    seen = set()
    while agenda and agenda[0][0] <= most:
        errors, read, state, due, words = heapq.heappop(agenda)
        if (read, state, due) in seen:
            continue
        seen.add((read, state, due))
        if not due and read == len(letters) and state in automaton.finals:
            return errors, words
        if due:
            steps = [(errors + 1, read, state, due[1:], words)]
        else:
            arcs = automaton.arcs[state].items()
            steps = [(errors, read, to, letters_of(word), (*words, word)) for word, to in arcs]
        if read < len(letters):
            steps.append((errors + 1, read + 1, state, due, words))
            steps.append((errors + (due[:1] != letters[read]), read + 1, state, due[1:], words))
        for step in steps:
            heapq.heappush(agenda, step)
    return None


@functools.lru_cache(4)
def _pocketsphinx(recognizer: Recognizer) -> Decoder:
    (arcs, finals), decoder = (
        automaton_of(recognizer),
        Decoder(lm=None, loglevel="FATAL", **SETTINGS),
    )
    for word in {word for own in arcs for word in own if not decoder.lookup_word(word)}:
        variants = recognizer.lexicon.pronounce(word) or recognizer.lexicon.guess(word)
        decoder.add_word(word, " ".join(variants[0]))
    moves = [(n, to, 1 / len(own), word) for n, own in enumerate(arcs) for word, to in own.items()]
    moves += [(final, len(arcs), 1.0) for final in finals]
    decoder.add_fsg("trial", decoder.create_fsg("trial", 0, len(arcs), moves))
    decoder.activate_search("trial")
    return decoder


@functools.cache
def _whisper(bench: Bench) -> Callable[[np.ndarray], str]:
    if not (folder := bench.work / "whisper-base").exists():
        whisper_command.convert(folder)
    return whisper_command.transcriber(folder)
