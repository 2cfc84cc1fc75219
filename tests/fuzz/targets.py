"""What is fuzzed. Each target makes its input from a seed, in a scratch folder, and uses it."""

import tempfile
from collections.abc import Callable
from pathlib import Path

from recognizer import RecognizerError
from tests.fuzz import grammars, home, language_server, scores, stream, texts, wyoming_server

TARGETS: dict[str, Callable[[int, Path], None]] = {
    "grammars": grammars.attempt,
    "templates": home.attempt_templates,
    "replies": home.attempt_replies,
    "ipa": texts.attempt_ipa,
    "lm": texts.attempt_language_model,
    "learn": texts.attempt_learning,
    "tokens": scores.attempt_tokens,
    "scores": scores.attempt_scores,
    "stream": stream.attempt,
    "serve": wyoming_server.attempt,
    "lsp": language_server.attempt,
}


def outcome(target: str, seed: int) -> str:
    """Return "used" or "refused". Any exception that gets out is a finding."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            TARGETS[target](seed, Path(folder))
        except RecognizerError as error:
            assert str(error)
            return "refused"
    return "used"
