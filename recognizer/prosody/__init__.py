"""Boundaries, pause prediction, particles and prominence, and their part in a score."""
