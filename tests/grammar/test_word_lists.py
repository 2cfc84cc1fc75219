import random
import subprocess
import sys

import pytest

from recognizer.errors import GrammarError
from recognizer.grammar import load_grammar, word_list
from recognizer.grammar.printers import PRINTERS
from recognizer.grammar.variants import replace_words
from recognizer.grammar.writing import write_grammar
from recognizer.text.parser import TextParser

TRIP = "(:include cities.txt) (<s> <--> (to <cities>))"


@pytest.mark.parametrize(
    "main",
    [
        TRIP,
        "import <cities.*>; public <s> = to <cities>;",
        "#ABNF 1.0;\nlanguage en; public $s = to $<cities.txt>;",
    ],
)
@pytest.mark.parametrize(
    "cities",
    [
        "Boston\nNew York",
        "\fBoston\u2028New York",
        "\ufeff# Cities\r\n\r\n Boston \r\nNew  York\r\nBOSTON\r\n",
        '"Boston";;\n;;\n,"New York",\n',
    ],
)
def test_a_text_file_is_a_rule(write, load, language, main, cities):
    write(cities, "cities.txt")
    assert language(load(main)) == {"to Boston", "to New York"}


@pytest.mark.parametrize(
    ("cities", "message"),
    [
        ("Rome\nBoston, Paris", r"cities\.txt:2:1: .*several entries"),
        ("Boston\t12", r"cities\.txt:1:1: .*columns"),
    ],
)
def test_a_bad_list_is_named(write, load, cities, message):
    write(cities, "cities.txt")
    with pytest.raises(GrammarError, match=message):
        load(TRIP)


def test_replacing_keeps_the_slot_and_drops_the_old_words(load, language):
    old = load("public <s> = call <name>; <name> = ([dear] ann | bob) {who};")
    new = replace_words(old, "<name>", iter(["Eve", " ", "Mary  Jo", "eve"]))
    assert language(new) == {"call Eve", "call Mary Jo"}
    assert {word.text for word in new.words()} == {"call", "Eve", "Mary", "Jo"}
    assert TextParser(new).parse("call mary jo").slots == {"who": "Mary Jo"}
    assert "call bob" in language(old)


@pytest.mark.parametrize(
    ("rule", "words", "message"),
    [
        ("name", None, "must be a list"),
        ("name", [("ann", 1)], "must be strings"),
        ("name", {"ann": object()}, "JSON can't hold"),
        ("name", {"ann": 1, "Ann": 2}, "two values"),
        ("name", "ann", "must be a list"),
        ("nam", ["ann"], "did you mean <name>"),
    ],
)
def test_a_bad_replacement_is_named(load, rule, words, message):
    with pytest.raises(GrammarError, match=message):
        replace_words(load("public <s> = call <name>; <name> = bob;"), rule, words)


@pytest.mark.parametrize("name", ["cities.txt", "cities.csv"])
@pytest.mark.parametrize("cities", ["", "\n", "# none yet"])
def test_an_empty_list_matches_nothing(write, load, language, name, cities):
    write(cities, name)
    grammar = load("import <cities.*>; public <s> = to <cities>; public <t> = stay;")
    assert language(grammar) == {"stay"}
    filled = replace_words(grammar, "cities", ["Rome"])
    assert language(filled) == {"stay", "to Rome"}
    assert language(replace_words(filled, "cities", {})) == {"stay"}


def test_a_grammar_may_have_its_lists_name(write, language):
    write("#1 burger\n#comment\nfries", "menu.txt")
    for main in (
        write("import <menu.*>; public <s> = <menu>;", "menu.gram"),
        write("(:include menu.txt) (<s> <--> (<menu>))", "order.rules"),
    ):
        assert language(load_grammar(main)) == {"#1 burger", "fries"}


@pytest.mark.parametrize(
    ("name", "table"),
    [
        ("lamps.csv", "Porch light,007\nfront lamp,007\nhall\n"),
        ("lamps.tsv", "Porch light\t007\nfront lamp\t007\nhall\t\n"),
        ("lamps.csv", '\ufeffsep=;\r\n"Porch  light";"007"\r\n;\r\nfront lamp; 007\r\nhall;hall'),
        ("lamps.csv", "My lamps\n\nValue,Note,Said\n007,new,Porch light\n007,,front lamp\n,,hall"),
        ("lamps.csv", ",lamp,synonym,id\n,Porch light,front lamp,007\n,hall"),
    ],
)
def test_a_table_gives_values_and_synonyms(write, load, language, name, table):
    write(table, name)
    grammar = load("import <lamps.*>; public <s> = ([the] <lamps>) {lamp} off;")
    assert language(grammar, 3) >= {"Porch light off", "front lamp off", "hall off"}
    assert len(grammar.rules["lamps"].alternatives) == 3
    for each in grammar, *(load(write_grammar(grammar, notation)) for notation in PRINTERS):
        texts = "the porch light off", "front lamp off", "hall off"
        assert [TextParser(each).parse(t).slots["lamp"] for t in texts] == ["007", "007", "hall"]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("a,1\nb,2\nA,3", r"lamps\.csv:3:1: .*'1' on line 1"),
        ("a,1\nb,c,2", r"lamps\.csv:2:1: .*over 2 columns"),
        ('a,1\n"b,2\nc,3\nd,4', r"lamps\.csv:2:1: .*quotation"),
    ],
)
def test_a_bad_table_is_named(write, load, table, message):
    write(table, "lamps.csv")
    with pytest.raises(GrammarError, match=message):
        load("import <lamps.*>; public <s> = <lamps>;")


