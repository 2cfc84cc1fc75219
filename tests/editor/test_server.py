import pytest

ABNF = "#ABNF 1.0;\nlanguage en; root $main;\n"
XML = '<grammar version="1.0" xml:lang="en" root="main">\n{}</grammar>'
VOCA = "% NS\n<s> sil\n% rule\ntea t iy\n% rule\nmilk m ih l k\n"
# In each, the rule "rule" is used after "please".
GRAMMARS = {
    "g.gram": 'public <main> = "🍵 please" <rule>;\n<rule> = tea | milk;\n',
    "g.rules": "(<main> <--> (🍵 please <rule>))\n(<rule> <--> (tea))\n(<rule> <--> (milk))\n",
    "g.abnf": ABNF + "$main = 🍵 please $rule {out = rules.rule;};\n$rule = tea | milk;\n",
    "g.grxml": XML.format(
        '<rule id="main">🍵 please <ruleref\n uri="#rule"/></rule>\n'
        '<rule scope="public" id="rule"><one-of><item>tea</item><item>milk</item></one-of></rule>'
    ),
    "g.grammar": "S : NS rule\nS : NS rule rule\n",
}
USES = {"g.gram": "<ru", "g.rules": "<ru", "g.abnf": "$ru", "g.grxml": "#ru", "g.grammar": "NS ru"}


@pytest.fixture(params=GRAMMARS)
def name(request, editor):
    if request.param == "g.grammar":
        editor.open("g.voca", VOCA)
    editor.open(request.param, GRAMMARS[request.param])
    assert editor.diagnostics.get(request.param, []) == []
    return request.param


def test_hover_gives_a_words_phonemes(editor, name):
    assert editor.ask("hover", name, USES[name]) is None
    words = "g.voca" if name == "g.grammar" else name
    assert editor.ask("hover", words, "mil")["contents"]["value"] == "M IH L K"


def test_definition_references_and_outline(editor, name):
    heads = editor.ask("definition", name, USES[name])
    assert len(heads) == (2 if name in ("g.rules", "g.grammar") else 1)
    uses = editor.ask("references", name, USES[name], context={"includeDeclaration": False})
    assert len(uses) == {"g.abnf": 2, "g.grammar": 3}.get(name, 1)
    outline = editor.request("textDocument/documentSymbol", **editor.document(name))
    assert [each["name"] for each in outline] == (
        ["S"] if name == "g.grammar" else ["main", "rule"]
    )


def test_rename_changes_every_mention_and_nothing_else(editor, name):
    renamed = editor.applied(editor.ask("rename", name, USES[name], newName="飲物"))
    assert renamed.keys() == editor.buffers.keys()
    for file, text in renamed.items():
        assert text.replace("飲物", "rule") == editor.buffers[file]
        assert "rules.rule" not in text
        editor.change(file, text)
    assert editor.diagnostics.get(name, []) == []


def test_completion_replaces_what_is_typed(editor, name):
    items = editor.ask("completion", name, USES[name] + "le")
    (item,) = (each for each in items if "rule" in each["label"])
    assert editor.edited(name, [item["textEdit"]]) == GRAMMARS[name]


def test_a_slip_is_marked_as_it_is_typed_and_its_fix_mends_it(editor, name):
    use = USES[name]
    editor.change(name, GRAMMARS[name].replace(use + "le", use + "l", 1))
    (fault,) = editor.diagnostics[name]
    assert "did you mean <rule>?" in fault["message"]
    line = "please" if name == "g.grxml" else use
    (action,) = editor.ask("codeAction", name, line, context={"diagnostics": [fault]})
    assert editor.applied(action["edit"]) == {name: GRAMMARS[name]}
    editor.change(name, GRAMMARS[name])
    assert editor.diagnostics[name] == []


@pytest.mark.parametrize(
    ("faulty", "mended"),
    [
        ("public <a> = go", "public <a> = go;"),
        ("public <a> = (go | stop;", "public <a> = (go | stop);"),
        ("public <a> = go);", "public <a> = go;"),
        ("<a> = go;", "public <a> = go;"),
        ("(<a> <--> ((:optinal go)))", "(<a> <--> ((:optional go)))"),
        ("(<a> <--> (go", "(<a> <--> (go))"),
        ("(<a> <--> (go zib))", "(<a> <--> (go zib))\n(:pronounce zib Z IH B)"),
    ],
)
def test_quick_fixes(editor, faulty, mended):
    editor.open("g", faulty)
    (action,) = editor.ask("codeAction", "g", "go", context={"diagnostics": []})
    assert editor.applied(action["edit"]) == {"g": mended}


