"""Word graphs in the text forms of HTK, OpenFST and Kaldi. A run has none, so this decodes again.

OpenFST's and Kaldi's come twice: with the whole cost, and as `nolm` without the grammar's.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import fields
from pathlib import Path
from typing import Any, NamedTuple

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
from recognizer.runtime.progress import track
from recognizer.runtime.workers import in_parallel
from recognizer.turns.endpointer import single_turn

_AGAIN = "lattices are made by decoding again, so evaluate again first"
# HLRescore has no default for the first two. The last keeps its output in UTF-8.
_CONFIGURATION = (f"STARTWORD = {OPENING}", f"ENDWORD = {CLOSING}", "NONUMESCAPES = T")
_LONGEST_VALUE = 131  # bytes: HTK reads a longer one past the end of its buffer
_EPSILON, _BACK_OFF = "<eps>", "#0"  # Kaldi's G has the second on its back-off arcs.
_FRAMES_A_SECOND = 100  # which Kaldi's tools assume


class Arc(NamedTuple):
    """A word or a silence between two states. Its costs are negated scores, which add up."""

    source: int
    target: int
    symbol: str
    frames: int
    acoustic: float = 0.0
    grammar: float = 0.0
    word_cost: float = 0.0
    pause: float = 0.0
    rescoring: float = 0.0

    def graph_cost(self, with_grammar: bool) -> float:
        return self.grammar * with_grammar + self.word_cost + self.pause + self.rescoring


def write_lattices(run: Run, folder: Path, width: float | None = None, jobs: int = 1) -> None:
    """Write one for each recording that has a hypothesis, rejected or not."""
    recognizer = _rebuilt(run)
    folder.mkdir()

    def decode(named: tuple[str, Outcome]) -> tuple[str, WordGraph | None]:
        name, outcome = named
        if not outcome.hypotheses:
            return name, None
        if file_checksum(outcome.utterance.audio) != outcome.checksum:
            raise RunError(f"{outcome.utterance.audio}: changed or gone since the run; {_AGAIN}")
        hearing = recognizer.hear(recording(outcome.utterance))
        result = recognizer.decode(hearing)
        # Another release may decode differently, though no file has changed.
        if [h.text for h in result.hypotheses] != [h.text for h in outcome.hypotheses]:
            raise RunError(f"{outcome.utterance.name}: this now gives another list; {_AGAIN}")
        return name, word_graph(single_turn(recognizer.decoder, hearing), result, width)

    graphs = track(in_parallel(decode, identified(run), jobs), "Making lattices", len(run))
    write_graphs(folder, ((name, graph) for name, graph in graphs if graph))


def write_graphs(folder: Path, graphs: Iterable[tuple[str, WordGraph]]) -> None:
    """Write named graphs in every form, with the tables of words that the tools need."""

    def add(file_name: str, lines: Iterable[str]) -> None:
        with (folder / file_name).open("a", encoding="utf-8", newline="") as file:
            file.writelines(f"{line}\n" for line in lines)

    words, symbols = set[str](), {_EPSILON: 0, _BACK_OFF: 1, OPENING: 2, CLOSING: 3}
    add("costs.txt", [" ".join(["id", *Arc._fields])])
    for name, graph in graphs:
        words.update(link.word for link in graph.links)
        add(f"{name}.lat", slf_lines(name, graph))
        arcs = _arcs(graph)
        add("costs.txt", (" ".join(map(str, [name, *arc])) for arc in arcs))
        for kind, archive, with_grammar in ("fst", "kaldi", True), ("nolm", "kaldi-nolm", False):
            add(f"{name}.{kind}.txt", _openfst_lines(arcs, with_grammar))
            add(f"{archive}.ark", [name, *_kaldi_lines(arcs, with_grammar, symbols), ""])
    add("words.txt", (f"{symbol} {number}" for symbol, number in symbols.items()))
    add("words.dict", dictionary_lines(words))
    add("htk.conf", _CONFIGURATION)


def _arcs(graph: WordGraph) -> list[Arc]:
    """Give each gap an arc of its own, so that words end on time. States are in topological order.

    Frames count from the recording's start.
    """
    frames = [0, *(round(time * _FRAMES_A_SECOND) for time in graph.times[1:])]
    # A state is a node, or a place before one: its frame, and the cost of the gap from there on.
    nodes, found = [(node, frame, 0.0) for node, frame in enumerate(frames)], []
    for start, end, word, acoustic, language, grammar, insertion, pause, gap in graph.links:
        ended = max(frames[start], round((graph.times[end] - gap) * _FRAMES_A_SECOND))
        after = (end, ended, pause) if ended < frames[end] else nodes[end]
        rescoring = language - grammar - insertion - pause
        scores = [acoustic, grammar, insertion, pause - after[2], rescoring]
        found.append((nodes[start], after, _symbol(word), scores))
    gaps = {after for _, after, _, _ in found} - set(nodes)
    found += [(gap, nodes[gap[0]], _EPSILON, [0, 0, 0, gap[2]]) for gap in gaps]
    number = {state: index for index, state in enumerate(sorted([*nodes, *gaps]))}
    return sorted(
        Arc(number[a], number[b], symbol, b[1] - a[1], *(0.0 - round(s, 4) for s in scores))
        for a, b, symbol, scores in found
    )


def _symbol(word: str) -> str:
    """A symbol has no white space. G's first and final states stand for a sentence's ends."""
    if word in (OPENING, CLOSING):
        return _EPSILON
    return re.sub(rf"\s|^(?=({_EPSILON}|{_BACK_OFF})$)", "_", word)


def _openfst_lines(arcs: list[Arc], with_grammar: bool) -> Iterator[str]:
    for arc in arcs:
        cost = arc.acoustic + arc.graph_cost(with_grammar)
        yield f"{arc.source} {arc.target} {arc.symbol} {arc.symbol} {cost:.4f}"
    yield str(arcs[-1].target)


def _kaldi_lines(arcs: list[Arc], with_grammar: bool, symbols: dict[str, int]) -> Iterator[str]:
    """Write a compact lattice, and number its new words. Each frame has the transition-id 1."""
    for arc in arcs:
        word, frames = symbols.setdefault(arc.symbol, len(symbols)), "_".join("1" * arc.frames)
        costs = f"{arc.graph_cost(with_grammar):.4f},{arc.acoustic:.4f}"
        yield f"{arc.source} {arc.target} {word} {costs},{frames}"
    yield str(arcs[-1].target)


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
