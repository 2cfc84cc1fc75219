import itertools
import json
import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from recognizer import RecognizerError, TextParser, learn, load_grammar
from recognizer.grammar import Reference, Word
from recognizer.grammar.generation import random_sentences
from recognizer.predictor.productions import Productions
from recognizer.workbench.learning import forest
from recognizer.workbench.learning.estimation import Estimator
from recognizer.workbench.learning.forest import START, Corpus, ForestParser
from tests.decoding.test_language_model import BY_HAND
from tests.references import grammar_of, random_grammar, sentences

TEXTS = [words for length in range(4) for words in itertools.product("abc", repeat=length)]
DRINKS = "(<s> <--> ((:optional please) a (:slot drink (:or latte mocha tea))))"


def derivations(alternatives, weights, floor):
    """Yield the words, probability and uses of each leftmost derivation of up to three words."""
    pending = [((), (Reference(START),), 1.0, ())]
    while pending:
        words, rest, chance, used = pending.pop()
        if len(words) + sum(isinstance(symbol, Word) for symbol in rest) > 3 or chance < floor:
            continue
        if not rest:
            yield words, chance, used
        elif isinstance(rest[0], Reference):
            pending += [
                (words, each.symbols + rest[1:], chance * math.exp(weights[n]), (*used, n))
                for n, (name, each) in enumerate(alternatives)
                if name == rest[0].name
            ]
        else:
            said = (rest[0].text,) if isinstance(rest[0], Word) else ()
            pending.append((words + said, rest[1:], chance, used))


def parsed(grammar):
    parser = ForestParser(grammar)
    forests = {words: found for words in TEXTS if (found := parser.parse(words))}
    return parser.alternatives, forests


@pytest.mark.parametrize("seed", range(60))
def test_counts_are_those_of_enumerating_every_derivation(seed):
    grammar = random_grammar(seed, pauses=seed % 2)
    alternatives, forests = parsed(grammar)
    assert forests.keys() == sentences(grammar.without_pauses(), 3).keys()
    if not forests:
        return
    # A cycle has endless derivations. Low weights on rules without words make the long ones vanish.
    wordless = [not any(isinstance(s, Word) for s in each.symbols) for _, each in alternatives]
    weights = np.log(np.random.default_rng(seed).uniform(0.7, 1, len(wordless)))
    weights -= 3 * np.array(wordless)
    corpus = Corpus(list(forests.values()))
    totals = np.exp(corpus.log_probabilities(weights))
    clear = totals > 1e-5  # of the floor under the enumeration
    sums, uses = Counter(), {words: np.zeros(len(weights)) for words in forests}
    for words, chance, used in derivations(alternatives, weights, 1e-11):
        sums[words] += chance
        uses[words] += chance * np.bincount(used, minlength=len(weights))
    assert [sums[words] for words in forests] == pytest.approx(totals, rel=1e-3, abs=1e-8)
    times = clear * np.arange(1, len(forests) + 1)
    expected = sum(n * uses[w] / sums[w] for n, w in zip(times, forests, strict=True) if n)
    assert corpus.expected_counts(weights, times)[0] == pytest.approx(expected, rel=1e-2, abs=1e-2)


@pytest.mark.parametrize("seed", range(30))
def test_counts_are_the_likelihoods_gradient_however_heavy_the_cycles(seed):
    grammar = random_grammar(seed)
    alternatives, forests = parsed(grammar)
    if not forests:
        assert not sentences(grammar, 3)
        return
    corpus, times = Corpus(list(forests.values())), np.ones(len(forests))
    weights = Estimator(grammar, alternatives).written
    step = 1e-5 * np.random.default_rng(seed).uniform(size=len(weights))
    counts, likelihood = corpus.expected_counts(weights, times)
    lower = corpus.log_probabilities(weights - step).sum()
    assert likelihood - lower == pytest.approx(counts @ step, rel=1e-2)


def test_endless_empty_derivations_add_up():
    grammar = grammar_of(S="S S | a | ")
    alternatives, forests = parsed(grammar)
    corpus = Corpus([forests[()], forests["a",]])
    empty = (3 - math.sqrt(5)) / 2  # the least root of e = (e e + 1) / 3
    found = corpus.log_probabilities(Estimator(grammar, alternatives).written)
    assert np.exp(found) == pytest.approx([empty, 1 / (3 - 2 * empty)])


def test_a_long_sentence_does_not_underflow():
    learned = learn(grammar_of(S="S W | W", W="a | b"), ["a " * 900], held_out=["a " * 800])
    assert learned.held_out.before == pytest.approx(4, rel=0.01) and learned.held_out.after < 1.02


