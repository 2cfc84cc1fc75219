"""Phonemes of other programs' dictionaries, and what stands in for each where a model lacks it."""

from recognizer.pronunciation.phonemes import Phonemes, Variants, concatenate, variants

_STAND_INS = {
    # The fuller ARPAbet of TIMIT and VoxForge, and Microsoft's h.
    "AX": variants("AH"),
    "AX-H": variants("AH"),
    "AXR": variants("ER"),
    "IX": variants("IH"),
    "UX": variants("UW"),
    "DX": variants("T", "D"),
    "NX": variants("N"),
    "EL": variants("AH L"),
    "EM": variants("AH M"),
    "EN": variants("AH N"),
    "ENG": variants("IH NG"),
    "H": variants("HH"),
    "HV": variants("HH"),
    "WH": variants("W"),
    "Q": variants("T", ""),
    # Open JTalk's geminate, devoiced vowels and loan consonants.
    "cl": variants("q"),
    **{vowel.upper(): variants(vowel) for vowel in "aiueo"},
    "v": variants("b"),
    "ty": variants("ch"),
    "zy": variants("j"),
    # The search supplies pauses by itself.
    **dict.fromkeys(("sp", "sil", "pau", "SP", "SIL"), variants("")),
}


def within(phonemes: Phonemes, known: frozenset[str]) -> Variants:
    """Return a pronunciation in the `known` phonemes, or none if one of its own has no stand-in."""
    if known.issuperset(phonemes):
        return (phonemes,)
    parts = (((each,),) if each in known else _STAND_INS.get(each, ()) for each in phonemes)
    return tuple(filter(known.issuperset, concatenate(parts)))
