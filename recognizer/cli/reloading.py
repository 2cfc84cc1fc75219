"""How `listen` and `serve` follow changes to a grammar's files, and to Home Assistant."""

import os
import time
from pathlib import Path
from typing import Any

from recognizer.api import Recognizer
from recognizer.cli.grammars import stamps
from recognizer.cli.output import report, report_guesses
from recognizer.errors import RecognizerError
from recognizer.grammar.files import template_files
from recognizer.runtime.text import read_text

CHECK_SECONDS = 0.3
ASK_SECONDS = 10.0
_VARIABLE = "HOME_ASSISTANT_TOKEN"
_KEPT = "The grammar stays as it was."


class Reloader:
    """Compiles a grammar again when one of its files changes. A faulty edit changes nothing."""

    def __init__(self, grammar: Any, model: Any, **settings: Any) -> None:
        self._grammar, self._model, self._settings = grammar, model, settings
        self.recognizer = self._compiled()
        report_guesses(self.recognizer.guesses)
        self._stamps, self._checked = self._stamp(), time.monotonic()

    def changed(self) -> Recognizer | None:
        """Return a new recognizer, if the files have changed and have no faults."""
        if time.monotonic() < self._checked + CHECK_SECONDS:
            return None
        known, self._stamps, self._checked = self._stamps, self._stamp(), time.monotonic()
        if self._stamps == known:
            return None
        try:
            self.recognizer = self._compiled()
        except RecognizerError as error:
            report(f"{error}\n{_KEPT}")
            return None
        # A file that changed again meanwhile keeps its earlier stamp.
        self._stamps = {path: self._stamps.get(path, now) for path, now in self._stamp().items()}
        report_guesses(self.recognizer.guesses)
        report(f"Reloaded {self._grammar or 'the sentences'}")
        return self.recognizer

    def _compiled(self) -> Recognizer:
        recognizer = Recognizer(self._grammar, self._model, **self._settings)
        self._model = recognizer.model
        return recognizer

    def _stamp(self) -> dict[Any, object]:
        grammar = self.recognizer.grammar
        inside = template_files(self._grammar or "")
        return stamps([*grammar.files, *inside, *grammar.lexicons, *self._settings["lexicon"]])


class HomeReloader(Reloader):
    """Also asks Home Assistant for its names. It waits for the first answer, however long."""

    def __init__(
        self, url: str, token_file: Path | None, language: str | None, *given: Any, **settings: Any
    ) -> None:
        from recognizer.home_assistant import Instance

        self._instance, self._token_file, self._language = Instance(url), token_file, language
        self._home: Any = None
        self._due, self._wait, self._problem = 0.0, ASK_SECONDS, ""
        self._token()
        while not self._ask():
            time.sleep(CHECK_SECONDS)
        super().__init__(*given, **settings)

    def changed(self) -> Recognizer | None:
        self._ask()
        return super().changed()

    def _token(self) -> str:
        file = self._token_file
        token = read_text(file, RecognizerError, 1) if file else os.environ.get(_VARIABLE, "")
        if not token.strip():
            raise RecognizerError(f"put an access token in {_VARIABLE}, or give --token-file")
        return token.strip()

    def _ask(self) -> Any:
        """Return the last answer. A problem is reported once, for as long as it lasts."""
        if time.monotonic() >= self._due:
            try:
                home, problem = self._instance.home(self._token()), ""
                self._home = home._replace(language=self._language or home.language)
            except RecognizerError as error:
                problem = f"{error}\nTrying again." + f" {_KEPT}" * bool(self._home)
            if problem != self._problem:
                report(problem or "Home Assistant answers.")
            # It counts each wrong token as a failed login, so ask ever less often.
            self._wait = min(1.5 * self._wait, 6 * ASK_SECONDS) if self._problem else ASK_SECONDS
            self._due, self._problem = time.monotonic() + self._wait, problem
        return self._home

    def _compiled(self) -> Recognizer:
        return Recognizer(self._home.grammar(self._files()), self._model, **self._settings)

    def _files(self) -> list[Path]:
        """The folder `custom_sentences` has one for each language."""
        names = (self._home.language, self._home.language[:2], "") * bool(self._grammar)
        folders = filter(os.path.isdir, (Path(self._grammar, name) for name in names))
        return next(map(template_files, folders), [Path(self._grammar)] if names else [])

    def _stamp(self) -> dict[Any, object]:
        return super()._stamp() | {"home": self._home}
