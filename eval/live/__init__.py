"""Recipes for live audio: when turns close, and what that costs."""
