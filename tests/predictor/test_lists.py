"""Long lists are held and searched apart from other rules. That must change no result."""

import itertools
import math
import pickle
import random
from dataclasses import replace

import numpy as np
import pytest

from recognizer import Recognizer, TextParser
from recognizer.decoding import pronouncing
from recognizer.decoding.word_graph import word_graph
from recognizer.disfluency.typed import SpontaneousParser
from recognizer.errors import PronunciationError
from recognizer.evaluation.exports.lattices import slf_lines
from recognizer.grammar import check_grammar, load_grammar, model
from recognizer.grammar.faults import Faults
from recognizer.grammar.files import read_documents
from recognizer.grammar.generation import random_sentences
from recognizer.grammar.variants import replace_words
from recognizer.options import Options
from recognizer.predictor import sharing
from recognizer.predictor.language import Language
from recognizer.predictor.productions import Productions
from recognizer.workbench.check import check
from recognizer.workbench.conflicts import FullTable
from recognizer.workbench.perplexity import PerplexityMeter
from tests.lattices import best_texts, read_slf
from tests.references import decoder_of, heard, toy_model

MODEL = toy_model("abc")
SHAPES = [
    "<n> | a <n> | <n> b <s>",
    "[a] <n> {name} [<n>]",
    "a <s> b | <n> <pause> <n>",
    "<n>+ | <m> c",
]


@pytest.fixture
def kept_as_lists(monkeypatch):
    """Return a function that makes every run a long list, or none."""

    def keep(all_runs):
        monkeypatch.setattr(model, "FEWEST_LISTED", 1 if all_runs else math.inf)

    return keep


def random_case(seed):
    rng = random.Random(seed)
    words = ["".join(rng.choices("abc", k=rng.randint(1, 3))) for _ in range(10)]
    names = [" ".join(rng.choices(words, k=rng.randint(1, 3))) for _ in range(40)]
    text = f"""public <s> = {SHAPES[seed % len(SHAPES)]};
        <n> = {" | ".join(names[:25])} | c <m>; <m> = {" | ".join(names[25:])};"""
    return text, {word: [tuple(word), tuple(word[::-1])] for word in (*words, *"abc")}, names


@pytest.mark.parametrize("seed", range(12))
def test_lists_change_no_sentence_or_score(seed, kept_as_lists, monkeypatch):
    text, lexicon, _ = random_case(seed)
    hearing = heard(MODEL, np.random.default_rng(seed).normal(size=(14, 7)).astype("float32"))
    search = "phoneme" if seed == 1 else "frame"
    beams = {"beam": math.inf, "global_beam": 10**6, "local_beam": 10**6}
    options = Options(n_best=8, repairs=False, strict_pauses=seed % 3 == 0, search=search, **beams)
    monkeypatch.setattr(sharing, "MANY_ARCS", 2 if seed > 5 else 1000)

    def scores(all_runs):
        kept_as_lists(all_runs)
        grammar = load_grammar(text)
        assert bool(grammar.lists()) == all_runs
        decoder = decoder_of(grammar, lexicon, MODEL, options)
        found = decoder.decode(hearing).hypotheses
        assert decoder.score_parts(
            decoder.turn(hearing), found[0].tree.words()
        ).total == pytest.approx(found[0].score)
        return [hypothesis.score for hypothesis in found]

    plain = scores(False)
    assert len(plain) == 8
    assert scores(True) == pytest.approx(plain)


