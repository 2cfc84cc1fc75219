"""Finding rule files, and following their includes and imports."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from recognizer.errors import GrammarError
from recognizer.grammar.document import Document, External, Import, Include, Link, Phrase
from recognizer.grammar.faults import Faults, nearest
from recognizer.grammar.notations import detection
from recognizer.runtime import shipped
from recognizer.runtime.text import is_readable, with_newlines

# Some spreadsheets save in capitals.
_LISTS = (*detection.LIST_SUFFIXES, *map(str.upper, detection.LIST_SUFFIXES))
_SUFFIXES = (".rules", ".gram", ".jsgf", ".grxml", ".grammar", *_LISTS)
_STRING = Path("<string>")  # stands for a grammar that was given as text
_LONGEST_CHAIN = 50


def shipped_grammars() -> list[str]:
    """Return the names of the grammars that ship with the package, such as `ja/pause`.

    The files in deeper folders are only their parts.
    """
    files = (path for path in shipped.GRAMMARS.glob("*/*") if path.suffix in _SUFFIXES)
    return sorted({path.relative_to(shipped.GRAMMARS).with_suffix("").as_posix() for path in files})


def is_shipped(path: Path) -> bool:
    return path.resolve().is_relative_to(shipped.GRAMMARS.resolve())


def read_documents(source: str | Path, faults: Faults) -> list[Document]:
    """Read the main file and all that it leads to, each once, the main one first.

    A string that holds rules is the main file's text. What it names is in the current folder.
    """
    text = None
    if isinstance(source, str) and detection.notation_in(source) and not is_readable(Path(source)):
        text = with_newlines(source)
    elif files := template_files(source):
        from recognizer.grammar.notations.templates import read_templates

        return [read_templates(files, faults)]
    documents: dict[Path, Document] = {}

    def visit(path: Path, chain: tuple[Document, ...]) -> Document:
        document = detection.read_document(path, faults, bool(chain), None if chain else text)
        documents[path.resolve()] = document
        chain = (*chain, document)
        for link in document.links:
            if target := follow(link, chain):
                document.targets[link] = target
        return document

    def follow(link: Link, chain: tuple[Document, ...]) -> Document | None:
        path = _find_linked(link, chain, faults)
        if path is None:
            return None
        if known := documents.get(path.resolve()):
            # SRGS lets files refer to each other.
            if known in chain and not isinstance(link, External):
                circle = " -> ".join(d.path.name for d in (*chain[chain.index(known) :], known))
                fix = "move the rules that they share to a file of their own"
                faults.error(link.position, f"these files need each other: {circle}", fix)
            return known
        if len(chain) >= _LONGEST_CHAIN:
            message = f"files are nested more than {_LONGEST_CHAIN} deep"
            faults.error(link.position, message, "name them in the main file")
            return None
        try:
            return visit(path, chain)
        except GrammarError as error:
            faults.error(link.position, str(error), "mend that file, or remove this line")
            return None

    visit(_STRING if text else _find_main(source), ())
    return list(documents.values())


def template_files(folder: str | Path) -> list[Path]:
    """Return the YAML files in and below a folder, if that is one."""
    walk = os.walk(folder) if os.path.isdir(folder) else ()  # noqa: PTH112
    found = (Path(inner, name) for inner, _, names in walk for name in names)
    return sorted(path for path in found if path.suffix.lower() in detection.YAML_SUFFIXES)


def find_lexicon(name: Phrase, faults: Faults) -> Path | None:
    """Return the dictionary that a rule file names: one beside it, or else a shipped one."""
    folders = name.position.file.parent, shipped.LEXICON
    path = _first_file((folder / _portable(name.text) for folder in folders), ("", ".dict"))
    if path is None:
        fix = f"give its path from {folders[0]}, or the name of a shipped dictionary"
        faults.error(name.position, f"there is no dictionary '{name.text}'", fix)
    return path


def _find_main(source: str | Path) -> Path:
    path = _first_file([Path(source)], ("",))
    path = path or _first_file([shipped.GRAMMARS / source], ("", *_SUFFIXES))
    if path is None:
        names = ", ".join(shipped_grammars())
        raise GrammarError(f"{source}: no such file; the shipped grammars are {names}")
    return path


def _find_linked(link: Link, chain: tuple[Document, ...], faults: Faults) -> Path | None:
    own = chain[-1].path
    folder = own.parent
    if isinstance(link, External) and not link.source:
        return None
    if isinstance(link, Include | External):
        name = _portable(link.source)
        path = _first_file([folder / name, shipped.GRAMMARS / name], ("", *_SUFFIXES), own)
        missing = f"there is no file or shipped grammar '{link.source}'"
        fix = f"give its path from {folder}"
    else:
        name = link.grammar.replace(".", "/").lstrip("/")
        path = _first_file(_package_places(name, chain), _SUFFIXES, own)
        missing = f"there is no grammar '{link.grammar}'"
        fix = f"save it as {folder / name}.gram"
    if path is None:
        if close := nearest(name, shipped_grammars()):
            spelled = close.replace("/", ".") if isinstance(link, Import) else close
            fix += f", or did you mean the shipped {spelled}?"
        faults.error(link.position, missing, fix)
    return path


def _package_places(name: str, chain: tuple[Document, ...]) -> Iterator[Path]:
    """Yield where the grammar `a/b/c` may be, without its suffix, the likeliest place first."""
    for document in reversed(chain):
        folder = document.path.parent
        yield folder / name
        yield folder / name.replace("/", ".")
        package = document.name.split(".")[:-1]
        if package and list(folder.resolve().parts[-len(package) :]) == package:
            yield folder.resolve().parents[len(package) - 1] / name
    yield shipped.GRAMMARS / name
    yield chain[-1].path.parent / name.rpartition("/")[2]


def _first_file(
    stems: Iterable[Path], suffixes: tuple[str, ...], last: Path | None = None
) -> Path | None:
    """Return the first that exists, trying `last` last: towns.gram may import towns.txt."""
    candidates = (Path(f"{stem}{suffix}") for stem in stems for suffix in suffixes)
    return min(filter(is_readable, candidates), key=lambda path: path == last, default=None)


def _portable(path: str) -> str:
    return path.replace("\\", "/")
