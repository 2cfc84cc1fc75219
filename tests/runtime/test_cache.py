import gc
import os
import random

import pytest

from recognizer import Recognizer, load_grammar
from recognizer.decoding import pronouncing
from recognizer.grammar import check_grammar, variants
from recognizer.grammar.notations import detection
from recognizer.grammar.variants import replace_words
from recognizer.pronunciation import Lexicon, pronounce_all
from recognizer.pronunciation.vocabulary import lexicon_of, pronunciations_of
from recognizer.runtime import cache
from tests.fuzz.grammars import EXAMPLES
from tests.live_audio import GRAMMAR, SAMPLES


@pytest.fixture
def entries(tmp_path, monkeypatch):
    """List what is in an empty cache of the test's own."""
    monkeypatch.setenv("RECOGNIZER_CACHE", str(tmp_path / "cache"))
    return lambda: sorted((tmp_path / "cache").rglob("*.gz"))


@pytest.fixture
def write(tmp_path):
    def write(files):
        for name, text in files.items():
            (tmp_path / name).write_text(text, "utf-8")
        return tmp_path / next(iter(files))

    return write


@pytest.fixture
def everything_is_large(monkeypatch):
    monkeypatch.setattr(detection, "FEWEST_CACHED_CHARACTERS", 0)


def compiled(path):
    """All that a grammar's files say, with the positions, which equality leaves out."""
    grammar, faults = check_grammar(path)
    return repr((grammar, faults, pronunciations_of(grammar)))


@pytest.mark.parametrize("files", EXAMPLES)
def test_only_large_grammars_are_cached_and_they_come_back_whole(entries, write, files, request):
    plain = compiled(main := write(files))
    assert not entries()
    request.getfixturevalue("everything_is_large")
    assert compiled(main) == plain
    assert entries() or "main.voca" in files  # Julius's reader opens another file.
    assert compiled(main) == plain


def test_a_second_run_does_not_parse(entries, write, everything_is_large, monkeypatch):
    first = compiled(main := write({"main.gram": "public <s> = call (ann | zorbing) {who};"}))
    monkeypatch.delattr(detection, "_read")
    assert compiled(main) == first


def test_every_file_is_followed(entries, write, everything_is_large):
    files = {
        "main.rules": "(:include a) (:lexicon my.dict) (<s> <--> (<t>))",
        "a.gram": "import <names.*>; public <t> = <names>;",
        "names.txt": "ann",
        "my.dict": "ann AE N",
    }
    main = write(files)
    for change, sounds in [
        ({"my.dict": "ann AE N"}, {"ann": "AE N"}),
        ({"my.dict": "ann AA N"}, {"ann": "AA N"}),
        ({"names.txt": "bob"}, {"bob": "B AA B"}),
        ({"a.gram": "public <t> = tea;"}, {"tea": "T IY"}),
        ({"a.rules": "(<t> <--> (go))"}, {"go": "G OW"}),  # it hides a.gram
    ]:
        write(change)
        found = pronunciations_of(load_grammar(main))
        assert {word: " ".join(variants[0]) for word, variants in found.items()} == sounds


def test_the_models_phonemes_are_followed(entries, write, everything_is_large):
    grammar = load_grammar(write({"main.gram": "public <s> = a;"}))
    for phoneme in ("AH", "EY"):
        assert pronounce_all(grammar.words(), lexicon_of(grammar), [phoneme]) == {
            "a": ((phoneme,),)
        }


def test_another_release_has_its_own_entries(entries, monkeypatch):
    cache.Compiled("a").store(b"old")
    assert cache.Compiled("a").load() == b"old"
    monkeypatch.setattr(cache, "_release", lambda: "next")
    assert cache.Compiled("a").load() is None


def test_a_damaged_entry_is_never_trusted(entries):
    entry, text = cache.Compiled("a"), str(random.Random(0).random()).encode() * 3
    entry.store(text)
    (path,) = entries()
    whole = path.read_bytes()
    for at in range(len(whole)):
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :]):
            path.write_bytes(damaged)
            assert entry.load() in (None, text)


