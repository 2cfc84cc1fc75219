"""Decoders compared on the same CTC scores."""
