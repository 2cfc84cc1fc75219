"""The buffers that an editor has open, and the rule files round them."""

import contextlib
import itertools
import os
import re
from collections import defaultdict
from pathlib import Path

from recognizer.editor.analysis import Analysis, Mention, TextRange
from recognizer.errors import RecognizerError
from recognizer.grammar import Fault, Position, Severity
from recognizer.grammar.files import is_shipped
from recognizer.grammar.linker import RESERVED_NAMES
from recognizer.runtime.text import read_text, unsaved

_SUFFIXES = (".rules", ".gram", ".jsgf", ".grxml", ".abnf", ".grammar")
_MOST_FOLDERS = 2_000
_SURROGATE = re.compile("[\ud800-\udfff]")  # JSON allows one alone
_NAMES = {"julius": r"\w+", "abnf": r"\w+", "xml": r"\w+"}
_BRACKETED_NAME = r"[^\s<>().;]+"


class Project:
    """Every path is resolved. `folders` are searched for the files that use a rule."""

    def __init__(self) -> None:
        self.folders: list[Path] = []
        self._buffers: dict[Path, str] = {}
        self._analyses: dict[Path, Analysis | Fault] = {}

    def update(self, path: Path, text: str | None) -> None:
        """Take a buffer's text, or None once it is closed."""
        self._buffers.pop(path, None)
        if text is not None:
            self._buffers[path] = _SURROGATE.sub("\ufffd", text)
        self._analyses = {
            other: found
            for other, found in self._analyses.items()
            if isinstance(found, Analysis) and path not in found.files
        }

    def forget(self) -> None:
        """Read everything anew, since files may have changed on disk."""
        self._analyses = {}

    def analysis(self, path: Path) -> Analysis | None:
        """Return a buffer's grammar. A `.rules` file shares its names with one that includes it."""
        own = self._analysed(path)
        if not isinstance(own, Analysis):
            return None
        if not own.documents[path].is_open:
            return own
        wholes = [each for each in self._open_grammars() if path in each.files]
        return max([own, *wholes], key=lambda each: len(each.files))

    def faults(self) -> dict[Path, list[Fault]]:
        """Return the faults of the buffers, and of the closed files that they lead to."""
        found: defaultdict[Path, list[Fault]] = defaultdict(list, {p: [] for p in self._buffers})
        for path in self._buffers:
            if isinstance(stopped := self._analysed(path), Fault):
                found[path].append(stopped)
            elif analysis := self.analysis(path):
                files = {file: resolved for resolved, file in analysis.files.items()}
                for fault in analysis.draft.found:
                    file = files[fault.position.file]
                    if file == path or file not in self._buffers:
                        found[file].append(fault)
        return {file: list(dict.fromkeys(faults)) for file, faults in found.items()}

    def mentions(self, analysis: Analysis, key: str) -> list[tuple[Analysis, Mention]]:
        """Return each mention of a rule, also in the files that use the rule's own."""
        heads = {(m.file, m.token) for m in analysis.mentions_of(key) if m.defines}
        found: dict[tuple[Path, TextRange], tuple[Analysis, Mention]] = {}
        for each in (analysis, *self._grammars_naming(analysis.name(key))):
            keys = {m.key for m in each.mentions if (m.file, m.token) in heads}
            found |= {(m.file, m.token): (each, m) for same in keys for m in each.mentions_of(same)}
        return [found[place] for place in sorted(found)]

    def renaming(self, analysis: Analysis, key: str, new: str) -> list[tuple[Analysis, Mention]]:
        """Return the mentions to rewrite, or raise an error if the rule can't take this name."""
        mentions = self.mentions(analysis, key)
        for each, mention in mentions:
            document = each.documents[mention.file]
            if mention.defines and not mention.name:
                raise RecognizerError(f"this rule is named after {mention.file.name}; rename that")
            if is_shipped(mention.file):
                raise RecognizerError("this rule belongs to a shipped grammar")
            pattern = r"\w+" if document.is_sisr else _NAMES.get(document.notation, _BRACKETED_NAME)
            if not re.fullmatch(pattern, new) or new in RESERVED_NAMES:
                raise RecognizerError(f"'{new}' can't be a rule's name in {mention.file.name}")
            if set(each.linker.lookup(document, new)) - {mention.key}:
                raise RecognizerError(f"{mention.file.name} has a rule <{new}> already")
        return [(each, mention) for each, mention in mentions if mention.name]

    def _analysed(self, path: Path) -> Analysis | Fault:
        """Return a file's analysis, or else the one fault that would stop `check`."""
        if path not in self._analyses:
            try:
                with unsaved(self._buffers):
                    self._analyses[path] = found = Analysis(path)
            except RecognizerError as error:
                message = str(error).removeprefix(f"{path}: ")
                self._analyses[path] = Fault(Severity.ERROR, Position(path, 1, 1), message, "")
            else:
                main = found.draft.documents[0]  # Julius's two files are one grammar.
                self._analyses |= {file.resolve(): found for file in (main.path, *main.companions)}
        return self._analyses[path]

    def _open_grammars(self) -> list[Analysis]:
        return [each for each in map(self._analysed, self._buffers) if isinstance(each, Analysis)]

    def _grammars_naming(self, name: str) -> list[Analysis]:
        grammars = self._open_grammars()
        for path in self._rule_files() - self._buffers.keys():
            with contextlib.suppress(RecognizerError), unsaved(self._buffers):
                if name in read_text(path, RecognizerError):
                    grammars.append(Analysis(path))
        return grammars

    def _rule_files(self) -> set[Path]:
        files = {file for path in self._buffers for file in path.parent.glob("*")}
        for top in self.folders:
            for folder, inner, names in itertools.islice(os.walk(top), _MOST_FOLDERS):
                inner[:] = [each for each in inner if not each.startswith(".")]
                files.update(Path(folder, name) for name in names)
        return {f.resolve() for f in files if f.suffix.lower() in _SUFFIXES and f.is_file()}
