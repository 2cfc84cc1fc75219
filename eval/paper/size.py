"""The paper's Table 4: the size and the perplexity of a rule set, and what it covers."""

from collections.abc import Sequence

from eval.paper.script import Sentence, read_sentences
from recognizer.grammar import Grammar, trim
from recognizer.pronunciation.vocabulary import pronunciations_of
from recognizer.text.parser import TextParser
from recognizer.workbench.perplexity import PerplexityMeter


def size_column(grammar: Grammar) -> dict[str, str]:
    """Return a rule set's figures. Each alternative counts as a rule, as in the paper."""
    rules = trim(grammar).rules.values()
    pronunciations = pronunciations_of(grammar)
    meter = PerplexityMeter(grammar, pronunciations)
    words = pronunciations.values()
    test, spontaneous = read_sentences("test"), read_sentences("spontaneous")
    parses = map(TextParser(grammar).parse, (sentence.text for sentence in test))
    tested = meter.of_sentences([parse.sentence for parse in parses if parse.accepted])
    return {
        "Rules": str(sum(1 for rule in rules for _ in rule.spelled_out())),
        "Words": str(len(words)),
        "Different sounds": str(len({variants[0] for variants in words})),
        "Perplexity, test sentences": f"{tested.value:.2f}",
        "Perplexity, random sentences": f"{meter.of_grammar().value:.2f}",
        f"Covered, of {len(test)} test sentences": str(len(covered(grammar, test))),
        f"Covered, of {len(spontaneous)} spontaneous": str(len(covered(grammar, spontaneous))),
    }


def covered(grammar: Grammar, sentences: Sequence[Sentence]) -> list[Sentence]:
    """Return the sentences that parse as they are written: a parse that sounds alike won't do."""
    parser = TextParser(grammar)
    return [
        sentence
        for sentence in sentences
        if (tree := parser.parse(sentence.text).tree)
        and "".join(tree.words()) == sentence.text.replace(" ", "")
    ]
