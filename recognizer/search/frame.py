"""The frame-synchronous search: token passing over the predictor's arcs and trees.

A token is one phoneme's HMM at a tree node, on its way to a predictor state. It carries no
history. Runners-up are not lost by that, since every word end goes into the lattice.

Where the predictor allows repairs, a word may also be cut off at any node, and an interruption
leads back to every state that the best paths have held. That lets through more than true repairs:
`disfluency.repairs` sorts them out.
"""

from typing import NamedTuple

import numpy as np

from recognizer.acoustic.hmms import UNLIMITED, Hmms
from recognizer.predictor.phonemes import NO_BACK_OFF, UNEXPANDED, Arcs, Predictor
from recognizer.predictor.productions import PAUSE_CLASS
from recognizer.predictor.roles import SPECIAL_UNITS, Role
from recognizer.predictor.sharing import Walkable
from recognizer.predictor.trees import Nodes
from recognizer.runtime.kernels import kernel, wide
from recognizer.search.lattice import RETURN, SENTENCE_START, Lattice, WordEnds
from recognizer.search.verifier import advance, exit_score, silence_before

DONE, NEEDS_STATES, NEEDS_ROOM = range(3)
_ARRIVING, _FALLING_BACK = -1, -2  # in place of a node, in the hash table
_BINS = 128
_SLACK = 8.0
_FIRST_ROOM = 1 << 12  # tokens
_MOST_HELD = 128  # states that a repair may return to
_HELD_BEAM = 8.0  # below the frame's best, for a word end's state to be one of those
_RECENCY = 0.002  # in each frame, by which a later state gains on an earlier one

_PROGRESS = np.dtype(
    [(name, np.int64) for name in ("frame", "tokens", "exits", "arrivals", "ends", "held")]
    + [("threshold", float), ("pruned", bool), ("full", bool)],
    align=True,
)
_TOKEN = np.dtype(
    [("node", np.int32), ("state", np.int32), ("expiry", np.int64), ("peak", float)], align=True
)
_EXIT = np.dtype([("node", np.int32), ("state", np.int32), ("score", float)], align=True)
_HELD = np.dtype([("state", np.int32), ("merit", float)], align=True)
_CELL = np.dtype([(name, np.int32) for name in ("frame", "node", "state", "index")], align=True)


class _Repairs(NamedTuple):
    cut_off_cost: float  # infinite if there are no repairs
    cut_off: int  # the predictor's states
    interrupted: int
    word_class: np.ndarray  # of each of the predictor's nodes
    classes: int  # of the grammar's own


class _Task(NamedTuple):
    hmms: Hmms
    nodes: Nodes
    emissions: np.ndarray
    silence: np.ndarray
    beam: float
    most_tokens: int
    repairs: _Repairs


class _Work(NamedTuple):
    progress: np.ndarray  # one record, with the number in use of each list below
    tokens: np.ndarray
    scores: np.ndarray  # [token, HMM state]
    exits: np.ndarray  # phonemes that ended with the last frame
    arrivals: np.ndarray  # predictor states reached with the last frame
    cells: np.ndarray  # a hash table of this frame's tokens and arrivals
    openings: np.ndarray  # each HMM's best score for beginning with this frame
    held: np.ndarray  # the states that a repair may return to
    ends: WordEnds
    frame_best: np.ndarray


class FrameSearch:
    """Keeps the tokens within `beam` of each frame's best. `walked` stands for the predictor."""

    def __init__(
        self, predictor: Predictor, walked: Walkable, hmms: Hmms, beam: float, most_tokens: int
    ) -> None:
        self._predictor, self._walked = predictor, walked
        repairs = _Repairs(
            float(predictor.costs.roles.get(Role.CUT_OFF, np.inf)),
            predictor.cut_off,
            predictor.interrupted,
            predictor.trees.leaves.word_class,
            predictor.trees.word_classes,
        )
        nothing = np.empty((0, len(SPECIAL_UNITS)), np.float32), np.zeros(1)
        self._task = _Task(hmms, walked.nodes, *nothing, float(beam), most_tokens, repairs)
        self._work = _allocate(self._task, _FIRST_ROOM)

    def advance(self, emissions: np.ndarray) -> None:
        if len(self._task.emissions):
            emissions = np.vstack([self._task.emissions, emissions])
        silence = silence_before(self._task.hmms, emissions)
        task = self._task = self._task._replace(emissions=emissions, silence=silence)
        work, arcs = _lengthened(self._work, len(silence)), self._walked.expand([0])
        while (status := _run(task, arcs, work)) != DONE:
            if status == NEEDS_STATES:
                states = work.arrivals["state"][: work.progress["arrivals"][0]]
                arcs = self._walked.expand(states[arcs.first[states] == UNEXPANDED].tolist())
            else:
                work = _lengthened(_allocate(task, 4 * len(work.tokens)), len(silence))
        self._work = work

    def lattice(self) -> Lattice:
        task, work = self._task, self._work
        pruned = bool(work.progress["pruned"][0])
        observed = task.hmms, task.emissions, task.beam, _SLACK
        return Lattice(self._predictor, *observed, work.ends, work.frame_best, pruned)


