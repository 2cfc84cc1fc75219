"""The Language Server Protocol's messages, translated to and from a Project."""

import asyncio
from collections import defaultdict
from pathlib import Path
from typing import Any

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from recognizer.editor.analysis import Analysis, Lines, Mention, TextRange, text_at, token_at
from recognizer.editor.project import Project
from recognizer.errors import RecognizerError
from recognizer.grammar import Fault, Severity
from recognizer.runtime.collector import collect_between_tasks

_TYPING_SECONDS = 0.01  # lets the changes that are already waiting come first
_MOST_SHOWN = 1000  # faults of one file, errors first
_SEVERITIES = {
    Severity.ERROR: lsp.DiagnosticSeverity.Error,
    Severity.WARNING: lsp.DiagnosticSeverity.Warning,
}


class Server(LanguageServer):
    def __init__(self, version: str) -> None:
        super().__init__("recognizer", version, lsp.TextDocumentSyncKind.Full)
        self.project = Project()
        self.changes = 0
        self._uris: dict[Path, str] = {}
        self._published: dict[Path, list[Fault]] = {}
        for method, handler, options in _FEATURES:
            self.feature(method, options)(handler)

    def path(self, uri: str) -> Path:
        """Return a buffer's resolved path. One that has no file stands in the current folder."""
        path = Path(to_fs_path(uri) or uri.replace(":", "-")).resolve()
        self._uris[path] = uri
        return path

    def uri(self, path: Path) -> str:
        return self._uris.get(path) or path.as_uri()

    def publish(self) -> None:
        faults = self.project.faults()
        for path in faults.keys() | self._published.keys():
            shown = faults.get(path, [])
            if len(shown) > _MOST_SHOWN:
                shown = sorted(shown, key=lambda fault: _SEVERITIES[fault.severity])[:_MOST_SHOWN]
            diagnostics = list(map(self.diagnostic, shown))
            self.text_document_publish_diagnostics(
                lsp.PublishDiagnosticsParams(self.uri(path), diagnostics)
            )
        self._published = faults
        collect_between_tasks()

    def diagnostic(self, fault: Fault) -> lsp.Diagnostic:
        lines = {fault.position.line - 1: fault.source_line}
        message = f"{fault.message}\nfix: {fault.fix}" if fault.fix else fault.message
        marked = self.range(lines, token_at(lines, fault.position))
        return lsp.Diagnostic(marked, message, _SEVERITIES[fault.severity], source="recognizer")

    def range(self, lines: Lines, span: TextRange) -> lsp.Range:
        line = lines[span.line]
        units = len if line.isascii() else self.workspace.position_codec.client_num_units
        return lsp.Range(*(lsp.Position(span.line, units(line[:at])) for at in span[1:]))

    def location(self, analysis: Analysis, mention: Mention) -> lsp.Location:
        span = mention.name or mention.token
        return lsp.Location(self.uri(mention.file), self.range(analysis.lines(mention.file), span))

    def cursor(self, params: Any) -> tuple[Analysis, Path, int, int] | None:
        """Return the grammar, file, line and code point that a request is about."""
        path = self.path(params.text_document.uri)
        if not (analysis := self.project.analysis(path)):
            return None
        at = self.workspace.position_codec.position_from_client_units(
            analysis.lines(path), params.position
        )
        return analysis, path, at.line, at.character

    def rule_at(self, params: Any) -> tuple[Analysis, Mention] | None:
        cursor = self.cursor(params)
        mention = cursor and cursor[0].mention_at(*cursor[1:])
        return (cursor[0], mention) if cursor and mention else None


def _initialized(ls: Server, params: lsp.InitializedParams) -> None:
    uris = [*ls.workspace.folders] or filter(None, [ls.workspace.root_uri])
    ls.project.folders = list(map(ls.path, uris))


def _opened_or_saved(ls: Server, params: Any) -> None:
    _take_text(ls, params.text_document.uri)
    ls.project.forget()
    ls.publish()


async def _changed(ls: Server, params: lsp.DidChangeTextDocumentParams) -> None:
    _take_text(ls, params.text_document.uri)
    ls.changes = change = ls.changes + 1
    await asyncio.sleep(_TYPING_SECONDS)
    if ls.changes == change:
        ls.publish()


def _closed(ls: Server, params: lsp.DidCloseTextDocumentParams) -> None:
    ls.project.update(ls.path(params.text_document.uri), None)
    ls.publish()


def _take_text(ls: Server, uri: str) -> None:
    ls.project.update(ls.path(uri), ls.workspace.get_text_document(uri).source)


