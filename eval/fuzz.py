"""Fuzz the readers of rule files, word lists and dictionaries: `python -m eval.fuzz [FIRST LAST]`.

Each seed damages one file of one example. What still loads goes through every tool, and decodes a
recording with both searches. A finding is any exception but a RecognizerError, or a hang.
"""

import contextlib
import faulthandler
import itertools
import random
import re
import signal
import sys
import tempfile
import traceback
from collections import Counter
from functools import cache
from pathlib import Path

from recognizer import PAPER, Recognizer, RecognizerError, TextParser, load_grammar
from recognizer.acoustic.folder import load_model
from recognizer.audio import RATE, read_audio
from recognizer.decoding.hearing import Hearing
from recognizer.grammar import Grammar, Word
from recognizer.grammar.generation import random_sentences
from recognizer.grammar.writing import Notation, write_grammar
from recognizer.predictor.language import Language
from recognizer.predictor.spontaneous import SpontaneousParser
from recognizer.report.railroad import railroad_page
from recognizer.workbench.check import Effort, check
from recognizer.workbench.outline import outline
from recognizer.workbench.phrases import interpausal_phrases
from recognizer.workbench.summary import report_lines

MOST_SECONDS = 20
EFFORT = Effort(table_actions=2_000, homophone_steps=200, perplexity_steps=30)
RECORDING = Path(__file__).parents[1] / "samples" / "coffee.flac"

# The files of each example, the main one first.
EXAMPLES = [
    {
        "main.rules": """(:language en) (:include names.txt) (:lexicon words.dict) ; orders
            (<SSS> <--> (:weight 2 (:optional can i) have <a> <pause> (:slot who <names>)))
            (<SSS> <--> (:weight 0.5 (:repeat 1-3 <a>) (:mark B2) <SSS>))
            (<a> <--> (:slot n:number (:or a two "twenty one" ())))
            (:pronounce a EY) (:start <SSS>)""",
        "names.txt": '# names\nAnn\nMary Jo\n"Lee, Jr."\nO’Zorb;;\n',
        "words.dict": 'ann AE1 N\nann(2) AA N\n"mary jo" M EH R IY\njo [Jo] 0.5 JH OW sp # Jo\n',
    },
    {
        "main.gram": """#JSGF V1.0 UTF-8 en; grammar main; import <part.*>; // @lexicon words.csv
            public <s> = /2/ [can i] have <part.n>+ {n:digits} {@B2} | /1/ <t> <NULL>; /* a note */
            <t> = (a <t> latte | "b2b" | <VOID>) {drink=none} <n>* <pause>;""",
        "part.gram": "grammar part; public <n> = one | 2 {^n=2:number} | oh;",
        "words.csv": 'My words\nnote,word,phones\nx,latte,"L AA T EY"\n,oh,OW\n',
    },
    {
        "main.abnf": """#ABNF 1.0 UTF-8;
            language en-US; mode voice; root $s; meta "base" is "./";
            public $s = /2/ can i <0-2 /0.3/> $t {out.x=rules.t} | /1/ $<part.grxml#n> $NULL;
            $t = [have!en "a large"] {size} (latte {!{out="l";}!} | $t $t | $GARBAGE) <1->;""",
        "part.grxml": """<?xml version="1.0"?>
            <grammar xmlns="http://www.w3.org/2001/06/grammar" version="1.0" xml:lang="en" root="n">
            <rule id="n" scope="public"> <one-of> <item weight="2"> one <tag> out=1 </tag> </item>
            <item repeat="0-2" repeat-prob="0.5"> <token> two </token> <ruleref uri="#n"/> </item>
            <item> &amp; "a b" <ruleref special="VOID"/> </item> </one-of> </rule> </grammar>""",
    },
    {
        "main.grammar": "S : NS_B ORDER NS_E\nORDER : ORDER SP DRINK # again\nORDER : DRINK\n",
        "main.voca": "% NS_B\n<s> sil\n% NS_E\n</s> sil\n% SP\n, sp\n% DRINK\ntea T IY\ntea T EY\n",
    },
    {
        "main.rules": """(:language ja) (:lexicon words.dict)
            (<SSS> <--> (<pp> <pause> (:slot n:number (:or 三 300 にじゅう)) desu ka))
            (<pp> <--> ((:or 会議 aNnaisyo コーヒー) は (:mark emphasis!)))""",
        "words.dict": "会議　かいぎ\n三 s a N\n",
    },
]
PIECES = [
    *"\t\n\r\0 ,;|\"'\\/{}[]()<>*+=$#%&:-.0^!@\ufeff\u200b\u2028\u3000\u0301\x1c\x85“”’éß²٣ーっ",
    *("<pause>", "<-->", "()", "../", "%00", "&#0;", "nan", "1e308", "1e-320", "999", "9" * 5000),
    *("x" * 300, "(" * 200, "[" * 200, "main", "sil", "when:date", "when:time", "hour=1e9"),
]
_TOKEN = re.compile(r"<[^\s<>]*>|\w+|\s+|.")


