"""Recipes for the shipped models and the published figures."""

import recognizer  # noqa: F401 (It turns telemetry off, before a recipe imports onnxruntime.)
