"""Back-off n-gram models in ARPA's text format, and one as a grammar."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from recognizer.errors import GrammarError
from recognizer.grammar.document import Expression, Name, Phrase, Series, Weighted
from recognizer.grammar.notations.reader import Reader
from recognizer.runtime.text import fold

OPENING, CLOSING, UNKNOWN = "<s>", "</s>", "<unk>"
HEADER = re.compile(r"^[ \t]*\\data\\[ \t]*$", re.MULTILINE | re.IGNORECASE)
HIGHEST_ORDER = 10
NEVER = -99.0  # the format's stand-in for the logarithm of zero
_ROUNDING = 1e-6  # of a logarithm, as files write it
_FARTHEST = 300  # power of ten that a weight can hold

_LINE = re.compile(r"\n(.*)")
_COUNT = re.compile(r"ngram\s+([0-9]{1,2})\s*=\s*([0-9]{1,12})", re.IGNORECASE)
_SECTION = re.compile(r"\\([0-9]{1,2})-grams:", re.IGNORECASE)
# Such as <unk>, [noise], HTK's !ENTER, or an ideographic space.
_UNSPOKEN = re.compile(r"<.*>|\[.*\]|\+\+.*\+\+|!.*|\s*")

History = tuple[str, ...]
Words = frozenset[str]


class Ngram(NamedTuple):
    """One line of a model. `probability` and `back_off` are logarithms to the base 10."""

    words: list[str]
    probability: float
    back_off: float
    line: int


def read_ngrams(text: str, path: Path) -> Iterator[Ngram]:
    """Yield the n-grams, shortest first. A file with fewer than its header says is refused."""
    if not (header := HEADER.search(text)):
        raise GrammarError(f"{path}: this is no ARPA language model, as it has no line \\data\\")
    stated: dict[int, int] = {}
    found = [0]  # of each order
    lines = (each[1] for each in _LINE.finditer(text, header.end()))
    for number, whole in enumerate(lines, 2 + text.count("\n", 0, header.end())):
        line = whole.strip()
        if line[:5].lower() == "\\end\\":
            break
        if line[:1] == "\\":
            section = _SECTION.fullmatch(line)
            if not section or int(section[1]) != len(found):
                wanted = f"\\{len(found)}-grams: or \\end\\"
                raise GrammarError(f"{path}:{number}: expected {wanted}, not {line:.40}")
            if len(found) > HIGHEST_ORDER:
                raise GrammarError(f"{path}:{number}: the order may be {HIGHEST_ORDER} at most")
            found.append(0)
        elif len(found) == 1 and (count := _COUNT.fullmatch(line)):
            stated[int(count[1])] = int(count[2])
        elif line:
            found[-1] += 1
            ngram = _ngram(whole, len(found) - 1, path, number)
            is_longest = ngram.back_off and len(ngram.words) == max(stated, default=0)
            yield ngram._replace(back_off=0.0) if is_longest else ngram  # It is no history.
    for order, due in stated.items():
        if (listed := sum(found[order : order + 1])) < due:
            raise GrammarError(
                f"{path}: the file is cut short: it has {listed:,} of its {due:,} {order}-grams"
            )
    if not any(found):
        raise GrammarError(f"{path}: the language model has no n-grams")


def _ngram(line: str, order: int, path: Path, number: int) -> Ngram:
    fields = _fields(line, order)
    try:
        probability = float(fields[0])
        back_off = float(fields[-1]) if len(fields) == order + 2 else 0.0
    except ValueError:
        probability = back_off = math.nan
    if not (order and 0 < len(fields) - order < 3 and probability < 1e-3 and back_off < -NEVER):
        raise GrammarError(
            f"{path}:{number}: expected a log probability of 0 or less, {order} word(s) and "
            f"perhaps a back-off weight, not '{line.strip():.60}'"
        )
    return Ngram(fields[1 : order + 1], max(probability, NEVER), max(back_off, NEVER), number)


def _fields(line: str, order: int) -> list[str]:
    """Split a line. Between tabs, a word may hold a no-break or an ideographic space."""
    if not line.isascii() and 1 < len(cells := line.split("\t", 3)) < 4:
        words = cells[1].split(" ", order)
        if len(words) == order and all(words) and len(cells[0].split()) == 1:
            return [cells[0], *words, *filter(str.strip, cells[2:])]
    return line.split(maxsplit=order + 2)


class _Option(NamedTuple):
    """An alternative with its logarithm: a word and a rule, a rule alone, or the sentence's end."""

    weight: float
    rule: str
    word: str = ""
    line: int = 1


