"""Readers of HTK's, OpenFST's and Kaldi's lattices, and plain best paths through what they read.

HTK's checks are those of ReadOneLattice, ReadDict, LatCheck and FixPronProbs in HTK 3.5's source.
HTK itself is not run: its licence keeps it out of package collections.
"""

import re

import networkx as nx

_LINK_FIELDS = {"J", "S", "E", "W", "v", "a", "l"}
_BUFFER = 132


def read_dictionary(lines):
    """Return each word of a list without phonemes, and what a transcript shows for it."""
    entries = [line.split(" ") for line in lines]
    assert all(rest in ([], ["[]"]) for _, *rest in entries)
    outputs = {_unescaped(word): None if rest else _unescaped(word) for word, *rest in entries}
    assert len(outputs) == len(entries) and "!NULL" not in outputs
    return outputs


def read_slf(lines, dictionary=None):
    """Check a lattice as HLRescore does, and return it as a graph."""
    records = [dict(field.split("=", 1) for field in line.split(" ")) for line in lines]
    assert all(name.isalnum() and value for each in records for name, value in each.items())
    size = next(n for n, record in enumerate(records) if "N" in record)
    header = {name: value for record in records[:size] for name, value in record.items()}
    assert header["VERSION"] == "1.0" and _unescaped(header["UTTERANCE"])
    assert (header["lmscale"], header["wdpenalty"]) == ("1.0", "0.0")
    body = records[size + 1 :]
    nodes, links = ([each for each in body if next(iter(each)) == key] for key in "IJ")
    assert body == nodes + links and links, "a node's line would undo the word of a link"
    assert [int(node["I"]) for node in nodes] == list(range(int(records[size]["N"])))
    assert [int(link["J"]) for link in links] == list(range(int(records[size]["L"])))
    graph = nx.MultiDiGraph()
    graph.add_nodes_from((n, {"time": _number(node["t"])}) for n, node in enumerate(nodes))
    for link in links:
        assert link.keys() == _LINK_FIELDS
        start, end, word = int(link["S"]), int(link["E"]), _unescaped(link["W"])
        assert 0 <= graph.nodes[start]["time"] <= graph.nodes[end]["time"]
        assert graph.nodes[end].setdefault("word", word) == word, "two words enter one node"
        assert link["v"] == "1" and (dictionary is None or word in dictionary)
        # LatExpand gives a word that the n-grams lack no chance, and loses the history at !NULL.
        assert word not in ("!NULL", "<pause>", "<GARBAGE>", "<TEXT>")
        assert (word == "<s>", word == "</s>") == (start == 0, end == len(nodes) - 1)
        scores = {"acoustic": _number(link["a"]), "language": _number(link["l"])}
        graph.add_edge(start, end, word=word, **scores)
    assert nx.is_directed_acyclic_graph(graph)
    assert [node for node, count in graph.in_degree if not count] == [0]
    assert [node for node, count in graph.out_degree if not count] == [len(nodes) - 1]
    return graph


def _number(value):
    assert re.match(r"[-+]?[0-9]", value), "HTK takes anything else, such as inf, for a string"
    return float(value)


def _unescaped(value):
    assert value[0] not in "'\"", "this would open a quoted string"
    assert not re.search(r"\s", value, re.ASCII)

    def character(escape):
        return bytes([int(escape[1], 8)]) if len(escape[1]) == 3 else escape[1]

    read = re.sub(rb"\\([0-7]{3}|.)", character, value.encode())
    assert len(read) < _BUFFER
    return read.decode()


def read_symbols(lines):
    """Return the symbol of each number."""
    symbols = {int(number): symbol for symbol, number in map(str.split, lines)}
    assert len(set(symbols.values())) == len(lines) and symbols[0] == "<eps>"
    assert {"#0", "<s>", "</s>"} <= set(symbols.values()), "arpa2fst needs these"
    return symbols


def read_openfst(lines, symbols):
    """Read what fstcompile takes. The one weight counts as acoustic."""
    *arcs, (final,) = map(str.split, lines)
    assert all(read == written and read in symbols.values() for _, _, read, written, _ in arcs)
    return _acceptor([(a, b, word, cost, 0, 0) for a, b, word, _, cost in arcs], final)


def read_kaldi(text, symbols):
    """Read an archive of compact lattices, as each key's graph."""
    *entries, rest = text.split("\n\n")
    assert not rest
    graphs = {}
    for (key,), *lines, (final,) in (map(str.split, entry.split("\n")) for entry in entries):
        arcs = []
        for start, end, number, weight in lines:
            graph_cost, acoustic_cost, ids = weight.split(",")
            assert re.fullmatch("([1-9][0-9]*(_[1-9][0-9]*)*)?", ids)
            frames = len(re.findall("[0-9]+", ids))
            arcs.append((start, end, symbols[int(number)], acoustic_cost, graph_cost, frames))
        graphs[key] = _acceptor(arcs, final)
    return graphs


def _acceptor(arcs, final):
    """Turn costs into scores, and check that all paths reach a state at one frame."""
    graph = nx.MultiDiGraph()
    graph.add_node(0, frame=0)
    assert arcs[0][0] == "0", "the first line names the start"
    for start, end, word, acoustic, language, frames in arcs:
        assert int(start) < int(end) and word not in ("#0", "<s>", "</s>")
        scores = {"acoustic": -float(acoustic), "language": -float(language)}
        graph.add_edge(int(start), int(end), word=word, **scores)
        frame = graph.nodes[int(start)]["frame"] + frames
        assert graph.nodes[int(end)].setdefault("frame", frame) == frame
    assert [node for node, count in graph.out_degree if not count] == [int(final)]
    assert int(final) == len(graph) - 1
    return graph


def best_texts(graph, count):
    """Return the best different word strings, each with its score and the acoustic part."""
    best = {0: {(): (0.0, 0.0)}}
    for node in list(nx.topological_sort(graph))[1:]:
        offers = [
            (
                score + link["acoustic"] + link["language"],
                acoustic + link["acoustic"],
                words if link["word"] in ("<s>", "</s>", "<eps>") else (*words, link["word"]),
            )
            for before, _, link in graph.in_edges(node, data=True)
            for words, (score, acoustic) in best[before].items()
        ]
        best[node] = {}
        for score, acoustic, words in sorted(offers, reverse=True):
            if len(best[node]) < count:
                best[node].setdefault(words, (score, acoustic))
    return [(" ".join(words), *scores) for words, scores in best[len(graph) - 1].items()]