def _allocate(task: _Task, room: int) -> _Work:
    """Return the work before the first frame, with room for so many tokens."""
    work = _Work(
        progress=np.zeros(1, _PROGRESS),
        tokens=np.empty(room, _TOKEN),
        scores=np.empty((room, task.hmms.column.shape[1])),
        exits=np.empty(room, _EXIT),
        arrivals=np.empty(room + _MOST_HELD + 3, _EXIT),
        cells=np.zeros(4 * room, _CELL),
        openings=np.empty(len(task.hmms.size)),
        held=np.zeros(_MOST_HELD, _HELD),
        ends=WordEnds(
            np.arange(2), np.full(1, SENTENCE_START, "i4"), np.zeros(1, "i4"), np.zeros(1)
        ),
        frame_best=np.zeros(1),
    )
    work.arrivals[0] = (SENTENCE_START, 0, 0.0)
    work.held[0] = (0, np.inf)
    work.progress["arrivals"] = work.progress["ends"] = work.progress["held"] = 1
    return work


def _lengthened(work: _Work, boundaries: int) -> _Work:
    """Copy the lattice into arrays for more frames. An earlier lattice keeps its own."""

    def longer(array: np.ndarray, used: int, size: int) -> np.ndarray:
        copy = np.empty(size, array.dtype)
        copy[:used] = array[:used]
        return copy

    (first, *columns), used = work.ends, work.progress["ends"][0]
    room = max(boundaries, 32) * len(work.tokens) // 16
    ends = WordEnds(
        longer(first, len(first), boundaries + 1), *(longer(c, used, room) for c in columns)
    )
    return work._replace(
        ends=ends, frame_best=longer(work.frame_best, len(work.frame_best), boundaries)
    )


@kernel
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
        _back_off(arcs, work)
        for index in range(progress.exits):
            before = work.exits[index]
            _branch(task, work, wide(before.node), wide(before.state), before.score)
        for index in range(progress.arrivals):
            before = work.arrivals[index]
            for arc in range(arcs.first[before.state], arcs.last[before.state]):
                score = before.score + arcs.weight[arc]
                root = wide(task.nodes.root[arcs.word_class[arc]])
                _branch(task, work, root, wide(arcs.target[arc]), score)
        _collect_exits(task, work)
    return NEEDS_ROOM


@kernel
def _advance_tokens(task: _Task, work: _Work) -> None:
    """Score the frame in every token, and set the frame's threshold."""
    progress = work.progress[0]
    frame = task.emissions[progress.frame - 1]
    best, worst = task.silence[progress.frame], np.inf
    for index in range(progress.tokens):
        token = work.tokens[index]
        token.peak = -np.inf
        if progress.frame <= token.expiry:
            unit = wide(task.nodes.unit[token.node])
            token.peak = advance(task.hmms, unit, work.scores[index], -np.inf, frame)
        if token.peak > -np.inf:
            best, worst = max(best, token.peak), min(worst, token.peak)
    work.frame_best[progress.frame] = best
    progress.threshold = best - task.beam
    if progress.tokens > task.most_tokens and worst < best:
        progress.threshold = _threshold(work, best, min(task.beam, best - worst), task.most_tokens)


@kernel
def _threshold(work: _Work, best: float, width: float, most_tokens: int) -> float:
    """Return the threshold that leaves about `most_tokens` (histogram pruning)."""
    histogram = np.zeros(_BINS, np.int64)
    for index in range(work.progress[0].tokens):
        depth = (best - work.tokens[index].peak) / width
        if depth < 1:
            histogram[int(depth * _BINS)] += 1
    kept = 0
    for level in range(_BINS):
        kept += histogram[level]
        if kept >= most_tokens:
            break
    return best - width * (level + 1) / _BINS


@kernel
def _prune(work: _Work) -> None:
    progress = work.progress[0]
    kept = 0
    for index in range(progress.tokens):
        token = work.tokens[index]
        if _survives(work, token.peak):
            if token.expiry == UNLIMITED:
                _find(work, wide(token.node), wide(token.state), kept)
            work.tokens[kept] = token
            for state in range(work.scores.shape[1]):
                work.scores[kept, state] = work.scores[index, state]
            kept += 1
    progress.tokens = kept


@kernel
def _survives(work: _Work, score: float) -> bool:
    progress = work.progress[0]
    if score > progress.threshold:
        return True
    progress.pruned |= score > -np.inf
    return False


@kernel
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


@kernel
def _score_openings(task: _Task, work: _Work) -> None:
    hmms, frame = task.hmms, task.emissions[work.progress[0].frame - 1]
    for unit in range(len(hmms.size)):
        work.openings[unit] = -np.inf
        for first in range(hmms.size[unit]):
            offer = hmms.enter[unit, first] + frame[hmms.column[unit, first]]
            work.openings[unit] = max(work.openings[unit], offer)


