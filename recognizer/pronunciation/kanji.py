"""Guesses at Japanese words and whole phrases in any script, by Open JTalk (the extra `ja`).

A word is read in each of its contexts. Each morpheme also takes the readings that Open JTalk's
analyser finds nearly as likely there.
"""

import contextlib
import re
import sys
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from itertools import pairwise
from types import ModuleType
from typing import Any

from recognizer.pronunciation import japanese
from recognizer.pronunciation.phonemes import Variants, concatenate, distinct, in_turn
from recognizer.runtime.shipped import lexicon_table
from recognizer.runtime.text import bare, is_silent, words_of

Context = tuple[str, str]  # the text before a word, and after it
Contexts = Mapping[str, Sequence[Context]]
ALONE = (("", ""),)
KANJI = re.compile("[一-鿿]")

_UNSPOKEN = {"、", "？", "！"}  # what Open JTalk gives for punctuation, and for what it can't read
_UNHEARD = str.maketrans("", "", "’:")  # its marks of devoicing, and of a compound's parts
_NOUN, _PROPER, _NUMERAL, _PREFIX, _SUFFIX = "名詞", "固有名詞", "数", "接頭詞", "接尾"
_COUNTING = _NUMERAL, "助数詞"
_MORA = re.compile(".[ァィゥェォャュョ]?")
_LETTER = re.compile(".[\u3099\u309aﾞﾟ]?")  # with any mark of voicing
_MID_WORD = re.compile("[ーぁぃぅぇぉゃゅょァィゥェォャュョ々ゝゞ]|っ$|(?<=[!-~])[!-~]")
_LONGEST_TEXT, _LONGEST_ENTRY = 1_000, 30  # characters that Open JTalk takes at once; morphemes
_ANALYSES = 12
# The most that a usual reading costs over the best analysis. 開け as ヒラケ costs 2,688, and as
# ハダケ 3,592. A lone kanji has many short readings, which other speech would pass for.
_USUAL_COST, _LONE_COST = 3_200, 1_200


def guess(word: str, contexts: Sequence[Context] = ()) -> Variants:
    """Return a word's variants, or none without the extra or if any of it can't be read."""
    text = japanese.with_signs_read(word)
    if not _is_readable(text):
        return ()
    if not KANJI.search(text):
        return japanese.read(reading(word))
    each = [_variants(text, *map(japanese.with_signs_read, place)) for place in contexts or ALONE]
    # A grammar may allow more contexts than these, so the word's own reading stays.
    each += [japanese.read(reading(word))] if contexts and ALONE[0] not in contexts else []
    return in_turn(each)


def reading(word: str) -> str:
    """Return a word in katakana, with spaces between morphemes, or "" if it can't be read."""
    text = japanese.with_signs_read(word)
    readings = list(map(_said, _morphemes(text))) if _is_readable(text) else []
    return "" if None in readings else " ".join(filter(None, readings)).replace(" ー", "ー")


def divide(text: str, is_listed: Callable[[str], bool]) -> list[str]:
    """Return a text's words, of which the longest run of morphemes that `is_listed` is one."""
    letters = _LETTER.findall(text)
    joints = dict(_joints("".join(unicodedata.normalize("NFKC", each)[0] for each in letters)))
    places, cuts, listed_end = [*joints, len(letters)], [0], 0
    for number, (at, is_gap) in enumerate(joints.items(), 1):
        # An entry for 中 is not meant for the suffix of 世界中.
        ends = (end for end in places[number : number + _LONGEST_ENTRY] if is_gap or end > at + 1)
        listed = [end for end in ends if is_listed(bare("".join(letters[at:end])))]
        if at == listed_end or (at > listed_end and (is_gap or listed)):
            cuts.append(at)
            listed_end = max(listed, default=listed_end)
    return words_of(" ".join("".join(letters[a:b]) for a, b in pairwise([*cuts, len(letters)])))


def _joints(text: str) -> Iterator[tuple[int, bool]]:
    """Yield where each morpheme starts, and whether a word does. An affix belongs to its stem.

    A numeral and its counter change each other's sounds, so they count as one morpheme.
    """
    jtalk, before = open_jtalk(), list[str]()
    if not (jtalk and text.isprintable()):
        return
    for first in range(0, len(text), _LONGEST_TEXT):
        for morpheme in jtalk.run_mecab_detailed(text[first : first + _LONGEST_TEXT])[1]:
            at, (spelling, *kinds) = first + morpheme["char_span"][0], morpheme["features"][:3]
            is_counted = _NUMERAL in before and kinds[1] in (_NUMERAL, _SUFFIX)
            is_sound = is_silent(spelling) or spelling == "う" or _MID_WORD.match(text, at)
            if not (at and (is_counted or is_sound)):
                yield at, _PREFIX not in before and kinds != [_NOUN, _SUFFIX]
            before = kinds


