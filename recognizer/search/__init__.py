"""The search: from emission scores and a predictor to a lattice, and the paths through it."""
