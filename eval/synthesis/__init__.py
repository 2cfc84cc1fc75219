"""Synthetic speech, for training acoustic models and for the sample recordings."""