def chances(rule):
    return [each.weight / sum(a.weight for a in rule.alternatives) for each in rule.alternatives]


def test_the_weights_behind_an_ambiguous_sample_are_found():
    plain = grammar_of(S="S S | W", W="a | b | c")
    planted = {"S": [0.3, 0.7], "W": [0.6, 0.3, 0.1]}
    rules = {
        name: replace(
            rule,
            alternatives=tuple(
                replace(a, weight=w) for a, w in zip(rule.alternatives, planted[name], strict=True)
            ),
        )
        for name, rule in plain.rules.items()
    }
    drawn = itertools.islice(random_sentences(replace(plain, rules=rules), 0), 1500)
    learned = learn(plain, [" ".join(word.text for word in each) for each in drawn])
    for name, expected in planted.items():
        assert chances(learned.grammar.rules[name]) == pytest.approx(expected, abs=0.03)
    assert learned.held_out.sentences == 150 and learned.held_out.after < learned.held_out.before


def test_weights_and_perplexity_are_as_worked_out_by_hand():
    grammar = grammar_of(S="a | b | c | d U", U="x | y")
    learned = learn(grammar, ["a", "a", "A!", "b", "e"], held_out=["a", "c"])
    # Two alternatives were seen, so two more uses are shared out as the old weights were.
    expected = [3.5 / 6, 1.5 / 6, 0.5 / 6, 0.5 / 6]
    assert chances(learned.grammar.rules["S"]) == pytest.approx(expected, abs=1e-3)
    assert learned.grammar.rules["U"] == grammar.rules["U"]
    assert learned.held_out.before == pytest.approx((1 / 16) ** -0.25)
    assert learned.held_out.after == pytest.approx((expected[0] * expected[2]) ** -0.25)
    assert (learned.sentences, [miss.line for miss in learned.misses]) == (4, [5])


@pytest.mark.parametrize("seed", range(20))
def test_the_saved_grammar_has_the_same_language_and_the_learned_weights(seed, tmp_path):
    grammar = random_grammar(seed, pauses=seed % 2)
    said = [" ".join(words) for words in sentences(grammar.without_pauses(), 3) if words]
    if not said:
        with pytest.raises(RecognizerError, match=r"no text is a sentence|matches nothing"):
            learn(grammar, ["a"])
        return
    learned = learn(grammar, said[:2] * 50)
    learned.save(path := tmp_path / ("new.gram" if seed % 3 else "new.rules"))
    saved = sentences(load_grammar(path), 4)
    assert saved.keys() == sentences(grammar, 4).keys()
    assert saved == pytest.approx(sentences(learned.grammar, 4))


NOTATIONS = {
    "g.rules": """(:include lamps.csv)
        (<s> <--> (<GARBAGE> dim (:slot lamp <lamps>) (:optional <pause>) (:slot level (1..120))
                   (:repeat 0- (:slot more[] (:or now "right away")))))""",
    "g.gram": """#JSGF V1.0; grammar g;
        public <on> = [please] (start | begin) {act=on} (<n>+) {code:digits};
        public <off> = stop <NULL> {@B2} <n>*; <n> = /3/ one | /1/ two;""",
    "g.abnf": """#ABNF 1.0;
        language en; tag-format <semantics/1.0>; root $s;
        $s = {out.n = 0;} ($d {out.n += rules.d;}) <1-3> [done];
        $d = one {out=1;} | two {out=2;};""",
    "g.grxml": """<grammar xmlns="http://www.w3.org/2001/06/grammar" version="1.0" root="s"
        xml:lang="en" tag-format="semantics/1.0"><rule id="s"><item repeat="1-"><one-of>
        <item>yes<tag>out.a=1;</tag></item><item>no<tag>out.a=0;</tag></item></one-of></item>
        </rule></grammar>""",
    "g.grammar": "S : NS_B WORDS NS_E\nWORDS : WORDS W\nWORDS : W",
}


@pytest.mark.parametrize("name", [*NOTATIONS, "en/times", "ja/numbers"])
def test_every_notation_keeps_its_slots_and_gains(name, write):
    write("lamps.csv", "said,value\nporch light,lamp-7\nhall,lamp-2")
    write("g.voca", "% NS_B\n<s> silB\n% NS_E\n</s> silE\n% W\nはい h a i\nいえ i e")
    grammar = load_grammar(write(name, NOTATIONS[name]) if name in NOTATIONS else name)
    texts = [
        " ".join(leaf.text.replace("<GARBAGE>", "well") for leaf in each if isinstance(leaf, Word))
        for each in itertools.islice(random_sentences(grammar, 1), 40)
    ]
    learned = learn(grammar, texts[:3] * 20, held_out=texts[:3])
    assert not learned.misses and learned.held_out.after < learned.held_out.before
    learned.save("new.rules")
    old, new = TextParser(grammar), TextParser(load_grammar("new.rules"))
    for before, after in zip(map(old.parse, texts), map(new.parse, texts), strict=True):
        assert after.accepted and (after.slots, after.intent) == (before.slots, before.intent)