def test_columns_count_in_utf_16(editor):
    editor.open("g", "// \u2028\r\npublic <a> = 𠮷 🍵 お茶 <b>;\r\n// @pronounce 𠮷 よし")
    *_, fault = editor.diagnostics["g"]
    assert fault["range"] == {
        "start": {"line": 1, "character": 22},
        "end": {"line": 1, "character": 25},
    }


@pytest.mark.parametrize("is_open", [False, True])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "text",
    [
        "import <lib.*>;{0}\n// {0} a note\npublic <b> = {0}<drink>;",
        '<grammar xmlns="http://www.w3.org/2001/06/grammar" version="1.0" xml:lang="en">\n'
        '<rule id="b" scope="public">{0}\n{0}<ruleref uri="lib.gram#drink"/></rule></grammar>',
    ],
)
def test_only_the_protocols_line_ends_count(editor, text, end, is_open):
    text = text.format("\f\v\x1c\x1d\x1e\x85\u2028\u2029")
    (editor.folder / "other.gram").write_bytes(text.replace("\n", end).encode())
    editor.open("lib.gram", "#JSGF V1.0 UTF-8 en; public <drink> = tea;")
    if is_open:
        editor.open("other.gram", text.replace("\n", end))
    changes = editor.ask("rename", "lib.gram", "<dr", newName="cup")["changes"]
    (edit,) = changes[(editor.folder / "other.gram").as_uri()]
    assert edit["range"]["start"] == {"line": 2, "character": text.split("\n")[2].index("drink")}


def test_across_files_that_are_open_or_not(editor):
    (editor.folder / "towns.txt").write_text("rome")
    (editor.folder / "other.gram").write_text("import <lib.drink>; public <b> = <lib.drink>;")
    (editor.folder / "apart.gram").write_text("public <drink> = water;")
    editor.open("lib.gram", "public <drink> = tea;")
    editor.open(
        "g.gram", "import <lib.*>; import <towns.*>; public <a> = <drink> <towns> <b>; <b>=be;"
    )
    assert editor.ask("definition", "g.gram", "<dr")[0]["uri"].endswith("lib.gram")
    renamed = editor.applied(editor.ask("rename", "lib.gram", "<dr", newName="<cup>"))
    assert renamed.keys() == {"lib.gram", "g.gram", "other.gram"}
    assert renamed["other.gram"] == "import <lib.cup>; public <b> = <lib.cup>;"
    for after, new, cause in [
        ("<dr", "b", "already"),
        ("<dr", "a b", "name"),
        ("> <to", "c", "txt"),
    ]:
        assert cause in editor.ask("rename", "g.gram", after, newName=new)["message"]
    editor.change("lib.gram", renamed["lib.gram"])
    assert "<drink> is not defined" in editor.diagnostics["g.gram"][0]["message"]


def test_a_part_is_judged_with_the_file_that_includes_it(editor):
    editor.open("part.rules", "(<part> <--> (go <where>))")
    assert editor.diagnostics["part.rules"]
    editor.open("g.rules", "(:include part.rules) (<a> <--> (<part>)) (<where> <--> (home))")
    assert editor.diagnostics["part.rules"] == []


def test_an_unreadable_buffer_is_one_fault(editor):
    editor.open("g", "public <a> = to | two;")
    editor.change("g", "hello\n")
    assert "no rule was found" in editor.diagnostics["g"][0]["message"]
    assert editor.ask("hover", "g", "he") is None


def test_an_error_is_shown_before_a_flood_of_warnings(editor):
    editor.open(
        "many.gram", "".join(f"<r{n}> = <VOID>;\n" for n in range(1100)) + "public <s> = <x>;"
    )
    severities = [each["severity"] for each in editor.diagnostics["many.gram"]]
    assert (len(severities), severities[0]) == (1000, 1)