class _BackOff:
    """A model by its histories, as logarithms. Every beginning of an n-gram is listed too."""

    def __init__(self, ngrams: Iterable[Ngram]) -> None:
        self.following: dict[History, dict[str, float]] = {(): {}}
        self.lines: dict[History, int] = {}
        self._weights: dict[History, float] = {}
        # A word that is no 1-gram stands for the 1-gram that it equals but for case.
        folded = {mark: mark for mark in (OPENING, CLOSING)}
        spellings: dict[str, str] = {}
        for words, probability, weight, line in ngrams:
            for word in words:
                if word not in spellings:
                    like = folded.setdefault(fold(word), word)
                    is_own = len(words) == 1 and like not in (OPENING, CLOSING)
                    spellings[word] = word if is_own else like
            self._add(gram := tuple(map(spellings.__getitem__, words)), _log(probability), line)
            if weight:
                self._weights[gram] = _log(weight)

    def probability(self, history: History, word: str) -> float:
        history, weight = self.known(history)
        if word in self.following[history] or not history:
            return weight + self.following[history].get(word, -math.inf)
        return weight + self.weight(history) + self.probability(history[1:], word)

    def weight(self, history: History) -> float:
        return self._weights.get(history, 0.0)

    def known(self, history: History) -> tuple[History, float]:
        """Return the longest end of a history that lists words, and the weight of backing off."""
        weight = 0.0
        while history not in self.following:
            history, weight = history[1:], weight + self.weight(history)
        return history, weight

    def vetoes(self) -> Iterator[tuple[History, set[str]]]:
        """Yield each history but the empty one, longest first, with its vetoes.

        Those are its listed words for which some sentence would score better by backing off, either
        at once or by the shorter history that follows. `gains` has the most that a sentence gains
        by forgetting a history's first word.
        """
        gains = {history: -weight for history, weight in self._weights.items()}
        for history in sorted(self.following, key=len, reverse=True)[:-1]:
            weight, own = self.weight(history), {}
            for word, listed in self.following[history].items():
                if (lower := self.probability(history[1:], word)) > -math.inf:
                    later = 0 if word == CLOSING else gains.get((*history, word), 0.0)
                    own[word] = math.inf if listed == -math.inf else lower - listed + later
            gains[history] = max([-weight, *own.values()])
            yield history, {word for word, gain in own.items() if gain + weight > _ROUNDING}

    def _add(self, gram: History, probability: float, line: int) -> None:
        history = gram[:-1]
        if history and history not in self.lines:
            self._add(history, self.probability(history[:-1], history[-1]), line)
        listed = self.following.setdefault(history, {})
        listed[gram[-1]] = max(probability, listed.get(gram[-1], probability))
        self.lines[gram] = line


def _log(written: float) -> float:
    return written if written > NEVER else -math.inf


