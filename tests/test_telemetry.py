"""No library may store a device's id, or queue reports on its use."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PROGRAM = """
import {first}
import huggingface_hub.constants, onnx, onnxruntime

assert huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY
model = onnx.parser.parse_model(
    '<ir_version: 8, opset_import: ["": 17]> g (float[1] x) => (float[1] y) {{ y = Neg(x) }}'
)
session = onnxruntime.InferenceSession(model.SerializeToString())
assert session.run(None, {{"x": [1.0]}})[0] == -1
"""


# The command, a worker that unpickles a job, and the recipes.
@pytest.mark.parametrize("first", ["recognizer.cli", "recognizer.errors", "eval"])
def test_a_run_leaves_a_fresh_home_folder_empty(tmp_path, first):
    environment = {
        name: value
        for name, value in os.environ.items()
        if name in ("PATH", "SYSTEMROOT", "LD_LIBRARY_PATH")
    }
    environment |= dict.fromkeys(["HOME", "USERPROFILE", "LOCALAPPDATA", "TMPDIR"], str(tmp_path))
    command = [sys.executable, "-c", PROGRAM.format(first=first)]
    subprocess.run(command, cwd=ROOT, env=environment, check=True)
    assert list(tmp_path.rglob("*")) == []
