"""Recipes and figures for the prosody and pause modules."""
