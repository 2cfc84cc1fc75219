"""HTK's Standard Lattice Format, read by the HTK Book's rules, and plain best paths through it."""

import re

import networkx as nx

_LINK_FIELDS = {"J", "S", "E", "W", "a", "l"}


def read_slf(lines):
    """Check a lattice against the format, and return it as a graph."""
    records = [dict(field.split("=", 1) for field in line.split()) for line in lines]
    size = next(n for n, record in enumerate(records) if "N" in record)
    header = {name: value for record in records[:size] for name, value in record.items()}
    assert header["VERSION"] == "1.0" and header["UTTERANCE"]
    assert (header["lmscale"], header["wdpenalty"]) == ("1.0", "0.0")
    nodes, links = ([record for record in records if key in record] for key in "IJ")
    assert [int(node["I"]) for node in nodes] == list(range(int(records[size]["N"])))
    assert [int(link["J"]) for link in links] == list(range(int(records[size]["L"])))
    graph = nx.MultiDiGraph()
    graph.add_nodes_from(range(len(nodes)))
    for link in links:
        assert link.keys() == _LINK_FIELDS
        start, end = int(link["S"]), int(link["E"])
        assert float(nodes[start]["t"]) <= float(nodes[end]["t"])
        scores = {"acoustic": float(link["a"]), "language": float(link["l"])}
        graph.add_edge(start, end, word=_unescaped(link["W"]), **scores)
    assert nx.is_directed_acyclic_graph(graph)
    assert [node for node, count in graph.in_degree if not count] == [0]
    assert [node for node, count in graph.out_degree if not count] == [len(nodes) - 1]
    return graph


def _unescaped(value):
    assert value[0] not in "'\"", "this would open a quoted string"

    def character(escape):
        return bytes([int(escape[1], 8)]) if len(escape[1]) == 3 else escape[1]

    return re.sub(rb"\\([0-7]{3}|.)", character, value.encode()).decode()


def best_texts(graph, count):
    """Return the best different word strings, each with its score and the acoustic part."""
    best = {0: {(): (0.0, 0.0)}}
    for node in list(nx.topological_sort(graph))[1:]:
        offers = [
            (
                score + link["acoustic"] + link["language"],
                acoustic + link["acoustic"],
                words if link["word"] in ("<s>", "</s>", "<pause>") else (*words, link["word"]),
            )
            for before, _, link in graph.in_edges(node, data=True)
            for words, (score, acoustic) in best[before].items()
        ]
        best[node] = {}
        for score, acoustic, words in sorted(offers, reverse=True):
            if len(best[node]) < count:
                best[node].setdefault(words, (score, acoustic))
    return [(" ".join(words), *scores) for words, scores in best[len(graph) - 1].items()]
