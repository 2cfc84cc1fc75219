"""Julius's pair of files: rules over categories in `.grammar`, and their words in `.voca`."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from recognizer.errors import GrammarError
from recognizer.grammar.document import SILENCE, Expression, Name, Phrase, Series
from recognizer.grammar.notations.detection import PRONOUNCED_WORD, read_rule_text
from recognizer.grammar.notations.reader import Reader
from recognizer.grammar.symbols import Position
from recognizer.runtime.text import is_readable

_START = "S"
_SHORT_PAUSE = "sp"
_EDGE_PHONEMES = {"silb", "sile"}
_SILENCES = {"sil", _SHORT_PAUSE, *_EDGE_PHONEMES}
_EDGE_WORDS = ("<s>", "</s>")
_WIDE_SIGNS = str.maketrans("％：＃", "%:#")
_CATEGORY = re.compile(r"^[^\S\n]*[%％](?!ASSIGN|IGNORE)", re.MULTILINE)
_COMMENT = re.compile(r"(?<!\S)#.*")


class _Entry(NamedTuple):
    """A line of a `.voca` file."""

    word: Phrase
    phonemes: tuple[str, ...]

    @property
    def sounds(self) -> tuple[str, ...]:
        return tuple(each for each in self.phonemes if each.lower() not in _SILENCES)

    @property
    def is_edge(self) -> bool:
        """Tell whether this is the silence before or after a sentence, which needs no rule."""
        named = self.word.text in _EDGE_WORDS or self.phonemes[0].lower() in _EDGE_PHONEMES
        return named and not self.sounds

    def options(self) -> list[Expression]:
        position = self.word.position
        if self.sounds:
            return [self.word]
        if self.is_edge:
            return [Series((), position)]
        # Julius may skip a word that is only a short pause.
        skippable = {each.lower() for each in self.phonemes} == {_SHORT_PAUSE}
        return [Name(SILENCE, position), *[Series((), position)] * skippable]


_Category = tuple[list[Position], list[_Entry]]  # its headings, and the lines under them


class JuliusReader(Reader):
    """Reads both files, given either. The document's path becomes that of the `.grammar`."""

    def read(self) -> None:
        given, suffix = self.document.path, self.document.path.suffix.lower()
        is_voca = suffix == ".voca" or (suffix != ".grammar" and _CATEGORY.search(self.text))
        other = _companion(given, ".grammar" if is_voca else ".voca")
        texts = {given: self.text, other: read_rule_text(other, self.faults)}
        grammar, voca = (other, given) if is_voca else (given, other)
        self.document.path, self.document.companions = grammar, [voca]
        self._categories: dict[str, _Category] = {}
        self._read_categories(voca, texts[voca])
        self._read_rules(grammar, texts[grammar])
        for name, category in self._categories.items():
            self._define_category(name, category)
        phonemes = {p for _, each in self._categories.values() for e in each for p in e.phonemes}
        if "silB" in phonemes and phonemes & set("aiueo"):
            self.document.language = "ja"

    def _read_categories(self, path: Path, text: str) -> None:
        entries = None
        for line, position in _lines(path, text):
            word, *phonemes = line.split()
            if heading := re.fullmatch(r"[%％]\s*(\w+)", line):
                heads, entries = self._categories.setdefault(heading[1], ([], []))
                heads.append(position)
            elif entries is None or word[0] in "%％":
                fix = "begin a category with a line such as % FRUIT, and a comment with '#'"
                self.faults.error(position, "this line is in no category", fix)
            else:
                if not phonemes:
                    fix = "write them after the word, with spaces between"
                    self.faults.error(position, f"'{word}' has no phonemes", fix)
                entries.append(_Entry(Phrase(word, position), tuple(phonemes or [word])))

    def _read_rules(self, path: Path, text: str) -> None:
        for line, position in _lines(path, text.translate(_WIDE_SIGNS)):
            line = line.partition("#")[0]
            if not re.fullmatch(r"\w+\s*:\s*\w[\w\s]*", line):
                fix = "write one alternative a line, as in S : NS_B FRUIT NS_E; comments take '#'"
                self.faults.error(position, "this line is no rule", fix)
                continue
            head, *body = (
                Name(found[0], Position(path, position.line, position.column + found.start()))
                for found in re.finditer(r"\w+", line)
            )
            body = self._without_edges(body, head.text == _START)
            self._add(head.text, [Series(tuple(body), position)], position)
        if start := self.document.definitions.get(_START):
            self.document.root, self.document.starts = _START, [Name(_START, start.position)]
        else:
            fix = f"name the rule for a whole sentence {_START}"
            self.faults.error(self._line(1), f"there is no start rule {_START}", fix)

    def _without_edges(self, body: list[Name], is_sentence: bool) -> list[Name]:
        """Drop the categories that only stand for the silence round a sentence."""

        def is_edge(index: int, name: Name) -> bool:
            _, entries = self._categories.get(name.text, ([], []))
            outermost = is_sentence and index in (0, len(body) - 1)
            return bool(entries) and all(e.is_edge or (outermost and not e.sounds) for e in entries)

        edges = [name for index, name in enumerate(body) if is_edge(index, name)]
        self.document.idle_uses += edges
        return [name for name in body if name not in edges]

    def _define_category(self, name: str, category: _Category) -> None:
        (head, *later_heads), entries = category
        if name in self.document.definitions:
            self.faults.error(head, f"{name} is both a category and a rule", "rename one")
            return
        if not entries:
            self.faults.error(head, f"the category {name} has no words", "add one below it")
        # A word that is listed again has another pronunciation, and is no likelier for it.
        options = {
            option.text if isinstance(option, Phrase) else type(option): option
            for entry in entries
            for option in entry.options()
        }
        self._add(name, options.values() or [Series((), head)], head)
        self.document.definitions[name].heads += later_heads
        self.document.pronunciations += [(e.word.text, e.sounds) for e in entries if e.sounds]


class IsolatedWordsReader(Reader):
    """Reads Julius's list for isolated words, or its dictionary, as one rule."""

    def read(self) -> None:
        document = self.document
        words: dict[str, Phrase] = {}
        for line, position in _lines(document.path, self.text):
            if not (found := PRONOUNCED_WORD.fullmatch(line)):
                fix = "write a word, its [output] if that differs, and then its phonemes"
                self.faults.error(position, "this line is no word with phonemes", fix)
                continue
            spelling = "_".join((found["output"] or found["word"]).split())
            entry = _Entry(Phrase(spelling, position), tuple(found["phonemes"].split()))
            if entry.sounds:
                words.setdefault(spelling, entry.word)
                document.pronunciations.append((spelling, entry.sounds))
        self._define_as_list(words.values())
        if any(not set(sounds).isdisjoint("aiueo") for _, sounds in document.pronunciations):
            document.language = "ja"


def _companion(path: Path, suffix: str) -> Path:
    for spelling in (suffix, suffix.upper(), suffix.title()):
        if is_readable(path.with_suffix(spelling)):
            return path.with_suffix(spelling)
    raise GrammarError(
        f"{path}: Julius's rules come in two files, and {path.with_suffix(suffix)} is missing"
    )


def _lines(path: Path, text: str) -> Iterator[tuple[str, Position]]:
    """Yield the lines that hold more than a comment, each without it."""
    for number, line in enumerate(text.split("\n"), 1):
        if content := _COMMENT.sub("", line).strip():
            yield content, Position(path, number, line.index(content) + 1)
