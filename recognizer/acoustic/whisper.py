"""Whisper's decoder, forced through given tokens: what it expects at each, and what it prefers.

Its graph takes a tree of `tokens`, with their `rows` of the table and their `places` in their
sentences, and a phrase's `memory`. `earlier` and `visible` are added to the attention's scores, so
that one run serves many sentences. It gives the log `chances` of what follows each `asked` token.
"""

import functools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from recognizer.acoustic.hybrid import Memory, Session
from recognizer.acoustic.wordpieces import Wordpieces

FOLDER = Path(__file__).parent / "models" / "whisper"
MOST_TOKENS = 200  # of one sentence
_BATCH_TOKENS = 64  # beyond which a run takes no further sentence
_WIDTH = 512
_HIDDEN = np.float32(-1e4)


class Query(NamedTuple):
    """Some tokens, as all that is said in the rows `first` up to `end` of a memory."""

    first: int
    end: int
    tokens: tuple[int, ...]


class Reading(NamedTuple):
    """For each token and then the end: its log chance, the best other token, and that one's."""

    own: np.ndarray
    rivals: np.ndarray
    rival: np.ndarray


class Whisper:
    """Threads may share one."""

    def __init__(self, folder: Path) -> None:
        self._session = Session(lambda: folder / "decoder.onnx")
        with (folder / "tokens.txt").open(encoding="ascii") as lines:
            self.wordpieces = Wordpieces(list(map(bytes.fromhex, lines)))
        # Rows are read one by one, since the graph would hold its own table twice to look them up.
        self._row = functools.lru_cache(4096)(
            lambda token: np.fromfile(folder / "table.weights", np.int8, _WIDTH, "", token * _WIDTH)
        )

    def read(self, memory: Memory, queries: Iterable[Query], language: str) -> dict[Query, Reading]:
        """Answer in few runs, since each goes through all the weights.

        Rounding depends on what shares a run, so a memory keeps answers only for the same queries.
        """
        if (asked := tuple(sorted({*queries}))) not in memory.readings:
            trees = list[_Tree]()
            for query in asked:
                if not trees or len(trees[-1].nodes) > _BATCH_TOKENS:
                    trees.append(_Tree(self.wordpieces.prompt(language)))
                trees[-1].add(query)
            memory.readings[asked] = dict(pair for t in trees for pair in self._run(t, memory))
        return memory.readings[asked]

    def _run(self, tree: "_Tree", memory: Memory) -> Iterator[tuple[Query, Reading]]:
        pieces, asked = self.wordpieces, sorted({n for _, nodes in tree.paths for n in nodes})
        inputs = tree.inputs(memory) | {"asked": np.array(asked)}
        inputs["rows"] = np.array(list(map(self._row, inputs["tokens"].tolist())))
        [chances] = self._session.run(inputs)
        rows = dict(zip(asked, chances[:, : pieces.end + 1], strict=True))

        @functools.cache
        def judge(node: int, token: int) -> tuple[float, int, float]:
            row, alike = rows[node], pieces.alike(token)
            own, row[alike] = row[alike], -np.inf
            rival = int(row.argmax())
            row[alike] = own
            return np.logaddexp.reduce(own), rival, np.logaddexp.reduce(row[pieces.alike(rival)])

        for query, nodes in tree.paths:
            columns = zip(*map(judge, nodes, (*query.tokens, pieces.end)), strict=True)
            yield query, Reading(*map(np.array, columns))


class _Tree:
    """The tokens of one run. Sentences share a beginning if they are read in the same rows."""

    def __init__(self, prompt: list[int]) -> None:
        self.prompt = prompt
        self.paths: list[tuple[Query, list[int]]] = []  # the nodes that predict its tokens
        self.nodes: dict[tuple[object, int], int] = {}  # by what comes before, and the token
        self._lines: list[tuple[Query, list[int]]] = []  # for each node, the nodes up to it

    def add(self, query: Query) -> None:
        before: object = query.first, query.end
        line: list[int] = []
        for token in (*self.prompt, *query.tokens):
            before = node = self.nodes.setdefault((before, token), len(self.nodes))
            line = [*line, node]
            self._lines += [(query, line)] * (node == len(self._lines))
        self.paths.append((query, line[len(self.prompt) - 1 :]))

    def inputs(self, memory: Memory) -> dict[str, np.ndarray]:
        rows, count = np.concatenate([memory.rows, memory.closing]), len(self.nodes)
        earlier, visible = np.full((count, count), _HIDDEN), np.full((count, len(rows)), _HIDDEN)
        visible[:, len(memory.rows) :] = 0
        for node, (query, line) in enumerate(self._lines):
            earlier[node, line] = visible[node, query.first : query.end] = 0
        return {
            "tokens": np.array([token for _, token in self.nodes]),
            "places": np.array([len(line) - 1 for _, line in self._lines]),
            "memory": rows,
            "earlier": earlier[None, None],
            "visible": visible[None, None],
        }


@functools.cache
def shipped_whisper() -> Whisper:
    return Whisper(FOLDER)