def _is_readable(text: str) -> bool:
    return text.isprintable() and any(map(str.isalnum, text))


def _morphemes(text: str) -> list[dict[str, Any]]:
    jtalk = open_jtalk()
    return jtalk.run_frontend(text) if jtalk and text and text.isprintable() else []


def _said(morpheme: dict[str, Any]) -> str | None:
    """Return a morpheme's reading, which is empty for punctuation, or None if it has none."""
    if morpheme["pron"] not in _UNSPOKEN:
        return morpheme["pron"].translate(_UNHEARD)
    return "" if japanese.is_punctuation(morpheme["string"]) else None


def _variants(word: str, before: str, after: str) -> Variants:
    """Read a word between two texts. A morpheme may reach across its ends."""
    morphemes = _morphemes(before + word + after)
    texts = [each["string"] for each in morphemes]
    if (line := "".join(texts)) != before + word + after:  # Numbers and letters are respelled.
        before, after = ("".join(m["string"] for m in _morphemes(t)) for t in (before, after))
        if not (line.startswith(before) and line.endswith(after)):
            return ()
    parts: list[list[str]] = []
    start = 0
    for at, text in enumerate(texts):
        first, last, start = len(before) - start, len(line) - len(after) - start, start + len(text)
        if first >= len(text) or last <= 0 or (said := _said(morphemes[at])) == "":
            continue
        if said is None:
            return ()
        context = "".join(texts[max(at - 2, 0) : at]), "".join(texts[at + 1 : at + 3])
        readings = dict.fromkeys([said, *_usual(text, *context)])
        own = [each[_cut(text, each, first) : _cut(text, each, last)] for each in readings]
        if said.startswith("ー") and parts:  # the う of 行こう
            own = [each + own[0] for each in parts.pop()]
        parts.append(own)
    return concatenate(distinct(v for each in own for v in japanese.read(each)) for own in parts)


def _usual(text: str, before: str, after: str) -> Iterator[str]:
    """Yield a morpheme's readings that are nearly the likeliest here, but for names and scraps."""
    if not KANJI.search(text):
        return
    if text != "四" or not KANJI.match(after):  # 四時 as シジ would be taken for 七時.
        yield from lexicon_table("ja")["usual-readings"].get(text, ())
    found = list(_analysed(text, before, after))
    if found and found[0][1] in _COUNTING:  # The analyser doesn't know their sound changes.
        return
    most, readings = _USUAL_COST if text[1:] else _LONE_COST, {each[2] for each in found}
    for cost, kind, said in found:
        is_name = kind == _PROPER != found[0][1]
        plain = unicodedata.normalize("NFD", said[:1])[:1] + said[1:]
        is_voiced = not before and plain != said and plain in readings  # as only in a compound
        if cost <= most and not (is_name or is_voiced) and len(_MORA.findall(said)) > 1:
            yield said


def _analysed(text: str, before: str = "", after: str = "") -> Iterator[tuple[int, str, str]]:
    """Yield the extra cost, kind and reading of each analysis in which a text is one morpheme."""
    jtalk, span = open_jtalk(), (len(before), len(before + text))
    paths = jtalk.run_mecab_nbest_features(before + text + after, _ANALYSES) if jtalk else []
    for path in paths:
        for morpheme in path["morphs"]:
            if morpheme["char_span"] == span and not morpheme["is_unknown"]:
                kind, finer, *_, said = morpheme["features"][2:10]
                kind = finer if finer in _COUNTING else kind
                yield path["path_cost"] - paths[0]["path_cost"], kind, said.translate(_UNHEARD)


def _cut(text: str, said: str, at: int) -> int:
    """Return where a morpheme's reading divides, if its text divides at a character."""
    if not 0 < at < len(text):
        return 0 if at <= 0 else len(said)
    heads, tails = (
        {reading(part).replace(" ", ""), *(each[2] for each in _analysed(part))}
        for part in (text[:at], text[at:])
    )
    cuts = [mora.end() for mora in _MORA.finditer(said)][:-1]
    even = len(said) * at / len(text)  # for 一日 as ツイタチ, which neither part explains

    def fit(cut: int) -> tuple[bool, bool, bool, float]:
        return said[cut:] in tails, said[:cut] in heads, said[cut] != "ー", -abs(cut - even)

    return max(reversed(cuts), key=fit, default=0)


@cache
def open_jtalk() -> ModuleType | None:
    """Return the module pyopenjtalk, if it is installed."""
    try:
        # It prints advice as it loads, and standard output is for results.
        with contextlib.redirect_stdout(sys.stderr):
            import pyopenjtalk
    except ImportError:
        return None
    return pyopenjtalk
