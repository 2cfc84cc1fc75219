"""The search: from a matrix of emission scores and a predictor to a ranked list of sentences.

    score = acoustic + grammar + pause + prosody

`acoustic` is the Viterbi log likelihood of the phonemes, pauses and outer silences, times the
model's scale. `grammar` is the log probability of the best derivation, less the model's cost for
each word. `pause` is what stray pauses and fillers cost. `prosody` is the weighted sum of what a
rescorer's modules say of a finished sentence.

Either search fills a lattice of word ends, and `nbest` reads the list off that lattice.
"""
