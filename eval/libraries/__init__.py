"""What the libraries make of the answers that a caller might type or say.

The phrasings are model-written. Both parts were written before the rules were read, by the model
that then extended the rules from `dev`. Each library has 40 answers a part, and 10 traps: words
that mean no value (`-`), or not the obvious one. A trap may be refused, but never misread.
"""
