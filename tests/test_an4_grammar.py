"""The shipped AN4 grammar against its training transcripts, with lark's parser as the judge."""

import lark

from recognizer.grammar import Word, load_grammar
from recognizer.manifest import read_manifest
from recognizer.pronunciation import Lexicon, pronounce_all


def earley_parser(grammar):
    names = {name: f"rule{number}" for number, name in enumerate(grammar.rules)}

    def written(alternative):
        symbols = alternative.symbols
        return " ".join(f'"{s.text} "' if isinstance(s, Word) else names[s.name] for s in symbols)

    rules = [
        f"{names[name]}: {' | '.join(map(written, rule.alternatives))}"
        for name, rule in grammar.rules.items()
    ]
    start = names[grammar.starts[0]]
    return lark.Lark("\n".join(rules), start=start, lexer="basic", ambiguity="forest")


def test_every_word_is_in_the_cmu_dictionary():
    words = load_grammar("en/an4").words()
    assert pronounce_all(words, Lexicon("en"), None).keys() == {word.text for word in words}


def test_training_transcripts_are_sentences(data):
    parser = earley_parser(load_grammar("en/an4"))
    for utterance in read_manifest(data / "an4/train.tsv")[::60]:
        assert parser.parse(f"{utterance.text} ")
