"""The text that a grammar puts round its words, by which kanji are read."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from recognizer.grammar import Reference, Symbol, Word
from recognizer.grammar.model import WILDCARDS, Grammar
from recognizer.grammar.orthography import is_word
from recognizer.pronunciation.kanji import ALONE, KANJI, Context, Contexts
from recognizer.pronunciation.lexicon import Lexicon

MOST_LISTED = 5_000  # words of a list, past which they are read alone
_REACH = 3  # words on each side, within one alternative
_MOST, _MOST_IN_LISTS = 24, 2  # contexts of a word, which takes 0.5 ms to read in each

# A rule's start or end, or the number of a run of words.
_Node = tuple[str, bool] | int


def contexts_in(grammar: Grammar, lexicon: Lexicon) -> Contexts:
    """Return what may stand before and after each word, or nothing if no kanji need reading."""
    if lexicon.language != "ja":
        return {}
    lists = (each.vocabulary for each in grammar.lists() if len(each.numbers) <= MOST_LISTED)
    texts = itertools.chain((word.text for word in grammar.words(listed=False)), *lists)
    if all(map(lexicon.pronounce, filter(KANJI.search, texts))):
        return {}
    network = _Network(grammar)
    return _contexts(
        (run, network.beside(number, False), network.beside(number, True), most)
        for number, (run, most) in enumerate(network.runs)
        if most
    )


def contexts_along(words: Sequence[str]) -> Contexts:
    """Return the contexts of the words of one text."""
    return _contexts([([word * (word not in WILDCARDS) for word in words], [""], [""], _MOST)])


def _contexts(runs: Iterable[tuple[Sequence[str], list[str], list[str], int]]) -> Contexts:
    """Take runs of words, each with its neighbours on both sides and a limit for its words."""
    found = defaultdict[str, dict[Context, None]](dict)
    for run, preceding, following, most in runs:
        for at, word in enumerate(run):
            befores = ["".join(run[max(at - _REACH, 0) : at])] if at else preceding
            afters = ["".join(run[at + 1 : at + 1 + _REACH])] if at + 1 < len(run) else following
            # Each neighbour comes once, and not with each of those on the other side.
            pairs = zip(itertools.cycle(befores), itertools.cycle(afters))
            room = min(max(len(befores), len(afters)), most - len(found[word]))
            found[word] |= dict.fromkeys(itertools.islice(pairs, max(room, 0)))
    return {word: tuple(each) for word, each in found.items() if each}


def share_a_place(word: str, other: str, contexts: Contexts) -> bool:
    """Tell whether two words may stand after the same text, and before the same."""
    own, others = (zip(*contexts.get(each, ALONE), strict=True) for each in (word, other))
    return all(set(a) & set(b) for a, b in zip(own, others, strict=True))


class _Network:
    """A grammar's runs of words, linked as if a rule could return to any place that uses it."""

    def __init__(self, grammar: Grammar) -> None:
        self.runs: list[tuple[Sequence[str], int]] = []  # with the most contexts of their words
        self._links: dict[tuple[_Node, bool], list[_Node]] = defaultdict(list)
        self._beside: dict[tuple[_Node, bool], list[str]] = {}
        edge = self._run([""], 0)
        for start in grammar.starts:
            self._link(edge, (start, False))
            self._link((start, True), edge)
        for name, rule in grammar.rules.items():
            is_large = rule.listed and len(rule.listed.numbers) > MOST_LISTED
            if is_large:
                self._add(name, [Word("")], 0)
            for each in rule.unlisted if is_large else rule.spelled_out():
                self._add(name, each.symbols, _MOST_IN_LISTS if rule.listed else _MOST)

    def beside(self, run: int, forward: bool) -> list[str]:
        """Return some of the words that may come next to a run. "" is a pause, or an end."""
        key = self._links[run, forward][0], forward
        if key not in self._beside:
            self._beside[key] = list(itertools.islice(self._nearest(*key), _MOST)) or [""]
        return self._beside[key]

    def _nearest(self, first: _Node, forward: bool) -> Iterator[str]:
        queue, seen = [first], set[_Node | str]()
        for node in queue:
            item = self.runs[node][0][0 if forward else -1] if isinstance(node, int) else node
            if item not in seen:
                seen.add(item)
                if isinstance(item, str):
                    yield item
                else:
                    queue += self._links[node, forward]

    def _add(self, rule: str, symbols: Iterable[Symbol], most: int) -> None:
        last: _Node = rule, False
        for is_run, group in itertools.groupby(symbols, is_word):
            if is_run:
                texts = [each.text for each in group if isinstance(each, Word)]
                self._link(last, last := self._run(texts, most))
                continue
            for each in group:
                if isinstance(each, Reference):
                    self._link(last, (each.name, False))
                    last = each.name, True
                else:
                    self._link(last, last := self._run([""], 0))
        self._link(last, (rule, True))

    def _run(self, words: Sequence[str], most: int) -> int:
        self.runs.append((words, most))
        return len(self.runs) - 1

    def _link(self, first: _Node, second: _Node) -> None:
        self._links[first, True].append(second)
        self._links[second, False].append(first)
