"""Recipes for the shipped models and the published figures."""