def _quick_fixes(ls: Server, params: lsp.CodeActionParams) -> list[lsp.CodeAction]:
    uri, actions = params.text_document.uri, []
    analysis = ls.project.analysis(path := ls.path(uri))
    for fault in ls.project.faults().get(path, ()):
        is_here = params.range.start.line < fault.position.line <= params.range.end.line + 1
        edit = fault.edit if is_here else None
        if analysis and edit and (span := text_at(analysis.lines(path), edit.position, edit.old)):
            change = lsp.TextEdit(ls.range(analysis.lines(path), span), edit.new)
            actions.append(
                lsp.CodeAction(
                    str(edit),
                    lsp.CodeActionKind.QuickFix,
                    [ls.diagnostic(fault)],
                    edit=lsp.WorkspaceEdit({uri: [change]}),
                )
            )
    return actions


def _definition(ls: Server, params: lsp.DefinitionParams) -> list[lsp.Location]:
    if not (found := ls.rule_at(params)):
        return []
    analysis, mention = found
    return [ls.location(analysis, m) for m in analysis.mentions_of(mention.key) if m.defines]


def _references(ls: Server, params: lsp.ReferenceParams) -> list[lsp.Location]:
    found, with_heads = ls.rule_at(params), params.context.include_declaration
    mentions = ls.project.mentions(found[0], found[1].key) if found else []
    return [ls.location(each, m) for each, m in mentions if with_heads or not m.defines]


def _rename(ls: Server, params: lsp.RenameParams) -> lsp.WorkspaceEdit | None:
    if not (found := ls.rule_at(params)):
        return None
    name, changes = params.new_name.strip(" <>$"), defaultdict(list)
    try:
        mentions = ls.project.renaming(found[0], found[1].key, name)
    except RecognizerError as error:
        raise JsonRpcException(str(error), lsp.LSPErrorCodes.RequestFailed) from None
    for location in (ls.location(*each) for each in mentions):
        changes[location.uri].append(lsp.TextEdit(location.range, name))
    return lsp.WorkspaceEdit(dict(changes))


def _completion(ls: Server, params: lsp.CompletionParams) -> list[lsp.CompletionItem]:
    if not (cursor := ls.cursor(params)):
        return []
    span, names = cursor[0].completions(*cursor[1:])
    typed, kind = ls.range(cursor[0].lines(cursor[1]), span), lsp.CompletionItemKind.Function
    return [lsp.CompletionItem(n, kind=kind, text_edit=lsp.TextEdit(typed, n)) for n in names]


def _outline(ls: Server, params: lsp.DocumentSymbolParams) -> list[lsp.DocumentSymbol]:
    if not (analysis := ls.project.analysis(path := ls.path(params.text_document.uri))):
        return []
    symbols: dict[str, lsp.DocumentSymbol] = {}
    for head in analysis.mentions:
        if head.defines and head.file == path and head.key not in symbols:
            name, place = analysis.name(head.key), ls.location(analysis, head).range
            symbols[head.key] = lsp.DocumentSymbol(name, lsp.SymbolKind.Function, place, place)
    return list(symbols.values())


def _hover(ls: Server, params: lsp.HoverParams) -> lsp.Hover | None:
    cursor = ls.cursor(params)
    if not cursor or not (found := cursor[0].hover(*cursor[1:])):
        return None
    text = lsp.MarkupContent(lsp.MarkupKind.PlainText, "\n".join(found[1]))
    return lsp.Hover(text, ls.range(cursor[0].lines(cursor[1]), found[0]))


_FEATURES: list[tuple[str, Any, Any]] = [
    (lsp.INITIALIZED, _initialized, None),
    (lsp.TEXT_DOCUMENT_DID_OPEN, _opened_or_saved, None),
    (lsp.TEXT_DOCUMENT_DID_SAVE, _opened_or_saved, None),
    (lsp.TEXT_DOCUMENT_DID_CHANGE, _changed, None),
    (lsp.TEXT_DOCUMENT_DID_CLOSE, _closed, None),
    (lsp.TEXT_DOCUMENT_CODE_ACTION, _quick_fixes, None),
    (lsp.TEXT_DOCUMENT_DEFINITION, _definition, None),
    (lsp.TEXT_DOCUMENT_REFERENCES, _references, None),
    (lsp.TEXT_DOCUMENT_RENAME, _rename, None),
    (lsp.TEXT_DOCUMENT_COMPLETION, _completion, lsp.CompletionOptions(["<", "$", "#"])),
    (lsp.TEXT_DOCUMENT_DOCUMENT_SYMBOL, _outline, None),
    (lsp.TEXT_DOCUMENT_HOVER, _hover, None),
]