@pytest.mark.parametrize(
    "rules",
    [
        "public <s> = call <name> {who}; <name> = bob;",
        "public <s> = call <name> {out.who=rules.name}; <name> = bob;",
    ],
)
@pytest.mark.parametrize("value", ["e-1", 'say "it\'s"', 0, False, None, [1], {"id": 7}])
def test_a_dict_gives_values_of_any_type(load, rules, value):
    grammar = replace_words(load(rules), "name", {"Mary  Jo": value})
    for each in grammar, *(load(write_grammar(grammar, notation)) for notation in PRINTERS):
        assert repr(TextParser(each).parse("call mary jo").slots) == repr({"who": value})


def test_a_value_is_converted_and_goes_with_its_list(load):
    grammar = load("public <s> = <n> eggs; <n> = one {n:number};")
    grammar = replace_words(grammar, "n", {"a dozen": "12"})
    assert TextParser(grammar).parse("a dozen eggs").slots == {"n": 12}
    grammar = replace_words(grammar, "n", ["a dozen"])
    assert TextParser(grammar).parse("a dozen eggs").slots == {"n": "a dozen"}


def test_a_grammar_may_be_a_string(write, language, monkeypatch):
    monkeypatch.chdir(write("Rome", "cities.txt").parent)
    assert language(load_grammar(TRIP)) == {"to Rome"}
    with pytest.raises(GrammarError, match=r"<string>:2:14: .*<b> is not defined"):
        load_grammar("#JSGF V1.0;\r\npublic <s> = <b>;")


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("My lamps\nhall,1", ""),
        (
            "Paris,France\nRome,Italy",
            ", but 'Paris,France' may be a header, as both cells have capitals",
        ),
    ],
)
def test_what_may_be_a_title_or_header_is_pointed_out(write, faults, table, cause):
    write(table, "lamps.CSV")
    (fault,) = faults("import <lamps.*>; public <s> = <lamps>;")
    assert (fault.position.line, fault.message) == (1, f"this row is read as an entry{cause}")


