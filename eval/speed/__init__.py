"""Benchmarks of CPU time and memory."""
