"""Tables of tokens, as spreadsheets and toolkits save them."""

import json

import numpy as np
import pytest

from recognizer import Recognizer, RecognizerError, StoredScores
from recognizer.acoustic.tokens import read_tokens
from recognizer.cli import app
from tests.references import grammar_of

PIECES = ["▁turn", "▁on", "▁off", "▁li", "ght", "▁blank", "."]
WORDPIECES = ["turn", "on", "off", "li", "##ght", "blank", "."]
LETTERS = list("abfghiklnortu")


@pytest.mark.parametrize(
    "text",
    [
        'token,id\n<blank>,0\n",",1\na,2\n',
        'My tokens\n\n"token";"id"\n"<blank>";"0"\n",";"1"\n"a";"2"\n;\n',
        "a\t2.0\t\n<blank> \t0.0\t\n,\t1.0\t\n",
        "<blank>\n,\na\n",
    ],
)
def test_a_table_gives_the_tokens_of_the_plain_list(tmp_path, text):
    (tmp_path / "tokens.csv").write_text(text)
    assert read_tokens(tmp_path / "tokens.csv") == ["<blank>", ",", "a"]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("0,<blank>\n1,|\n2,a\n", "followed by its column's number"),
        ("<blank> 0\n| one\na 2\n", r"tokens.csv:2: .* not '\| one'"),
        ("| 94802\nE 51860\n", "each once, from 0 up"),
    ],
)
def test_other_tables_are_refused(tmp_path, text, complaint):
    (tmp_path / "tokens.csv").write_text(text)
    with pytest.raises(RecognizerError, match=complaint):
        read_tokens(tmp_path / "tokens.csv")


def lines(tokens, form="{0}"):
    return "".join(form.format(token, number) + "\n" for number, token in enumerate(tokens))


def numbers(tokens, first=0):
    return {token: number for number, token in enumerate(tokens, first)}


def decoded(tokens, columns, said):
    """Decode constructed scores, whose blank is the column "^"."""
    frames = ["^"] * 9 + [each for token in said for each in (token, "^", "^")] + ["^"] * 9
    logits = 20.0 * np.eye(len(columns))[list(map(columns.index, frames))]
    grammar = grammar_of(S="turn on light | turn off light | turn on blank")
    recognizer = Recognizer(grammar, StoredScores(tokens))
    result = recognizer.decode(logits)
    assert result.accepted
    assert recognizer.decode(logits.T).best == result.best
    return result.best.text


@pytest.mark.parametrize(
    ("name", "text", "before", "after"),
    [
        ("nemo.txt", lines(["<unk>", *PIECES]), "u", "^"),
        ("sherpa.txt", lines(["<unk>", *PIECES, "<blk>"], "{0} {1}"), "u", "^"),
        ("icefall.txt", lines(["<blk>", "<unk>", *PIECES, "#0", "#1"], "{0} {1}"), "^u", ""),
        ("bpe.vocab", lines(["<unk>", *PIECES], "{0}\t-{1}"), "u", "^"),
        ("pad.vocab", "<pad>\t0\n<unk>\t0\n" + lines(PIECES, "{0}\t-3.{1}e-01"), "pu", "^"),
        ("speechbrain.vocab", "<unk>\t0\n" + lines(PIECES, "{0}\t-7.{1}"), "^", ""),
        ("fairseq.txt", lines(["<s>", "<pad>", "</s>", "<unk>", *PIECES]), "^peu", ""),
        ("wordpiece.txt", lines(["<blk>", "[UNK]", *WORDPIECES, "|"]), "^u", "|"),
        ("bert.txt", lines(["[PAD]", "[UNK]", *WORDPIECES, "_"]), "^u", "_"),
        ("nemo-bert.txt", lines(["[PAD]", "[UNK]", *WORDPIECES]), "pu", "^"),
        ("vocab.txt", lines([*WORDPIECES, "▁"]), "u", "▁^"),
        ("vocab.json", json.dumps(numbers([*PIECES, "[UNK]", "[PAD]"])), "", "u^"),
        ("bytes.json", json.dumps(["<pad>", *(p.replace("▁", "Ġ") for p in PIECES)]), "^", ""),
        (
            "tokenizer.json",
            json.dumps(
                {
                    "model": {"vocab": numbers(["<unk>", *PIECES])},
                    "added_tokens": [{"id": 0, "content": "<unk>"}, {"id": 8, "content": "<pad>"}],
                }
            ),
            "u",
            "^",
        ),
        ("unigram.json", json.dumps({"model": {"vocab": [[p, -1] for p in PIECES]}}), "", "^"),
    ],
)
def test_each_toolkit_s_pieces_and_blank_are_found(tmp_path, name, text, before, after):
    (tmp_path / name).write_text(text, encoding="utf-8")
    columns = [*before, *PIECES, *after]
    assert decoded(tmp_path / name, columns, ["▁turn", "▁off", "▁li", "ght"]) == "turn off light"
    assert decoded(tmp_path / name, columns, ["▁turn", "▁on", "▁blank", "."]) == "turn on blank"


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        (lines([" ", *LETTERS]), [" ", *LETTERS, "^"]),
        (lines([" ", *LETTERS, "<blk>"], "{0} {1}"), [" ", *LETTERS, "^"]),
        (lines(["", *LETTERS, "<blk>"], "{0} {1}"), [" ", *LETTERS, "^"]),
        (lines(["<unk>", "<s>", "|", *LETTERS, "<blk>"]), ["?", "<", " ", *LETTERS, "^"]),
        (lines(["<eps>", "<blk>", "|", *LETTERS]), ["?", "^", " ", *LETTERS]),
        (lines(["-", "|", *LETTERS]), ["^", " ", *LETTERS]),
    ],
)
def test_the_blank_of_letters_is_found(tmp_path, text, columns):
    (tmp_path / "tokens.txt").write_text(text)
    assert decoded(tmp_path / "tokens.txt", columns, "turn on light") == "turn on light"