class ArpaReader(Reader):
    """Makes a rule of each history: its words, or else the rule of the next shorter history.

    A sentence scores as its best derivation, which must be the model's own. So a history with
    vetoes backs off to a rule that lacks those words, as in Allauzen, Mohri and Roark's exact form.
    Such rules share the words that they have in common, by backing off to one another in a tree.
    """

    def read(self) -> None:
        self._names: dict[History, str] = {}
        self._options: dict[str, list[_Option]] = {}
        self._barred: dict[History, Words] = {}
        self._wanted: dict[History, dict[Words, None]] = defaultdict(dict)
        self._lacking: dict[tuple[History, Words], list[_Option]] = {}
        document, top = self.document, self._line(1)
        model = self._model = _BackOff(read_ngrams(self.text, document.path))
        if CLOSING not in model.following[()]:
            raise GrammarError(f"{document.path}: no sentence can end, as {CLOSING} is no 1-gram")
        for history, vetoes in model.vetoes():
            self._barred[history] = frozenset(vetoes.union(*self._wanted[history]))
            self._wanted[model.known(history[1:])[0]][self._barred[history]] = None
        for history in sorted(model.following, key=len):
            self._make_rules(history)
        start, weight = model.known((OPENING,))
        first = self._name(start)
        if weight:
            self._options[first := "sentence"] = [_Option(weight, self._name(start))]
        document.starts, used, pending = [Name(first, top)], {first}, [first]
        for name in pending:  # It grows on the way.
            options = self._options.pop(name)
            pending += dict.fromkeys(o.rule for o in options if o.rule and o.rule not in used)
            used.update(option.rule for option in options)
            self._add(name, map(self._written, options), top)
            document.absolute.append(Name(name, top))

    def _make_rules(self, history: History) -> None:
        """Make a history's rule, and those that lack the words which longer histories bar."""
        model, rest = self._model, []
        if history:
            shorter, weight = model.known(history[1:])
            weight += model.weight(history)
            rest = _weighted(self._lacking[shorter, self._barred[history]], weight)
        sets = sorted(filter(None, self._wanted[history]), key=len)
        barred = frozenset[str]().union(*sets)
        own = (word for word in model.following[history] if word not in barred)
        options = self._words(history, own) + rest
        if sets:
            self._divide(history, sets, barred, common := self._part(options))
            options = self._words(history, sorted(barred)) + common
        self._options[self._name(history)] = options
        self._lacking[history, frozenset()] = [_Option(0.0, self._name(history))]

    def _divide(
        self, history: History, sets: list[Words], lacked: Words, rest: list[_Option]
    ) -> None:
        """Make a rule that lacks each of the sets, from one that lacks at least all of them."""
        barred = frozenset[str]().union(*sets)
        if words := self._words(history, sorted(lacked - barred)):
            rest = self._part(words + rest)
        if len(sets) == 1:
            self._lacking[history, barred] = rest
            return
        for half in (sets[: len(sets) // 2], sets[len(sets) // 2 :]):
            self._divide(history, half, barred, rest)

    def _part(self, options: list[_Option]) -> list[_Option]:
        """Return an option that stands for several. It has their sum, so random choice is fair."""
        if not options:
            return []
        most = max(option.weight for option in options)
        total = most + math.log10(sum(10 ** (option.weight - most) for option in options))
        self._options[name := f"words-{len(self._options)}"] = _weighted(options, -total)
        return [_Option(total, name)]

    def _words(self, history: History, words: Iterable[str]) -> list[_Option]:
        model, options = self._model, []
        for word in words:
            weight, gram = model.probability(history, word), (*history, word)
            if word == CLOSING:
                options.append(_Option(weight, ""))
            elif not _UNSPOKEN.fullmatch(word):
                after, further = model.known(gram)
                line = model.lines.get((word,)) or model.lines.get(gram, 1)
                options.append(_Option(weight + further, self._name(after), word, line))
        return [option for option in options if option.weight > -math.inf]

    def _name(self, history: History) -> str:
        return self._names.setdefault(history, f"after-{len(self._names)}")

    def _written(self, option: _Option) -> Weighted:
        place = self._line(option.line)
        items: list[Expression] = [Phrase(option.word, place)] if option.word else []
        items += [Name(option.rule, place)] if option.rule else []
        weight = 10 ** min(max(option.weight, -_FARTHEST), _FARTHEST)
        return Weighted(Series(tuple(items), place), repr(weight), place)


def _weighted(options: list[_Option], weight: float) -> list[_Option]:
    return [o._replace(weight=o.weight + weight) for o in options if weight > -math.inf]