def test_the_entries_unused_for_longest_go_first(entries, monkeypatch):
    a, b, c = map(cache.Compiled, "abc")
    a.store(b"text")
    b.store(b"text")
    for path in entries():
        os.utime(path, (0, 0))
    monkeypatch.setattr(cache, "MOST_COMPILED_BYTES", 2 * path.stat().st_size)
    a.load()
    c.store(b"text")
    assert [each.load() for each in (a, b, c)] == [b"text", None, b"text"]


def test_an_unwritable_cache_changes_nothing(entries, write, everything_is_large):
    write({"cache": "a file, where the folder should be"})
    assert "latte" in compiled(write({"main.gram": "public <s> = latte;"}))


@pytest.mark.parametrize("most_unpacked", [50, 5_000])
def test_a_callers_words_never_reach_the_disk(entries, monkeypatch, most_unpacked):
    monkeypatch.setattr(pronouncing, "MOST_UNPACKED", most_unpacked)
    coffee, names = Recognizer(GRAMMAR, "en-gmm"), [f"zorb{n}" for n in range(360)]
    coffee.decode(SAMPLES / "coffee.flac", words={"drink": names})
    coffee.stream().expect(words={"drink": dict.fromkeys(names, 1)})
    Recognizer(replace_words(coffee.grammar, "drink", names), "en-gmm")
    assert "zorb7" in {guess.word.text for guess in coffee.guesses}
    assert not entries()


@pytest.mark.parametrize("most_unpacked", [50, 5_000])
def test_a_callers_words_leave_memory_with_their_variant(monkeypatch, most_unpacked):
    monkeypatch.setattr(pronouncing, "MOST_UNPACKED", most_unpacked)
    monkeypatch.setattr(variants, "MOST_KEPT", 2)
    coffee, stem = Recognizer(GRAMMAR, "en-gmm"), f"latte{'-' * (1 + most_unpacked // 1000)}"

    def held():
        gc.collect()
        found, level, seen = set(), gc.get_objects(), set()
        while level:  # The collector lists no container that holds only strings.
            found |= {each for each in level if type(each) is str and each.startswith(stem)}
            seen.update(map(id, level))
            referents = gc.get_referents(*level)
            by_id = dict(zip(map(id, referents), referents, strict=True))
            level = [by_id[key] for key in by_id.keys() - seen]
        return len(found - {stem})

    words = {"drink": [f"{stem}'", *(f"{stem}zorb{n}" for n in range(120))]}
    assert coffee.decode(SAMPLES / "coffee.flac", words=words).accepted
    del words
    assert held() > 120
    for drink in "tea", "mocha":
        coffee.decoder_for(words={"drink": [drink]})
    assert (held(), coffee.guesses) == (0, [])


def test_a_list_that_grows_has_only_its_new_words_looked_up(monkeypatch):
    coffee, asked, pronounce = Recognizer(GRAMMAR, "en-gmm"), [], Lexicon.pronounce
    coffee.decoder_for(words={"drink": ["zorbaccino"]})
    monkeypatch.setattr(Lexicon, "pronounce", lambda *a: asked.append(a[1]) or pronounce(*a))
    coffee.decoder_for(words={"drink": ["zorbaccino", "water"]})
    assert [word for word in asked if word in ("zorbaccino", "water", "large")] == ["water"]


def modes(folder):
    paths = folder, *folder.rglob("*")
    return {path.relative_to(folder).as_posix(): path.stat().st_mode & 0o777 for path in paths}


def test_a_new_cache_is_private(entries, tmp_path):
    cache.Compiled("a").store(b"text")
    assert sorted(modes(tmp_path / "cache").values()) == [0o600, 0o700, 0o700]


def test_the_words_that_an_old_release_left_are_deleted_and_nothing_else(entries, tmp_path):
    (folder := tmp_path / "cache" / "grammars").mkdir(parents=True)
    for name in (f"{'a1' * 32}.json.gz", "mine.json.gz"):
        (folder / name).touch()
    cache.Compiled("a").load()
    assert [path.name for path in folder.iterdir()] == ["mine.json.gz"]
