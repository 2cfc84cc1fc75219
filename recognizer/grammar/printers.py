"""Printers, which write each part of a grammar in `.rules` or in JSGF."""

import re
from collections.abc import Iterable, Iterator, Sequence

from recognizer.errors import GrammarError
from recognizer.grammar.meaning.tags import parse_tag, tag_head
from recognizer.grammar.model import Tag

Items = Sequence[str]
Options = Sequence[tuple[Items, float]]
"""Alternatives, each as its items and its weight."""

_WIDTH = 100


class _Printer:
    """One notation. Each method returns one item, one statement or some lines."""

    unfit_in_name: re.Pattern[str]
    _plain_word: re.Pattern[str]
    _statement: str

    def word(self, text: str) -> str:
        if self._plain_word.fullmatch(text):
            return text
        return '"' + re.sub(r'["\\]', r"\\\g<0>", text) + '"'

    def declaration(self, keyword: str, fields: Iterable[str]) -> str:
        return self.statement(keyword, map(self.word, fields))

    def statement(self, keyword: str, items: Iterable[str]) -> str:
        return self._statement.format(" ".join([keyword, *items]))


class RulesPrinter(_Printer):
    unfit_in_name = re.compile(r"[\s<>();#]|^-+$")
    _statement = "(:{})"
    _plain_word = re.compile(r'(?!:)[^\s<>();"“\ufeff\u200b]+')

    def choice(self, options: Options) -> str:
        sides = zip(options, self._sides(options), strict=True)
        bare = _is_even(options)
        return _list(
            ":or", *(items[0] if bare and len(items) == 1 else s for (items, _), s in sides)
        )

    def optional(self, items: Items) -> str:
        return _list(":optional", *items)

    def repeat(self, items: Items, at_least_once: bool) -> str:
        return _list(":repeat", "1-" if at_least_once else "0-", *items)

    def slot(self, tag: Tag, items: Items) -> str:
        return _list(":slot", self.word(_tag_text(tag)), *items)

    def script(self, source: str) -> str:
        return _list(":script", *map(self.word, source.split("\n")))

    def mark(self, name: str) -> str:
        return _list(":mark", name)

    def rule(self, name: str, options: Options, is_start: bool) -> str:
        # The notation has no <VOID>, but a rule that is only itself matches nothing too.
        sides = self._sides(options or [([name], 1.0)])
        return "\n".join(_list(name, "<-->", side) for side in sides)

    def heading(self, name: str, language: str | None, starts: Items) -> Iterator[str]:
        if language:
            yield _list(":language", language)
        yield _list(":start", *starts)

    def _sides(self, options: Options) -> list[str]:
        if _is_even(options):
            return [_list(*items) for items, _ in options]
        return [_list(":weight", _weight(weight), *items) for items, weight in options]


class JsgfPrinter(_Printer):
    unfit_in_name = re.compile(r"[^\w:+~.-]")
    _statement = "// @{}"
    _plain_word = re.compile(r'[^\s;=|*+<>()\[\]{}/"“\\\ufeff\u200b]+')

    def choice(self, options: Options) -> str:
        return f"({' | '.join(self._sides(options))})"

    def optional(self, items: Items) -> str:
        return f"[{' '.join(items)}]"

    def repeat(self, items: Items, at_least_once: bool) -> str:
        return _operand(items) + ("+" if at_least_once else "*")

    def slot(self, tag: Tag, items: Items) -> str:
        return f"{_operand(items)} {_braces(_tag_text(tag))}"

    def script(self, source: str) -> str:
        # With a semicolon, an assignment can't be taken for a slot.
        return "<NULL> " + _braces(source + ";" * bool(parse_tag(source)))

    def mark(self, name: str) -> str:
        return f"<NULL> {{@{name}}}"

    def rule(self, name: str, options: Options, is_start: bool) -> str:
        head, sides = f"{'public ' * is_start}{name} = ", self._sides(options) or ["<VOID>"]
        line = f"{head}{' | '.join(sides)};"
        return line if len(line) <= _WIDTH else head + "\n    | ".join(sides) + ";"

    def heading(self, name: str, language: str | None, starts: Items) -> Iterator[str]:
        yield f"#JSGF V1.0 UTF-8 {language};" if language else "#JSGF V1.0 UTF-8;"
        yield "grammar " + re.sub(r"\W|^(?=\d)", "_", name) + ";"

    def _sides(self, options: Options) -> list[str]:
        even = _is_even(options)
        return [
            ("" if even else f"/{_weight(weight)}/ ") + (" ".join(items) or "<NULL>")
            for items, weight in options
        ]


Printer = RulesPrinter | JsgfPrinter
PRINTERS: dict[str, Printer] = {"rules": RulesPrinter(), "jsgf": JsgfPrinter()}


def _list(*items: str) -> str:
    return f"({' '.join(items)})"


def _braces(text: str) -> str:
    return "{" + re.sub(r"[\\}]", r"\\\g<0>", text) + "}"


def _operand(items: Items) -> str:
    """Return JSGF items as one. The format allows an item only one tag or repeat sign."""
    if len(items) == 1 and items[0][-1] not in "*+}":
        return items[0]
    return _list(*items) if items else "<NULL>"


def _is_even(options: Options) -> bool:
    return all(weight == 1 for _, weight in options)


def _weight(weight: float) -> str:
    return repr(weight).removesuffix(".0")


def _tag_text(tag: Tag) -> str:
    """Return the plainest text that is read back as the same tag."""
    head = "^" * tag.yields + tag_head(tag)
    values = [""] if tag.value is None else [f"={q}{tag.value}{q}" for q in ("", '"', "'")]
    for text in (head + value for value in values):
        if parse_tag(text) == tag and "\n" not in text:
            return text
    raise GrammarError(f"the slot {tag.slot} can't be written with the value {tag.value!r}")
