import pytest

from recognizer.grammar import Pause, Reference, check_grammar, load_grammar


@pytest.fixture
def write(tmp_path):
    """Save a file in the test's folder."""

    def write(text, name="main.gram"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    return write


@pytest.fixture
def load(write):
    return lambda text, start=None: load_grammar(write(text), start)


@pytest.fixture
def faults(write):
    return lambda text: check_grammar(write(text))[1]


@pytest.fixture
def language():
    """Enumerate a grammar's sentences up to a length, with P for a pause."""

    def language(grammar, longest=5):
        known = {name: set() for name in grammar.rules}

        def texts(symbol):
            if isinstance(symbol, Reference):
                return known[symbol.name]
            return {("P" if isinstance(symbol, Pause) else symbol.text,)}

        size = None
        while size != (size := sum(map(len, known.values()))):
            for rule in grammar.rules.values():
                for alternative in rule.alternatives:
                    found = {()}
                    for symbol in alternative.symbols:
                        found = {
                            a + b for a in found for b in texts(symbol) if len(a + b) <= longest
                        }
                    known[rule.name] |= found
        return {" ".join(words) for start in grammar.starts for words in known[start]}

    return language