@pytest.mark.parametrize("seed", range(4))
def test_lists_change_no_rescored_list_or_word_graph(seed, kept_as_lists, tmp_path):
    text, lexicon, _ = random_case(seed)
    hearing = heard(MODEL, np.random.default_rng(seed).normal(size=(10, 7)).astype("float32"))
    # The model knows only words of the lists.
    words = ["<s>", "</s>", "<unk>", *sorted(lexicon.keys() - set("abc"))]
    unigrams = "".join(f"{-0.3 * at} {word}\n" for at, word in enumerate(words, 1))
    arpa = tmp_path / "words.arpa"
    arpa.write_text(f"\\data\\\nngram 1={len(words)}\n\n\\1-grams:\n{unigrams}\n\\end\\\n")
    options = Options(n_best=6, repairs=False, beam=math.inf)

    def scores(all_runs):
        kept_as_lists(all_runs)
        grammar = load_grammar(text)
        decoder = decoder_of(grammar, lexicon, MODEL, options)
        graph = word_graph(decoder.turn(hearing), decoder.decode(hearing), 3)
        paths = best_texts(read_slf(slf_lines("toy", graph)), 4)
        assert all(TextParser(grammar).parse(words).accepted for words, _, _ in paths)
        rescoring = decoder_of(grammar, lexicon, MODEL, replace(options, lm=str(arpa)))
        rescored = rescoring.decode(hearing).hypotheses
        return [paths[0][1], *(hypothesis.score for hypothesis in rescored)]

    plain = scores(False)
    assert len(plain) == 7
    assert scores(True) == pytest.approx(plain, abs=0.02)


@pytest.mark.parametrize("seed", range(8))
def test_lists_change_no_parse(seed, kept_as_lists):
    text, lexicon, names = random_case(seed)
    rng = random.Random(seed)
    texts = [" ".join(rng.choices([*names, *lexicon], k=rng.randint(0, 3))) for _ in range(60)]

    def parses(all_runs):
        kept_as_lists(all_runs)
        found = map(TextParser(load_grammar(text)).parse, texts)
        return [(p.accepted, p.read, p.rest, set(p.expected), p.may_end) for p in found]

    plain = parses(False)
    assert {each[0] for each in plain} == {True, False}
    assert parses(True) == plain


@pytest.mark.parametrize("seed", range(8))
def test_lists_change_no_count_sample_or_perplexity(seed, kept_as_lists):
    _, lexicon, names = random_case(seed)
    names = [name.upper() if at % 9 == 0 else name for at, name in enumerate(names)]
    text = f"""public <s> = [a] <n> | <m> b; <m> = {" | ".join(names[25:])};
        <n> = {" | ".join(names[:12])} | /3/ c <m> | {" | ".join(names[12:25])};"""
    lexicon |= {word.upper(): sounds for word, sounds in lexicon.items()}
    unsayable = lexicon | {names[1].split()[0]: []}

    def facts(all_runs):
        kept_as_lists(all_runs)
        grammar = load_grammar(text)
        assert bool(grammar.lists()) == all_runs
        language = Language(grammar)
        return (
            language.count(),
            sorted(" ".join(words).lower() for words in language.sentences()),
            list(itertools.islice(random_sentences(grammar, seed), 30)),
            [(word.text, word.position) for word in grammar.words()],
            [PerplexityMeter(grammar, each).of_grammar(100) for each in (lexicon, unsayable)],
        )

    assert facts(True) == facts(False)


def test_same_sounds_and_repeats_are_found_in_a_list(kept_as_lists):
    names = " | ".join([*NAMES, "bob leigh", "anne lee", "share", "ann lee"])

    def warnings(all_runs):
        kept_as_lists(all_runs)
        report = check(f"public <s> = call <n> | call <n> now | call cher; <n> = {names};")
        messages = sorted(fault.message for fault in (*report.faults, *report.same_sound))
        return messages, report.figures["size"]

    found, _ = plain = warnings(False)
    assert '"ann" and "anne" sound the same after "call"' in found
    assert any("repeats" in message for message in found)
    assert warnings(True) == plain


def test_the_table_has_a_list_as_one_symbol(kept_as_lists):
    kept_as_lists(True)
    grammar = load_grammar(f"public <s> = x | {' | '.join(NAMES)};")
    lines = FullTable(Productions(grammar), 100).state_lines(0)
    assert any("on (ann lee | ann o'neil | bob lee | 7 more): reduce <s>" in each for each in lines)


