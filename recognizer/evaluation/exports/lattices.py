"""Word graphs in the text forms of HTK, OpenFST and Kaldi. A run has none, so this decodes again.

OpenFST's and Kaldi's come twice: with the whole cost, and as `nolm` without the grammar's.
"""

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
from recognizer.evaluation.exports.transcripts import Identified, identified
from recognizer.evaluation.setups import Setup, build
from recognizer.evaluation.stored import Run, RunError, file_checksum
from recognizer.options import Options, Weights
from recognizer.runtime.progress import track
from recognizer.runtime.workers import in_parallel
from recognizer.turns.endpointer import single_turn

_AGAIN = "lattices are made by decoding again, so evaluate again first"
# HLRescore has no default for the first two. The last keeps its output in UTF-8.
_CONFIGURATION = (f"STARTWORD = {OPENING}", f"ENDWORD = {CLOSING}", "NONUMESCAPES = T")
_LONGEST_VALUE = 131  # bytes: HTK reads a longer one past the end of its buffer
_EPSILON, _BACK_OFF = "<eps>", "#0"  # Kaldi's G has the second on its back-off arcs.
_FRAMES_A_SECOND = 100  # which Kaldi's tools assume
_ARC_COLUMNS = "source target symbol frames acoustic grammar word_cost pause rescoring"


def word_graphs(run: Run, width: float | None, jobs: int) -> Iterator[tuple[str, WordGraph]]:
    """Yield the id and graph of each recording that has a hypothesis, rejected or not."""
    recognizer = _rebuilt(run)

    def decode(each: Identified) -> tuple[str, WordGraph] | None:
        if not (outcome := each.outcome).hypotheses:
            return None
        if file_checksum(outcome.utterance.audio) != outcome.checksum:
            raise RunError(f"{outcome.utterance.audio}: changed or gone since the run; {_AGAIN}")
        hearing = recognizer.hear(recording(outcome.utterance))
        result = recognizer.decode(hearing)
        # Another release may decode differently, though no file has changed.
        if [h.text for h in result.hypotheses] != [h.text for h in outcome.hypotheses]:
            raise RunError(f"{outcome.utterance.name}: this now gives another list; {_AGAIN}")
        return each.id, word_graph(single_turn(recognizer.decoder, hearing), result, width)

    decoded = in_parallel(decode, identified(run), jobs)
    return filter(None, track(decoded, "Making lattices", len(run)))


def lattice_texts(graphs: Iterable[tuple[str, WordGraph]]) -> Iterator[tuple[str, str]]:
    """Yield names of files, each with a text to add: every form, and the tables of words."""
    words, symbols = set[str](), {_EPSILON: 0, _BACK_OFF: 1, OPENING: 2, CLOSING: 3}
    yield "costs.txt", f"id {_ARC_COLUMNS}\n"
    for name, graph in graphs:
        words.update(link.word for link in graph.links)
        yield f"{name}.lat", _text(slf_lines(name, graph))
        arcs = _arcs(graph)
        final = arcs[-1][1]
        yield "costs.txt", _text(" ".join(map(str, [name, *arc])) for arc in arcs)
        for kind, archive, with_grammar in ("fst", "kaldi", True), ("nolm", "kaldi-nolm", False):
            # Kaldi's is a compact lattice, in which each frame has the transition-id 1.
            openfst, kaldi = [], []
            for source, target, symbol, frames, acoustic, grammar, *rest in arcs:
                cost, ids = grammar * with_grammar + sum(rest), "_".join("1" * frames)
                number = symbols.setdefault(symbol, len(symbols))
                openfst.append(f"{source} {target} {symbol} {symbol} {cost + acoustic:.4f}")
                kaldi.append(f"{source} {target} {number} {cost:.4f},{acoustic:.4f},{ids}")
            yield f"{name}.{kind}.txt", _text([*openfst, final])
            yield f"{archive}.ark", _text([name, *kaldi, final, ""])
    yield "words.txt", _text(f"{symbol} {number}" for symbol, number in symbols.items())
    # No word has phonemes. The silences have no output, so transcripts lack them.
    spoken = map(_escaped, sorted(words - {OPENING, CLOSING}))
    yield "words.dict", _text([f"{OPENING} []", f"{CLOSING} []", *spoken])
    yield "htk.conf", _text(_CONFIGURATION)


def _text(lines: Iterable[object]) -> str:
    return "".join(f"{line}\n" for line in lines)


def _arcs(graph: WordGraph) -> list[tuple[Any, ...]]:
    """Return `_ARC_COLUMNS`, with costs for scores, and with states in topological order.

    A gap has an arc of its own, so that words end on time. Frames count from the recording's start.
    """
    frames = [0, *(round(time * _FRAMES_A_SECOND) for time in graph.times[1:])]
    # A state is a node, or a place before one: its frame, and the score of the gap from there on.
    nodes, found = [(node, frame, 0.0) for node, frame in enumerate(frames)], []
    for start, end, word, acoustic, language, grammar, pause, gap in graph.links:
        ended = max(frames[start], round((graph.times[end] - gap) * _FRAMES_A_SECOND))
        after = (end, ended, pause) if ended < frames[end] else nodes[end]
        # G's first and final states stand for the sentence's ends. A symbol has no white space.
        symbol, cost = _EPSILON, 0.0
        if word not in (OPENING, CLOSING):
            symbol, cost = re.sub(rf"\s|^(?=({_EPSILON}|{_BACK_OFF})$)", "_", word), graph.word_cost
        scores = acoustic, grammar + cost, -cost, pause - after[2], language - grammar - pause
        found.append((nodes[start], after, symbol, scores))
    gaps = {after for _, after, _, _ in found} - set(nodes)
    found += [(gap, nodes[gap[0]], _EPSILON, (0, 0, 0, gap[2], 0)) for gap in gaps]
    number = {state: index for index, state in enumerate(sorted([*nodes, *gaps]))}
    return sorted(
        (number[a], number[b], symbol, b[1] - a[1], *(0.0 - round(s, 4) for s in scores))
        for a, b, symbol, scores in found
    )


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
    for number, (start, end, word, acoustic, language, *_) in enumerate(graph.links):
        scores = f"a={acoustic:.4f} l={language:.4f}"
        yield f"J={number} S={start} E={end} W={_escaped(word)} v=1 {scores}"


def _escaped(text: str) -> str:
    """HTK's strings end at white space, unless they begin with a quote. Escapes may be octal."""
    if len(text.encode()) > _LONGEST_VALUE:
        raise RecognizerError(
            f"'{text}' is longer than the {_LONGEST_VALUE} bytes that HTK allows a word; divide it"
        )
    text = re.sub(r"""\\|^['"]""", r"\\\g<0>", text)
    return re.sub(r"\s", lambda space: "".join(f"\\{b:03o}" for b in space[0].encode()), text)


def _rebuilt(run: Run) -> Recognizer:
    """Build the run's recogniser, from files that must not have changed."""
    stored, decoding = run.settings, run.settings.decoding

    def values(kind: type) -> dict[str, Any]:
        return {f.name: stored.options[f.name] for f in fields(kind) if f.name in stored.options}

    weights, pause_model = Weights(**values(Weights)), decoding["pause_model"]
    model, frame = decoding["model"], decoding.get("frame")
    setup = Setup(
        stored.name,
        decoding["grammar"],
        StoredScores(model, frame) if frame else model,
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