@kernel
def _back_off(arcs: Arcs, work: _Work) -> None:
    """Add the arrivals' back-off states to them, each once. They leave no mark in the lattice."""
    progress = work.progress[0]
    for index in range(progress.arrivals):
        state, score = wide(work.arrivals[index].state), work.arrivals[index].score
        while arcs.back_off[state] != NO_BACK_OFF and not progress.full:
            state, score = wide(arcs.back_off[state]), score + arcs.back_off_weight[state]
            _arrive(work, _FALLING_BACK, state, score)
            progress.full |= progress.arrivals == len(work.arrivals)


@kernel
def _branch(task: _Task, work: _Work, node: int, state: int, score: float) -> None:
    """Begin, with this frame, each phoneme that follows a tree node."""
    hmms, nodes = task.hmms, task.nodes
    frame = task.emissions[work.progress[0].frame - 1]
    for child in range(nodes.first_child[node], nodes.last_child[node]):
        unit, entry = nodes.unit[child], score + nodes.gain[child]
        if _survives(work, entry + work.openings[unit]):
            index, now = _token_at(task, work, child, state), work.progress[0].frame
            work.frame_best[now] = max(work.frame_best[now], entry + work.openings[unit])
            for first in range(hmms.size[unit]):
                offer = entry + hmms.enter[unit, first] + frame[hmms.column[unit, first]]
                work.scores[index, first] = max(work.scores[index, first], offer)


@kernel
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


@kernel
def _collect_exits(task: _Task, work: _Work) -> None:
    progress = work.progress[0]
    progress.exits = progress.arrivals = 0
    _end_word(work, SENTENCE_START, 0, task.silence[progress.frame])
    for index in range(progress.tokens):
        node, state = wide(work.tokens[index].node), wide(work.tokens[index].state)
        score = exit_score(task.hmms, wide(task.nodes.unit[node]), work.scores[index])
        if _survives(work, score):
            ended = work.exits[progress.exits]
            ended.node, ended.state, ended.score = node, state, score
            progress.exits += 1
            _end_word(work, wide(task.nodes.place[node]), state, score + task.nodes.ending[node])
    if task.repairs.cut_off_cost < np.inf:
        _hold_states(task, work)
        _cut_word_off(task, work)
        _return_to_held_states(task, work)
    work.ends.first[progress.frame + 1] = progress.ends


@kernel
def _hold_states(task: _Task, work: _Work) -> None:
    """Remember the states that this frame's best words lead to, in place of worse ones."""
    progress, ends = work.progress[0], work.ends
    for end in range(ends.first[progress.frame], progress.ends):
        margin = ends.score[end] - work.frame_best[progress.frame]
        if margin > -_HELD_BEAM and _is_in_word(task.repairs, ends.node[end]):
            _hold(work, wide(ends.state[end]), margin + _RECENCY * progress.frame)


@kernel
def _hold(work: _Work, state: int, merit: float) -> None:
    progress, worst = work.progress[0], 0
    for index in range(progress.held):
        held = work.held[index]
        if held.state == state:
            held.merit = max(held.merit, merit)
            return
        worst = index if held.merit < work.held[worst].merit else worst
    if progress.held < _MOST_HELD:
        worst, progress.held = progress.held, progress.held + 1
    elif merit < work.held[worst].merit:
        return
    work.held[worst].state, work.held[worst].merit = state, merit


@kernel
def _is_in_word(repairs: _Repairs, node: int) -> bool:
    if not 0 <= node < len(repairs.word_class):
        return False
    return PAUSE_CLASS < repairs.word_class[node] < repairs.classes


@kernel
def _cut_word_off(task: _Task, work: _Work) -> None:
    """Let the best of the words that are under way stop short."""
    node, best = 0, -np.inf
    for index in range(work.progress[0].exits):
        ended = work.exits[index]
        unfinished = task.nodes.ending[ended.node] == -np.inf
        place = task.nodes.place[ended.node]
        if ended.score > best and unfinished and _is_in_word(task.repairs, place):
            node, best = place, ended.score
    _end_word(work, node, task.repairs.cut_off, best - task.repairs.cut_off_cost)


@kernel
def _return_to_held_states(task: _Task, work: _Work) -> None:
    progress = work.progress[0]
    for index in range(progress.arrivals):
        if work.arrivals[index].state == task.repairs.interrupted:
            for held in range(progress.held):
                _end_word(work, RETURN, wide(work.held[held].state), work.arrivals[index].score)


@kernel
def _end_word(work: _Work, node: int, state: int, score: float) -> None:
    progress, ends = work.progress[0], work.ends
    progress.full |= progress.ends == len(ends.node)
    if progress.full or not _survives(work, score):
        return
    ends.node[progress.ends], ends.state[progress.ends] = node, state
    ends.score[progress.ends] = score
    progress.ends += 1
    _arrive(work, _ARRIVING, state, score)


@kernel
def _arrive(work: _Work, key: int, state: int, score: float) -> None:
    progress = work.progress[0]
    index = _find(work, key, state, progress.arrivals)
    arrival = work.arrivals[index]
    if index == progress.arrivals:
        progress.arrivals += 1
        arrival.state, arrival.score = state, score
    arrival.score = max(arrival.score, score)
