import pytest

from recognizer.errors import GrammarError
from recognizer.grammar import load_grammar
from recognizer.runtime import shipped

COLOURS = "grammar com.acme.colours; public <colour> = <x>; public <shade> = dark; <x> = red;"


@pytest.fixture(autouse=True)
def libraries(write, tmp_path, monkeypatch):
    write(COLOURS, "com/acme/colours.gram")
    write("public <colour> = blue;", "paint.gram")
    write("(<SSS> <--> (<digit>)) (<digit> <--> (one))", "shipped/en/digits.rules")
    monkeypatch.setattr(shipped, "GRAMMARS", tmp_path / "shipped")


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("import <com.acme.colours.*>; public <s> = <shade> <colour>;", {"dark red"}),
        ("import <com.acme.colours.colour>; public <s> = <colours.colour>;", {"red"}),
        ("public <s> = <com.acme.colours.colour> <x>; <x> = own;", {"red own"}),
        ("import <paint.*>; public <s> = <colour> <paint.colour>; <colour> = own;", {"own blue"}),
        ("grammar a.b; public <s> = <b.t> <a.b.t>; <t> = x;", {"x x"}),
        ("import <en.digits.*>; public <s> = <digit>+;", {"one", "one one"}),
        ("(:include en/digits) (<digit> <--> (two))", {"one", "two"}),
        ("(:include en/digits en/digits.rules)", {"one"}),
        ("(:include paint.gram)", {"blue"}),
        ("(:include com/acme/colours) (<x> <--> (own <colour>))", {"own red"}),
    ],
)
def test_names(load, language, text, sentences):
    assert language(load(text), 2) == sentences


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("import <com.acme.colours.x>; public <s> = <x>;", "no public rule <x>"),
        ("import <com.acme.colours.*>; public <s> = <x>;", "<x> is private"),
        ("import <com.acme.colours.colour>; public <s> = <shade>;", "<shade> is not defined"),
        ("import <com.acme.colours.*>; import <paint.*>; public <s> = <colour>;", "several"),
        ("import <gone.*>; public <s> = <thing>;", "no grammar 'gone'"),
        ("(:include gone) (<s> <--> (<thing>))", "no file or shipped grammar 'gone'"),
        ("(:include main.gram) (<s> <--> (a))", "main.gram -> main.gram"),
    ],
)
def test_a_bad_link_is_one_error(faults, text, message):
    (fault,) = faults(text)
    assert message in fault.message


def test_import_cycle(write, faults):
    write("import <main.s>; public <t> = a | <s>;", "other.gram")
    (fault,) = faults("import <other.t>; public <s> = <t>;")
    assert "main.gram -> other.gram -> main.gram" in fault.message


def test_names_are_qualified_only_where_they_clash(load):
    grammar = load("import <com.acme.colours.*>; public <x> = <colour>;")
    assert set(grammar.rules) == {"x", "colour", "shade", "colours.x"}


def test_imported_rule_sets_do_not_extend_each_other(write, load, language):
    write("(<letter> <--> (<digit>)) (<digit> <--> (a))", "letters.rules")
    grammar = load(
        "import <en.digits.digit>; import <letters.letter>; public <s> = <digit> <letter>;"
    )
    assert language(grammar) == {"one a"}


def test_a_sibling_is_found_from_the_package_root(write, language):
    path = write("grammar com.shop.m; public <s> = <com.acme.colours.colour>;", "com/shop/m.gram")
    assert language(load_grammar(path)) == {"red"}


def test_a_file_included_twice_is_read_once(write, load):
    write("(:include en/digits)", "a.rules")
    assert len(load("(:include a en/digits)").rules["digit"].alternatives) == 1


def test_shipped_names():
    assert load_grammar("en/digits").starts == ("SSS",)
    with pytest.raises(GrammarError, match=r"en/digit: no such file.* en/digits"):
        load_grammar("en/digit")
