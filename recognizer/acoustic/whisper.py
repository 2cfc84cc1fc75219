"""Whisper's decoder, forced through given tokens: what it expects at each, and what it prefers.

One graph turns a phrase's `memory` into each layer's key and value, `heard0` and so on. The other
takes those, and a tree of `tokens` with their `rows` of the table and their `places` in their
sentences. `earlier` and `visible` are added to the attention's scores, so that one run serves many
sentences. It gives the `logits` of what follows each `asked` token.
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
CONTEXT = 3  # tokens, after which sentences that end alike score alike
_WIDTH = 512
_HIDDEN = np.float32(-1e4)
_NEGLIGIBLE = 15  # below the best logit. All such tokens together have under 2% of its chance.


class Query(NamedTuple):
    """Some tokens, as all that is said in the rows `first` up to `end` of a memory.

    The first `given` of them are taken as certain, which saves most of their cost. The `lead` is
    what was said just before those rows.
    """

    first: int
    end: int
    tokens: tuple[int, ...]
    given: int = 0
    lead: tuple[int, ...] = ()


class Reading(NamedTuple):
    """For each token and then the end: its log chance, the best other token, and that one's."""

    own: np.ndarray
    rivals: np.ndarray
    rival: np.ndarray


class Whisper:
    """Threads may share one."""

    def __init__(self, folder: Path) -> None:
        self._session = Session(lambda: folder / "decoder.onnx")
        self._hearing = Session(lambda: folder / "memory.onnx")
        self._last: tuple[np.ndarray | None, list[np.ndarray]] = None, []
        with (folder / "tokens.txt").open(encoding="ascii") as lines:
            self.wordpieces = Wordpieces(list(map(bytes.fromhex, lines)))
        # Rows are read one by one, since the graph would hold its own table twice to look them up.
        self._row = functools.lru_cache(4096)(
            lambda token: np.fromfile(folder / "table.weights", np.int8, _WIDTH, "", token * _WIDTH)
        )

    def read(self, memory: Memory, queries: Iterable[Query], language: str) -> dict[Query, Reading]:
        """Answer in few runs, since each goes through all the weights.

        Put the likeliest first. An answer depends a little on what shares its run, so a memory
        keeps answers only for the same queries.
        """
        if (key := (language, asked := tuple(dict.fromkeys(queries)))) not in memory.readings:
            trees = list[_Tree]()
            for query in asked:
                if not trees or len(trees[-1].nodes) > _BATCH_TOKENS:
                    trees.append(_Tree(self.wordpieces.prompt(language)))
                trees[-1].add(query)
            memory.readings[key] = dict(pair for t in trees for pair in self._run(t, memory))
        return memory.readings[key]

    def following(self, memory: Memory, queries: Iterable[Query], language: str) -> np.ndarray:
        """Return a row for each query, with the log chance of each token after all of its own."""
        tree = _Tree(self.wordpieces.prompt(language))
        for query in queries:
            tree.add(query._replace(given=len(query.tokens)))
        rows = self._logits(tree, memory)
        logits = np.array([rows[node] - rows[node].max() for _, [node] in tree.paths])
        return logits - np.log(np.exp(logits).sum(axis=1, keepdims=True))

    def _logits(self, tree: "_Tree", memory: Memory) -> dict[int, np.ndarray]:
        asked = sorted({n for _, nodes in tree.paths for n in nodes})
        inputs = tree.inputs(memory) | {"asked": np.array(asked)}
        inputs["rows"] = np.array(list(map(self._row, inputs["tokens"].tolist())))
        inputs |= {f"heard{number}": each for number, each in enumerate(self._heard(memory))}
        [logits] = self._session.run(inputs)
        return dict(zip(asked, logits[:, : self.wordpieces.end + 1], strict=True))

    def _run(self, tree: "_Tree", memory: Memory) -> Iterator[tuple[Query, Reading]]:
        pieces, rows = self.wordpieces, self._logits(tree, memory)

        @functools.cache
        def total(node: int) -> float:
            row, best = rows[node], rows[node].max()
            return best + np.log(np.exp(row[row > best - _NEGLIGIBLE] - best).sum())

        @functools.cache
        def judge(node: int, token: int) -> tuple[float, int, float]:
            row, alike = rows[node], pieces.alike(token)
            own, row[alike] = row[alike], -np.inf
            rival = int(row.argmax())
            row[alike] = own
            other = np.logaddexp.reduce(row[pieces.alike(rival)])
            return np.logaddexp.reduce(own) - total(node), rival, other - total(node)

        for query, nodes in tree.paths:
            judged = map(judge, nodes, (*query.tokens[query.given :], pieces.end))
            columns = zip(*[(0.0, pieces.end, _HIDDEN)] * query.given, *judged, strict=True)
            yield query, Reading(*map(np.array, columns))

    def _heard(self, memory: Memory) -> list[np.ndarray]:
        """They take a third of a run's time, but are too large to keep for every phrase."""
        rows, heard = self._last
        if rows is not memory.rows:
            heard = self._hearing.run({"memory": np.concatenate([memory.rows, memory.closing])})
            self._last = memory.rows, heard
        return heard


class _Tree:
    """The tokens of one run. Sentences that are read in the same rows share a beginning.

    They share an ending too, as the first of them reads it: a word far back hardly changes that.
    """

    def __init__(self, prompt: list[int]) -> None:
        self.prompt = prompt
        self.paths: list[tuple[Query, list[int]]] = []  # the nodes that predict its tokens
        self.nodes: dict[tuple[object, int], int] = {}  # by what comes before, and the token
        self._endings: dict[object, int] = {}  # by the last few tokens, and all that follow
        self._lines: list[tuple[Query, list[int]]] = []  # for each node, the nodes up to it

    def add(self, query: Query) -> None:
        before: object = query.first, query.end
        line: list[int] = []
        for at, token in enumerate(tokens := (*self.prompt, *query.lead, *query.tokens), 1):
            ending = query.first, query.end, tokens[:at][-CONTEXT:], tokens[at:]
            if (before, token) in self.nodes or ending not in self._endings:
                node = self.nodes.setdefault((before, token), len(self.nodes))
                self._endings.setdefault(ending, node)
            else:
                node = self._endings[ending]
            before, line = node, [*line, node]
            self._lines += [(query, line)] * (node == len(self._lines))
        self.paths.append((query, line[query.given - len(query.tokens) - 1 :]))

    def inputs(self, memory: Memory) -> dict[str, np.ndarray]:
        rows, count = len(memory.rows) + len(memory.closing), len(self.nodes)
        earlier, visible = np.full((count, count), _HIDDEN), np.full((count, rows), _HIDDEN)
        visible[:, len(memory.rows) :] = 0
        for node, (query, line) in enumerate(self._lines):
            earlier[node, line] = visible[node, query.first : query.end] = 0
        return {
            "tokens": np.array([token for _, token in self.nodes]),
            "places": np.array([len(line) - 1 for _, line in self._lines]),
            "earlier": earlier[None, None],
            "visible": visible[None, None],
        }


@functools.cache
def shipped_whisper() -> Whisper:
    return Whisper(FOLDER)
