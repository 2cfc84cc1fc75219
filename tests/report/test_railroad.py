import re
from html.parser import HTMLParser

import pytest
from typer.testing import CliRunner

from recognizer.cli import app
from recognizer.errors import RecognizerError
from recognizer.grammar import load_grammar
from recognizer.report.diagrams import railroad_page
from tests.references import grammar_of


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts, self.ids, self.links = set(), set(), set(), set()
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.ids |= {value for name, value in attributes if name == "id"}
        self.links |= {value for name, value in attributes if name.endswith(("href", "src"))}

    def handle_data(self, data):
        self.texts.add(data.strip())


@pytest.fixture
def draw(tmp_path):
    def draw(rules):
        (tmp_path / "a.rules").write_text(rules, "utf-8")
        return railroad_page(load_grammar(tmp_path / "a.rules"), "a")

    return draw


def test_every_word_is_on_the_page_and_every_link_stays_on_it():
    grammar = load_grammar("en/an4")
    page = Page(railroad_page(grammar, "an4"))
    assert {word.text for word in grammar.words()} <= page.texts
    assert page.links == {f"#{name}" for name in page.ids}


def test_users_text_stays_text():
    odd = '"><i>&amp;'
    many = " | ".join(f"{odd}{n}" for n in range(20))
    page = Page(railroad_page(grammar_of(**{"S": f"<b>bold {odd}", odd: many}), "<u>title"))
    assert page.tags.isdisjoint("biu")
    assert {"<b>bold", "<u>title", odd, f"{odd}7"} <= page.texts


def test_repeats_are_loops_however_long(draw):
    html = draw("(<s> <--> ((:repeat 900 a) (:repeat 0-1000 (:or b c)) (:repeat 1- d e)))")
    assert {"900 times", "up to 1000 times"} <= Page(html).texts
    assert html.count("<rect") == 5


def test_deep_nesting_goes_on_in_diagrams_of_its_own(draw):
    page = Page(draw(f"(<s> <--> ({'(:optional a ' * 40}last{')' * 40}))"))
    assert "last" in page.texts
    assert len(page.ids) > 1


def test_a_japanese_box_is_as_wide_as_its_letters(draw):
    widths = re.findall(r'<rect[^>]* width="([\d.]+)"', draw("(<s> <--> (かいぎ kaigii))"))
    assert widths[0] == widths[1]


def test_the_page_never_replaces_a_rule_file(tmp_path):
    rules = tmp_path / "a.rules"
    rules.write_text("(<s> <--> (go))")
    result = CliRunner().invoke(app, ["draw", str(rules), "-o", str(rules)])
    assert isinstance(result.exception, RecognizerError)
    assert rules.read_text() == "(<s> <--> (go))"


def test_a_long_choice_keeps_its_weights(draw):
    words = " ".join(f"w{n}" for n in range(12))
    html = draw(f"(<s> <--> ((:or (:weight 3 tea) {words} (:weight 5 hot milk))))")
    assert {"75%", "25%"} <= Page(html).texts
    shares = dict(re.findall(r"<span>(\w+) <small>(.*?)</small>", html))
    assert shares == {"tea": "15%"} | dict.fromkeys(words.split(), "5%")
    assert not any("%" in text for text in Page(draw(f"(<s> <--> ((:or a {words})))")).texts)


def test_the_legend_explains_weights_and_any_marks(draw):
    plain, marked = draw("(<s> <--> (a b))"), draw("(<s> <--> (a (:mark B2) b))")
    assert "share of the weights" in plain and "B2" not in plain
    assert "at B2 a phrase ends" in marked
