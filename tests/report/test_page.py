"""The report, as Chromium shows it."""

import math
import re
import shutil
from dataclasses import replace
from urllib.parse import urlencode

import numpy as np
import pytest
import soundfile

from recognizer.errors import RecognizerError
from recognizer.report.page import write_report
from recognizer.results import Doubt, Reason, Scores, Skipped, Span
from tests.runs import SECONDS, outcome, store, with_first, with_match

MARKUP = "</script><script>window.ran=1</script><img src=x onerror=window.ran=1>"
TONE = 2000


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Two runs over recordings of a tone from 0.5 s to 1 s, and their page with failures only."""
    folder = tmp_path_factory.mktemp("report")
    time = np.arange(SECONDS * 16000) / 16000
    tone = 0.3 * np.sin(2 * np.pi * TONE * time) * (abs(time - 0.75) < 0.25)
    names = ["right.wav", "lower.wav", "=<script>.wav", "changed.wav"]
    (folder / "audio").mkdir()
    right, lower, marked, changed = (folder / "audio" / name for name in names)
    for path in right, lower, marked, changed:
        soundfile.write(path, tone, 16000)
    outcomes = [
        outcome(right, "go left", ["go left"], "ann"),
        outcome(lower, "go right", ["go light", "go right"], "bob"),
        outcome(marked, MARKUP, ["(<b> :-) <script>ran=1</script>"], f'"{MARKUP}'),
        outcome(changed, "stop", ["stop"], "bob", accepted=False),
        outcome(folder / "audio/gone.wav", "stop", [], "ann"),
    ]
    soundfile.write(changed, tone / 2, 16000)
    runs = store(folder / "<script>first", outcomes), store(folder / "second", outcomes[:2])
    write_report([run.folder for run in runs], folder / "page.html", audio_megabytes=0)
    return folder


@pytest.fixture(scope="module")
def tab():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs Debian's chromium")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        yield browser.new_page(offline=True)


@pytest.fixture
def page(tab, folder):
    """The open page. It must raise no error, run no text and fetch nothing."""
    events = []
    listeners = {
        "pageerror": lambda error: events.append(str(error)),
        "console": lambda message: events.append(message.text),
        "request": lambda request: events.append(request.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    tab.goto((folder / "page.html").as_uri())
    tab.wait_for_selector("#row-0")
    yield tab
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert tab.evaluate("window.ran") is None
    assert [e for e in events if not re.match(r"blob:|data:|file:.*\.html$", e)] == []


def listed(page):
    return page.locator("#list td.name").all_inner_texts()


def open_row(page, place, ready="#player[src]"):
    page.click(f"#row-{place}")
    page.wait_for_selector(ready)


def test_filters_sorting_and_runs(page):
    page.select_option("#outcome", "failed")
    page.select_option("#speaker", "bob")
    assert listed(page) == ["lower.wav", "changed.wav"]
    page.click("[data-sort=rank]")
    assert listed(page) == ["changed.wav", "lower.wav"]
    page.click("#run-0 [data-said=right][data-heard=light]")
    assert listed(page) == ["lower.wav"]
    page.click("#confusion")
    page.fill("#search", "ＧＯ L")
    assert listed(page) == ["right.wav", "lower.wav"]
    page.check("[name=run][value='1']")
    page.wait_for_selector("#run-1 :text('50.0')")
    assert page.inner_text("#count") == "2 of 2"


def test_a_recording_opens_and_plays_by_keyboard(page):
    for key in ("/", "Enter", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    page.wait_for_selector("#player[src]")
    assert page.inner_text("#entries tr.right").split()[:9] == [
        *("2", "go", "right", "✓", "Right"),
        *("−102.0", "−5.0", "−1.0", "−108.0"),
    ]
    page.keyboard.press("2")
    assert page.inner_text("#words").split() == ["go", "x", "pause", "100", "ms", "right", "x"]
    assert page.locator("#tree div").all_inner_texts() == ["W", "S", "go", "right"]
    page.keyboard.press("p")
    page.wait_for_function("() => $('player').currentTime > 0")
    page.keyboard.press("k")
    page.keyboard.press("Escape")
    page.wait_for_selector("#row-0:focus")


def test_the_spectrogram_has_the_tone_where_it_is(page):
    open_row(page, 1)
    width, height, greens = page.evaluate("""() => {
        const { width, height } = $("spectrogram");
        const { data } = $("spectrogram").getContext("2d").getImageData(0, 0, width, height);
        return [width, height, data.filter((_, n) => n % 4 === 1).join(" ")];
    }""")
    rows, columns = np.nonzero(np.array(greens.split(), int).reshape(height, width) > 230)
    assert 7000 * (1 - rows.mean() / height) == pytest.approx(TONE, abs=100)
    times = SECONDS * np.array([columns.min(), columns.max()]) / width
    assert times == pytest.approx([0.5, 1], abs=0.01)


def test_markup_stays_text(page):
    assert listed(page)[2] == "=<script>.wav"
    assert "<script>first" in page.inner_text("#runs")
    open_row(page, 2)
    assert page.inner_text("#facts").count(MARKUP) == 2
    leaves = page.locator("#tree .word").all_inner_texts()
    assert leaves == ["(<b>", ":-)", "<script>ran=1</script>"]
    assert page.locator("img").count() == 0


def test_absent_audio_is_explained_and_can_be_supplied(page, folder):
    for place, reason in (3, "changed after"), (4, "be read"), (0, "not in the page"):
        page.keyboard.press("Escape")
        open_row(page, place, f"#why:has-text('{reason}')")
        assert not page.is_visible("#player")
    page.set_input_files("#folder", folder / "audio")
    page.wait_for_function(f"() => $('player').duration === {SECONDS}")


def test_a_long_list_is_shown_a_page_at_a_time(page, folder):
    one = outcome(folder / "audio/right.wav", "go", ["go"])
    many = (replace(one, utterance=replace(one.utterance, id=f"n{n}")) for n in range(260))
    write_report([store(folder / "long", many).folder], folder / "long.html")
    page.goto((folder / "long.html").as_uri())
    page.wait_for_selector("#row-0")
    assert len(listed(page)) == 50
    page.fill("#page", "6")
    page.keyboard.press("Enter")
    open_row(page, 259)
    assert page.inner_text("#name") == "n259"


def test_right_recordings_are_embedded_while_there_is_room(folder):
    def playable(megabytes):
        write_report([folder / "second"], folder / "other.html", megabytes)
        return re.findall(r'id="clip-(\d)"', (folder / "other.html").read_text("utf-8"))

    assert [playable(None), playable(0), playable(1)] == [[], ["1"], ["1", "0"]]


@pytest.mark.parametrize(
    ("name", "slots"), [("\udcff", {}), ("会議", {"n": math.inf})], ids=["not UTF-8", "infinite"]
)
def test_what_json_cannot_hold_does_not_spoil_the_page(page, tmp_path, name, slots):
    odd = with_first(outcome(tmp_path / f"{name}.wav", "go", ["会議 go"]), slots=slots)
    write_report([store(tmp_path / "run", [odd]).folder], path := tmp_path / "page.html")
    page.goto(path.as_uri())
    open_row(page, 0, "#entries :text('会議')")


def test_only_a_page_is_replaced(folder):
    with pytest.raises(RecognizerError, match=r"doesn't end in \.html"):
        write_report([folder / "second"], folder / "audio/right.wav")


def test_runs_of_one_grammar_are_told_apart_by_their_folders(tmp_path):
    lists = [outcome(tmp_path / "a.wav", "go", ["go"])]
    folders = [store(tmp_path / model / "an4", lists).folder for model in ("old", "new")]
    write_report(folders, tmp_path / "page.html", None)
    labels = re.findall("</i><span>(.*?)</span>", (tmp_path / "page.html").read_text("utf-8"))
    assert labels == ["an4 in old/an4", "an4 in new/an4"]


def test_repairs_reasons_and_doubts_are_shown(page, folder):
    audio = folder / "audio/right.wav"
    repaired = outcome(audio, "a small latte, no, large", ["a large latte"])
    (best,), (a, large, latte) = repaired.hypotheses, repaired.hypotheses[0].words
    best = replace(
        best,
        words=(a, large.shifted(0.7), latte),
        skipped=(Skipped("repair", "small", 0.7, 0.8), Skipped("repair", MARKUP, 1.0, 1.3)),
        spans=(Span("size", "large", "large", 1.4, 1.5, 0.87),),
    )
    result = replace(repaired.result, hypotheses=(best,))
    repaired = replace(
        repaired, result=result, meant="a large latte", rank=1, right=(True,), cause=None
    )
    doubted = outcome(audio, "go left", ["go light"], accepted=False)
    verdict = {"reason": Reason.DOUBTFUL_WORD, "doubt": Doubt("light", "way", 0.7, 0.8)}
    doubted = replace(doubted, result=replace(doubted.result, **verdict))
    write_report([store(folder / "repairs", [repaired, doubted]).folder], folder / "repairs.html")
    page.goto((folder / "repairs.html").as_uri())
    page.click("#row-1")
    page.wait_for_selector("#words .doubt")
    assert "light at 0.70 s, for the slot way" in page.inner_text("#facts")
    page.keyboard.press("Escape")
    chips = page.locator("#list td.cause").all_inner_texts()
    assert chips == ["✓ Right repair", "✕ Wrong Rejected: doubtful word"]
    page.select_option("#outcome", "skipping")
    assert len(listed(page)) == 1
    page.click("#row-0")
    page.wait_for_selector("#words .skipped")
    timeline = page.locator("#words button:not(.pause)").all_inner_texts()
    assert [text.split("\n")[0] for text in timeline] == ["a", "small", "latte", MARKUP, "large"]
    assert page.locator("#tree .word").all_inner_texts() == ["a", "large", "latte"]
    assert "confidence in size 0.87\nskipped repair: small" in page.inner_text("#entries")
    assert "Meant\na large latte" in page.inner_text("#facts")


def show(page, folder, *runs):
    write_report([run.folder for run in runs], folder / "shown.html", None)
    page.goto((folder / "shown.html").as_uri())
    page.wait_for_selector("#row-0")


def answered(folder, answers):
    """Outcomes of recordings that are numbered from 0, and all say "go"."""
    return [outcome(folder / f"{n}.wav", "go", [text]) for n, text in enumerate(answers)]


def test_two_runs_stand_side_by_side_whatever_their_order_of_rows(page, tmp_path):
    a = store(tmp_path / "a", answered(tmp_path, ["go", "no", "so", *["no"] * 8]))
    b = store(tmp_path / "b", answered(tmp_path, ["stop", "no", "toe", *["go"] * 8])[::-1])
    show(page, tmp_path, a, b)
    assert page.locator("#run-0 .pair tbody td:nth-child(2)").all_inner_texts() == [
        *("9.1", "72.7", "+63.6", f"{2 * (1 + 9) / 2**9:.2g}", "B")
    ]
    page.select_option("#outcome", "either")
    assert page.inner_text("#count") == "9 of 11"
    page.click("#run-0 [data-outcome=broken]")
    assert listed(page) == ["0.wav"]
    assert page.locator("#list .side .chip").all_inner_texts() == ["A ✓", "B ✕"]
    assert page.inner_text("#list .side ins") == "stop"
    page.check("[name=run][value='1']")
    page.click("#run-1 [data-outcome=changed]")
    assert listed(page) == ["2.wav"]
    open_row(page, 0, "#facts .side")
    assert page.locator("#facts .side ins").all_inner_texts() == ["so", "toe"]


def test_runs_with_other_references_are_not_paired(page, tmp_path):
    other = store(tmp_path / "b", [outcome(tmp_path / "0.wav", "stop", ["stop"])])
    show(page, tmp_path, store(tmp_path / "a", answered(tmp_path, ["go"])), other)
    assert "nothing to pair" in page.inner_text("#run-0 .pair")
    assert page.evaluate("() => $('changes').hidden")


def test_a_sweep_is_drawn_in_order_of_value_and_tested_against_its_best(page, tmp_path):
    def run(beam, cost, right):
        answers = answered(tmp_path, ["go"] * right + ["no"] * (4 - right))
        return store(tmp_path / f"{beam}-{cost}", answers, beam=beam, word_cost=cost)

    show(page, tmp_path, run(10, 0, 3), run(10, 1, 4), run(5, 0, 1), run(5, 1, 2))
    charts = page.locator("#run-0 .sweep svg").all()
    assert [chart.get_attribute("aria-label") for chart in charts] == [
        "beam: 25.0% at 5, 75.0% at 10",
        "word_cost: 75.0% at 0, 100.0% at 1",
    ]
    tests = page.locator("#runs td:nth-child(3)").all_inner_texts()
    assert tests == ["1", "baseline", "0.25", "0.5"]


def test_false_accepts_are_set_against_false_rejects(page, tmp_path):
    rows = [("go", 0.9), ("go", 0.6), ("go", 0.1), ("", 0.7), ("", 0.3)]
    outcomes = [
        with_match(outcome(tmp_path / f"{n}.wav", said, ["go"], accepted=match > 0.5), match)
        for n, (said, match) in enumerate(rows)
    ]
    show(page, tmp_path, store(tmp_path / "a", outcomes, threshold=0.5, reject=True))
    assert page.inner_text(".rejection h2") == "False accepts against false rejects"
    assert [row.split("\t") for row in page.locator(".rejection tbody tr").all_inner_texts()] == [
        ["0.05", "2", "0"],
        ["0.2", "2", "1"],
        ["0.5 this run", "1", "1"],
        ["0.8", "0", "2"],
        ["0.95", "0", "3"],
    ]


def test_acoustics_and_rule_weights_list_their_own_failures(page, tmp_path):
    heard, weighed = (outcome(tmp_path / f"{n}.wav", "go", ["no", "go"]) for n in "hw")
    wrong, right = weighed.hypotheses
    hypotheses = wrong, replace(right, scores=Scores(-90.0, -30.0, -1.0))
    weighed = replace(weighed, result=replace(weighed.result, hypotheses=hypotheses))
    show(page, tmp_path, store(tmp_path / "a", [heard, weighed]))
    for cause, name in ("acoustics", "h.wav"), ("weights", "w.wav"):
        page.click(f"[data-outcome={cause}]")
        assert listed(page) == [name]
    assert page.locator("[data-outcome=model]").count() == 0


def wait_for_list(page, names):
    cells = "[...document.querySelectorAll('#list td.name')].map((cell) => cell.textContent)"
    page.wait_for_function(f"(names) => `${{{cells}}}` === `${{names}}`", arg=names)


def test_the_view_survives_a_reload_and_the_history_retraces_it(page):
    page.check("[name=run][value='1']")
    page.wait_for_selector("#run-1")
    page.click("[data-sort=name]")
    page.select_option("#speaker", "bob")
    page.locator("#search").press_sequentially("go")
    open_row(page, 0)
    page.reload()
    page.wait_for_selector("#name:text-is('lower.wav')")
    page.go_back()
    page.wait_for_selector("#row-0:focus")
    assert page.is_checked("[name=run][value='1']") and page.is_hidden("#recording")
    page.locator("#skip").press("Enter")
    assert page.url.endswith("#run=second&search=go&speaker=bob&sort=name")
    page.go_forward()
    page.wait_for_selector("#recording")
    page.evaluate("history.go(-3)")  # The letters that were typed are one step.
    wait_for_list(page, ["lower.wav", "right.wav"])


def test_an_address_is_only_text_and_a_stale_one_gives_the_default_view(page):
    everything = listed(page)
    stale = ["run=gone&speaker=bob", "run=second&recording=gone.wav", "outcome=constructor"]
    malformed = ["%E0%A4%A", "page=x", "sort=__proto__", urlencode({"said": MARKUP})]
    for address in stale + malformed:
        page.evaluate("(hash) => { location.hash = hash }", urlencode({"search": MARKUP}))
        wait_for_list(page, ["=<script>.wav"])
        assert page.input_value("#search") == MARKUP
        page.evaluate("(hash) => { location.hash = hash }", address)
        wait_for_list(page, everything)
    assert page.is_hidden("#recording") and page.locator("img").count() == 0


def test_all_that_differ_are_listed_and_open_in_both_runs(page, tmp_path):
    a = store(tmp_path / "old", answered(tmp_path, ["go", "no", "so", "go"]))
    b = store(tmp_path / "new", answered(tmp_path, ["stop", "go", "toe", "go"])[::-1])
    show(page, tmp_path, a, b)
    page.click("#run-0 [data-outcome=differing]")
    assert listed(page) == ["0.wav", "1.wav", "2.wav"]
    open_row(page, 0, "#recording")
    assert page.locator("#sides button").all_inner_texts() == ["A ✓ old", "B ✕ new"]
    page.click("#sides :text('new')")
    page.wait_for_selector("#entries :text('stop')")
    page.reload()
    page.wait_for_selector("#entries :text('stop')")
    assert page.inner_text("#sides [aria-pressed=true]") == "B ✕ new"
    page.keyboard.press("r")
    page.wait_for_selector("#entries tr.right")


@pytest.mark.parametrize("tested", ["confidence", "match"])
def test_each_corner_has_its_threshold_on_the_measure_in_the_list(page, tmp_path, tested):
    rows = [("", 0.11), ("", 0.22), ("go", 0.33), ("", 0.44), ("go", 0.66), ("go", 0.77)]
    outcomes = [
        with_first(outcome(tmp_path / f"{n}.wav", said, ["go"]), **{tested: value})
        for n, (said, value) in enumerate(rows)
    ]
    options = {"second_pass": True} if tested == "confidence" else {}
    show(page, tmp_path, store(tmp_path / "a", outcomes, threshold=0.05, **options))
    labels = page.locator(".rejection .mark text:visible").all_text_contents()
    assert sorted(labels) == ["0.05", "0.22", "0.33", "0.44", "0.77"]
    counts = page.locator(".corners tbody tr:has-text('0.33') td").all_text_contents()
    assert counts == ["0.33", "1", "1"]
    column = page.locator("#list .confidence").all_inner_texts()
    assert column == [tested.capitalize(), *(str(value) for _, value in rows)]


def test_a_crowded_threshold_shows_under_the_pointer(page, tmp_path):
    outcomes = [
        with_match(outcome(tmp_path / f"{n}.wav", "go" * (n % 2), ["go"]), n / 40)
        for n in range(1, 31)
    ]
    show(page, tmp_path, store(tmp_path / "a", outcomes, threshold=0))
    mark = page.locator(".mark:has(.crowded)").first
    assert mark.locator("text").is_hidden()
    mark.locator("circle").hover()
    assert mark.locator("text").is_visible()


def test_spaces_make_no_difference_to_a_search(page, tmp_path):
    texts = ["駅 まで 行く", "駅まで歩く", "家 まで 駅"]
    outcomes = [outcome(tmp_path / f"{n}.wav", text, [text]) for n, text in enumerate(texts)]
    show(page, tmp_path, store(tmp_path / "a", outcomes))
    for sought, count in ("駅まで", 2), ("駅\u3000ま で", 2), ("駅家", 0):
        page.fill("#search", sought)
        assert len(listed(page)) == count


def test_the_view_follows_the_playhead(page):
    open_row(page, 1)
    page.add_style_tag(content="#timeline { width: 4000px }")
    in_view = """(time) => {
        const frame = $("timeline").parentNode.getBoundingClientRect();
        const { left } = $("playhead").getBoundingClientRect();
        const reached = Math.abs(parseFloat($("playhead").style.left) - 50 * time) < 1;
        return reached && frame.left <= left && left <= frame.right + 1;
    }"""
    page.evaluate("play(1.6)")
    page.wait_for_function(in_view, arg=SECONDS)
    page.evaluate("$('player').currentTime = 0.2")
    page.wait_for_function(in_view, arg=0.2)


def test_a_rejected_entry_has_its_wrong_word_marked_and_its_errors_explained(page, tmp_path):
    rows = [("turn to the left", "turn to the lift"), ("駅まで", "家 まで"), ("go on", "go on")]
    outcomes = [
        outcome(tmp_path / f"{n}.wav", said, [first], accepted=False)
        for n, (said, first) in enumerate(rows)
    ]
    accepted = outcome(tmp_path / "3.wav", "left", ["lift"])
    show(page, tmp_path, store(tmp_path / "a", [*outcomes, accepted]))
    assert page.locator("#list ins").all_inner_texts() == ["lift", "家", "lift"]
    assert page.locator("#list td.errors").all_inner_texts() == [
        "4\nrejected, so all deleted\n1 if accepted",
        "3\nrejected, so all deleted\n1 if accepted",
        "2\nrejected, so all deleted",
        "1",
    ]
    assert page.locator(".confusions .number").all_inner_texts() == ["1"]
    open_row(page, 0, "#facts ins")
    assert "whole reference counts as deleted; 1 if accepted" in page.inner_text("#facts")
    page.keyboard.press("Escape")
    page.click(".confusions button")
    assert listed(page) == ["3.wav"]


def test_a_sweep_opens_on_its_best_run_and_counts_both_false_verdicts(page, tmp_path):
    def run(threshold):
        outcomes = [
            outcome(tmp_path / f"{n}.wav", said, ["go"], accepted=confidence > threshold)
            for n, (said, confidence) in enumerate([("", 0.3), ("go", 0.6), ("go", 0.7)])
        ]
        return store(tmp_path / str(threshold), outcomes, threshold=threshold)

    show(page, tmp_path, run(0.1), run(0.5), run(0.9))
    assert page.is_checked("[name=run][value='1']") and page.is_visible("#run-1")
    assert page.locator("#list .cause .wrong").count() == 0
    rows = [row.locator("th, td").all_inner_texts()[-2:] for row in page.locator("#runs tr").all()]
    assert rows == [["False accepts", "False rejects"], ["1", "0"], ["0", "0"], ["0", "2"]]