@pytest.mark.parametrize("size", [0, 1, 5, 40])
def test_packed_values_are_found_as_in_a_dict(size, monkeypatch):
    monkeypatch.setattr(word_list, "BLOCK", size // 2 + 1)
    rng = random.Random(size)
    texts = ["".join(rng.choices("ab \x01é", k=rng.randint(1, 4))) for _ in range(200)]
    plain = dict(zip(texts[:size], ["", *texts], strict=False))
    packed = word_list.ListValues.of(plain)
    assert (packed, len(packed), bool(packed)) == (plain, len(plain), bool(plain))
    assert [*map(packed.get, ["", *texts])] == [*map(plain.get, ["", *texts])]


def test_a_value_beside_a_range_is_not_lost_in_silence(write, load):
    write("hall,h\nroom 1..5,r", "rooms.csv")
    with pytest.raises(GrammarError, match=r"rooms\.csv:2:1: .*a range takes its number"):
        load("import <rooms.*>; public <s> = to <rooms> {room};")


def values_of(write, load, table, name="menu.csv", slot="x"):
    write(table, name)
    grammar = load(f"import <menu.*>; public <s> = <menu> {{{slot}}};")
    said = (" ".join(w.text for w in each.symbols) for each in grammar.rules["menu"].alternatives)
    return {text: TextParser(grammar).parse(text).slots["x"] for text in said}


@pytest.mark.parametrize("name", ["menu.csv", "menu.tsv"])
@pytest.mark.parametrize("separator", ";\t|")
@pytest.mark.parametrize("header", ["", "said;value\n", "Drink;Price (€)\n"])
def test_decimal_commas_divide_nothing(write, load, name, separator, header):
    table = (header + "latte;3,50\nmocha;1.200,00\ntea;0,250").replace(";", separator)
    texts = {"latte": "3,50", "mocha": "1.200,00", "tea": "0,250"}
    assert values_of(write, load, table, name) == texts
    numbers = {"latte": 3.5, "mocha": 1200, "tea": 0.25}
    assert values_of(write, load, table, name, "x:number") == numbers


@pytest.mark.parametrize(
    ("table", "values"),
    [
        ("SKU,Product\n101,latte\n102,mocha", {"latte": "101", "mocha": "102"}),
        ("Drink,Price\nlatte,3.50", {"latte": "3.50"}),
        ("Price,Note,Drink\n3.50,hot,latte", {"latte": "3.50"}),
        ("Menu\n\nDrink,Price\na,1\nb,free\nc,3", {"a": "1", "b": "free", "c": "3"}),
        ("Contact,Phone\nAnn,+1 555-0100", {"Ann": "+1 555-0100"}),
        ("Lamp,Entity\nhall,light.hall", {"hall": "light.hall"}),
        ("fitting,id\nhall,1", {"hall": "1"}),
        ("Beverage,Code\nlatte,LAT", {"latte": "LAT"}),
        ("DRINK,CODE\nlatte,LAT", {"latte": "LAT"}),
        ("Code,Language\nEN,english", {"english": "EN"}),
        ("friendly_name,entity_id\nHall,light.hall", {"Hall": "light.hall"}),
        ("Floor,Name\n3,sales", {"sales": "3"}),
        ("商品,価格\n紅茶,400", {"紅茶": "400"}),
        ("said,value\nDrink,Price\nname,id", {"Drink": "Price", "name": "id"}),
        ("sep=;\nLee, Ann;al", {"Lee, Ann": "al"}),
        ("tea;3,-\nmilk\nwater\njuice;2,5\nice", {"tea": "3,-", "juice": "2,5"}),
        ("tea\nmilk\nAC|DC", {}),
        ('"tea;3",50\n"milk;2",00', {"tea": "3,50", "milk": "2,00"}),
        ("tea;3,50\nmilk;2,\n,", {"tea": "3,50", "milk": "2"}),
        ("Hex,Name\n#ff0000,red", {"red": "#ff0000"}),
        ("a,3.50E+00\nb,1.20E+02\nc,12E45", {"a": "3.50", "b": "120", "c": "12E45"}),
    ],
)
def test_a_header_that_its_cells_bear_out_is_read(write, load, table, values):
    found = values_of(write, load, table)
    assert {said: value for said, value in found.items() if said != value} == values


@pytest.mark.parametrize(
    "table",
    [
        "latte,3.50\nmocha,4",
        "Boston,BOS\nNew York,NYC",
        "how much,price\nwhen do you open,hours",
        "telephone,phone\nmobile,phone\ntelly,tv",
        "contact,phone\ncost,price\nwhere,address",
        "off,off\nlow,1\nhigh,2",
        "lobby,l\nroom 1,a\nroom 2,b",
        "Ann,Ann Lee\nmum,Jo Lee",
        "red,255;0;0\nblue,0;0;255",
        "room 1,2\nroom 2,3",
        "東京,tokyo\n大阪,osaka",
        "tax,1\ntip,2\ntotal,4",
        "UK,GB\nFrance,FR\nSpain,ES",
        "TV,media_player.tv\nkitchen light,light.kitchen\nhall light,light.hall",
        "beer,BER\nwine,WIN\ncola,COL",
        "pizza,food\ncola,drink\nburger,food",
        "Alabama,Montgomery\nAlaska,Juneau\nArizona,Phoenix\nIowa,Ames\nOhio,Columbus",
        "name,john_doe\nage,age_years",
        "AA batteries,BAT-AA\nlight bulb,BLB-60",
        "BBC,bbc\nCNN,cnn",
    ],
)
def test_a_list_needs_no_header(write, load, faults, table):
    assert values_of(write, load, table) == dict(row.split(",") for row in table.split("\n"))
    assert faults("import <menu.*>; public <s> = <menu>;") == []


@pytest.mark.parametrize(
    ("table", "line", "message"),
    [
        ("Getränk;Preis\nlatte;3,50", 1, "may be a header"),
        ("Nr,Artikel\n101,latte", 1, "may be a header"),
        ("City,Country\nParis,France", 1, "may be a header"),
        ("Animal,Sound\ndog,woof", 1, "may be a header"),
        ("Animal,Sound\nDog,Woof", 1, "may be a header"),
        ("fruit,colour\napple,red", 1, "may be a header"),
        ("brand,model\nford,focus", 1, "may be a header"),
        ("State,Short\nTexas,TX", 1, "may be a header"),
        ("Column1,Column2\ndog,woof", 1, "may be a header"),
        ("fitting,value\nhall,h", 1, "may be a header"),
        ("駅名,ローマ字\n東京,tokyo", 1, "may be a header"),
        ("Name\nAnn\nBob", 1, "may be a header"),
        ("Colleague,Login\nAnn Lee,alee", 1, "may be a header, as 'Login' differs in case"),
        ("Gericht;Kürzel\nGulasch;GU", 1, "may be a header, as 'Kürzel' stands above"),
        ("Teilnehmer;Durchwahl\nEmpfang;10", 1, "may be a header"),
        ("getränk;preis\nlatte;3,50", 1, "may be a header"),
        ("Ref,Part\nAX-1,bolt", 1, r"may be a header(?s:.*)value,said"),
        ("latte,LAT,hot\nmocha,MOC,hot", 1, r"no header says which two to read(?!(?s:.*)error)"),
        ("tea\t400\ncake\t1.450", 2, "thousands or a decimal"),
        ("light.hall,hall lamp\nlight.den,den", 1, "wrong way round"),
        ("Values,\ntea,2\nmilk,1", 1, "may be a title"),
        ("said,value,note\ntea,3,50,", 2, "over 3 columns"),
        ("Saved,today\nsaid,value\nhall,h", 2, "others stand above"),
        ("Details,Values\nDrink,Price\ntea,2\nmilk,1", 2, "others stand above"),
        ("Our menu\n\ntea,2", 1, "may be a title"),
        ("Lee, Ann;al\nLee, Jo;jl", 1, "both ',' and ';'"),
        ("tea;2,50\ncake;1.250", 2, "thousands or a decimal"),
        ('tea,"2,5"\ncake,"1,250"', 2, "thousands or a decimal"),
        ("tea,50\ncake,3\nmocha;4,00", 3, "decimal comma"),
        ("ann,a\nbob,#N/A", 2, "failed formula"),
        ("cake;1,250", 1, "thousands or a decimal"),
        ("Ann,4.41632E+11", 1, "rounded"),
        ("tea,2.5\ncake,3\nTotal,5.5", 3, "total of the others"),
    ],
)
def test_a_doubtful_table_is_refused_with_the_cause(write, load, table, line, message):
    with pytest.raises(GrammarError, match=rf"menu\.csv:{line}:1: error: .*{message}"):
        values_of(write, load, table)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("101,latte\n102,mocha", "the first column is read as what is said"),
        ("LAT,latte\nFLW,flat white", "the first column is read as what is said"),
        ("TS-RED,red shirt\nCAP-01,cap", "the first column is read as what is said"),
        ("stop,none\nslow,25\nfast,100", "'none' stands above numbers"),
        ("Tune,Singer\nJolene,Dolly Parton", "read as an entry"),
        ("Beer,Drinks\nNachos,Snacks", "read as an entry"),
        ("spoken_label,mqtt_topic\nkettle,home/kettle", "nobody says 'spoken_label'"),
        ("Municipality,Province\nCalgary,Alberta", "'Municipality' can name a column"),
        ("停車駅,路線\n渋谷,山手線", "'停車駅' can name a column"),
        ("why,how\n" + "\n".join(f"{c}ee,{c}ox" for c in "bdfjlp"), "rows below are sorted"),
    ],
)
def test_an_ambiguous_table_is_read_as_written_but_not_in_silence(
    write, load, faults, caplog, table, message
):
    rows = dict(row.split(",") for row in table.split("\n"))
    assert values_of(write, load, table) == rows
    (fault,) = faults("import <menu.*>; public <s> = <menu>;")
    assert caplog.messages == [str(fault)]
    assert message in fault.message and "said,value" in fault.fix
    caplog.clear()
    assert values_of(write, load, f"said,value\n{table}") == rows
    assert caplog.messages == []


