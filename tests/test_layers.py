"""A package imports only from those below it."""

import ast
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "recognizer"
LAYERS = [
    "cli",
    "editor server home_assistant",
    "report",
    "evaluation training",
    "api",
    "turns",
    "decoding",
    "confidence",
    "workbench",
    "prosody search acoustic",
    "text disfluency",
    "predictor",
    "results",
    "pronunciation",
    "grammar",
    "audio manifest",
    "options",
    "runtime",
    "errors",
]
DEPTH = {name: depth for depth, layer in enumerate(LAYERS) for name in layer.split()}


def test_no_package_imports_from_one_above_it():
    upward = []
    for path in set(PACKAGE.rglob("*.py")) - set(PACKAGE.glob("__*.py")):
        own = DEPTH[path.relative_to(PACKAGE).parts[0].removesuffix(".py")]
        for node in ast.walk(ast.parse(path.read_bytes())):
            module = getattr(node, "module", None) or ""
            if module.startswith("recognizer.") and DEPTH[module.split(".")[1]] < own:
                upward.append((path.name, module))
    assert upward == []
