"""Language models: the open telephone test, and large n-grams as grammars."""
