"""Readers of each notation."""
