"""Test sets of speech that strays from its grammar. `docs/spontaneous.md` has the method."""
