"""Commands on a grammar's sentences: `parse`, `next` and `generate`."""

import itertools
from collections.abc import Iterable, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Annotated, NoReturn

from typer import Argument, BadParameter, Exit, Option

from recognizer.cli import options as shared
from recognizer.cli.output import ANSWER_IS_NO, print_json, report, to_json
from recognizer.disfluency.typed import SpontaneousParser
from recognizer.errors import GrammarError
from recognizer.grammar import Grammar, Word, load_grammar
from recognizer.grammar.generation import labelled_sentences, random_sentences
from recognizer.grammar.model import WILDCARDS
from recognizer.grammar.orthography import spaced
from recognizer.grammar.tree import NO_BOUNDARY
from recognizer.options import Options
from recognizer.predictor.language import Language
from recognizer.pronunciation import to_romaji
from recognizer.pronunciation.vocabulary import language_of_grammar, lexicon_of, pronunciations_of
from recognizer.text.parser import Parse, TextParser
from recognizer.text.tokeniser import PAUSE_TEXT

_MOST_LISTED = 12
_DEFAULT_NUMBER = 10


def parse(
    grammar: shared.GrammarArgument,
    text: Annotated[list[str], Argument(help="A sentence. Pauses may be left out.")],
    lexicon: shared.Lexicons = None,
    start: shared.Start = None,
    repairs: shared.Repairs = True,
    asides: shared.AsidesFile = None,
    json: shared.Json = False,
) -> None:
    """Print a sentence's tree, slots and interpausal phrases, or how far a text gets."""
    from recognizer.workbench import parsing

    parser = TextParser(load_grammar(grammar, start), lexicon or ())
    options = Options(repairs=repairs, asides=asides)
    result = SpontaneousParser(parser, options).parse(" ".join(text))
    if result.tree is None:
        _reject(result, json)
    phrases = [spaced(words) for words in parsing.interpausal_phrases(parser, result.tree)]
    if json:
        found = {"parse": str(result.tree), "intent": result.intent, "slots": result.slots}
        skipped = [each._asdict() for each in result.skipped]
        meant = {"text": spaced(result.tree.words()), "skipped": skipped, "reason": None}
        print_json({"accepted": True, **found, "phrases": phrases, **meant})
        return
    print(*parsing.outline(result.tree), sep="\n")
    for kind, words in result.skipped:
        print(f"skipped {kind}: {words}")
    if slots := result.slots:
        print(f"slots: {to_json(slots)}")
    if len(phrases) > 1:
        print(f"phrases: {' | '.join(phrases)}")


def predict(
    grammar: shared.GrammarArgument,
    prefix: Annotated[
        list[str] | None, Argument(help="The first words of a sentence, if any.")
    ] = None,
    lexicon: shared.Lexicons = None,
    start: shared.Start = None,
    json: shared.Json = False,
) -> None:
    """List the words and phonemes that may follow the beginning of a sentence."""
    from recognizer.workbench import parsing

    loaded = load_grammar(grammar, start)
    result = TextParser(loaded, lexicon or ()).parse(" ".join(prefix or ()))
    if result.rest:
        _reject(result, json)
    phonemes = parsing.next_phonemes(result, loaded, lexicon_of(loaded, lexicon or ()))
    words = [word for word in result.expected if word != PAUSE_TEXT]
    pause, end = PAUSE_TEXT in result.expected, result.may_end
    if json:
        print_json({"words": words, "phonemes": phonemes, "may_pause": pause, "may_end": end})
        return
    width = max(map(len, phonemes), default=0)
    for phoneme, beginning in phonemes.items():
        print(f"{phoneme:{width}}  {', '.join(beginning)}")
    unspoken = [each for each in (*WILDCARDS, PAUSE_TEXT) if each in result.expected]
    for line in unspoken + [parsing.THE_END] * end:
        print(line)


def _reject(result: Parse, json: bool) -> NoReturn:
    from recognizer.workbench import parsing

    if json:
        print_json({"accepted": False, **parsing.stop_to_json(result)})
    else:
        print(f"rejected: {parsing.stop(result)}")
        print(f"reason: {result.reason}")
        if not result.cancelled:
            print(f"expected: {parsing.expectation(result, _MOST_LISTED)}")
    raise Exit(ANSWER_IS_NO)


def generate(
    grammar: shared.GrammarArgument,
    number: Annotated[
        int | None, Option("--number", "-n", min=0, help="How many sentences.", show_default="10")
    ] = None,
    seed: Annotated[int, Option(help="The same seed gives the same sentences.")] = 0,
    every: Annotated[bool, Option("--all", help="Print every sentence, once.")] = False,
    count: Annotated[bool, Option("--count", help="Print how many there are.")] = False,
    pauses: Annotated[bool, Option("--pauses", help="Write <pause> where it is.")] = False,
    boundaries: Annotated[
        bool, Option("--boundaries", help="Different sentences, with [B1], [B2] and [B3].")
    ] = False,
    romaji: Annotated[bool, Option("--romaji", help="Spell as the paper does.")] = False,
    lexicon: shared.Lexicons = None,
    start: shared.Start = None,
) -> None:
    """Print random sentences that follow the weights, or all sentences, or their number."""
    if every + count + pauses + boundaries > 1:
        raise BadParameter("give only one of --all, --count, --pauses and --boundaries")
    loaded = load_grammar(grammar, start)
    if count:
        total = Language(loaded).count()
        print("infinite" if total is None else Decimal(total))  # an int prints 4,300 digits
        return
    spellings = _romaji(loaded, lexicon or ()) if romaji else {}
    if boundaries:
        sentences = _labelled(loaded, seed)
    else:
        sentences = Language(loaded).sentences() if every else _random(loaded, seed, pauses)
    limit = _DEFAULT_NUMBER if number is None and not every else number
    for words in itertools.islice(sentences, limit):
        print(spaced(spellings.get(word, word) for word in words))


def _random(grammar: Grammar, seed: int, pauses: bool) -> Iterable[Sequence[str]]:
    for sentence in random_sentences(grammar, seed):
        texts = [symbol.text if isinstance(symbol, Word) else PAUSE_TEXT for symbol in sentence]
        yield [text for text in texts if pauses or text != PAUSE_TEXT]


def _labelled(grammar: Grammar, seed: int) -> Iterable[Sequence[str]]:
    for sentence in labelled_sentences(grammar, seed):
        tokens = []
        for word, boundary in sentence[:-1]:
            tokens += [word] if boundary == NO_BOUNDARY else [word, f"[{boundary}]"]
        yield [*tokens, sentence[-1].word]
    report("The grammar has no more sentences, or its weights make them very unlikely.")


def _romaji(grammar: Grammar, lexicons: Sequence[Path]) -> dict[str, str]:
    if language_of_grammar(grammar) != "ja":
        raise GrammarError(f"{grammar.files[0]}: --romaji needs a Japanese grammar")
    words = pronunciations_of(grammar, lexicons)
    return {word: to_romaji(sounds[0]) for word, sounds in words.items() if sounds}