def damage(text: str, rng: random.Random) -> bytes:
    tokens = _TOKEN.findall(text)
    for _ in range(rng.choice([1, 1, 2, 3])):
        at, other = rng.randrange(len(tokens)), rng.randrange(len(tokens))
        # A token of the same kind mostly keeps the syntax, and so reaches the later stages.
        kind = tokens[at][:1] if not tokens[at].isalnum() else None
        alike = [t for t in tokens if (t[:1] == kind if kind else t.isalnum())] or [""]
        copied = "".join(tokens[other : other + rng.choice([1, 5, 20])])
        piece = rng.choice([rng.choice(PIECES), rng.choice(alike), copied, ""])
        tokens[at] = rng.choice([piece, piece, tokens[at] + piece])
    data = "".join(tokens).encode(rng.choice(["utf-8"] * 18 + ["utf-16", "cp932"]), "replace")
    cut = rng.randrange(len(data) + 1)
    return data[:cut] + rng.randbytes(2) if rng.random() < 0.05 else data


def write_example(seed: int, folder: Path) -> Path:
    rng, example = random.Random(seed), EXAMPLES[seed % len(EXAMPLES)]
    victim = rng.choice(list(example))
    for name, text in example.items():
        (folder / name).write_bytes(damage(text, rng) if name == victim else text.encode())
    return folder / next(iter(example))


def exercise(main: Path) -> str:
    """Use a grammar in every way. Return how far it got."""
    try:
        report = check(main, effort=EFFORT)
        "".join(report_lines(report, in_full=True))
        grammar = load_grammar(main)
        _use_as_text(grammar, main.parent)
        _decode(grammar)
    except RecognizerError as error:
        assert str(error)
        return "refused"
    return "decoded"


def _use_as_text(grammar: Grammar, folder: Path) -> None:
    parser = TextParser(grammar)
    for sentence in itertools.islice(random_sentences(grammar, 0), 3):
        words = [symbol.text for symbol in sentence if isinstance(symbol, Word)]
        parse = parser.parse(" ".join(words[:20]))
        SpontaneousParser(parser).parse(" ".join(["um", *words[:2], "no", *words[:20]]))
        if parse.tree:
            repr((parse.slots, list(outline(parse.tree)), interpausal_phrases(parser, parse.tree)))
    Language(grammar).count()
    railroad_page(grammar, "fuzz")
    for notation in Notation:
        with contextlib.suppress(RecognizerError):
            write_grammar(grammar, notation, folder / "converted")


def _decode(grammar: Grammar) -> None:
    name = "ja-gmm" if grammar.language == "ja" else "en-gmm"
    recognizer = Recognizer(grammar, _model(name))
    for options in (recognizer.options, PAPER):
        recognizer.decode(_hearing(name), options=options).to_json()


_model = cache(load_model)


@cache
def _hearing(model: str) -> Hearing:
    return Hearing.of(read_audio(RECORDING)[:RATE], _model(model))


def _hang(*_: object) -> None:
    raise AssertionError(f"no answer in {MOST_SECONDS} s of CPU time")


def main(first: int = 0, last: int = 5_000) -> int:
    faulthandler.enable()
    signal.signal(signal.SIGPROF, _hang)
    outcomes: Counter[str] = Counter()
    for seed in range(first, last):
        signal.setitimer(signal.ITIMER_PROF, MOST_SECONDS)
        with tempfile.TemporaryDirectory() as folder:
            try:
                outcomes[exercise(write_example(seed, Path(folder)))] += 1
            except Exception:
                outcomes["findings"] += 1
                print(f"seed {seed}: {traceback.format_exc(limit=-3)}", flush=True)
    signal.setitimer(signal.ITIMER_PROF, 0)
    print(*(f"{outcomes[name]:,} {name}" for name in ("decoded", "refused", "findings")), sep=", ")
    return int(outcomes["findings"] > 0)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