def test_a_command_prints_a_doubt(write):
    write("101,latte\n102,mocha", "menu.csv")
    main = write("import <menu.*>; public <s> = <menu>;")
    command = [sys.executable, "-m", "recognizer", "generate", "--all", main]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stdout == "101\n102\n"
    assert done.stderr.count("menu.csv:1:1: warning: the first column") == 1


def test_synonyms_in_the_second_column_are_pointed_out(write, load):
    with pytest.raises(GrammarError, match="value,said if the columns are the wrong way round"):
        values_of(write, load, "filter,coffee\nfilter,coffees")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("wake.kws", "oh computer /1e-40/\n\nstop/1.0/"),
        ("wake.KWS", "oh computer\nstop"),
        ("wake.txt", "# mine\noh computer\t/1E-4/ \nstop"),
        ("keyphrase.list", "oh computer /1e+5/\nstop /0.5/"),
    ],
)
def test_a_list_of_keywords_is_a_grammar(write, load, language, name, text):
    assert language(load_grammar(write(text, name))) == {"oh computer", "stop"}
    assert language(load(f"(:include {name})")) == {"oh computer", "stop"}


def test_a_first_row_with_the_lists_own_name_is_doubted(write, load):
    write("gadget,type\nkettle,kitchen", "gadgets.csv")
    with pytest.raises(GrammarError, match="may be a header"):
        load("import <gadgets.*>; public <s> = <gadgets>;")
