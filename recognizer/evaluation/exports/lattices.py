"""Word graphs in HTK's Standard Lattice Format. A run stores none, so this decodes again."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import fields
from pathlib import Path
from typing import Any

from recognizer.acoustic.ctc import StoredScores
from recognizer.api import Recognizer
from recognizer.decoding.word_graph import CLOSING, OPENING, WordGraph, word_graph
from recognizer.errors import RecognizerError
from recognizer.evaluation.assessment import recording
from recognizer.evaluation.exports.transcripts import identified
from recognizer.evaluation.outcome import Outcome
from recognizer.evaluation.setups import Setup, build
from recognizer.evaluation.stored import Run, RunError, file_checksum
from recognizer.options import Options, Weights
from recognizer.runtime.files import create
from recognizer.runtime.progress import track
from recognizer.runtime.workers import in_parallel
from recognizer.turns.endpointer import single_turn

_AGAIN = "lattices are made by decoding again, so evaluate again first"
# HLRescore has no default for the first two. The last keeps its output in UTF-8.
_CONFIGURATION = (f"STARTWORD = {OPENING}", f"ENDWORD = {CLOSING}", "NONUMESCAPES = T")
_LONGEST_VALUE = 131  # bytes: HTK reads a longer one past the end of its buffer


def write_lattices(run: Run, folder: Path, width: float | None = None, jobs: int = 1) -> None:
    """Write one for each recording that has a hypothesis, rejected or not."""
    recognizer = _rebuilt(run)
    folder.mkdir()

    def write(named: tuple[str, Outcome]) -> set[str]:
        """Return the lattice's words."""
        name, outcome = named
        if not outcome.hypotheses:
            return set()
        if file_checksum(outcome.utterance.audio) != outcome.checksum:
            raise RunError(f"{outcome.utterance.audio}: changed or gone since the run; {_AGAIN}")
        hearing = recognizer.hear(recording(outcome.utterance))
        result = recognizer.decode(hearing)
        # Another release may decode differently, though no file has changed.
        if [h.text for h in result.hypotheses] != [h.text for h in outcome.hypotheses]:
            raise RunError(f"{outcome.utterance.name}: this now gives another list; {_AGAIN}")
        graph = word_graph(single_turn(recognizer.decoder, hearing), result, width)
        _write_lines(folder / f"{name}.lat", slf_lines(name, graph))
        return {link.word for link in graph.links}

    written = track(in_parallel(write, identified(run), jobs), "Making lattices", len(run))
    words = {word for each in written for word in each}
    _write_lines(folder / "words.dict", dictionary_lines(words))
    _write_lines(folder / "htk.conf", _CONFIGURATION)


def slf_lines(name: str, graph: WordGraph) -> Iterator[str]:
    """Words are on the links, and scores are natural logarithms: the format's default.

    HTK moves a link's word to its end node, so the links into a node must have the same word.
    """
    yield "VERSION=1.0"
    yield f"UTTERANCE={_escaped(name.encode()[-_LONGEST_VALUE:].decode(errors='ignore'))}"
    yield "lmscale=1.0 wdpenalty=0.0"
    yield f"N={len(graph.times)} L={len(graph.links)}"
    for number, time in enumerate(graph.times):
        yield f"I={number} t={time:.3f}"
    for number, (start, end, word, acoustic, language) in enumerate(graph.links):
        scores = f"a={acoustic:.4f} l={language:.4f}"
        yield f"J={number} S={start} E={end} W={_escaped(word)} v=1 {scores}"


def dictionary_lines(words: Iterable[str]) -> Iterator[str]:
    """List the words without phonemes. The silences have no output, so transcripts lack them."""
    yield from (f"{silence} []" for silence in (OPENING, CLOSING))
    yield from map(_escaped, sorted(set(words) - {OPENING, CLOSING}))


def _escaped(text: str) -> str:
    """HTK's strings end at white space, unless they begin with a quote. Escapes may be octal."""
    if len(text.encode()) > _LONGEST_VALUE:
        raise RecognizerError(
            f"'{text}' is longer than the {_LONGEST_VALUE} bytes that HTK allows a word; divide it"
        )
    text = re.sub(r"""\\|^['"]""", r"\\\g<0>", text)
    return re.sub(r"\s", lambda space: "".join(f"\\{b:03o}" for b in space[0].encode()), text)


def _write_lines(path: Path, lines: Iterable[str]) -> None:
    with create(path) as file:
        file.writelines(f"{line}\n" for line in lines)


def _rebuilt(run: Run) -> Recognizer:
    """Build the run's recogniser, from files that must not have changed."""
    stored, decoding = run.settings, run.settings.decoding

    def values(kind: type) -> dict[str, Any]:
        return {f.name: stored.options[f.name] for f in fields(kind) if f.name in stored.options}

    weights, pause_model = Weights(**values(Weights)), decoding["pause_model"]
    setup = Setup(
        stored.name,
        decoding["grammar"],
        StoredScores(decoding["model"], frame)
        if (frame := decoding.get("frame"))
        else decoding["model"],
        tuple(map(Path, decoding["lexicon"])),
        tuple(stored.options["start"]),
        Options(**values(Options), weights=weights, pause_model=pause_model),
        decoding["encoder"] and Path(decoding["encoder"]),
    )
    (recognizer,) = build([setup])
    now = setup.settings(recognizer, stored.manifest).checksums
    if changed := [kind for kind in now if now[kind] != stored.checksums.get(kind)]:
        raise RunError(f"{run.folder}: the {changed[0]} has changed since the run; {_AGAIN}")
    return recognizer
