"""What is known of one file's grammar, as its buffers stood when it was read."""

import itertools
import re
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from recognizer.editor.names import NAMING, Names, TextRange, token_at
from recognizer.errors import RecognizerError
from recognizer.grammar import Word
from recognizer.grammar.document import Document
from recognizer.grammar.generation import random_sentences
from recognizer.grammar.linker import built_in
from recognizer.grammar.orthography import join_words
from recognizer.workbench.check import QUICK
from recognizer.workbench.draft import Draft

_WORD = re.compile(r"""[^\s;=|*+<>()\[\]{}"（）［］｜；]+""")
_PARTIAL_NAME = re.compile(r"""[<$#]?[^\s;=|*+<>()\[\]{}"'$#]*$""")
_SAMPLES, _DRAWS = 5, 30


class Analysis:
    """A grammar that could be read. Its questions take a resolved path and a place in that file."""

    def __init__(self, path: Path) -> None:
        self.draft = Draft(path)
        self.faults = self.draft.found
        self.documents = {
            file.resolve(): each
            for each in self.draft.documents
            for file in (each.path, *each.companions)
        }
        self.files = {file.resolve(): file for file in self.draft.grammar.files}

    @cached_property
    def names(self) -> Names:
        return Names(self.draft.documents, self.draft.faults)

    def lines(self, file: Path) -> list[str]:
        return self.draft.faults.lines(self.files[file])

    def add_same_sounds(self) -> None:
        """Add the warnings that take too long to find at every keystroke."""
        if not self.draft.faults.has_errors():
            self.faults = [*self.draft.found, *self.draft.same_sounds(QUICK.homophone_steps)[0]]

    def linked_file(self, file: Path, line: int, character: int) -> Path | None:
        """Return the file that an include or import names."""
        for link, target in self.documents[file].targets.items():
            if token_at(self.lines(file), link.position).holds(line, character):
                return target.path.resolve()
        return None

    def hover(self, file: Path, line: int, character: int) -> tuple[TextRange, list[str]] | None:
        """Return a rule's sample sentences, or a word's phonemes."""
        if mention := self.names.at(file, line, character):
            return mention.token, self._samples(mention.key)
        for found in _WORD.finditer(self.lines(file)[line]):
            if (span := TextRange(line, *found.span())).holds(line, character):
                variants = self.draft.pronunciations.get(found[0])
                return (span, list(map(" ".join, variants))) if variants else None
        return None

    def completions(self, file: Path, line: int, character: int) -> tuple[TextRange, list[str]]:
        """Return the name that is being typed, and the references that could stand there."""
        document, text = self.documents[file], self.lines(file)[line]
        typed = _PARTIAL_NAME.search(text, max(character - 200, 0), character)
        start = typed.start() if typed else character
        form = NAMING.get(document.notation)
        if not form or (document.notation == "xml" and not text.startswith("#", start)):
            return TextRange(line, start, character), []
        # An editor may have closed the bracket already.
        end = character + (text.startswith("<", start) and text.startswith(">", character))
        return TextRange(line, start, end), [form.format(name) for name in self._visible(document)]

    def _visible(self, document: Document) -> list[str]:
        """Return the shortest name of each rule that a file can use."""
        shortest: dict[str, str] = {}
        for name, keys in sorted(
            self.names.linker.scopes[document].items(), key=lambda e: len(e[0])
        ):
            if len(keys) == 1:
                shortest.setdefault(keys[0], name)
        if document.notation == "xml":
            return [name for name in shortest.values() if name in document.definitions]
        return list(dict.fromkeys([*shortest.values(), *built_in(document)]))

    def _samples(self, key: str) -> list[str]:
        sentences = random_sentences(replace(self.draft.whole, starts=(key,)), seed=0)
        texts = (
            join_words([each.text for each in sentence if isinstance(each, Word)]) or "(nothing)"
            for sentence in itertools.islice(sentences, _DRAWS)
        )
        try:
            return list(dict.fromkeys(texts))[:_SAMPLES] or ["This rule matches nothing."]
        except RecognizerError as error:  # Its sentences are too long.
            return [str(error)]
