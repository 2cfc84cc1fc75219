"""Home Assistant's templates, against hassil's own sampler and matcher."""

import itertools
import random

import hassil
import pytest
import yaml

from eval.home.__main__ import disagreements
from recognizer import TextParser, load_grammar
from recognizer.errors import GrammarError
from recognizer.grammar import check_grammar
from recognizer.grammar.generation import random_trees
from recognizer.grammar.meaning.slots import meaning, written
from recognizer.grammar.writing import write_grammar
from recognizer.predictor.language import Language
from tests.limits.home import defaults

TEMPLATES = """\
language: en
intents:
  Switch:
    data:
      - sentences:
          - "<turn> ({state:to};[the] {device}[s])"
          - "{device}'s {state:to} [in {color}]"
        slots: {color: white, count: 1, tags: [a, true]}
        requires_context: {kind: {value: lamp, slot: true}, area: null}
      - sentences: ["(un|re)plug {device} [{state}]"]
        excludes_context: {kind: lamp}
        expansion_rules: {turn: never}
  Set:
    data:
      - sentences:
          - "heat to {degrees}[°| degrees]"
          - "quieter by {less}[ ]%"
          - "wait {5..20,5:minutes}( |-)minute[s]"
          - "floor {floor}"
        lists:
          floor: {range: {from: 1, to: 3, digits: false}}
  Note:
    data:
      - sentences: ["note {what} [for {device}]"]
expansion_rules:
  turn: "(turn|switch)"
lists:
  state:
    values:
      - {in: "on", out: true}
      - {in: "(off|out)", out: false}
  color:
    values: [red, "blu(e|ish)"]
  device:
    values:
      - {in: "Mr. Glow", out: "Mr. Glow", context: {kind: lamp}}
      - {in: "[old] fridge", out: 7, context: {kind: cooler}}
  degrees: {range: {from: 18, to: 22, fractions: halves}}
  less: {range: {from: 0, to: 30, step: 10, multiplier: -0.5}}
  what: {wildcard: true}
skip_words: [kindly]
"""


def block(*sentences):
    return yaml.safe_dump(
        {"language": "en", "intents": {"A": {"data": [{"sentences": sentences}]}}}
    )


def random_template(rng, depth=0):
    parts = []
    for _ in range(rng.randint(1, 3)):
        kind = rng.choice(["a", "b", "cd", " ", " ", "(|)", "[]", "(;)"][: 8 if depth < 2 else 5])
        inner = (random_template(rng, depth + 1) + rng.choice("xy") for _ in range(len(kind) - 1))
        parts.append(kind[0] + kind[1:-1].join(inner) + kind[-1] if kind[0] in "([" else kind)
    # The sampler would join a permutation to its neighbours, which the matcher doesn't.
    return "".join(f" {part} " if ";" in part else part for part in parts)


@pytest.mark.parametrize("seed", range(60))
def test_a_template_has_the_sentences_that_hassil_samples(write, seed):
    template = f"z{random_template(random.Random(seed))}"
    theirs = hassil.sample_expression(hassil.parse_sentence(template).expression)
    ours = Language(load_grammar(write(block(template), "a.yaml"))).sentences()
    assert set(ours) == {tuple(text.split()) for text in theirs}


@pytest.mark.parametrize("notation", [None, "rules", "jsgf"])
def test_each_sentence_means_what_it_does_to_hassil(write, notation):
    grammar = load_grammar(write(TEMPLATES, "a.yaml"))
    grammar = load_grammar(write_grammar(grammar, notation)) if notation else grammar
    intents, parser = hassil.Intents.from_dict(yaml.safe_load(TEMPLATES)), TextParser(grammar)
    for drawn in itertools.islice(random_trees(grammar, 0), 300):
        tree = parser.parse(" ".join(drawn.words()).replace("<TEXT>", "two things")).tree
        found = hassil.recognize_best(written(tree), intents, intent_context={"area": "hall"})
        assert found, written(tree)
        theirs = {name: each.value for name, each in found.entities.items()}
        assert (meaning(tree).intent, meaning(tree).slots) == (found.intent.name, theirs)