NAMES = [f"{first} {last}" for first in ("ann", "bob", "St. John") for last in ("lee", "o'neil")]
NAMES += ["cher", "ann", "mary-jo lee jr", "zorblat lee"]


@pytest.mark.parametrize(
    ("name", "head", "plain", "commented"),
    [
        ("a.gram", "public <s> = x", "\n  | {}", "\n  | {}/**/"),
        ("a.gram", "public <s> = x", " |{}", " |{}/**/"),
        ("a.rules", "(<s> <--> (x))", "\n (<s> <--> ({}))", "\n (<s> <--> ({}));"),
    ],
)
def test_a_run_is_read_as_its_alternatives_are_one_by_one(
    name, head, plain, commented, tmp_path, kept_as_lists
):
    kept_as_lists(True)
    path = tmp_path / name

    def read(entry):
        # Spaces stand for the comments, which end a run, so that the positions are the same.
        entries = (entry.format(each).ljust(len(commented.format(each))) for each in NAMES * 2)
        path.write_text(head + "".join(entries) + " ;")
        (document,), (grammar, faults) = read_documents(path, Faults()), check_grammar(path)
        body, warnings = document.definitions["s"], [(f.position, f.message) for f in faults]
        rules = {n: replace(r, alternatives=(*r.spelled_out(),)) for n, r in grammar.rules.items()}
        grammar = replace(grammar, rules=rules)
        return len(body.options), repr(grammar), warnings, set(document.heads())

    (few, *whole), (many, *apart) = read(plain), read(commented)
    assert few <= 2 < many
    assert whole == apart


def test_an_error_before_a_run_names_just_its_bar():
    _, (fault,) = check_grammar(f"public <s> = | {' | '.join(NAMES)};")
    assert fault.message == "an alternative is missing before '|'"


def test_a_repair_inside_a_listed_name_is_followed(kept_as_lists):
    kept_as_lists(True)
    grammar = load_grammar("public <s> = call <n> {who} now; <n> = x;")
    grammar = replace_words(grammar, "n", {name: at for at, name in enumerate(NAMES)})
    parser = SpontaneousParser(TextParser(pickle.loads(pickle.dumps(grammar))))
    assert parser.parse("call bob lee no o'neil now").slots == {"who": NAMES.index("bob o'neil")}


def test_a_large_list_is_pronounced_as_a_small_one_is(tmp_path, kept_as_lists, monkeypatch):
    monkeypatch.setenv("RECOGNIZER_CACHE", str(tmp_path / "cache"))
    (tmp_path / "n.txt").write_text("\n".join([*NAMES, "", "Porch - left", "ann quuxly"]))
    (main := tmp_path / "main.gram").write_text("import <n.*>; public <s> = call <n>;")

    def compiled():
        recognizer = Recognizer(main, "en-gmm")
        trees = recognizer.decoder.compiled.trees(())
        nodes = np.flatnonzero(trees.nodes.ending > -np.inf).tolist()
        first = trees.leaves.first
        entries = {trees.entry(n, at)[:2] for n in nodes for at in range(first[n], first[n + 1])}
        return entries, list(map(str, recognizer.guesses)), str(recognizer.guesses[-1])

    plain = compiled()
    kept_as_lists(True)
    monkeypatch.setattr(pronouncing, "MOST_UNPACKED", 4)
    assert f"n.txt:{len(NAMES) + 3}:1: 'quuxly'" in plain[-1]
    assert compiled() == plain
    monkeypatch.delattr(pronouncing, "sound_out")  # The second run reads the cache.
    assert compiled() == plain


def test_every_word_of_a_large_list_that_cant_be_said_is_reported(kept_as_lists, monkeypatch):
    kept_as_lists(True)
    monkeypatch.setattr(pronouncing, "MOST_UNPACKED", 4)
    with pytest.raises(PronunciationError, match=r"(?s):1:18: .*'мир'.*'дом'"):
        Recognizer(f"public <s> = x | мир | {' | '.join(NAMES)} | дом;", "en-gmm")
