"""Seeded fuzzing of every reader and interface: `python -m eval.fuzz`."""
