"""A reference's text as a sentence of the grammar: as it stands, or as it was meant."""

from collections.abc import Iterator, Sequence

from recognizer.api import Recognizer
from recognizer.evaluation.alternations import closest_reading
from recognizer.evaluation.normalising import is_divided, spoken, without_marks
from recognizer.grammar.orthography import join_words


def as_in_grammar(reference: str, texts: Sequence[str], recognizer: Recognizer) -> str | None:
    """Return the reference in a fluent form that the grammar accepts, as it does the `texts`."""
    for reading in _readings(reference, texts):
        words = spoken(reading)
        listed = (text for text in texts if spoken(text) == words)
        forms = reading, " ".join(words)
        parsed = (form for form in forms if recognizer.text_parser.parse(form).accepted)
        if sentence := next(listed, None) or next(parsed, None):
            return sentence
    return None


def as_meant(reference: str, texts: Sequence[str], recognizer: Recognizer) -> str | None:
    """Return what is left of a verbatim reference without its fillers, asides and repairs.

    That is nothing, if it is cancelled. None means that the reference stays as it is.
    """
    if as_in_grammar(reference, texts, recognizer) is not None:
        return None
    for reading in _readings(reference, texts):
        parse = recognizer.parse(without_marks(reading.replace("<pause>", ",")))
        if parse.cancelled:
            return ""
        if parse.tree:
            return (" ".join if is_divided(reading) else join_words)(parse.tree.words())
    return None


def _readings(reference: str, texts: Sequence[str]) -> Iterator[str]:
    """Yield the reference with the alternations that suit each text, unless it has no words."""
    readings = dict.fromkeys(closest_reading(reference, text) for text in (*texts, ""))
    return filter(spoken, readings)