def test_added_tokens_are_read_from_beside_the_vocabulary(tmp_path):
    (tmp_path / "vocab.json").write_text(json.dumps(numbers(["|", "a", "[PAD]"])))
    (tmp_path / "added_tokens.json").write_text(json.dumps(numbers(["<s>", "</s>"], 3)))
    assert read_tokens(tmp_path / "vocab.json") == ["|", "a", "[PAD]", "<s>", "</s>"]


@pytest.mark.parametrize(
    ("tokens", "columns", "complaint"),
    [
        (PIECES, ["^", *PIECES], "the blank seems to be column 0"),
        (["<unk>", *PIECES], ["^", "u", *PIECES], "the blank seems to be column 0"),
        (["_", *PIECES[:-1]], ["^", *PIECES], "the blank seems to be column 0"),
        (["<unk>", *PIECES], [*PIECES, "^"], "no column for the blank"),
        (["<blank>", *PIECES], [*PIECES, "^"], "its blank in column 7, where the tokens have '.'"),
        (["<unk>", *PIECES, "<blk>"], ["^", "u", *PIECES], "its blank in column 0"),
        ([*PIECES, "<blk>"], [*PIECES[:-1], "^"], "has 7 columns, but there are 8 tokens"),
    ],
)
def test_a_blank_that_the_scores_belie_is_refused(tokens, columns, complaint):
    with pytest.raises(RecognizerError, match=complaint):
        decoded(tokens, columns, ["▁turn", "▁off", "▁li", "ght"])


@pytest.mark.parametrize(("inner", "last"), [("{}@@", "{}"), ("{}", "{}</w>")])
def test_pieces_may_be_marked_at_their_ends(inner, last):
    tu, li, o, light = map(inner.format, ["tu", "li", "o", "light"])
    turn, rn, on, off, ff, ght, blank, stop = map(
        last.format, ["turn", "rn", "on", "off", "ff", "ght", "blank", "."]
    )
    pieces = [tu, li, o, light, turn, rn, on, off, ff, ght, blank, stop]
    tokens, columns = ["<blank>", *pieces], ["^", *pieces]
    assert decoded(tokens, columns, [tu, rn, o, ff, li, ght, stop]) == "turn off light"
    assert decoded(tokens, columns, [turn, on, blank]) == "turn on blank"
    # A piece that goes on can't end a word.
    recognizer = Recognizer(grammar_of(S="light"), StoredScores(tokens))
    assert not recognizer.decode(20.0 * np.eye(13)[[0, 0, 0, 4, 0, 0, 0]]).accepted


def test_scores_whose_blank_is_unlisted_are_evaluated(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    np.save("on.npy", 20.0 * np.eye(9)[[8, 1, 8, 2, 8]])
    (tmp_path / "tokens.txt").write_text(lines(["<unk>", *PIECES]), encoding="utf-8")
    (tmp_path / "test.tsv").write_text("audio\ttext\non.npy\tturn on\n")
    (tmp_path / "g.gram").write_text("#JSGF V1.0; grammar g; public <g> = turn (on | off);")
    app(["eval", "-g", "g.gram", "--tokens", "tokens.txt", "test.tsv"], standalone_mode=False)
    assert "100.0" in capsys.readouterr().out
