"""The frame-synchronous search: token passing over the predictor's arcs and trees.

A token is one phoneme's HMM at a tree node, on its way to a predictor state. It carries no
history. Runners-up are not lost by that, since every word end goes into the lattice.
"""

from typing import NamedTuple

import numpy as np

from recognizer.acoustic.hmms import UNLIMITED, Hmms
from recognizer.predictor.phonemes import UNEXPANDED, Arcs, Predictor
from recognizer.predictor.trees import Nodes
from recognizer.runtime.kernels import inner_kernel
from recognizer.search.lattice import SENTENCE_START, Lattice, WordEnds
from recognizer.search.verifier import advance, exit_score, silence_before

DONE, NEEDS_STATES, NEEDS_ROOM = range(3)
_BINS = 128

_PROGRESS = np.dtype(
    [(name, np.int64) for name in ("frame", "tokens", "exits", "arrivals", "ends")]
    + [("threshold", float), ("pruned", bool), ("full", bool)],
    align=True,
)
_TOKEN = np.dtype(
    [("node", np.int32), ("state", np.int32), ("expiry", np.int64), ("peak", float)], align=True
)
_EXIT = np.dtype([("node", np.int32), ("state", np.int32), ("score", float)], align=True)
_CELL = np.dtype([(name, np.int32) for name in ("frame", "node", "state", "index")], align=True)


class _Task(NamedTuple):
    hmms: Hmms
    nodes: Nodes
    emissions: np.ndarray
    silence: np.ndarray
    beam: float
    most_tokens: int


class _Work(NamedTuple):
    progress: np.ndarray  # one record, with the number in use of each list below
    tokens: np.ndarray
    scores: np.ndarray  # [token, HMM state]
    exits: np.ndarray  # phonemes that ended with the last frame
    arrivals: np.ndarray  # predictor states reached with the last frame
    cells: np.ndarray  # a hash table of this frame's tokens and arrivals
    histogram: np.ndarray
    openings: np.ndarray  # each HMM's best score for beginning with this frame
    ends: WordEnds
    ceiling: np.ndarray


def search_by_frame(
    predictor: Predictor, hmms: Hmms, emissions: np.ndarray, beam: float, most_tokens: int
) -> Lattice:
    """Search a recording, keeping the tokens within `beam` of each frame's best."""
    silence = silence_before(hmms, emissions)
    task = _Task(hmms, predictor.trees.nodes, emissions, silence, float(beam), most_tokens)
    room = 1 << 14
    work = _allocate(task, room)
    arcs = predictor.expand([0])
    while (status := _run(task, arcs, work)) != DONE:
        if status == NEEDS_STATES:
            states = work.arrivals["state"][: work.progress["arrivals"][0]]
            arcs = predictor.expand(states[arcs.first[states] == UNEXPANDED].tolist())
        else:
            room *= 4
            work = _allocate(task, room)
    return Lattice(work.ends, work.ceiling, bool(work.progress["pruned"][0]))


def _allocate(task: _Task, room: int) -> _Work:
    boundaries = len(task.silence)
    ends = boundaries * room // 32
    work = _Work(
        progress=np.zeros(1, _PROGRESS),
        tokens=np.empty(room, _TOKEN),
        scores=np.empty((room, task.hmms.column.shape[1])),
        exits=np.empty(room, _EXIT),
        arrivals=np.empty(room + 1, _EXIT),
        cells=np.zeros(4 * room, _CELL),
        histogram=np.empty(_BINS, np.int64),
        openings=np.empty(len(task.hmms.size)),
        ends=WordEnds(
            np.zeros(boundaries + 1, np.int64),
            np.empty(ends, np.int32),
            np.empty(ends, np.int32),
            np.empty(ends),
        ),
        ceiling=np.zeros(boundaries),
    )
    work.arrivals[0] = (SENTENCE_START, 0, 0.0)
    work.ends.node[0], work.ends.state[0], work.ends.score[0] = work.arrivals[0].item()
    work.ends.first[1] = work.progress["arrivals"] = work.progress["ends"] = 1
    return work


@inner_kernel
def _run(task: _Task, arcs: Arcs, work: _Work) -> int:
    """Go on from the frame where the last call stopped."""
    progress = work.progress[0]
    while not progress.full:
        for index in range(progress.arrivals):
            if arcs.first[work.arrivals[index].state] == UNEXPANDED:
                return NEEDS_STATES
        if progress.frame == len(task.emissions):
            return DONE
        progress.frame += 1
        _advance_tokens(task, work)
        _prune(work)
        _score_openings(task, work)
        for index in range(progress.exits):
            before = work.exits[index]
            _branch(task, work, before.node, before.state, before.score)
        for index in range(progress.arrivals):
            before = work.arrivals[index]
            for arc in range(arcs.first[before.state], arcs.last[before.state]):
                score = before.score + arcs.weight[arc]
                _branch(task, work, task.nodes.root[arcs.word_class[arc]], arcs.target[arc], score)
        _collect_exits(task, work)
    return NEEDS_ROOM


@inner_kernel
def _advance_tokens(task: _Task, work: _Work) -> None:
    """Score the frame in every token, and set the frame's threshold."""
    progress = work.progress[0]
    frame = task.emissions[progress.frame - 1]
    best, worst = task.silence[progress.frame], np.inf
    for index in range(progress.tokens):
        token = work.tokens[index]
        token.peak = -np.inf
        if progress.frame <= token.expiry:
            unit = task.nodes.unit[token.node]
            token.peak = advance(task.hmms, unit, work.scores[index], -np.inf, frame)
        if token.peak > -np.inf:
            best, worst = max(best, token.peak), min(worst, token.peak)
    work.ceiling[progress.frame] = best
    progress.threshold = best - task.beam
    if progress.tokens > task.most_tokens and worst < best:
        progress.threshold = _cut_off(work, best, min(task.beam, best - worst), task.most_tokens)


