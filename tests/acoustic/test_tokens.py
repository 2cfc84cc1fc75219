"""Tables of tokens, as spreadsheets and toolkits save them."""

import pytest

from recognizer import RecognizerError
from recognizer.acoustic.tokens import read_tokens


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
