"""The search: from emission scores and a predictor to a lattice, and the paths through it.

    score = acoustic + grammar + pause + prosody + rescoring

`acoustic` is the Viterbi log likelihood of the phonemes, pauses and outer silences, times the
model's scale. `grammar` is the log probability of the best derivation, less the model's cost for
each word. `pause` is what stray pauses, fillers, asides and repairs cost. Rescorers add the rest.
"""
