"""`recognizer generate`."""

import itertools
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from recognizer.cli.options import GrammarArgument, Lexicons, Start
from recognizer.errors import GrammarError

if TYPE_CHECKING:
    from recognizer.grammar import Grammar

_DEFAULT_NUMBER = 10


def generate(
    grammar: GrammarArgument,
    number: Annotated[
        int | None,
        typer.Option("--number", "-n", min=0, help="How many sentences.", show_default="10"),
    ] = None,
    seed: Annotated[int, typer.Option(help="The same seed gives the same sentences.")] = 0,
    every: Annotated[bool, typer.Option("--all", help="Print every sentence, once.")] = False,
    count: Annotated[bool, typer.Option("--count", help="Print how many there are.")] = False,
    pauses: Annotated[bool, typer.Option("--pauses", help="Write <pause> where it is.")] = False,
    boundaries: Annotated[
        bool, typer.Option("--boundaries", help="Different sentences, with [B1], [B2] and [B3].")
    ] = False,
    romaji: Annotated[bool, typer.Option("--romaji", help="Spell as the paper does.")] = False,
    lexicon: Lexicons = None,
    start: Start = None,
) -> None:
    """Print random sentences that follow the weights, or all sentences, or their number."""
    from recognizer.grammar import load_grammar

    if every + count + pauses + boundaries > 1:
        raise typer.BadParameter("give only one of --all, --count, --pauses and --boundaries")
    loaded = load_grammar(grammar, start)
    if count:
        print(_count(loaded))
        return
    spellings = _romaji(loaded, lexicon or ()) if romaji else {}
    if boundaries:
        sentences = _labelled(loaded, seed)
    else:
        sentences = _every(loaded) if every else _random(loaded, seed, pauses)
    limit = _DEFAULT_NUMBER if number is None and not every else number
    for words in itertools.islice(sentences, limit):
        print(*(spellings.get(word, word) for word in words))


def _count(grammar: "Grammar") -> str:
    from decimal import Decimal

    from recognizer.predictor.language import Language

    count = Language(grammar).count()
    return "infinite" if count is None else str(Decimal(count))  # an int prints 4,300 digits


def _every(grammar: "Grammar") -> Iterable[Sequence[str]]:
    from recognizer.predictor.language import Language

    return Language(grammar).sentences()


def _random(grammar: "Grammar", seed: int, pauses: bool) -> Iterable[Sequence[str]]:
    from recognizer.grammar import Word
    from recognizer.grammar.generation import random_sentences
    from recognizer.predictor.parses import PAUSE_TEXT

    for sentence in random_sentences(grammar, seed):
        texts = [symbol.text if isinstance(symbol, Word) else PAUSE_TEXT for symbol in sentence]
        yield [text for text in texts if pauses or text != PAUSE_TEXT]


def _labelled(grammar: "Grammar", seed: int) -> Iterable[Sequence[str]]:
    from recognizer.grammar.marks import NO_BOUNDARY
    from recognizer.workbench.labelling import labelled_sentences

    for sentence in labelled_sentences(grammar, seed):
        tokens = []
        for word, boundary in sentence[:-1]:
            tokens += [word] if boundary == NO_BOUNDARY else [word, f"[{boundary}]"]
        yield [*tokens, sentence[-1].word]
    typer.echo("The grammar has no more sentences.", err=True)


def _romaji(grammar: "Grammar", lexicons: Sequence[Path]) -> dict[str, str]:
    from recognizer.predictor.voicing import language_of_grammar, pronunciations_of
    from recognizer.pronunciation import to_romaji

    if language_of_grammar(grammar) != "ja":
        raise GrammarError(f"{grammar.files[0]}: --romaji needs a Japanese grammar")
    words = pronunciations_of(grammar, lexicons)
    return {word: to_romaji(sounds[0]) for word, sounds in words.items() if sounds}