def test_weights_that_decide_a_meaning_are_kept():
    rules = """(<s> <--> (<verb> <what>)) (<verb> <--> (:or play queue))
        (<what> <--> (:or (:weight 3 (:slot band <band>)) (:weight 1 (:slot song <song>))))
        (<band> <--> (:or queen abba)) (<song> <--> (:or queen help))"""
    learned = learn(rules, ["play help"] * 50)
    assert TextParser(learned.grammar).parse("play queen").slots == {"band": "queen"}
    assert "what" in learned.kept and chances(learned.grammar.rules["verb"])[0] > 0.9


def test_an_alternative_that_waits_for_its_list_keeps_its_share(write):
    write("names.txt", "# filled at run time")
    grammar = write("g.rules", "(:include names.txt) (<s> <--> (:or yes no (call <names>)))")
    assert chances(learn(grammar, ["yes"] * 9).grammar.rules["s"])[2] == pytest.approx(1 / 3)


SAID = ["Please, a latte.", "um a tea no a latte", "a <pause> mocha", "a beer"]
FORMS = {
    "t.txt": "\n".join(["# orders", *SAID]),
    "t.tsv": "\n".join(["audio\ttext", *(f"{n}.wav\t{text}" for n, text in enumerate(SAID))]),
    "t.csv": "\n".join(["path,sentence", *(f'{n}.wav,"{text}"' for n, text in enumerate(SAID))]),
    "t.jsonl": "".join("\n" + json.dumps({"audio_filepath": "a", "text": t}) for t in SAID),
}


@pytest.mark.parametrize("name", FORMS)
def test_the_command_reads_texts_and_manifests_and_names_what_it_leaves_out(name, write, run):
    write("g.rules", DRINKS)
    ran = run("learn", "g.rules", write(name, FORMS[name]).name, "-o", "new.rules")
    assert ran.exit_code == 0 and f'{name}:5: left out: "a" can\'t go on with "beer"' in ran.stderr
    assert "Learned from 3 sentences; left out 1" in ran.stdout and " before, " in ran.stdout
    plain = learn(DRINKS, ["please a latte", "a latte", "a mocha"]).grammar
    assert sentences(load_grammar("new.rules"), 3) == pytest.approx(sentences(plain, 3))


def test_json_has_the_figures_and_nothing_is_replaced_or_half_written(write, run, monkeypatch):
    grammar, texts = write("g.rules", DRINKS), write("t.txt", "a tea\na beer")
    ran = run("learn", "g.rules", "t.txt", "-o", "new.rules", "--json")
    assert json.loads(ran.stdout) == {"sentences": 1, "misses": [2], "kept": [], "held_out": None}
    for arguments, message in [
        ("t.txt -o g.rules", "add --overwrite"),
        ("t.txt -o t.txt --overwrite", "doesn't end in .rules"),
        ("g.rules -o g.rules --overwrite", "no text is a sentence"),
    ]:
        with pytest.raises(RecognizerError, match=message):
            run("learn", "g.rules", *arguments.split())
    assert (grammar.read_text(), texts.read_text()) == (DRINKS, "a tea\na beer")
    with pytest.raises(RecognizerError, match="the list:1: the text has over 100,000 characters"):
        learn(grammar_of(S="a"), ["b " * 60_000])
    monkeypatch.setattr(forest, "MOST_EDGES", 1000)
    with pytest.raises(RecognizerError, match="the list:2: its parses have over 1,000 parts"):
        learn(grammar_of(S="S S | a"), ["a", "a " * 40])


def test_weights_learned_for_an_ngram_are_those_that_are_saved(tmp_path):
    (arpa := tmp_path / "lm.arpa").write_text(BY_HAND)
    learned = learn(arpa, ["a"] * 20)
    learned.save(saved := tmp_path / "learned.rules")
    grammars = learned.grammar, load_grammar(saved)
    held, read = (sorted(p.weight for p in Productions(each).all) for each in grammars)
    assert held == read


def test_one_dictionary_needs_no_list(tmp_path):
    (dictionary := tmp_path / "my.dict").write_text("珈琲 こーひー", "utf-8")
    grammar = "(:language ja) (<s> <--> ((:or 珈琲 おちゃ)))"
    assert learn(grammar, ["こーひー"], lexicon=str(dictionary)).sentences == 1