@pytest.mark.parametrize(
    ("said", "sent"),
    [
        ("kindly turn kindly on mr glow", "turn on Mr. Glow"),
        ("heat to twenty and a half degrees", "heat to 20.5 degrees"),
        ("wait fifteen minutes", "wait 15 minutes"),
        ("floor 2", "floor two"),
        ("turn on the fridge", None),
        ("unplug mr glow on", None),
    ],
)
def test_a_transcript_has_digits_and_the_spelling_of_names(write, said, sent):
    tree = TextParser(load_grammar(write(TEMPLATES, "a.yaml"))).parse(said).tree
    assert (tree and written(tree)) == sent


@pytest.mark.parametrize("language", ["en", "de", "fr"])
def test_the_built_in_templates_agree_with_hassil(language):
    assert list(disagreements(language, 100)) == []


def test_a_folder_is_merged_and_may_use_the_built_in_rules_and_lists(write):
    write(block("<turn> <the> stove to {brightness} {heat}"), "en/a.yaml")
    write("lists: {heat: {values: [grill]}}", "en/more/lists.YML")
    write("", "en/later.yaml")
    path = write(f"```yaml\n{block('stop')}```", "en/b.yaml")
    parse = TextParser(load_grammar(path.parents[1])).parse
    assert parse("switch our stove to forty grill").slots == {"brightness": 40, "heat": "grill"}
    assert parse("stop").intent == "A"
    write(block("halt").replace("language: en", "language: de"), "x.yaml")
    with pytest.raises(GrammarError, match="give the folder of one language"):
        load_grammar(path.parents[1])


def test_required_keywords_are_reported_since_hassil_is_stricter(write, caplog):
    text = "language: en\nintents: {A: {data: [{sentences: ['[a] b'],\n required_keywords: [a]}]}}"
    assert not hassil.recognize("b", hassil.Intents.from_dict(yaml.safe_load(text)))
    assert TextParser(load_grammar(write(text, "a.yaml"))).parse("b").accepted
    assert "a.yaml:3:2: warning: required_keywords is ignored" in caplog.text


def test_every_fault_is_reported_with_its_place(write):
    text = """\
intents:
  A:
    data:
      - sentences:
          - "open (the door"
          - "close <teh> door"
          - "paint it {colour}"
          - "switch {state}"
          - "<loop>"
expansion_rules:
  loop: "again <loop>"
lists:
  state:
    values: [on, off]
"""
    _, faults = check_grammar(write(text, "a.yaml"))
    assert [(f.position.line, f.message, f.fix[:20]) for f in faults if f.severity == "error"] == [
        (5, "hassil can't read this template", "close each bracket, "),
        (6, "<teh> is not defined", "did you mean <the>?"),
        (7, "{colour} is not defined", "did you mean {color}"),
        (9, "this template is nested too deep", "let no expansion rul"),
        (13, "hassil can't read the list {state}", "give it `values` in "),
    ]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("intents:\n  A:\n    data:\n      - sentences:\n        - [the] door", ":5:17: .*no YAML"),
        ("intents:\n  A:\n    data:\n      - sentence: [a]", "missing required field `sentences`"),
        ("intents: {A: {data: [{sentences: [yes]}]}}", "got `bool`"),
        ("- a list", "no templates"),
        ("language: en", "no start rule"),
        ("intents:\n\tA: {}", "line 2 has a tab"),
        ("intents: &a {A: *a}", "aliases written out"),
        (block("a " * 5001), "over the limit of 10,000 characters"),
        (block("{x}") + "lists: {x: {range: {from: 0, to: 99999, digits: false}}}", "10,001"),
        (defaults(20)["a.yaml"], "over the limit"),
        (block("(a|b|c|d)" * 30), "over the limit"),
        (block(f"({';'.join('abcdefghijklmnop')})"), "over the limit"),
    ],
    ids=lambda text: text[:40],
)
def test_a_bad_file_is_refused_with_the_cause(write, monkeypatch, text, complaint):
    monkeypatch.setattr("recognizer.grammar.notations.template_rules.MOST_PARTS", 10_000)
    with pytest.raises(GrammarError, match=complaint):
        load_grammar(write(text, "a.yaml"))