@inner_kernel
def _cut_off(work: _Work, best: float, width: float, most_tokens: int) -> float:
    """Return the threshold that leaves about `most_tokens` (histogram pruning)."""
    for level in range(_BINS):
        work.histogram[level] = 0
    for index in range(work.progress[0].tokens):
        depth = (best - work.tokens[index].peak) / width
        if depth < 1:
            work.histogram[int(depth * _BINS)] += 1
    kept = 0
    for level in range(_BINS):
        kept += work.histogram[level]
        if kept >= most_tokens:
            break
    return best - width * (level + 1) / _BINS


@inner_kernel
def _prune(work: _Work) -> None:
    progress = work.progress[0]
    kept = 0
    for index in range(progress.tokens):
        token = work.tokens[index]
        if _survives(work, token.peak):
            if token.expiry == UNLIMITED:
                _find(work, token.node, token.state, kept)
            work.tokens[kept] = token
            for state in range(work.scores.shape[1]):
                work.scores[kept, state] = work.scores[index, state]
            kept += 1
    progress.tokens = kept


@inner_kernel
def _survives(work: _Work, score: float) -> bool:
    progress = work.progress[0]
    if score > progress.threshold:
        return True
    progress.pruned |= score > -np.inf
    return False


@inner_kernel
def _find(work: _Work, node: int, state: int, fresh: int) -> int:
    """Return the index filed under this key in this frame, filing `fresh` if there is none."""
    frame, mask = work.progress[0].frame, len(work.cells) - 1
    slot = ((node * 40503 + state) * 2654435761 >> 8) & mask
    while work.cells[slot].frame == frame:
        if work.cells[slot].node == node and work.cells[slot].state == state:
            return work.cells[slot].index
        slot = (slot + 1) & mask
    cell = work.cells[slot]
    cell.frame, cell.node, cell.state, cell.index = frame, node, state, fresh
    return fresh


@inner_kernel
def _score_openings(task: _Task, work: _Work) -> None:
    hmms, frame = task.hmms, task.emissions[work.progress[0].frame - 1]
    for unit in range(len(hmms.size)):
        work.openings[unit] = -np.inf
        for first in range(hmms.size[unit]):
            offer = hmms.enter[unit, first] + frame[hmms.column[unit, first]]
            work.openings[unit] = max(work.openings[unit], offer)


@inner_kernel
def _branch(task: _Task, work: _Work, node: int, state: int, score: float) -> None:
    """Begin, with this frame, each phoneme that follows a tree node."""
    hmms, nodes = task.hmms, task.nodes
    frame = task.emissions[work.progress[0].frame - 1]
    for child in range(nodes.first_child[node], nodes.last_child[node]):
        unit, entry = nodes.unit[child], score + nodes.gain[child]
        if _survives(work, entry + work.openings[unit]):
            index = _token_at(task, work, child, state)
            for first in range(hmms.size[unit]):
                offer = entry + hmms.enter[unit, first] + frame[hmms.column[unit, first]]
                work.scores[index, first] = max(work.scores[index, first], offer)


@inner_kernel
def _token_at(task: _Task, work: _Work, node: int, state: int) -> int:
    """Find or make a token. Bounded pauses that began in different frames stay apart."""
    progress = work.progress[0]
    if progress.tokens == len(work.tokens):
        progress.full = True
        return 0
    index = _find(work, node, state, progress.tokens)
    if index == progress.tokens:
        progress.tokens += 1
        token = work.tokens[index]
        token.node, token.state, token.expiry = node, state, UNLIMITED
        if task.nodes.unit[node] == len(task.hmms.size) - 1:
            token.expiry = min(progress.frame + task.hmms.longest_pause - 1, UNLIMITED)
        for hmm_state in range(work.scores.shape[1]):
            work.scores[index, hmm_state] = -np.inf
    return index


@inner_kernel
def _collect_exits(task: _Task, work: _Work) -> None:
    progress = work.progress[0]
    progress.exits = progress.arrivals = 0
    _end_word(work, SENTENCE_START, 0, task.silence[progress.frame])
    for index in range(progress.tokens):
        token = work.tokens[index]
        score = exit_score(task.hmms, task.nodes.unit[token.node], work.scores[index])
        if _survives(work, score):
            ended = work.exits[progress.exits]
            ended.node, ended.state, ended.score = token.node, token.state, score
            progress.exits += 1
            work.ceiling[progress.frame] = max(work.ceiling[progress.frame], score)
            _end_word(work, token.node, token.state, score + task.nodes.ending[token.node])
    work.ends.first[progress.frame + 1] = progress.ends


@inner_kernel
def _end_word(work: _Work, node: int, state: int, score: float) -> None:
    progress, ends = work.progress[0], work.ends
    progress.full |= progress.ends == len(ends.node)
    if progress.full or not _survives(work, score):
        return
    ends.node[progress.ends], ends.state[progress.ends] = node, state
    ends.score[progress.ends] = score
    progress.ends += 1
    index = _find(work, SENTENCE_START, state, progress.arrivals)
    arrival = work.arrivals[index]
    if index == progress.arrivals:
        progress.arrivals += 1
        arrival.state, arrival.score = state, score
    arrival.score = max(arrival.score, score)
