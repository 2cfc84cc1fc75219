"""Rule files in every notation, with their scripts, word lists and dictionaries.

What still loads goes through every tool, and decodes a recording with both searches.
"""

import contextlib
import itertools
import random
from pathlib import Path

from recognizer import PAPER, Recognizer, RecognizerError, TextParser, learn, load_grammar
from recognizer.disfluency.typed import SpontaneousParser
from recognizer.grammar import Grammar, Word
from recognizer.grammar.generation import random_sentences
from recognizer.grammar.printers import PRINTERS
from recognizer.grammar.writing import write_grammar
from recognizer.predictor.language import Language
from recognizer.report.diagrams import railroad_page
from recognizer.workbench.check import Effort, check, report_lines
from recognizer.workbench.parsing import interpausal_phrases, outline
from tests.fuzz.damage import write_damaged
from tests.fuzz.samples import BIGRAMS, check_result, hearing, model

EFFORT = Effort(table_actions=2_000, homophone_steps=200, perplexity_steps=30)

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
    {
        "main.gram": """import <drinks.*>; import <sizes.*>;
            public <s> = can i ([<sizes> {size}] <drinks> {drink}) {cups[]:object} [(1..9)];""",
        "drinks.csv": 'Menu\nid,said,value\n1,latte,d-7\n2,"tea, hot",12\n\n3,flat white,\n',
        "sizes.tsv": "large\t16\na small\t8.5\n# none\nmedium\ttrue\n",
    },
    {
        "main.abnf": """#ABNF 1.0 UTF-8;
            language en-US; root $s; tag-format <semantics/1.0>;
            {!{ var price = {latte: 3.5}; function twice(n) { return 2 * n; } }!};
            $s = can i {!{ out = {cups: []}; }!} ($d {out.cups.push(rules.d);}) <1-2>
                {out.said = meta.current().text; out.sum = twice(price[rules.latest()] || 1);};
            $d = have {out = "latte";} | a {!{ for (var i = 0; i < 3; i++) out = [i, out]; }!};""",
    },
    {"main.arpa": BIGRAMS},
]


def attempt(seed: int, folder: Path) -> None:
    example = EXAMPLES[seed % len(EXAMPLES)]
    write_damaged(example, folder, random.Random(seed))
    main = folder / next(iter(example))
    "".join(report_lines(check(main, effort=EFFORT), in_full=True))
    grammar = load_grammar(main)
    _use_as_text(grammar, folder)
    _decode(grammar)


def _use_as_text(grammar: Grammar, folder: Path) -> None:
    parser = TextParser(grammar)
    for sentence in itertools.islice(random_sentences(grammar, 0), 3):
        words = [symbol.text for symbol in sentence if isinstance(symbol, Word)]
        parse = parser.parse(" ".join(words[:20]))
        SpontaneousParser(parser).parse(" ".join(["um", *words[:2], "no", *words[:20]]))
        if parse.tree:
            repr((parse.slots, list(outline(parse.tree)), interpausal_phrases(parser, parse.tree)))
            learn(grammar, [" ".join(words[:20]) or "um"])
    Language(grammar).count()
    railroad_page(grammar, "fuzz")
    for notation in PRINTERS:
        with contextlib.suppress(RecognizerError):
            write_grammar(grammar, notation, folder / "converted")


def _decode(grammar: Grammar) -> None:
    name = "ja-gmm" if grammar.language == "ja" else "en-gmm"
    recognizer = Recognizer(grammar, model(name))
    for options in (recognizer.options, PAPER):
        check_result(recognizer.decode(hearing(name), options=options))
