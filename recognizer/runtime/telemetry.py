"""Keeps libraries from reporting on their use."""

import os


def disable_telemetry() -> None:
    """Each library reads its variable as it loads, so this must come first. Child processes
    inherit the variables."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
