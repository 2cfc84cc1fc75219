"""`recognizer parse` and `recognizer next`."""

from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from recognizer.cli.options import AsidesFile, GrammarArgument, Json, Lexicons, Repairs, Start
from recognizer.cli.output import ANSWER_IS_NO, print_json, to_json

if TYPE_CHECKING:
    from recognizer.predictor.parses import Parse

_MOST_LISTED = 12


def parse(
    grammar: GrammarArgument,
    text: Annotated[list[str], typer.Argument(help="A sentence. Pauses may be left out.")],
    lexicon: Lexicons = None,
    start: Start = None,
    repairs: Repairs = True,
    asides: AsidesFile = None,
    json: Json = False,
) -> None:
    """Print a sentence's tree, slots and interpausal phrases, or how far a text gets."""
    from recognizer.grammar import load_grammar
    from recognizer.options import Options
    from recognizer.predictor.parser import TextParser
    from recognizer.predictor.spontaneous import SpontaneousParser
    from recognizer.workbench.outline import outline
    from recognizer.workbench.phrases import interpausal_phrases

    parser = TextParser(load_grammar(grammar, start), lexicon or ())
    result = SpontaneousParser(parser, Options(repairs=repairs, asides=asides)).parse(
        " ".join(text)
    )
    if result.tree is None:
        _reject(result, json)
    phrases = [" ".join(words) for words in interpausal_phrases(parser, result.tree)]
    if json:
        found = {"parse": str(result.tree), "intent": result.intent, "slots": result.slots}
        skipped = [each._asdict() for each in result.skipped]
        meant = {"text": " ".join(result.tree.words()), "skipped": skipped, "reason": None}
        print_json({"accepted": True, **found, "phrases": phrases, **meant})
        return
    print(*outline(result.tree), sep="\n")
    for kind, words in result.skipped:
        print(f"skipped {kind}: {words}")
    if slots := result.slots:
        print(f"slots: {to_json(slots)}")
    if len(phrases) > 1:
        print(f"phrases: {' | '.join(phrases)}")


def predict(
    grammar: GrammarArgument,
    prefix: Annotated[
        list[str] | None, typer.Argument(help="The first words of a sentence, if any.")
    ] = None,
    lexicon: Lexicons = None,
    start: Start = None,
    json: Json = False,
) -> None:
    """List the words and phonemes that may follow the beginning of a sentence."""
    from recognizer.grammar import load_grammar
    from recognizer.grammar.model import GARBAGE
    from recognizer.predictor.parser import TextParser
    from recognizer.predictor.parses import PAUSE_TEXT
    from recognizer.predictor.voicing import lexicon_of
    from recognizer.workbench.next_phonemes import next_phonemes
    from recognizer.workbench.wording import THE_END

    loaded = load_grammar(grammar, start)
    result = TextParser(loaded, lexicon or ()).parse(" ".join(prefix or ()))
    if result.rest:
        _reject(result, json)
    phonemes = next_phonemes(result, loaded, lexicon_of(loaded, lexicon or ()))
    words = [word for word in result.expected if word != PAUSE_TEXT]
    pause, end = PAUSE_TEXT in result.expected, result.may_end
    if json:
        print_json({"words": words, "phonemes": phonemes, "may_pause": pause, "may_end": end})
        return
    width = max(map(len, phonemes), default=0)
    for phoneme, beginning in phonemes.items():
        print(f"{phoneme:{width}}  {', '.join(beginning)}")
    if GARBAGE in words:
        print(GARBAGE)
    if pause:
        print(PAUSE_TEXT)
    if end:
        print(THE_END)


def _reject(result: "Parse", json: bool) -> NoReturn:
    from recognizer.workbench.wording import expectation, stop, stop_to_json

    if json:
        print_json({"accepted": False, **stop_to_json(result)})
    else:
        print(f"rejected: {stop(result)}")
        print(f"reason: {result.reason}")
        if not result.cancelled:
            print(f"expected: {expectation(result, _MOST_LISTED)}")
    raise typer.Exit(ANSWER_IS_NO)
